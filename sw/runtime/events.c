// Events. One that has been recorded is a fence, and unless timing is disabled a time that the GPU writes before it.
#include "sw/runtime/resources.h"
#include "sw/runtime/streams.h"

struct CUevent_st {
  unsigned flags;
  bool is_recorded;
  uint64_t fence;  // 0, which has always been passed, until it is recorded
  struct timestamp *timestamp;
};

static cudaError_t enter_event(cudaEvent_t event) {
  cudaError_t error = gpuvp_enter();
  return error || gpuvp_is_handle(RESOURCE_EVENT, event) ? error : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  const unsigned known_flags = cudaEventBlockingSync | cudaEventDisableTiming;
  if (!event || flags & ~known_flags) return gpuvp_result(cudaErrorInvalidValue);
  struct CUevent_st made = {.flags = flags};
  cudaError_t error = gpuvp_enter();
  if (!error && !(flags & cudaEventDisableTiming)) error = gpuvp_take_timestamp(&made.timestamp);
  if (error) return gpuvp_result(error);
  *event = gpuvp_create_handle(RESOURCE_EVENT, sizeof made);
  if (!*event) {
    gpuvp_give_timestamp(made.timestamp, 0);
    return gpuvp_result(cudaErrorMemoryAllocation);
  }
  **event = made;
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  cudaError_t error = enter_event(event);
  if (error) return gpuvp_result(error);
  gpuvp_give_timestamp(event->timestamp, event->fence);
  gpuvp_destroy_handle(event);
  return cudaSuccess;
}

// An earlier record that is still to come, perhaps in a slower stream, must not overwrite the new one's time.
static cudaError_t leave_pending_timestamp(cudaEvent_t event) {
  if (!event->timestamp || !event->is_recorded || gpuvp_query(event->fence) != cudaErrorNotReady) return cudaSuccess;
  struct timestamp *old = event->timestamp;
  cudaError_t error = gpuvp_take_timestamp(&event->timestamp);
  if (!error) gpuvp_give_timestamp(old, event->fence);
  return error;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  struct gpuvp_timestamp_request request = {0};
  cudaError_t error = gpuvp_enter_stream(stream, &request.queue);
  if (!error) error = enter_event(event);
  if (!error) error = leave_pending_timestamp(event);
  if (error) return gpuvp_result(error);
  request.flags = event->timestamp ? 0 : GPUVP_TIMESTAMP_FENCE_ONLY;
  request.address = address_of(event->timestamp);
  error = gpuvp_request(GPUVP_TIMESTAMP, &request);
  if (error) return gpuvp_result(error);
  event->fence = request.fence;
  event->is_recorded = true;
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return flags ? gpuvp_result(cudaErrorInvalidValue) : cudaEventRecord(event, stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  struct gpuvp_fence_request request = {0};
  cudaError_t error = flags ? cudaErrorInvalidValue : gpuvp_enter_stream(stream, &request.queue);
  if (!error) error = enter_event(event);
  if (error || !event->is_recorded) return gpuvp_result(error);
  request.fence = event->fence;
  return gpuvp_result(gpuvp_request(GPUVP_FOLLOW, &request));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  cudaError_t error = enter_event(event);
  return gpuvp_result(error || !event->is_recorded ? error : gpuvp_synchronize(event->fence));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  cudaError_t error = enter_event(event);
  return gpuvp_result(error ? error : gpuvp_query(event->fence));
}

static cudaError_t enter_timed_event(cudaEvent_t event) {
  cudaError_t error = enter_event(event);
  return error || (event->is_recorded && event->timestamp) ? error : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  cudaError_t error = milliseconds ? enter_timed_event(start) : cudaErrorInvalidValue;
  if (!error) error = enter_timed_event(end);
  if (!error) error = gpuvp_query(end->fence);
  if (!error) error = gpuvp_query(start->fence);
  if (!error) *milliseconds = (float)((double)(int64_t)(end->timestamp->time_ns - start->timestamp->time_ns) / 1e6);
  return gpuvp_result(error);
}
