#include "models/clint/clint.h"

#include "models/common/cycles.h"

void clint_init(struct clint *clint, uint32_t cores) {
  *clint = (struct clint){.cores = cores};
  for (uint32_t core = 0; core < cores; core++) clint->mtimecmp[core] = NEVER;
}

static bool is_word(uint64_t offset, unsigned bytes) { return (bytes == 4 || bytes == 8) && offset % bytes == 0; }
static uint64_t msip_core(uint64_t offset) { return (offset - CLINT_MSIP) / 4; }
static uint64_t timer_core(uint64_t offset) { return (offset - CLINT_MTIMECMP) / 8; }
static uint64_t mask_of(unsigned bytes) { return bytes == 8 ? UINT64_MAX : UINT32_MAX; }

bool clint_read(const struct clint *clint, uint64_t time, uint64_t offset, unsigned bytes, uint64_t *value) {
  if (!is_word(offset, bytes)) return false;
  if (msip_core(offset) < clint->cores) {
    *value = clint->msip[msip_core(offset)];
    return bytes == 4;
  }
  bool is_timer = timer_core(offset) < clint->cores;
  *value = (is_timer ? clint->mtimecmp[timer_core(offset)] : time) >> offset % 8 * 8 & mask_of(bytes);
  return is_timer || offset - CLINT_MTIME < 8;
}

bool clint_write(struct clint *clint, uint64_t offset, unsigned bytes, uint64_t value) {
  if (!is_word(offset, bytes)) return false;
  if (msip_core(offset) < clint->cores && bytes == 4) {
    clint->msip[msip_core(offset)] = value & 1;
    return true;
  }
  if (timer_core(offset) >= clint->cores) return false;
  uint64_t *timer = &clint->mtimecmp[timer_core(offset)], shift = offset % 8 * 8, mask = mask_of(bytes) << shift;
  *timer = (*timer & ~mask) | (value << shift & mask);
  return true;
}

uint64_t clint_next_deadline(const struct clint *clint, uint64_t time) {
  uint64_t deadline = NEVER;
  for (uint32_t core = 0; core < clint->cores; core++) {
    if (!clint_timer_is_due(clint, core, time)) deadline = earlier(deadline, clint->mtimecmp[core]);
  }
  return deadline;
}
