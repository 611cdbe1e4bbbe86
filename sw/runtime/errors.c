// Each thread's last error, and the errors' names.
#include "sw/runtime/context.h"

static _Thread_local cudaError_t last_error;

cudaError_t gpuvp_result(cudaError_t error) {
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

cudaError_t cudaPeekAtLastError(void) { return gpuvp_fault() ? gpuvp_fault() : last_error; }

cudaError_t cudaGetLastError(void) {
  cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

#define UNKNOWN_ERROR "unrecognized error code"
#define NAME_CASE(name, number, text) \
  case name: return #name;
#define TEXT_CASE(name, number, text) \
  case name: return text;

const char *cudaGetErrorName(cudaError_t error) {
  switch (error) { GPUVP_CUDA_ERRORS(NAME_CASE) }
  return UNKNOWN_ERROR;
}

const char *cudaGetErrorString(cudaError_t error) {
  switch (error) { GPUVP_CUDA_ERRORS(TEXT_CASE) }
  return UNKNOWN_ERROR;
}
