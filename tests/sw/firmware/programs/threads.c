#define _GNU_SOURCE
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "sw/driver/ioctl.h"
#include "tests/sw/firmware/programs/checks.h"

enum { THREADS = 6, ROUNDS = 40 };

static pthread_t start(void *(*body)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static void *join(pthread_t thread) {
  void *result = NULL;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

static void run_all(void *(*body)(void *), long count) {
  pthread_t threads[THREADS];
  for (long i = 0; i < count; i++) threads[i] = start(body, (void *)i);
  for (long i = 0; i < count; i++) CHECK(join(threads[i]) == (void *)i);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static long total;
static _Thread_local long own_total;

static void *add_under_lock(void *index) {
  int rounding = (long)index % 2 ? FE_UPWARD : FE_TOWARDZERO;
  fesetround(rounding);
  for (int round = 0; round < ROUNDS; round++) {
    pthread_mutex_lock(&mutex);
    long seen = total;
    sched_yield();
    total = seen + 1;
    pthread_mutex_unlock(&mutex);
    own_total++;
    pthread_barrier_wait(&barrier);
  }
  CHECK(own_total == ROUNDS && fegetround() == rounding);
  return index;
}

static void locks(char **arguments) {
  CHECK(sysconf(_SC_NPROCESSORS_ONLN) == strtol(arguments[0], NULL, 10));
  pthread_barrier_init(&barrier, NULL, THREADS);
  run_all(add_under_lock, THREADS);
  CHECK(total == THREADS * ROUNDS);

  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  struct timespec deadline = {.tv_sec = time(NULL) + 2};
  pthread_mutex_lock(&mutex);
  CHECK(pthread_cond_timedwait(&never, &mutex, &deadline) == ETIMEDOUT && time(NULL) == deadline.tv_sec);
}

static atomic_int arrived;

static void *spin_until_all_arrive(void *index) {
  for (arrived++; arrived < THREADS;) continue;
  return index;
}

// With fewer cores than threads, only preemption ends this.
static void spin(char **arguments) {
  (void)arguments;
  run_all(spin_until_all_arrive, THREADS);
}

static void *compute(void *index) {
  for (volatile int i = 0; i < 100000; i++) continue;
  return index;
}

static void compute_four(char **arguments) {
  (void)arguments;
  run_all(compute, 4);
}

static void *read_for_ever(void *address) {
  for (;;) arrived = 1 + *(volatile char *)address;
  return NULL;
}

static void *sleep_for_ever(void *unused) {
  pause();
  return unused;
}

static void unmap_under_reader(char **arguments) {
  (void)arguments;
  char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  start(read_for_ever, page);
  while (!arrived) usleep(10);
  munmap(page, PAGE);
  usleep(500);
}

static void exit_under_threads(char **arguments) {
  (void)arguments;
  pthread_t cancelled = start(sleep_for_ever, NULL);
  start(sleep_for_ever, NULL);
  usleep(100);
  CHECK(pthread_cancel(cancelled) == 0 && join(cancelled) == PTHREAD_CANCELED);
  start(read_for_ever, "");
  usleep(100);
  exit(7);
}

static void gpu_copy(int gpu, uint64_t destination, uint64_t source, uint64_t bytes) {
  CHECK(ioctl(gpu, GPUVP_COPY,
              &(struct gpuvp_copy_request){
                  .flags = GPUVP_COPY_WAIT, .destination = destination, .source = source, .bytes = bytes}) == GPUVP_OK);
}

static void *copy_through_gpu(void *index) {
  enum { BYTES = 20 * PAGE };
  int gpu = open(GPUVP_DEVICE_PATH, O_RDWR);
  struct gpuvp_allocate_request device = {.bytes = BYTES};
  CHECK(gpu >= 0 && !isatty(gpu) && ioctl(gpu, GPUVP_ALLOCATE, &device) == GPUVP_OK);
  char *from = mmap(NULL, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *to = from + BYTES;
  for (int i = 0; i < BYTES; i += 500) from[i] = (char)(i + gettid());
  gpu_copy(gpu, device.address, (uintptr_t)from, BYTES);
  gpu_copy(gpu, (uintptr_t)to, device.address, BYTES);
  CHECK(memcmp(from, to, BYTES) == 0);

  // A pinned page that the program unmaps must not become anyone else's while the GPU can still write to it.
  CHECK(ioctl(gpu, GPUVP_REGISTER_HOST, &(struct gpuvp_register_request){(uintptr_t)to, BYTES}) == GPUVP_OK);
  CHECK(madvise(to, BYTES, MADV_DONTNEED) == 0);
  for (int i = 0; i < BYTES; i += PAGE) to[i] = 0;
  gpu_copy(gpu, (uintptr_t)to, device.address, BYTES);
  for (int i = 0; i < BYTES; i += 500) CHECK(to[i] == 0);
  return index;
}

static void use_gpu(char **arguments) {
  (void)arguments;
  run_all(copy_through_gpu, 2);
}

static void deadlock(char **arguments) {
  (void)arguments;
  join(start(sleep_for_ever, NULL));
}

const struct test_case thread_cases[] = {
    {"locks", locks},
    {"spin", spin},
    {"compute_four", compute_four},
    {"unmap_under_reader", unmap_under_reader},
    {"exit_under_threads", exit_under_threads},
    {"use_gpu", use_gpu},
    {"deadlock", deadlock},
    {0},
};
