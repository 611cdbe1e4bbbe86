#include "models/sm/lanes.h"

#include "models/isa/gpu_operations.h"
#include "models/sm/register_file.h"

#ifdef __x86_64__
enum vector_level best_vector_level(void) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return VECTOR_PORTABLE;
  }
  bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  return has_avx512 ? VECTOR_AVX512 : VECTOR_AVX2;
}
#else
enum vector_level best_vector_level(void) { return VECTOR_PORTABLE; }
#endif

const struct lane_loops *lane_loops_for(enum vector_level level) {
  switch (level) {
#ifdef __x86_64__
  case VECTOR_AVX512: return &lane_loops_avx512;
  case VECTOR_AVX2: return &lane_loops_avx2;
#endif
  default: return &lane_loops_portable;
  }
}

uint32_t lanes_compute_float(uint8_t *registers, const struct operation *operation, uint32_t lanes) {
  enum isa_opcode opcode = operation->compute.opcode;
  const struct isa_info *info = &isa_info[opcode];
  bool reads_singles = opcode == OP_FCVT_D_S || info->extension == ISA_F;
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = (unsigned)__builtin_ctz(lanes);
    uint64_t a = read_lane(registers + operation->offset[OPERAND_RS1], lane, info->rs1 == FILE_FLOAT);
    uint64_t b = read_lane(registers + operation->offset[OPERAND_RS2], lane, true);
    uint64_t c = read_lane(registers + operation->offset[OPERAND_RS3], lane, true);
    if (reads_singles && info->rs1 == FILE_FLOAT) {
      a = isa_box(a);
      b = isa_box(b);
      c = isa_box(c);
    }
    uint64_t result = isa_gpu_float_compute(opcode, a, b, c, operation->compute.rounding);
    write_lane(registers + operation->offset[OPERAND_RD], lane, info->rd == FILE_FLOAT, result);
  }
  return 0;
}
