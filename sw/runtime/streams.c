// Streams and events. All streams share one queue, so their work runs in the order in which it was given. That keeps
// every order that CUDA promises, and overlaps nothing.
#include "sw/runtime/resources.h"

struct CUstream_st {
  unsigned flags;
};

struct CUevent_st {
  unsigned flags;
  volatile uint64_t *time_ns;
  uint64_t fence;  // 0, which every queue has passed, until the event is recorded
};

static cudaError_t enter_handle(enum resource_kind kind, const void *handle) {
  cudaError_t error = gpuvp_enter();
  return error || gpuvp_is_handle(kind, handle) ? error : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  if (!stream || flags & ~(unsigned)cudaStreamNonBlocking) return gpuvp_result(cudaErrorInvalidValue);
  cudaError_t error = gpuvp_enter();
  if (error) return gpuvp_result(error);
  *stream = gpuvp_create_handle(RESOURCE_STREAM, sizeof **stream);
  if (!*stream) return gpuvp_result(cudaErrorMemoryAllocation);
  (*stream)->flags = flags;
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  cudaError_t error = enter_handle(RESOURCE_STREAM, stream);
  if (!error) gpuvp_destroy_handle(stream);
  return gpuvp_result(error);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  cudaError_t error = gpuvp_enter_stream(stream);
  return gpuvp_result(error ? error : gpuvp_synchronize(GPUVP_FENCE_ALL_WORK));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  cudaError_t error = gpuvp_enter_stream(stream);
  return gpuvp_result(error ? error : gpuvp_query(GPUVP_FENCE_ALL_WORK));
}

// The event's work is already ahead in the queue.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  cudaError_t error = flags ? cudaErrorInvalidValue : gpuvp_enter_stream(stream);
  return gpuvp_result(error ? error : enter_handle(RESOURCE_EVENT, event));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  const unsigned known_flags = cudaEventBlockingSync | cudaEventDisableTiming;
  if (!event || flags & ~known_flags) return gpuvp_result(cudaErrorInvalidValue);
  struct CUevent_st made = {.flags = flags};
  cudaError_t error = gpuvp_enter();
  if (!error) error = gpuvp_take_timestamp(&made.time_ns);
  if (error) return gpuvp_result(error);
  *event = gpuvp_create_handle(RESOURCE_EVENT, sizeof made);
  if (!*event) {
    gpuvp_give_timestamp(made.time_ns);
    return gpuvp_result(cudaErrorMemoryAllocation);
  }
  **event = made;
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  cudaError_t error = enter_handle(RESOURCE_EVENT, event);
  if (error) return gpuvp_result(error);
  gpuvp_give_timestamp(event->time_ns);
  gpuvp_destroy_handle(event);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  cudaError_t error = gpuvp_enter_stream(stream);
  if (!error) error = enter_handle(RESOURCE_EVENT, event);
  if (error) return gpuvp_result(error);
  struct gpuvp_timestamp_request request = {.address = (uintptr_t)event->time_ns};
  error = gpuvp_request(GPUVP_TIMESTAMP, &request);
  if (!error) event->fence = request.fence;
  return gpuvp_result(error);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  cudaError_t error = enter_handle(RESOURCE_EVENT, event);
  return gpuvp_result(error || !event->fence ? error : gpuvp_synchronize(event->fence));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  cudaError_t error = enter_handle(RESOURCE_EVENT, event);
  return gpuvp_result(error ? error : gpuvp_query(event->fence));
}

static cudaError_t enter_timed_event(cudaEvent_t event) {
  cudaError_t error = enter_handle(RESOURCE_EVENT, event);
  if (error) return error;
  return event->fence && !(event->flags & cudaEventDisableTiming) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  cudaError_t error = milliseconds ? enter_timed_event(start) : cudaErrorInvalidValue;
  if (!error) error = enter_timed_event(end);
  if (!error) error = gpuvp_query(start->fence > end->fence ? start->fence : end->fence);
  if (!error) *milliseconds = (float)((double)(int64_t)(*end->time_ns - *start->time_ns) / 1e6);
  return gpuvp_result(error);
}
