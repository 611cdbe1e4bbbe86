// The process's context on the GPU: opened by the first call that needs it, and closed by cudaDeviceReset.
//
// The runtime is linked into users' programs, so every name that is not CUDA's own begins with gpuvp_.
#pragma once

#include <stdbool.h>

#include "sw/driver/ioctl.h"
#include "sw/include/cuda_runtime_api.h"

// Guards the runtime's own tables. A thread may take it more than once.
void gpuvp_lock(void);
void gpuvp_unlock(void);

// Opens the context if need be. Returns why that failed, or else the fault that has spoilt the context.
cudaError_t gpuvp_enter(void);
// The same, for calls that a fault does not concern.
cudaError_t gpuvp_open(void);

// Known once the context is open.
const struct gpuvp_device_request *gpuvp_device(void);

// Enters the context, and makes a request of the driver.
cudaError_t gpuvp_request(uint32_t request, void *argument);
// For a request that the driver serves after a fault too. Returns the driver's own status.
enum gpuvp_status gpuvp_request_despite_fault(uint32_t request, void *argument);
// Reads GPU memory, even after a fault.
bool gpuvp_rescue(void *destination, uint64_t source, uint64_t bytes);

// These wait, and then print what kernels have printed. GPUVP_FENCE_ALL_WORK stands for that of all the streams.
cudaError_t gpuvp_synchronize(uint64_t fence);
cudaError_t gpuvp_synchronize_stream(uint32_t number);
cudaError_t gpuvp_query(uint64_t fence);

// The error that a kernel's fault has made permanent, or cudaSuccess.
cudaError_t gpuvp_fault(void);
// Every CUDA call returns through this, which keeps a failure for cudaGetLastError.
cudaError_t gpuvp_result(cudaError_t error);

static inline uint64_t address_of(const void *pointer) { return (uint64_t)(uintptr_t)pointer; }
static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
