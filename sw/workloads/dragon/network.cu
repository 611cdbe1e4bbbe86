// A network of seven convolutions, run layer by layer. As in a U-Net, each of the last three also adds the output of
// one of the first three, so the intermediate arrays must be kept. It reads signal.bin and writes result.bin.
//
// ways.cuh has the usage. With --threads=N, the host's cores do the work and the GPU none.
#include <pthread.h>

#include <vector>

#include "ways.cuh"

constexpr int LAYERS = 7, TAPS = 9, REACH = TAPS / 2;

struct Layer {
  const float *input, *skipped;  // the second may be null
  float *output;
  size_t length;
  float weights[TAPS];

  // The ends, where the taps would reach outside, pass their input on.
  __host__ __device__ void compute(size_t place) const {
    float sum = input[place];
    if (place - REACH < length - 2 * REACH) {
      sum = 0;
#pragma unroll
      for (int tap = 0; tap < TAPS; tap++) sum = fmaf(weights[tap], input[place - REACH + tap], sum);
    }
    output[place] = fmaxf(skipped ? sum + skipped[place] : sum, 0);
  }
};

__global__ void convolve(Layer layer) { layer.compute(static_cast<size_t>(blockIdx.x) * BLOCK_THREADS + threadIdx.x); }

// Threads take pieces in order, so that together they go through the arrays as a scan does.
struct HostWork {
  const Layer *layers;
  pthread_barrier_t barrier;
  size_t taken[LAYERS];
};

static void *work_on_host(void *argument) {
  constexpr size_t PIECE = 16384;
  HostWork &work = *static_cast<HostWork *>(argument);
  for (int index = 0; index < LAYERS; index++) {
    const Layer layer = work.layers[index];
    for (size_t start; (start = __atomic_fetch_add(&work.taken[index], PIECE, __ATOMIC_RELAXED)) < layer.length;) {
      for (size_t place = start; place < start + PIECE; place++) layer.compute(place);
    }
    pthread_barrier_wait(&work.barrier);
  }
  return nullptr;
}

static void run_on_host(const Layer *layers, long thread_count) {
  HostWork work{layers, {}, {}};
  pthread_barrier_init(&work.barrier, nullptr, static_cast<unsigned>(thread_count));
  std::vector<pthread_t> threads(static_cast<size_t>(thread_count));
  for (pthread_t &thread : threads) {
    errno = pthread_create(&thread, nullptr, work_on_host, &work);
    require(errno == 0, "pthread_create");
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

int main(int count, char **words) {
  const Request request(count, words);
  if (request.host_threads > 0 && request.way == Way::memcpy) fail("--threads", "the host cannot reach GPU memory");
  const size_t length = request.bytes / (LAYERS + 1) / sizeof(float);
  const auto scratch = [&](const char *path) { return Array<float>(request, Role::scratch, path, length); };
  const Array<float> arrays[LAYERS + 1] = {{request, Role::input, "signal.bin", length},
                                           scratch("layer1.tmp"),
                                           scratch("layer2.tmp"),
                                           scratch("layer3.tmp"),
                                           scratch("layer4.tmp"),
                                           scratch("layer5.tmp"),
                                           scratch("layer6.tmp"),
                                           {request, Role::output, "result.bin", length}};
  Layer layers[LAYERS];
  for (int index = 0; index < LAYERS; index++) {
    const float *skipped = index > LAYERS / 2 ? arrays[LAYERS - index].data() : nullptr;
    layers[index] = {arrays[index].data(), skipped, arrays[index + 1].data(), length, {}};
    for (int tap = 0; tap < TAPS; tap++) layers[index].weights[tap] = static_cast<float>((index + 2 * tap) % 5 - 1) / 8;
  }

  if (request.host_threads > 0) {
    run_on_host(layers, request.host_threads);
    return 0;
  }
  for (const Layer &layer : layers) convolve<<<static_cast<unsigned>(length / BLOCK_THREADS), BLOCK_THREADS>>>(layer);
  require(cudaGetLastError(), "convolve");
}
