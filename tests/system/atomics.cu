// Atomics beside everything else that touches their lines. With no argument it runs each quick case that ends well, and
// prints the names of those that give a wrong answer. With one, it runs that case alone.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr unsigned THREADS = 40, BLOCKS = 7, COUNT = THREADS * BLOCKS, LINE_WORDS = 32, WORDS = 4096;

using Words = std::vector<unsigned>;
using Wide = unsigned long long;

static unsigned *memory;

static Words read_memory(unsigned first, unsigned count) {
  Words words(count);
  cudaMemcpy(words.data(), memory + first, count * sizeof(unsigned), cudaMemcpyDeviceToHost);
  return words;
}

static Words run(void (*kernel)(unsigned *), unsigned result_words) {
  kernel<<<BLOCKS, THREADS>>>(memory);
  return read_memory(0, result_words);
}

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ volatile unsigned &shared_word(unsigned *word) { return *static_cast<volatile unsigned *>(word); }

__device__ void pause(unsigned cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// Over several lines at once, and at uneven times, so that some requests find their mutex just released.
constexpr unsigned COUNTERS = 10, ROUNDS = 4, TICKETS = COUNT / COUNTERS * ROUNDS;

__global__ void take_tickets(unsigned *words) {
  const unsigned counter = thread_number() % COUNTERS;
  for (unsigned round = 0; round < ROUNDS; round++) {
    const unsigned ticket = atomicAdd(&words[counter * LINE_WORDS], 1);
    words[COUNTERS * LINE_WORDS + counter * TICKETS + ticket] = 1;
    pause((blockIdx.x * 7 + round * 13) % 11 * 150);
  }
}

static bool tickets() {
  take_tickets<<<BLOCKS, THREADS>>>(memory);
  return read_memory(COUNTERS * LINE_WORDS, COUNTERS * TICKETS) == Words(COUNTERS * TICKETS, 1);
}

// All in one line.
struct Targets {
  unsigned sum, difference, all, any, parity, most, wrapped_up, wrapped_down, product, swapped, swapped_out;
  int least;
  float narrow;
  unsigned short halves[2];
  double precise;
  Wide wide_sum, wide_most;
};
constexpr Targets FIRST_TARGETS = {0, 0, ~0u, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, {0, 0}, 0, 0, 0};

template <class T, class Change>
__device__ void change_by_swapping(T *target, Change change) {
  for (T guess = 0, old = 0; (old = atomicCAS(target, guess, change(guess))) != guess;) guess = old;
}

__global__ void apply_every_operation(unsigned *words) {
  Targets &targets = *reinterpret_cast<Targets *>(words);
  const unsigned number = thread_number();
  atomicAdd(&targets.sum, number);
  atomicSub(&targets.difference, number);
  atomicAnd(&targets.all, ~(1u << number % 29));
  atomicOr(&targets.any, 1u << number % 30);
  atomicXor(&targets.parity, number * number);
  atomicMax(&targets.most, number << 23);
  atomicMin(&targets.least, 100 - static_cast<int>(number));
  atomicInc(&targets.wrapped_up, 96);
  atomicDec(&targets.wrapped_down, 96);
  atomicAdd(&targets.swapped_out, atomicExch(&targets.swapped, number));
  atomicAdd(&targets.narrow, 0.5f);
  atomicAdd(&targets.precise, 0.25);
  atomicAdd(&targets.wide_sum, Wide{number} << 30);
  atomicMax(&targets.wide_most, Wide{number} << 40);
  if (threadIdx.x % 16) return;
  change_by_swapping(&targets.product, [](unsigned old) { return old * 3; });
  change_by_swapping(&targets.halves[blockIdx.x % 2], [](unsigned short old) -> unsigned short { return old + 1; });
}

static bool operations() {
  Targets got = FIRST_TARGETS;
  cudaMemcpy(memory, &got, sizeof got, cudaMemcpyHostToDevice);
  apply_every_operation<<<BLOCKS, THREADS>>>(memory);
  cudaMemcpy(&got, memory, sizeof got, cudaMemcpyDeviceToHost);
  constexpr unsigned SUM = COUNT * (COUNT - 1) / 2, LAST = COUNT - 1;
  unsigned parity = 0, product = 1;
  for (unsigned number = 0; number < COUNT; number++) parity ^= number * number;
  for (unsigned factor = 0; factor < 3 * BLOCKS; factor++) product *= 3;
  return got.sum == SUM && got.difference == -SUM && got.all == ~0u << 29 && got.any == ~0u >> 2 &&
         got.parity == parity && got.most == LAST << 23 && got.least == 100 - static_cast<int>(LAST) &&
         got.wrapped_up == COUNT % 97 && got.wrapped_down == 97 - COUNT % 97 && got.swapped + got.swapped_out == SUM &&
         got.narrow == COUNT * 0.5f && got.precise == COUNT * 0.25 && got.wide_sum == Wide{SUM} << 30 &&
         got.wide_most == Wide{LAST} << 40 && got.product == product && got.halves[0] == 12 && got.halves[1] == 9;
}

// The lock shares its line with what it guards, which is changed plainly and atomically by turns.
__global__ void count_under_lock(unsigned *words) {
  if (threadIdx.x % 8) return;
  unsigned *lock = &words[0];
  while (blockIdx.x % 2 ? atomicExch(lock, 1) : atomicCAS(lock, 0, 1)) {
  }
  words[1]++;
  atomicAdd(&words[1], 1);
  shared_word(&words[1]) += 1;
  __threadfence();
  switch (thread_number() % 3) {
  case 0: atomicExch(lock, 0); break;
  case 1: shared_word(lock) = 0; break;
  default: *lock = 0; break;
  }
}

static bool locks() { return run(count_under_lock, 2) == Words{0, 3 * COUNT / 8}; }

// Each block counts in a byte of its own, next to the bytes that the atomics change.
__global__ void count_beside_atomics(unsigned *words) {
  unsigned char *own = reinterpret_cast<unsigned char *>(&words[1]) + blockIdx.x;
  for (unsigned round = 0; round < 8; round++) {
    atomicAdd(&words[0], 1);
    if (threadIdx.x == 0) ++*own;
    atomicAdd(&words[3], 1);
  }
}

static bool neighbours() { return run(count_beside_atomics, 4) == Words{8 * COUNT, 0x08080808, 0x080808, 8 * COUNT}; }

__global__ void reset_between_barriers(unsigned *words) {
  unsigned *counter = &words[LINE_WORDS + blockIdx.x];
  for (unsigned round = 1; round < 4; round++) {
    if (threadIdx.x == THREADS - 1) *counter = 1000 * round;
    __syncthreads();
    atomicAdd(counter, 1);
    __syncthreads();
    if (threadIdx.x == 0) words[blockIdx.x] += *counter == 1000 * round + THREADS;
    __syncthreads();
  }
}

static bool barriers() { return run(reset_between_barriers, BLOCKS) == Words(BLOCKS, 3); }

// One warp keeps its SM's hold on the line alive. Another learns of a plain store to it, made on a different SM.
constexpr unsigned SEEN = 0, BUSY = LINE_WORDS, LETTER = BUSY + 1, FLAG = 2 * LINE_WORDS;

__global__ void post_into_held_line(unsigned *words) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    for (unsigned turn = 0; turn < 60; turn++) {
      atomicAdd(&words[BUSY], 1);
      pause(100);
    }
  } else if (blockIdx.x == 0 && threadIdx.x == 32) {
    while (!shared_word(&words[FLAG])) {
    }
    words[SEEN] = atomicAdd(&words[LETTER], 1);
  } else if (blockIdx.x == 1 && threadIdx.x == 0) {
    pause(2000);
    words[LETTER] = 77;
    __threadfence();
    shared_word(&words[FLAG]) = 1;
  }
}

static bool letters() {
  post_into_held_line<<<2, 64>>>(memory);
  return read_memory(SEEN, 1)[0] == 77 && read_memory(BUSY, 2) == Words{60, 78};
}

__global__ void sum_in_last_block(unsigned *words) {
  atomicAdd(&words[LINE_WORDS], 1);
  __threadfence();
  if (atomicInc(&words[2 * LINE_WORDS], COUNT) == COUNT - 1) words[0] = words[LINE_WORDS];
}

static bool fences() { return run(sum_in_last_block, 1)[0] == COUNT; }

__global__ void add_one(unsigned *words) { atomicAdd(&words[threadIdx.x % 2], 1); }

static bool copies() {
  add_one<<<BLOCKS, THREADS>>>(memory);
  cudaMemcpyAsync(memory + 2, memory, sizeof(unsigned), cudaMemcpyDeviceToDevice);
  cudaMemsetAsync(memory, 1, sizeof(unsigned));
  return run(add_one, 3) == Words{0x01010101 + COUNT / 2, COUNT, COUNT / 2};
}

// Every other thread polls the line until one has had its turn at it.
__global__ void poll_until_served(unsigned *words) {
  if (thread_number() == COUNT - 1) {
    pause(2000);
    atomicExch(&words[0], 1);
  } else if (blockIdx.x != BLOCKS - 1) {
    while (!atomicOr(&words[0], 0)) {
    }
  }
}

static bool starvation() { return run(poll_until_served, 1)[0] == 1; }

__global__ void fault_among_atomics(unsigned *words) {
  for (unsigned round = 0;; round++) {
    atomicAdd(&words[threadIdx.x % 4 * LINE_WORDS], 1);
    if (round == 5 && thread_number() == COUNT / 2) atomicAdd(words + (1ull << 32), 1);
  }
}

static bool fault() {
  fault_among_atomics<<<BLOCKS, THREADS>>>(memory);
  if (cudaDeviceSynchronize() != cudaErrorIllegalAddress) return false;
  cudaDeviceReset();
  cudaMalloc(&memory, WORDS * sizeof(unsigned));
  cudaMemset(memory, 0, WORDS * sizeof(unsigned));
  return tickets();
}

constexpr unsigned MIGRATING_ROUNDS = 1500;

__global__ void count_for_long(unsigned *words) {
  if (threadIdx.x) return;
  for (unsigned round = 0; round < MIGRATING_ROUNDS; round++) {
    if (atomicAdd(&words[blockIdx.x % 2 * LINE_WORDS], 1) == ~0u) return;
    pause(100);
  }
}

// Each time that the host reads the page, it takes it from under the running kernel.
static bool migration() {
  unsigned *managed = nullptr, last_seen = 0, sightings = 0;
  cudaMallocManaged(&managed, WORDS * sizeof(unsigned));
  memset(managed, 0, WORDS * sizeof(unsigned));
  count_for_long<<<4, THREADS>>>(managed);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady && sightings < 3) {
    const unsigned seen = *static_cast<volatile unsigned *>(managed);
    sightings += seen != last_seen && seen < 2 * MIGRATING_ROUNDS;
    last_seen = seen;
  }
  cudaDeviceSynchronize();
  return sightings > 0 && managed[0] == 2 * MIGRATING_ROUNDS && managed[LINE_WORDS] == 2 * MIGRATING_ROUNDS;
}

__global__ void never_unlock(unsigned *words) {
  while (atomicCAS(&words[0], 0, 1)) {
  }
}

static bool deadlock() { return run(never_unlock, 1).empty(); }

int main(int argc, char **argv) {
  const std::pair<const char *, bool (*)()> cases[] = {
      {"tickets", tickets},       {"operations", operations}, {"locks", locks},         {"neighbours", neighbours},
      {"barriers", barriers},     {"letters", letters},       {"fences", fences},       {"copies", copies},
      {"starvation", starvation}, {"fault", fault},           {"migration", migration}, {"deadlock", deadlock}};
  cudaMalloc(&memory, WORDS * sizeof(unsigned));
  for (const auto &[name, passes] : cases) {
    if (argc > 1 ? strcmp(argv[1], name) != 0 : passes == fault || passes == migration || passes == deadlock) continue;
    cudaMemset(memory, 0, WORDS * sizeof(unsigned));
    if (!passes()) printf("%s is wrong\n", name);
  }
  puts("done");
}
