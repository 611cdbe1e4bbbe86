// From an instruction's bits to what an SM does for it, and on which unit.
#pragma once

#include "models/sm/kernel.h"

#define CSR_FLOAT_FIRST 0x001  // fflags, frm and fcsr read as zero and ignore writes, which is enough for libm
#define CSR_FLOAT_LAST 0x003
#define CSR_CYCLE 0xc00

struct operation decode_operation(struct kernel *kernel, uint64_t pc, uint32_t bits);
struct operation faulting_operation(uint64_t pc, enum fault_cause cause);
