// Sixty-four blocks take items of uneven length from queues. A block empties its own queue, then helps with the next.
// Arguments: items, queues (at most 64). Fewer queues mean more contention.
#include <algorithm>

#include "../common/workload.cuh"

constexpr unsigned BLOCKS = 64, WORKERS = 32;

// Queue q holds items q, q + the count of queues, and so on. Each has a line to itself.
struct alignas(128) Queue {
  unsigned taken;
};

__host__ __device__ unsigned work_on(unsigned item) {
  unsigned value = scramble(item);
  for (unsigned step = value % 4; step > 0; step--) value = scramble(value);
  return value;
}

__global__ void work(Queue *queues, unsigned queue_count, unsigned *results, unsigned items) {
  for (unsigned visit = 0; visit < 2; visit++) {
    const unsigned queue = (blockIdx.x + visit) % queue_count;
    for (unsigned item = 0; (item = atomicAdd(&queues[queue].taken, 1) * queue_count + queue) < items;) {
      results[item] += work_on(item);  // so that an item done twice shows
    }
  }
}

int main(int argc, char **argv) {
  const unsigned items = count_argument(argc, argv, 1, 32768);
  const unsigned queue_count = std::min(count_argument(argc, argv, 2, BLOCKS), BLOCKS);
  unsigned *gpu_results = upload(std::vector<unsigned>(items));
  work<<<BLOCKS, WORKERS>>>(upload(std::vector<Queue>(queue_count)), queue_count, gpu_results, items);

  const std::vector<unsigned> results = download(gpu_results, items);
  bool passed = true;
  for (unsigned item = 0; item < items; item++) passed &= results[item] == work_on(item);
  return report("work_queue", items, passed);
}
