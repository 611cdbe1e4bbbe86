#include "sw/runtime/callbacks.h"

#include <pthread.h>
#include <stdlib.h>

#include "sw/runtime/streams.h"

struct callback {
  struct callback *next;
  uint64_t fence;
  cudaStream_t stream;
  cudaStreamCallback_t with_status;  // one of these two is set
  cudaHostFn_t plain;
  void *argument;
};

struct worker {
  struct worker *next;
  uint32_t stream_number;
  struct callback *first, *last;
};

// A request for a hold can sleep until a worker has released another, so workers never take the first of these.
static pthread_mutex_t submitting = PTHREAD_MUTEX_INITIALIZER, lists = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t worker_ended = PTHREAD_COND_INITIALIZER;
static struct worker *workers;
static _Thread_local bool is_in_callback;

bool gpuvp_is_in_callback(void) { return is_in_callback; }

void gpuvp_finish_callbacks(void) {
  pthread_mutex_lock(&lists);
  while (workers && !is_in_callback) pthread_cond_wait(&worker_ended, &lists);
  pthread_mutex_unlock(&lists);
}

static void release(uint64_t fence) { gpuvp_request(GPUVP_RELEASE, &(struct gpuvp_fence_request){.fence = fence}); }

// After a fault only a function that can be told of it is called.
static void call(const struct callback *callback) {
  cudaError_t status = gpuvp_request(GPUVP_WAIT, &(struct gpuvp_wait_request){.fence = callback->fence});
  is_in_callback = true;
  if (callback->with_status) {
    callback->with_status(callback->stream, status, callback->argument);
  } else if (!status) {
    callback->plain(callback->argument);
  }
  is_in_callback = false;
  release(callback->fence);
}

static struct worker **link_to_worker(uint32_t stream_number) {
  struct worker **link = &workers;
  while (*link && (*link)->stream_number != stream_number) link = &(*link)->next;
  return link;
}

static void *work(void *argument) {
  struct worker *worker = argument;
  pthread_mutex_lock(&lists);
  while (worker->first) {
    struct callback *callback = worker->first;
    pthread_mutex_unlock(&lists);
    call(callback);
    pthread_mutex_lock(&lists);
    worker->first = callback->next;
    free(callback);
  }
  *link_to_worker(worker->stream_number) = worker->next;
  free(worker);
  pthread_cond_broadcast(&worker_ended);
  pthread_mutex_unlock(&lists);
  return NULL;
}

static struct worker *start_worker(uint32_t stream_number, struct callback *first) {
  struct worker *worker = malloc(sizeof *worker);
  if (!worker) return NULL;
  *worker = (struct worker){.stream_number = stream_number, .first = first, .last = first};
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, worker) != 0) {
    free(worker);
    return NULL;
  }
  pthread_detach(thread);
  return worker;
}

static bool hand_to_worker(uint32_t stream_number, struct callback *callback) {
  pthread_mutex_lock(&lists);
  struct worker **link = link_to_worker(stream_number);
  if (*link) {
    (*link)->last->next = callback;
    (*link)->last = callback;
  } else {
    *link = start_worker(stream_number, callback);
  }
  bool handed = *link;
  pthread_mutex_unlock(&lists);
  return handed;
}

static cudaError_t submit(struct callback wanted) {
  struct gpuvp_fence_request hold = {0};
  cudaError_t error = gpuvp_enter_stream(wanted.stream, &hold.queue);
  if (error) return error;
  struct callback *callback = malloc(sizeof *callback);
  if (!callback) return cudaErrorMemoryAllocation;
  gpuvp_expect_concurrency();
  pthread_mutex_lock(&submitting);
  error = gpuvp_request(GPUVP_HOLD, &hold);
  wanted.fence = hold.fence;
  *callback = wanted;
  if (!error && !hand_to_worker(hold.queue, callback)) {
    gpuvp_synchronize(hold.fence);  // a release covers the earlier holds too
    release(hold.fence);
    error = cudaErrorMemoryAllocation;
  }
  pthread_mutex_unlock(&submitting);
  if (error) free(callback);
  return error;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *argument, unsigned flags) {
  if (!function || flags) return gpuvp_result(cudaErrorInvalidValue);
  return gpuvp_result(submit((struct callback){.stream = stream, .with_status = function, .argument = argument}));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *argument) {
  if (!function) return gpuvp_result(cudaErrorInvalidValue);
  return gpuvp_result(submit((struct callback){.stream = stream, .plain = function, .argument = argument}));
}
