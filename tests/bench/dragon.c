#include "tests/bench/dragon.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/measure.h"

// Returns the sum of its words.
static unsigned write_counting_file(const char *path, size_t bytes) {
  static unsigned words[1 << 16];
  unsigned next = 0, sum = 0;
  FILE *file = fopen(path, "wb");
  for (size_t done = 0; file && done < bytes; done += sizeof words) {
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) sum += words[i] = next++;
    if (fwrite(words, sizeof words, 1, file) != 1) err(EXIT_FAILURE, "%s", path);
  }
  if (!file || fclose(file) != 0) err(EXIT_FAILURE, "%s", path);
  return sum;
}

void bench_dragon(const char *gpuvp_path, int runs, const char *log_path) {
  static const char source[] = GPUVP_SOURCE_DIR "/tests/bench/stream.cu", bytes[] = "1073741824";
  static const char program[] = GPUVP_BUILD_DIR "/tests/bench/stream.elf",
                    data[] = GPUVP_BUILD_DIR "/tests/bench/stream.bin";
  char sum[16];
  measure((const char *[]){gpuvp_path, "cc", "-O2", source, "-o", program, NULL}, 1, log_path);
  snprintf(sum, sizeof sum, "%u", write_counting_file(data, strtoull(bytes, NULL, 10)));
  const struct cost cost = measure(
      (const char *[]){gpuvp_path, "run", "--mode", "lt", "--config", "dragon", "--set", "gpu.memory.size=64MiB",
                       "--set", "host.memory.size=128MiB", program, "--", data, bytes, sum, NULL},
      runs, log_path);
  remove(data);
  puts("\n| DRAGON, in lt                                      | Wall s | CPU s | Peak MiB |");
  puts("|----------------------------------------------------|-------:|------:|---------:|");
  printf("| 1 GiB through a GPU of 64 MiB and a host of 128    | %6.1f | %5.1f | %8.1f |\n", cost.wall_seconds,
         cost.cpu_seconds, cost.peak_mib);
}
