#include "tests/bench/paging.h"

#include <stdio.h>

#include "tests/bench/measure.h"

static const char source_path[] = GPUVP_SOURCE_DIR "/tests/bench/footprint.cu";
static const char elf_path[] = GPUVP_BUILD_DIR "/tests/bench/footprint.elf";

// In the last, the GPU holds half of either footprint.
static const struct row {
  const char *mode, *pages;
  int mib, gpu_mib;
} rows[] = {{"at", "base", 8, 0}, {"at", "mosaic", 8, 0}, {"lt", "large", 64, 0}, {"lt", "large", 64, 32}};

static double cpu_seconds(const char *gpuvp_path, const struct row *row, int scale, int runs, const char *log_path) {
  char pages[64], memory[64], mib[16];
  snprintf(pages, sizeof pages, "driver.pages=%s", row->pages);
  snprintf(memory, sizeof memory, "gpu.memory.size=%dMiB", row->gpu_mib ? scale * row->gpu_mib : 16384);
  snprintf(mib, sizeof mib, "%d", scale * row->mib);
  const char *const command[] = {gpuvp_path, "run",  "--mode", row->mode, "--set", pages,
                                 "--set",    memory, elf_path, "--",      mib,     NULL};
  return measure(command, runs, log_path).cpu_seconds;
}

void bench_paging(const char *gpuvp_path, int runs, const char *log_path) {
  measure((const char *[]){gpuvp_path, "cc", "-O2", source_path, "-o", elf_path, NULL}, 1, log_path);
  puts("\n| Mode | Pages  | Fits | Footprint, MiB | CPU s | CPU s for ten times that | Ratio, at most 12 |");
  puts("|------|--------|------|---------------:|------:|-------------------------:|------------------:|");
  for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
    const double small = cpu_seconds(gpuvp_path, row, 1, runs, log_path);
    const double large = cpu_seconds(gpuvp_path, row, 10, runs, log_path);
    printf("| %-4s | %-6s | %-4s | %14d | %5.2f | %24.2f | %17.1f |\n", row->mode, row->pages,
           row->gpu_mib ? "half" : "yes", row->mib, small, large, large / small);
  }
}
