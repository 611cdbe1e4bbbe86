#include "sw/runtime/streams.h"

#include <pthread.h>
#include <stdatomic.h>

#include "sw/runtime/resources.h"

// In CUDA a lower number goes first.
#define LEAST_PRIORITY 0
#define GREATEST_PRIORITY (-5)

struct CUstream_st {
  uint32_t number;
  unsigned flags;
  int priority;
};

// Defined by cuda_runtime_api.h in any file that is compiled with CUDA_API_PER_THREAD_DEFAULT_STREAM.
extern int gpuvp_per_thread_default_stream __attribute__((weak));

static atomic_bool is_concurrent;
static uint32_t own_number;
static atomic_uint resets;

// cudaStreamPerThread is made at a thread's first use of it, and destroyed when the thread ends.
static _Thread_local struct {
  uint32_t number;
  unsigned resets;
} thread_stream;
static pthread_key_t thread_end;

void gpuvp_expect_concurrency(void) { is_concurrent = true; }

void gpuvp_forget_streams(void) {
  is_concurrent = false;
  own_number = 0;
  resets++;
}

static cudaError_t create_number(uint32_t *number, unsigned flags, int priority) {
  struct gpuvp_stream_request request = {.flags = flags & cudaStreamNonBlocking ? GPUVP_STREAM_NON_BLOCKING : 0,
                                         .priority = (uint32_t)(LEAST_PRIORITY - priority)};
  cudaError_t error = gpuvp_request(GPUVP_CREATE_STREAM, &request);
  *number = error ? 0 : request.queue;
  gpuvp_expect_concurrency();
  return error;
}

static cudaError_t destroy_number(uint32_t number) {
  return gpuvp_request(GPUVP_DESTROY_STREAM, &(struct gpuvp_stream_request){.queue = number});
}

uint32_t gpuvp_own_stream(void) {
  gpuvp_lock();
  if (is_concurrent && !own_number) create_number(&own_number, cudaStreamNonBlocking, LEAST_PRIORITY);
  uint32_t number = own_number;
  gpuvp_unlock();
  return number;
}

static bool thread_has_stream(void) { return thread_stream.number && thread_stream.resets == resets; }

static void end_thread(void *unused) {
  (void)unused;
  if (thread_has_stream()) destroy_number(thread_stream.number);
  thread_stream.number = 0;
}

static void create_key(void) { pthread_key_create(&thread_end, end_thread); }

static cudaError_t enter_thread_stream(uint32_t *number) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  cudaError_t error = cudaSuccess;
  if (!thread_has_stream()) {
    pthread_once(&once, create_key);
    pthread_setspecific(thread_end, &thread_stream);
    thread_stream.resets = resets;
    error = create_number(&thread_stream.number, cudaStreamDefault, LEAST_PRIORITY);
  }
  *number = thread_stream.number;
  return error;
}

static bool is_built_in(cudaStream_t stream) {
  return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

cudaError_t gpuvp_enter_stream(cudaStream_t stream, uint32_t *number) {
  *number = 0;
  cudaError_t error = gpuvp_enter();
  if (error) return error;
  if (stream == cudaStreamPerThread || (!stream && &gpuvp_per_thread_default_stream)) {
    return enter_thread_stream(number);
  }
  if (is_built_in(stream)) return cudaSuccess;
  if (!gpuvp_is_handle(RESOURCE_STREAM, stream)) return cudaErrorInvalidResourceHandle;
  *number = stream->number;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  if (least) *least = LEAST_PRIORITY;
  if (greatest) *greatest = GREATEST_PRIORITY;
  return gpuvp_result(gpuvp_enter());
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  if (!stream || flags & ~(unsigned)cudaStreamNonBlocking) return gpuvp_result(cudaErrorInvalidValue);
  if (priority > LEAST_PRIORITY) priority = LEAST_PRIORITY;
  if (priority < GREATEST_PRIORITY) priority = GREATEST_PRIORITY;
  struct CUstream_st made = {.flags = flags, .priority = priority};
  cudaError_t error = create_number(&made.number, flags, priority);
  if (error) return gpuvp_result(error);
  *stream = gpuvp_create_handle(RESOURCE_STREAM, sizeof made);
  if (!*stream) {
    destroy_number(made.number);
    return gpuvp_result(cudaErrorMemoryAllocation);
  }
  **stream = made;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, LEAST_PRIORITY);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  uint32_t number;
  cudaError_t error = is_built_in(stream) ? cudaErrorInvalidResourceHandle : gpuvp_enter_stream(stream, &number);
  if (!error) error = destroy_number(number);
  if (!error) gpuvp_destroy_handle(stream);
  return gpuvp_result(error);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  uint32_t number;
  cudaError_t error = flags ? gpuvp_enter_stream(stream, &number) : cudaErrorInvalidValue;
  if (!error) *flags = is_built_in(stream) ? cudaStreamDefault : stream->flags;
  return gpuvp_result(error);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
  uint32_t number;
  cudaError_t error = priority ? gpuvp_enter_stream(stream, &number) : cudaErrorInvalidValue;
  if (!error) *priority = is_built_in(stream) ? LEAST_PRIORITY : stream->priority;
  return gpuvp_result(error);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  uint32_t number;
  cudaError_t error = gpuvp_enter_stream(stream, &number);
  return gpuvp_result(error ? error : gpuvp_synchronize_stream(number));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  struct gpuvp_wait_request query = {.flags = GPUVP_WAIT_QUERY, .fence = GPUVP_FENCE_ALL_WORK};
  cudaError_t error = gpuvp_enter_stream(stream, &query.queue);
  return gpuvp_result(error ? error : gpuvp_request(GPUVP_WAIT, &query));
}
