#include "tests/bench/loops.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "models/loops/selection.h"
#include "tests/bench/measure.h"

enum { LOOPS = 1000 };

static const char program[] = GPUVP_BUILD_DIR "/tests/bench/loops.elf",
                  plan[] = GPUVP_BUILD_DIR "/tests/bench/plan.json";

static const struct profiled {
  const char *name, *source, *argument;
} profiled[] = {
    {"sieve", GPUVP_SOURCE_DIR "/tests/bench/sieve.c", NULL},
    {"compressor 24", GPUVP_SOURCE_DIR "/sw/workloads/speculation/compressor.c", "24"},
    {"placer 20000", GPUVP_SOURCE_DIR "/sw/workloads/speculation/placer.c", "20000"},
};

// Each loop lies within three earlier ones of its group.
static double selection_seconds(uint32_t group) {
  static double benefits[LOOPS];
  static struct nesting nestings[3 * LOOPS];
  static enum selection selections[LOOPS];
  unsigned seed = 1;
  struct loop_graph graph = {LOOPS, benefits, nestings, 0};
  for (uint32_t loop = 0; loop < LOOPS; loop++) {
    benefits[loop] = 1 + rand_r(&seed) % 100;
    for (int i = 0; i < 3 && loop % group; i++) {
      nestings[graph.nesting_count++] = (struct nesting){loop - 1 - (uint32_t)rand_r(&seed) % (loop % group), loop};
    }
  }
  const clock_t start = clock();
  const struct conflicts conflicts = find_conflicts(&graph);
  select_in_graph(&graph, &conflicts, selections);
  free(conflicts.bits);
  return (double)(clock() - start) / CLOCKS_PER_SEC;
}

void bench_loops(const char *gpuvp_path, int runs, const char *log_path) {
  puts("\n| Program       | lt, CPU s | gpuvp loops, CPU s | Ratio, at most 10 |");
  puts("|---------------|----------:|-------------------:|------------------:|");
  for (const struct profiled *row = profiled; row < profiled + sizeof profiled / sizeof *profiled; row++) {
    measure((const char *[]){gpuvp_path, "cc", "-g", row->source, "-o", program, NULL}, 1, log_path);
    const char *const run[] = {gpuvp_path, "run",   "--config", "cmp4",        "--mode",
                               "lt",       program, "--",       row->argument, NULL};
    const char *const loops[] = {gpuvp_path, "loops", "--config", "cmp4",        "-o",
                                 plan,       program, "--",       row->argument, NULL};
    const double plain = measure(run, runs, log_path).cpu_seconds,
                 profiling = measure(loops, runs, log_path).cpu_seconds;
    printf("| %-13s | %9.3f | %18.3f | %17.1f |\n", row->name, plain, profiling, profiling / plain);
  }
  printf("\nChoosing among 1,000 loops takes %.1f ms in one group, and %.1f ms in groups of 50.\n",
         1000 * selection_seconds(LOOPS), 1000 * selection_seconds(SELECTION_MOST_EXHAUSTIVE));
}
