#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "sw/driver/address_map.h"
#include "tests/sw/firmware/programs/checks.h"

static char *map(void *wanted, long bytes, int protection, int flags) {
  return mmap(wanted, (size_t)bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static long free_bytes(void) {
  struct sysinfo information;
  CHECK(sysinfo(&information) == 0);
  return (long)information.freeram;
}

static void heap_and_limits(char **arguments) {
  (void)arguments;
  char *start = sbrk(MIB);
  start[MIB - 1] = 1;
  CHECK(brk(start) == 0 && sbrk(MIB) == start && start[MIB - 1] == 0);
  CHECK_FAILS(sbrk(60 * KIB * MIB), ENOMEM);
  CHECK_FAILS(map(NULL, 60 * KIB * MIB, PROT_WRITE, 0), ENOMEM);
  CHECK_FAILS(map(NULL, 100 * KIB * MIB, PROT_NONE, 0), ENOMEM);
  CHECK_FAILS(map((void *)GPUVP_HEAP_START, PAGE, PROT_READ, MAP_FIXED), ENOMEM);
  CHECK((uintptr_t)map((void *)GPUVP_HEAP_START, PAGE, PROT_READ, 0) < GPUVP_RESERVED_START);

  uint32_t *code = (uint32_t *)map(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, 0);
  for (uint32_t answer = 1; answer < 3; answer++) {
    code[0] = 0x00000513 | answer << 20;  // li a0, answer
    code[1] = 0x00008067;                 // ret
    __builtin___clear_cache((char *)code, (char *)(code + 2));
    CHECK(((uint32_t (*)(void))code)() == answer);
  }
}

enum { SLOTS = 6, MARK_EVERY = 37 * PAGE };

struct region {
  char *start;
  long bytes;
  char mark;
};

static long random_below(long limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (long)(state >> 33) % limit;
}

static long random_size(void) { return (1 + random_below(random_below(2) ? 80 : 1500)) * PAGE; }

static void mark(struct region *region, long from, long to) {
  for (long offset = 0; offset < to; offset += MARK_EVERY) {
    if (offset < from) continue;
    CHECK(region->start[offset] == 0);
    region->start[offset] = region->mark;
  }
}

static void change(struct region *region) {
  long from = random_below(region->bytes / PAGE) * PAGE,
       to = from + PAGE + random_below((region->bytes - from) / PAGE) * PAGE;
  char *part = region->start + from;
  size_t part_bytes = (size_t)(to - from);
  switch (random_below(5)) {
  case 0: {
    long old_bytes = region->bytes;
    region->bytes = random_size();
    region->start = mremap(region->start, (size_t)old_bytes, (size_t)region->bytes, MREMAP_MAYMOVE);
    CHECK(region->start != MAP_FAILED);
    mark(region, old_bytes, region->bytes);
    break;
  }
  case 1:
    CHECK(madvise(part, part_bytes, MADV_DONTNEED) == 0);
    mark(region, from, to);
    break;
  case 2:
    CHECK(map(part, to - from, PROT_READ | PROT_WRITE, MAP_FIXED) == part);
    mark(region, from, to);
    break;
  case 3:
    CHECK(mprotect(part, part_bytes, PROT_NONE) == 0 && mprotect(part, part_bytes, PROT_READ | PROT_WRITE) == 0);
    break;
  default: CHECK(munmap(region->start, (size_t)region->bytes) == 0); region->bytes = 0;
  }
}

// Whatever is done to mappings, their bytes stay, new ones are zero, and all the frames come back.
static void random_mappings(char **arguments) {
  (void)arguments;
  long free_before = free_bytes();
  struct region regions[SLOTS] = {0};
  for (int step = 0; step < 300; step++) {
    struct region *region = &regions[random_below(SLOTS)];
    if (region->bytes) {
      change(region);
    } else {
      *region = (struct region){.bytes = random_size(), .mark = (char)(1 + step % 100)};
      region->start = map(NULL, region->bytes, PROT_READ | PROT_WRITE, 0);
      mark(region, 0, region->bytes);
    }
    for (region = regions; region < regions + SLOTS; region++) {
      for (long offset = 0; offset < region->bytes; offset += MARK_EVERY) CHECK(region->start[offset] == region->mark);
    }
  }
  for (int i = 0; i < SLOTS; i++) CHECK(!regions[i].bytes || munmap(regions[i].start, (size_t)regions[i].bytes) == 0);
  CHECK(free_before - free_bytes() <= 32 * PAGE);  // page tables stay
}

// Touches each page of so many MiB, taken 4 MiB at a time.
static void touch(char **arguments) {
  for (long left = strtol(arguments[0], NULL, 10); left > 0; left -= 4) {
    volatile char *block = map(NULL, 4 * MIB, PROT_READ | PROT_WRITE, 0);
    for (long offset = 0; offset < 4 * MIB; offset += PAGE) block[offset] = 1;
  }
}

const struct test_case memory_cases[] = {
    {"heap_and_limits", heap_and_limits},
    {"random_mappings", random_mappings},
    {"touch", touch},
    {0},
};
