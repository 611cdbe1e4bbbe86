// A kernel for a mix, with a block on each SM that reads a region of its own past the L1.
//   friendly   few warps wait for each load from a region that an L2 can keep
//   streaming  many warps sweep a region that it cannot
//   tolerant   many warps reread a region that it can keep, with enough work to hide every miss
#include "../common/workload.cuh"
#include "schedule.h"

constexpr unsigned LINE_WORDS = 32, WORD = 0x01010101, STEPS_BETWEEN_CLOCKS = 4;

struct Shape {
  unsigned warps, lines;  // for each block
  unsigned divisions;     // for each load
  bool is_random;
};
constexpr Shape SHAPES[] = {{4, 128, 0, true}, {8, 2048, 3, false}, {32, 256, 4, true}};

__global__ void read_region(const unsigned *words, Shape shape, long long cycles, unsigned *wrong) {
  const unsigned *region = words + blockIdx.x * shape.lines * LINE_WORDS + threadIdx.x % LINE_WORDS;
  unsigned turn = threadIdx.x / LINE_WORDS, work = turn, differences = 0;
  for (const long long start = clock64(); clock64() - start < cycles;) {
    for (unsigned step = 0; step < STEPS_BETWEEN_CLOCKS; step++, turn += shape.warps) {
      const unsigned line = (shape.is_random ? scramble(turn + differences) : turn) & (shape.lines - 1);
      const unsigned word = __ldcg(&region[line * LINE_WORDS]);
      differences |= word ^ WORD;
      for (unsigned division = 0; division < shape.divisions; division++) work = ~work / word;
    }
  }
  if (differences || work == ~0u) *wrong = 1;
}

int main(int argc, char **argv) {
  static const char *const kinds[] = {"friendly", "streaming", "tolerant"};
  const schedule schedule = read_schedule(argc, argv, kinds);
  const Shape shape = SHAPES[schedule.kind];
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  const size_t count = size_t{shape.lines} * LINE_WORDS * device.multiProcessorCount;
  unsigned *words = allocate<unsigned>(count + 1), *wrong = words + count;
  check(cudaMemset(words, 1, count * sizeof *words));
  check(cudaMemset(wrong, 0, sizeof *wrong));
  check(cudaDeviceSynchronize());

  // The launch has to be made while the host's programs still leave a core free.
  constexpr long LAUNCH_MICROSECONDS = 50;
  sleep_until(START_MICROSECONDS - LAUNCH_MICROSECONDS);
  const long long cycles = schedule.microseconds * device.clockRate / 1000;
  read_region<<<device.multiProcessorCount, shape.warps * LINE_WORDS>>>(words, shape, cycles, wrong);
  const bool passed = !download(wrong, 1)[0];
  printf("kernel %s %s\n", kinds[schedule.kind], passed ? "PASS" : "FAIL");
  return !passed;
}
