// The platform-level interrupt controller, with level-triggered sources 1 to 63 and priorities 0 to 7.
// Context 2N is core N's M mode, and 2N + 1 its S mode.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/registers/boot.h"

enum {
  PLIC_SOURCES = 64,
  PLIC_MAX_CONTEXTS = 2 * BOOT_MAX_CORES,

  PLIC_PRIORITY = 0x0,  // a word for each source
  PLIC_PENDING = 0x1000,
  PLIC_ENABLE = 0x2000,
  PLIC_ENABLE_STRIDE = 0x80,
  PLIC_THRESHOLD = 0x200000,
  PLIC_CLAIM = 0x200004,
  PLIC_CONTEXT_STRIDE = 0x1000,
};

// The masks have a bit for each source.
struct plic {
  uint32_t contexts;
  uint64_t lines, pending, claimed;
  uint8_t priority[PLIC_SOURCES];
  uint64_t enabled[PLIC_MAX_CONTEXTS];
  uint8_t threshold[PLIC_MAX_CONTEXTS];
};

void plic_init(struct plic *plic, uint32_t cores);
void plic_set_line(struct plic *plic, unsigned source, bool high);
bool plic_interrupts(const struct plic *plic, uint32_t context);

// Aligned 32-bit accesses. The registers of sources past 63 read as zero; any other that is absent returns false.
bool plic_read(struct plic *plic, uint64_t offset, uint32_t *value);
bool plic_write(struct plic *plic, uint64_t offset, uint32_t value);
