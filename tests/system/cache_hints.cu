// Loads and stores with cache hints. It prints the names of the types that do not come through them whole. Its other
// kernels are there for their counters, and expect an L2 of two lines.
#include <cstdio>
#include <cstring>

constexpr int LINE = 32, FUNCTIONS = 6;

struct Odd {
  short parts[3];
};

template <class T>
__global__ void copy_each_way(const T *from, T *to) {
  __shared__ T staged[LINE];
  from += threadIdx.x;
  to += threadIdx.x;
  __stcg(&to[0], __ldcg(from));
  __stcs(&to[LINE], __ldcs(from));
  __stcp(&to[2 * LINE], __ldcc(from));
  __stwb(&to[3 * LINE], __ldca(from));
  __stwt(&to[4 * LINE], __ldcv(from));
  // The compiler has to keep hinted and plain accesses in order.
  staged[threadIdx.x] = __ldg(from);
  __stcp(&to[5 * LINE], __ldlu(&staged[threadIdx.x]));
}

template <class T>
static void check_type(const char *name, void *memory) {
  unsigned char bytes[(1 + FUNCTIONS) * LINE * sizeof(T)] = {};
  for (unsigned byte = 0; byte < LINE * sizeof(T); byte++) bytes[byte] = static_cast<unsigned char>(byte * 37 + 11);
  cudaMemcpy(memory, bytes, sizeof bytes, cudaMemcpyHostToDevice);
  copy_each_way<<<1, LINE>>>(static_cast<T *>(memory), static_cast<T *>(memory) + LINE);
  cudaMemcpy(bytes, memory, sizeof bytes, cudaMemcpyDeviceToHost);
  if (memcmp(bytes, bytes + LINE * sizeof(T), FUNCTIONS * LINE * sizeof(T)) != 0) printf("%s is wrong\n", name);
}

// The fence makes each access wait for the one before, and so does the test of each loaded value.
template <class Access>
__device__ void in_turn(int *lines, int count, Access access) {
  for (int line = 0; line < count && access(&lines[line * LINE + threadIdx.x]) != -1; line++) __threadfence();
}

__global__ void clean(int *lines) {
  in_turn(lines, 2, [](int *word) { return *word; });
}

__global__ void produce(int *a) {
  in_turn(a, 4, [](int *word) { return __stcp(word, 1), 0; });
}

__global__ void consume(int *a, int *b) {
  in_turn(b, 4, [](int *word) { return __ldcc(word); });
  in_turn(a, 4, [](int *word) { return __ldcc(word); });
}

__global__ void reload_cached(int *line) {
  for (int turn = 0; turn < 3; turn++) in_turn(line, 1, [](int *word) { return __ldca(word); });
}

__global__ void reload_global(int *line) {
  in_turn(line, 1, [](int *word) { return __stcg(word, 1), 0; });
  for (int turn = 0; turn < 2; turn++) in_turn(line, 1, [](int *word) { return __ldcg(word); });
  in_turn(line, 1, [](int *word) { return __ldca(word); });
  in_turn(line, 1, [](int *word) { return __ldcg(word); });
}

// Line 0 is in the L2 throughout.
__global__ void stream_past(int *lines) {
  in_turn(lines, 1, [](int *word) { return __ldcg(word); });
  in_turn(lines + LINE, 3, [](int *word) { return __ldcs(word); });
  in_turn(lines + 4 * LINE, 3, [](int *word) { return __stcs(word, 1), 0; });
  in_turn(lines, 1, [](int *word) { return __ldcg(word); });
}

__global__ void store_after_free(int *lines) {
  in_turn(lines, 2, [](int *word) { return *word = 0; });
}

int main() {
  int *memory = nullptr, *freed = nullptr;
  cudaMalloc(&memory, 64 * LINE * sizeof(int));
  cudaMalloc(&freed, 4 << 20);
  cudaMemset(memory, 0, 64 * LINE * sizeof(int));
  clean<<<1, LINE>>>(memory + 8 * LINE);
  produce<<<1, LINE>>>(memory);
  consume<<<1, LINE>>>(memory, memory + 4 * LINE);
  reload_cached<<<1, LINE>>>(memory + 10 * LINE);
  reload_global<<<1, LINE>>>(memory + 11 * LINE);
  stream_past<<<1, LINE>>>(memory + 12 * LINE);
  produce<<<1, LINE>>>(freed);
  cudaFree(freed);
  store_after_free<<<1, LINE>>>(memory);

  check_type<signed char>("signed char", memory);
  check_type<Odd>("Odd", memory);
  check_type<unsigned>("unsigned", memory);
  check_type<float>("float", memory);
  check_type<double>("double", memory);
  check_type<float4>("float4", memory);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
