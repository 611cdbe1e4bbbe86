// The few calls of HIP's that are more than another name for one of CUDA's.
#include "sw/include/hip/hip_runtime_api.h"
#include "sw/runtime/context.h"

// The last three letters of "cuda" are overwritten, always with the same.
#define HIP_NAME_CASE(name, number, text)         \
  case name: {                                    \
    static char spelt[] = #name;                  \
    return __builtin_memcpy(spelt + 1, "hip", 3); \
  }

const char *hipGetErrorName(hipError_t error) {
  if (error == hipErrorOutOfMemory) return "hipErrorOutOfMemory";
  if (error == hipErrorInvalidHandle) return "hipErrorInvalidHandle";
  switch (error) { GPUVP_CUDA_ERRORS(HIP_NAME_CASE) }
  return "hipErrorUnknown";
}

hipError_t hipInit(unsigned flags) { return gpuvp_result(flags ? hipErrorInvalidValue : gpuvp_open()); }

hipError_t hipMemcpyWithStream(void *destination, const void *source, size_t bytes, enum hipMemcpyKind kind,
                               hipStream_t stream) {
  hipError_t error = hipMemcpyAsync(destination, source, bytes, kind, stream);
  return error ? error : hipStreamSynchronize(stream);
}
