// A host program for a mix. `friendly` counts in random places of a table that an L2 can keep, `streaming` sweeps one
// that it cannot, and `compute` stays in its registers.
#include "schedule.h"

enum { FRIENDLY, STREAMING, COMPUTE };
enum { LINE_BYTES = 64, FRIENDLY_LINES = 48 * 1024 / LINE_BYTES, STREAMING_LINES = (16 << 20) / LINE_BYTES };
enum { ROUNDS_BETWEEN_ACCESSES = 12, STEPS_BETWEEN_CLOCKS = 256 };

static struct {
  _Alignas(LINE_BYTES) unsigned count;
} table[STREAMING_LINES];

static unsigned next_random(unsigned number) { return number * 1664525u + 1013904223u; }

int main(int argc, char **argv) {
  static const char *const kinds[] = {"friendly", "streaming", "compute"};
  const struct schedule schedule = read_schedule(argc, argv, kinds);
  unsigned steps = 0, random = 1, counted = 0;
  sleep_until(START_MICROSECONDS);
  while (microseconds_now() < START_MICROSECONDS + schedule.microseconds) {
    for (unsigned end = steps + STEPS_BETWEEN_CLOCKS; steps < end; steps++) {
      for (int round = 0; round < ROUNDS_BETWEEN_ACCESSES; round++) random = next_random(random ^ random >> 9);
      const unsigned line = schedule.kind == FRIENDLY ? (random >> 8) % FRIENDLY_LINES : steps % STREAMING_LINES;
      table[schedule.kind == COMPUTE ? random % 2 : line].count++;
    }
  }
  // Looking through the streamed table would take as long as the run.
  for (unsigned line = 0; line < FRIENDLY_LINES; line++) counted += table[line].count;
  const int passed =
      schedule.kind == STREAMING ? counted >= (steps < FRIENDLY_LINES ? steps : FRIENDLY_LINES) : counted == steps;
  printf("host %s %s\n", kinds[schedule.kind], passed ? "PASS" : "FAIL");
  return !passed;
}
