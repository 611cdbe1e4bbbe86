#define _GNU_SOURCE
#include "sw/runtime/context.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sw/runtime/callbacks.h"
#include "sw/runtime/device_heap.h"
#include "sw/runtime/image.h"
#include "sw/runtime/managed.h"
#include "sw/runtime/print.h"
#include "sw/runtime/resources.h"
#include "sw/runtime/settings.h"
#include "sw/runtime/streams.h"
#include "sw/runtime/textures.h"

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int descriptor = -1;
static atomic_bool ready;  // open, with the image loaded
static _Atomic cudaError_t fault;
static struct gpuvp_device_request device;

void gpuvp_lock(void) { pthread_mutex_lock(&mutex); }
void gpuvp_unlock(void) { pthread_mutex_unlock(&mutex); }

const struct gpuvp_device_request *gpuvp_device(void) { return &device; }
cudaError_t gpuvp_fault(void) { return fault; }

static cudaError_t error_of(int status) {
  switch (status) {
  case GPUVP_OK: return cudaSuccess;
  case GPUVP_UNSUPPORTED: return cudaErrorInsufficientDriver;
  case GPUVP_INVALID_VALUE: return cudaErrorInvalidValue;
  case GPUVP_FAULT_OUT_OF_MEMORY:
  case GPUVP_OUT_OF_MEMORY: return cudaErrorMemoryAllocation;
  case GPUVP_INVALID_CONFIGURATION: return cudaErrorInvalidConfiguration;
  case GPUVP_OUT_OF_RESOURCES: return cudaErrorLaunchOutOfResources;
  case GPUVP_NOT_READY: return cudaErrorNotReady;
  case GPUVP_FAULT_ILLEGAL_ADDRESS: return cudaErrorIllegalAddress;
  case GPUVP_FAULT_MISALIGNED_ADDRESS: return cudaErrorMisalignedAddress;
  case GPUVP_FAULT_ILLEGAL_INSTRUCTION: return cudaErrorIllegalInstruction;
  case GPUVP_FAULT_ILLEGAL_PC: return cudaErrorInvalidPc;
  case GPUVP_FAULT_STACK_OVERFLOW: return cudaErrorHardwareStackError;
  default: return status >= GPUVP_FIRST_FAULT ? cudaErrorLaunchFailure : cudaErrorUnknown;
  }
}

static void close_context(void) {
  if (descriptor >= 0) close(descriptor);
  gpuvp_reset_managed_variables();
  descriptor = -1;
  ready = false;
  fault = cudaSuccess;
}

static cudaError_t open_context(void) {
  if (descriptor >= 0) return cudaSuccess;  // by another thread meanwhile, or by this one, now loading the image
  descriptor = open(GPUVP_DEVICE_PATH, O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return errno == EBUSY || errno == ENOMEM ? cudaErrorDevicesUnavailable : cudaErrorNoDevice;
  cudaError_t error = error_of(ioctl(descriptor, GPUVP_DESCRIBE_DEVICE, &device));
  if (!error && device.interface_version < GPUVP_INTERFACE_VERSION) error = cudaErrorInsufficientDriver;
  if (!error) error = gpuvp_load_image();
  if (!error) error = gpuvp_share_managed_variables();
  if (error) close_context();
  ready = !error;
  return error;
}

cudaError_t gpuvp_open(void) {
  if (ready) return cudaSuccess;
  gpuvp_lock();
  cudaError_t error = open_context();
  gpuvp_unlock();
  return error;
}

cudaError_t gpuvp_enter(void) {
  if (gpuvp_is_in_callback()) return cudaErrorNotPermitted;
  cudaError_t error = gpuvp_open();
  return error ? error : fault;
}

static cudaError_t note_fault(int status) {
  gpuvp_lock();
  if (!fault) {
    fault = error_of(status);
    bool complained = gpuvp_flush_prints();
    if (status == GPUVP_FAULT_TRAP && complained) fault = cudaErrorAssert;
  }
  gpuvp_unlock();
  return fault;
}

cudaError_t gpuvp_request(uint32_t request, void *argument) {
  cudaError_t error = gpuvp_enter();
  if (error) return error;
  int status = ioctl(descriptor, request, argument);
  return status >= GPUVP_FIRST_FAULT ? note_fault(status) : error_of(status);
}

enum gpuvp_status gpuvp_request_despite_fault(uint32_t request, void *argument) {
  int status = ioctl(descriptor, request, argument);
  if (status >= GPUVP_FIRST_FAULT) note_fault(status);
  return status < 0 ? GPUVP_INVALID_VALUE : (enum gpuvp_status)status;  // with no context, nothing is valid
}

bool gpuvp_rescue(void *destination, uint64_t source, uint64_t bytes) {
  struct gpuvp_copy_request copy = {.queue = gpuvp_own_stream(),
                                    .flags = GPUVP_COPY_WAIT | GPUVP_COPY_AFTER_FAULT,
                                    .destination = address_of(destination),
                                    .source = source,
                                    .bytes = bytes};
  return ioctl(descriptor, GPUVP_COPY, &copy) == GPUVP_OK;
}

static cudaError_t wait_and_print(struct gpuvp_wait_request wait) {
  cudaError_t error = gpuvp_request(GPUVP_WAIT, &wait);
  if (!error) gpuvp_flush_prints();
  return error;
}

cudaError_t gpuvp_synchronize(uint64_t fence) {
  uint32_t flags = fence == GPUVP_FENCE_ALL_WORK ? GPUVP_WAIT_ALL_STREAMS : 0;
  return wait_and_print((struct gpuvp_wait_request){.flags = flags, .fence = fence});
}

cudaError_t gpuvp_synchronize_stream(uint32_t number) {
  return wait_and_print((struct gpuvp_wait_request){.queue = number, .fence = GPUVP_FENCE_ALL_WORK});
}

cudaError_t gpuvp_query(uint64_t fence) {
  return gpuvp_request(GPUVP_WAIT, &(struct gpuvp_wait_request){.flags = GPUVP_WAIT_QUERY, .fence = fence});
}

cudaError_t cudaDeviceSynchronize(void) { return gpuvp_result(gpuvp_synchronize(GPUVP_FENCE_ALL_WORK)); }
cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }

// At exit it runs after the program's own destructors, which may still use the GPU, and before stdio is flushed.
__attribute__((destructor)) static void finish_work(void) {
  if (ready) gpuvp_synchronize(GPUVP_FENCE_ALL_WORK);
  gpuvp_finish_callbacks();
}

cudaError_t cudaDeviceReset(void) {
  if (gpuvp_is_in_callback()) return gpuvp_result(cudaErrorNotPermitted);
  finish_work();
  gpuvp_lock();
  close_context();
  gpuvp_drop_resources();
  gpuvp_forget_prints();
  gpuvp_forget_heap();
  gpuvp_forget_streams();
  gpuvp_forget_texture_objects();
  gpuvp_forget_references();
  gpuvp_forget_kernel_attributes();
  gpuvp_reset_settings();
  gpuvp_unlock();
  cudaGetLastError();
  return cudaSuccess;
}

cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }
