// Streams, events and callbacks: what must overlap does, and what must be in order is.
// With an argument it runs only the part that holds however few queues there are.
#include <atomic>
#include <random>
#include <thread>
#include <vector>

#include "check.cuh"

constexpr long long SLOW_CYCLES = 60000, PATIENCE_CYCLES = 3000000;

__device__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void slowly_set(volatile int *place, int value, long long cycles = SLOW_CYCLES) {
  spin(cycles);
  *place = value;
}

__global__ void pass_on(const int *from, int *to) { *to = *from; }

// Counts itself in, and then in *met if all the others come while it is there.
__device__ void meet(int *arrived, int *met, int everyone) {
  atomicAdd(arrived, 1);
  long long start = clock64();
  while (*(volatile int *)arrived < everyone && clock64() - start < PATIENCE_CYCLES) spin(2000);
  if (*(volatile int *)arrived == everyone) atomicAdd(met, 1);
}

// What it keeps on its stack must survive the others' use of theirs.
__global__ void meet_with_stack(int *arrived, int *met, int *intact, int everyone, int mark) {
  volatile int kept[24];
  for (int i = 0; i < 24; i++) kept[(i + mark) % 24] = mark;
  meet(arrived, met, everyone);
  if (kept[mark % 24] == mark) atomicAdd(intact, 1);
}

// Zeroed integers on the GPU.
class Numbers {
 public:
  explicit Numbers(size_t count) {
    WORKS(cudaMalloc(&start_, count * sizeof(int)));
    WORKS(cudaMemset(start_, 0, count * sizeof(int)));
    WORKS(cudaDeviceSynchronize());
  }
  Numbers(const Numbers &) = delete;
  Numbers &operator=(const Numbers &) = delete;
  ~Numbers() { WORKS(cudaFree(start_)); }
  int *operator+(size_t index) const { return start_ + index; }
  int operator[](size_t index) const {
    int value = -1;
    WORKS(cudaDeviceSynchronize());
    WORKS(cudaMemcpy(&value, start_ + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

 private:
  int *start_ = nullptr;
};

struct Stream {
  explicit Stream(unsigned flags = cudaStreamDefault, int priority = 0) {
    WORKS(cudaStreamCreateWithPriority(&handle, flags, priority));
  }
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream() { WORKS(cudaStreamDestroy(handle)); }
  operator cudaStream_t() const { return handle; }
  cudaStream_t handle = nullptr;
};

struct Event {
  explicit Event(unsigned flags = cudaEventDefault) { WORKS(cudaEventCreateWithFlags(&handle, flags)); }
  Event(const Event &) = delete;
  Event &operator=(const Event &) = delete;
  ~Event() { WORKS(cudaEventDestroy(handle)); }
  operator cudaEvent_t() const { return handle; }
  cudaEvent_t handle = nullptr;
};

static float milliseconds(cudaEvent_t start, cudaEvent_t end) {
  float result = 0;
  WORKS(cudaEventSynchronize(start));
  WORKS(cudaEventSynchronize(end));
  WORKS(cudaEventElapsedTime(&result, start, end));
  return result;
}

static void kernels_run_together() {
  constexpr int COUNT = 16;
  Numbers numbers(3);
  Stream streams[COUNT];
  for (int i = 0; i < COUNT; i++)
    meet_with_stack<<<1, 1, 0, streams[i]>>>(numbers + 0, numbers + 1, numbers + 2, COUNT, i);
  CHECK(numbers[1] == COUNT && numbers[2] == COUNT);
}

static void the_default_streams_rule() {
  Numbers numbers(8);
  Stream first, second, apart(cudaStreamNonBlocking);
  slowly_set<<<1, 1, 0, first>>>(numbers + 0, 1);
  FAILS(cudaErrorNotReady, cudaStreamQuery(nullptr));
  pass_on<<<1, 1>>>(numbers + 0, numbers + 1);
  slowly_set<<<1, 1>>>(numbers + 2, 2);
  pass_on<<<1, 1, 0, second>>>(numbers + 2, numbers + 3);
  pass_on<<<1, 1, 0, apart>>>(numbers + 2, numbers + 4);
  CHECK(numbers[1] == 1 && numbers[3] == 2 && numbers[4] == 0);

  slowly_set<<<1, 1, 0, apart>>>(numbers + 5, 3);
  pass_on<<<1, 1>>>(numbers + 5, numbers + 6);
  WORKS(cudaStreamSynchronize(nullptr));
  WORKS(cudaStreamSynchronize(first));
  FAILS(cudaErrorNotReady, cudaStreamQuery(apart));
  CHECK(numbers[6] == 0 && numbers[5] == 3);

  {
    Stream destroyed;
    slowly_set<<<1, 1, 0, destroyed>>>(numbers + 7, 4);
  }
  int value = 0;
  WORKS(cudaMemcpy(&value, numbers + 7, sizeof value, cudaMemcpyDeviceToHost));
  CHECK(value == 4);
}

static void events_between_streams() {
  Numbers numbers(3);
  Stream slow, quick;
  Event start, moved, untimed(cudaEventDisableTiming), never;
  WORKS(cudaEventRecord(start, slow));
  slowly_set<<<1, 1, 0, slow>>>(numbers + 0, 5);
  WORKS(cudaEventRecord(untimed, slow));
  WORKS(cudaEventRecord(moved, slow));
  WORKS(cudaEventRecord(moved, quick));
  WORKS(cudaStreamWaitEvent(quick, never));
  pass_on<<<1, 1, 0, quick>>>(numbers + 0, numbers + 1);
  WORKS(cudaStreamWaitEvent(quick, untimed));
  WORKS(cudaEventRecord(untimed, quick));  // the wait is for the record that came before it
  pass_on<<<1, 1, 0, quick>>>(numbers + 0, numbers + 2);
  float early = milliseconds(start, moved);
  FAILS(cudaErrorNotReady, cudaEventQuery(untimed));
  CHECK(numbers[1] == 0 && numbers[2] == 5);
  CHECK(milliseconds(start, moved) == early);
}

// The first stream's function cannot return until the second's has run.
static void host_functions() {
  static int *pinned;
  static std::atomic<bool> second_ran;
  WORKS(cudaMallocHost(&pinned, 2 * sizeof(int)));
  Stream first, second;
  slowly_set<<<1, 1, 0, first>>>(pinned, 6);
  WORKS(cudaLaunchHostFunc(
      first,
      [](void *) {
        while (!second_ran) std::this_thread::sleep_for(std::chrono::microseconds(20));
        pinned[0] *= 7;
        FAILS(cudaErrorNotPermitted, cudaDeviceSynchronize());
      },
      nullptr));
  pass_on<<<1, 1, 0, first>>>(pinned, pinned + 1);
  slowly_set<<<1, 1, 0, second>>>(pinned + 1, 0, 2 * SLOW_CYCLES);
  auto note = [](cudaStream_t stream, cudaError_t status, void *expected) {
    second_ran = stream == expected && !status;
  };
  WORKS(cudaStreamAddCallback(second, note, second.handle, 0));
  WORKS(cudaStreamSynchronize(first));
  CHECK(pinned[1] == 42);
  WORKS(cudaFreeHost(pinned));
}

__global__ void take_time() { spin(SLOW_CYCLES / 8); }

static void priorities() {
  int least = 0, greatest = 0, priority = 0;
  WORKS(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  Stream low(cudaStreamNonBlocking, least), also_low, high(cudaStreamNonBlocking, -100);
  WORKS(cudaStreamGetPriority(high, &priority));
  CHECK(priority == greatest && greatest < least);
  Event ends[3];
  cudaStream_t streams[] = {low, also_low, high};
  for (int i = 0; i < 3; i++) {
    take_time<<<i ? 8 : 160, 1, 48 << 10, streams[i]>>>();
    WORKS(cudaEventRecord(ends[i], streams[i]));
  }
  CHECK(milliseconds(ends[2], ends[0]) > 0.02f && milliseconds(ends[0], ends[1]) > 0);
}

// Two copies to the GPU are given first, and must leave an engine for those from it.
static void copies_overlap() {
  constexpr size_t BYTES = 1 << 20;
  char *host = nullptr, *gpu = nullptr;
  WORKS(cudaMallocHost(&host, 4 * BYTES));
  WORKS(cudaMalloc(&gpu, 4 * BYTES));
  Stream streams[4];
  Event start, end;
  auto time_copies = [&](int count) {
    WORKS(cudaEventRecord(start));
    for (int i = 0; i < count; i++) {
      char *to = (i < 2 ? gpu : host) + i * BYTES, *from = (i < 2 ? host : gpu) + i * BYTES;
      WORKS(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDefault, streams[i]));
    }
    WORKS(cudaEventRecord(end));
    return milliseconds(start, end);
  };
  time_copies(4);
  float one = time_copies(1), one_way = time_copies(2), both_ways = time_copies(4);
  CHECK(one_way > 1.6f * one && both_ways < 1.3f * one_way);
  WORKS(cudaFree(gpu));
  WORKS(cudaFreeHost(host));
}

// Each thread's kernel has to meet the others', while the thread that came before it sleeps in a copy.
static void host_threads() {
  constexpr int COUNT = 4;
  Numbers numbers(3);
  std::vector<std::thread> threads;
  for (int i = 0; i < COUNT; i++) {
    threads.emplace_back([&, i] {
      int arrived = 0;
      meet_with_stack<<<1, 1, 0, cudaStreamPerThread>>>(numbers + 0, numbers + 1, numbers + 2, COUNT, i);
      WORKS(cudaMemcpyAsync(&arrived, numbers + 0, sizeof arrived, cudaMemcpyDeviceToHost, cudaStreamPerThread));
      WORKS(cudaStreamSynchronize(cudaStreamPerThread));
      CHECK(arrived == COUNT && cudaSetDevice(i + 1) == cudaErrorInvalidDevice);
    });
  }
  for (std::thread &thread : threads) thread.join();
  CHECK(numbers[1] == COUNT && cudaGetLastError() == cudaSuccess);
}

constexpr int STEPS = 150;

struct Step {
  int number, cycles;
  bool follows[STEPS];
};

__global__ void take_step(Step step, volatile int *done, int *too_early) {
  for (int i = (int)threadIdx.x; i < step.number; i += (int)blockDim.x) {
    if (step.follows[i] && !done[i]) atomicAdd(too_early, 1);
  }
  spin(step.cycles);
  done[step.number] = 1;
}

// More streams than the GPU has queues. Stream 0 is the default one, and the odd ones are non-blocking.
static void random_work_keeps_its_order(unsigned seed) {
  constexpr unsigned COUNT = 40;
  std::mt19937 random(seed);
  Numbers done(STEPS + 1);
  cudaStream_t streams[COUNT] = {};
  for (unsigned i = 1; i < COUNT; i++) WORKS(cudaStreamCreateWithFlags(&streams[i], i % 2));
  std::vector<Event> events(STEPS);
  unsigned stream_of[STEPS];
  for (int number = 0; number < STEPS; number++) {
    unsigned own = stream_of[number] = random() % 12 ? random() % COUNT : 0;
    Step step = {number, (int)(random() % 8 ? random() % 2000 : random() % 40000), {}};
    for (int i = 0; i < number; i++) {
      unsigned other = stream_of[i];
      step.follows[i] = other == own || ((!own || !other) && (own | other) % 2 == 0);
    }
    if (number && random() % 2) {
      int awaited = number - 1 - (int)(random() % std::min(number, 6));
      WORKS(cudaStreamWaitEvent(streams[own], events[awaited]));
      step.follows[awaited] = true;
    }
    take_step<<<1, 32, 0, streams[own]>>>(step, done + 0, done + STEPS);
    WORKS(cudaEventRecord(events[number], streams[own]));
    if (random() % 40 == 0) WORKS(cudaStreamSynchronize(streams[random() % COUNT]));
  }
  for (unsigned i = 1; i < COUNT; i++) WORKS(cudaStreamDestroy(streams[i]));
  CHECK(done[STEPS] == 0 && done[STEPS - 1] == 1);
}

// The other streams' work is dropped, a kernel that would never end included.
static void a_fault_stops_every_stream() {
  static cudaError_t heard;
  cudaStream_t endless = nullptr, faulty = nullptr;
  int *number = nullptr;
  WORKS(cudaMalloc(&number, sizeof *number));
  WORKS(cudaStreamCreate(&endless));
  WORKS(cudaStreamCreate(&faulty));
  slowly_set<<<1, 1, 0, endless>>>(number, 1, 1LL << 60);
  WORKS(cudaStreamAddCallback(endless, [](cudaStream_t, cudaError_t status, void *) { heard = status; }, nullptr, 0));
  slowly_set<<<1, 1, 0, faulty>>>(nullptr, 1);
  FAILS(cudaErrorIllegalAddress, cudaStreamSynchronize(endless));
  WORKS(cudaDeviceReset());
  CHECK(heard == cudaErrorIllegalAddress);
}

int main(int argument_count, char **) {
  if (argument_count == 1) {
    kernels_run_together();
    the_default_streams_rule();
    events_between_streams();
    host_functions();
    priorities();
    copies_overlap();
    host_threads();
    a_fault_stops_every_stream();
  }
  random_work_keeps_its_order((unsigned)argument_count);
  return failures != 0;
}
