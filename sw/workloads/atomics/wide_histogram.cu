// The histogram workload, with any number of bins. Arguments: samples, bins. Fewer bins mean more contention.
#include "../common/workload.cuh"

__global__ void count(const unsigned *samples, unsigned sample_count, unsigned *bins) {
  if (thread_number() < sample_count) atomicAdd(&bins[samples[thread_number()]], 1);
}

int main(int argc, char **argv) {
  const unsigned sample_count = count_argument(argc, argv, 1, 32768), bin_count = count_argument(argc, argv, 2, 131072);
  std::vector<unsigned> samples(sample_count), expected(bin_count);
  unsigned *bins = upload(expected);
  for (unsigned sample = 0; sample < sample_count; sample++) expected[samples[sample] = scramble(sample) % bin_count]++;
  count<<<blocks_for(sample_count), BLOCK_THREADS>>>(upload(samples), sample_count, bins);
  return report("wide_histogram", sample_count, download(bins, bin_count) == expected);
}
