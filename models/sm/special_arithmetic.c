#include "models/sm/special_arithmetic.h"

#include "models/isa/half.h"
#include "models/isa/matrix.h"
#include "models/sm/execute.h"
#include "models/sm/lane_values.h"

static uint32_t run_half(uint8_t *registers, const struct operation *operation, uint32_t lanes) {
  const struct isa_info *info = &isa_info[operation->compute.opcode];
  const bool reads_floats = info->rs1 == FILE_FLOAT;
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    uint64_t a = read_lane(registers + operation->offset[OPERAND_RS1], lane, reads_floats);
    uint64_t b = read_lane(registers + operation->offset[OPERAND_RS2], lane, reads_floats);
    uint64_t c = read_lane(registers + operation->offset[OPERAND_RS3], lane, reads_floats);
    uint64_t result = isa_half_compute(operation->compute.opcode, a, b, c, operation->compute.rounding);
    write_lane(registers + operation->offset[OPERAND_RD], lane, info->rd == FILE_FLOAT, result);
  }
  return 0;
}

static double whole_number(double value, enum isa_rounding rounding) {
  switch (rounding) {
  case ROUND_TO_ZERO: return trunc(value);
  case ROUND_DOWN: return floor(value);
  case ROUND_UP: return ceil(value);
  case ROUND_NEAREST_AWAY: return round(value);
  default: return rint(value);
  }
}

static uint32_t run_round(uint8_t *registers, const struct operation *operation, uint32_t lanes) {
  uint8_t *rd = registers + operation->offset[OPERAND_RD];
  const uint8_t *rs1 = registers + operation->offset[OPERAND_RS1];
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    if (operation->compute.opcode == OP_FROUND_S) {
      put_single(rd, lane, (float)whole_number(get_single(rs1, lane), operation->compute.rounding), ALL);
    } else {
      put_double(rd, lane, whole_number(get_double(rs1, lane), operation->compute.rounding), ALL);
    }
  }
  return 0;
}

// A lane that is not active gives zeros, and gets nothing.
static uint32_t run_matrix(uint8_t *registers, const struct operation *operation, uint32_t lanes) {
  uint64_t a[MATRIX_LANES] = {0}, b[MATRIX_LANES] = {0}, c[MATRIX_LANES] = {0};
  for (unsigned lane = 0; lane < MATRIX_LANES; lane++) {
    if (!(lanes >> lane & 1)) continue;
    a[lane] = get_integer(registers + operation->offset[OPERAND_RS1], lane);
    b[lane] = get_integer(registers + operation->offset[OPERAND_RS2], lane);
    c[lane] = get_double_bits(registers + operation->offset[OPERAND_RS3], lane);
  }
  isa_matrix_multiply_add(a, b, c, (unsigned)operation->immediate, operation->compute.opcode == OP_MMA_H);
  EACH_LANE(lane) put_double_bits(registers + operation->offset[OPERAND_RD], lane, c[lane], lanes);
  return 0;
}

void decode_special_arithmetic(struct operation *operation, enum isa_opcode opcode) {
  const struct isa_info *info = &isa_info[opcode];
  if (operation->run_lanes) {
    operation->compute.arithmetic = ARITHMETIC_FLOAT32;
    operation->compute.operations = 1;
  } else if (info->kind == CLASS_TENSOR) {
    operation->run_lanes = run_matrix;
  } else {
    operation->run_lanes = opcode == OP_FROUND_S || opcode == OP_FROUND_D ? run_round : run_half;
  }
}

void execute_refined(struct sm *sm, struct warp *warp, const struct operation *operation) {
  const struct sm_commons *commons = sm->commons;
  sm->arithmetic.by_kind[ARITHMETIC_FLOAT32] += warp->paths.running_lane_count;
  run_lanes(warp, operation, warp->paths.running.lanes);
  if (commons->timed) {
    uint64_t steps = commons->parameters.refinement_steps;
    uint64_t *free_cycle = &sm->schedulers[warp->scheduler].unit_free_cycle[UNIT_FLOAT32];
    uint64_t start = later(*free_cycle, sm->cycle);
    *free_cycle = start + steps * commons->unit_interval_cycles[UNIT_FLOAT32];
    uint64_t latency = commons->unit_latency_cycles[UNIT_SPECIAL] + steps * commons->unit_latency_cycles[UNIT_FLOAT32];
    scoreboard_delay(&warp->scoreboard, operation->row[OPERAND_RD], start + latency, WARP_EXECUTION);
  }
  warp_go_to_next(warp);
}
