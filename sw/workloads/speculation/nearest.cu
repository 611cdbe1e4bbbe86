// Finds each read's nearest pattern on the GPU. The host first packs the reads from text, and afterwards aligns each
// with its pattern by edit distance. The argument is the number of reads.
#include <algorithm>
#include <vector>

#include "common.h"

constexpr int BASES = 16, PATTERNS = 256;

__global__ void find_nearest(const unsigned *reads, const unsigned *patterns, int *nearest, int count) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index >= count) return;
  int least = BASES + 1;
  for (int pattern = 0; pattern < PATTERNS; pattern++) {
    const unsigned different = reads[index] ^ patterns[pattern];
    const int distance = __popc((different | different >> 1) & 0x55555555);
    if (distance < least) nearest[index] = pattern;
    least = min(least, distance);
  }
}

static unsigned pack(const char *letters) {
  unsigned packed = 0;
  for (int i = 0; i < BASES; i++)
    packed = packed << 2 | (letters[i] == 'A' ? 0 : letters[i] == 'C' ? 1 : letters[i] == 'G' ? 2 : 3);
  return packed;
}

static int edit_distance(const char *one, const char *other) {
  int row[BASES + 1];
  for (int j = 0; j <= BASES; j++) row[j] = j;
  for (int i = 1; i <= BASES; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= BASES; j++) {
      const int changed = diagonal + (one[i - 1] != other[j - 1]);
      diagonal = row[j];
      row[j] = std::min({changed, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row[BASES];
}

int main(int count, char **arguments) {
  const int reads = size_argument(count, arguments, 512, 1 << 20), total = PATTERNS + reads;
  std::vector<char> text(static_cast<size_t>(total) * BASES);
  for (char &letter : text) letter = "ACGT"[random_below(4)];
  const auto sequence = [&](int index) { return &text[static_cast<size_t>(index) * BASES]; };
  std::vector<unsigned> packed(total);
  for (int i = 0; i < total; i++) packed[i] = pack(sequence(i));

  unsigned *device_packed = nullptr;
  int *device_nearest = nullptr;
  std::vector<int> nearest(reads);
  cudaMalloc(&device_packed, total * sizeof(unsigned));
  cudaMalloc(&device_nearest, reads * sizeof(int));
  cudaMemcpy(device_packed, packed.data(), total * sizeof(unsigned), cudaMemcpyHostToDevice);
  find_nearest<<<(reads + 63) / 64, 64>>>(device_packed + PATTERNS, device_packed, device_nearest, reads);
  if (cudaMemcpy(nearest.data(), device_nearest, reads * sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess) return 1;

  int histogram[BASES + 1] = {}, sum = 0;
  for (int i = 0; i < reads; i++) histogram[edit_distance(sequence(PATTERNS + i), sequence(nearest[i]))]++;
  for (int distance = 0; distance <= BASES; distance++) sum += distance * histogram[distance];
  printf("%d reads, %d edits\n", reads, sum);
}
