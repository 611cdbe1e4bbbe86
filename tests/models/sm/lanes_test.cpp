// Every level of vector instructions that this processor has, against the instruction set's plain rules.
#include <random>

#include "tests/models/sm/sm_bench.hpp"

extern "C" {
#include "models/isa/gpu_operations.h"
}

namespace sm_bench {
namespace {

constexpr uint32_t THREADS = 256;
constexpr uint64_t UNTOUCHED = 0x0123456789abcdef;

uint64_t awkward_value(std::mt19937_64 &random) {
  static const uint64_t singles[] = {0,          0x80000000, 0x7f800000, 0xff800000, 0x7fc00001,
                                     0xff800001, 1,          0x4f000000, 0xcf000000, 0xcf000001,
                                     0x4effffff, 0x3f800000, 0x7fffffff, 0xffffffff};
  static const uint64_t high_words[] = {0, 0x80000000, 0x7ff00000, 0xfff80000, 0x41e00000, 0xc1e00000, 0xffffffff};
  const uint64_t low = random() % 2 ? singles[random() % std::size(singles)] : random() & UINT32_MAX;
  switch (random() % 4) {
  case 0: return high_words[random() % std::size(high_words)] << 32;
  case 1: return high_words[random() % std::size(high_words)] << 32 | low;
  case 2: return (0x40000000 + random() % 0x2000000) << 32 | (0x40000000 + random() % 0x10000000);
  default: return random() << 32 | low;
  }
}

uint64_t plain_result(isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c, isa_rounding rounding) {
#define PLAIN_CASE(name, expression) \
  case OP_##name: return expression;
  switch (opcode) {
    ISA_REGISTER_OPERATIONS(PLAIN_CASE)
    ISA_IMMEDIATE_OPERATIONS(PLAIN_CASE)
    ISA_GPU_INTEGER_OPERATIONS(PLAIN_CASE)
  default: break;
  }
  const bool singles =
      isa_info[opcode].rs1 == FILE_FLOAT && (isa_info[opcode].extension == ISA_F || opcode == OP_FCVT_D_S);
  return singles ? isa_gpu_float_compute(opcode, isa_box(a), isa_box(b), isa_box(c), rounding)
                 : isa_gpu_float_compute(opcode, a, b, c, rounding);
}

// Threads run the instruction if their fourth input is odd, which it is for all of the first two warps.
void check_instruction(isa_opcode opcode, isa_rounding rounding, vector_level level, std::mt19937_64 &random) {
  const auto &info = isa_info[opcode];
  Bench bench(MODE_LT);
  bench.level = level;
  bench.gpu.warp_size = random() % 2 ? 32 : 64;
  for (uint32_t i = 0; i < 5 * THREADS; i++) bench.at(DATA, i) = awkward_value(random);
  for (uint32_t thread = 0; thread < THREADS; thread++) {
    bench.at(DATA, 5 * thread + 3) = thread < 128 ? 1 : random() % 2;
    bench.at(DATA, 5 * thread + 4) = UNTOUCHED;
  }
  const bool immediate = info.immediate != IMMEDIATE_NONE;
  const int64_t constant = info.immediate == IMMEDIATE_I ? static_cast<int64_t>(random() % 4096) - 2048 : random() % 32;
  const auto load = [](unsigned file) { return file == FILE_FLOAT ? OP_FLD : OP_LD; };

  Assembler code;
  code.index_into(DATA, 40)(load(info.rs1), A2, A1, 0)(load(info.rs2), A3, A1, 8)(load(info.rs3), A4, A1, 16);
  code(OP_LD, S0, A1, 24)(load(info.rd), A5, A1, 32).branch(OP_BEQ, S0, ZERO, "skip");
  // The rounding mode's field lies just above rd's.
  code(opcode, A5 | rounding << 5, A2, immediate ? constant : info.rs2 ? A3 : 0, info.rs3 ? A4 : 0);
  code.label("skip")(info.rd == FILE_FLOAT ? OP_FSD : OP_SD, A1, A5, 32).ret();
  bench.run(code, THREADS);

  const bool single = info.rd == FILE_FLOAT && (info.extension == ISA_F || opcode == OP_FCVT_S_D);
  const uint64_t compared = single ? UINT32_MAX : UINT64_MAX;
  for (uint32_t thread = 0; thread < THREADS; thread++) {
    const uint64_t *values = &bench.at(DATA, 5 * thread);
    const uint64_t expected =
        values[3] ? plain_result(opcode, values[0], immediate ? constant : values[1], values[2], rounding) : UNTOUCHED;
    ASSERT_EQ(values[4] & compared, expected & compared)
        << info.mnemonic << " rounding " << rounding << " level " << level << std::hex << " of " << values[0] << ", "
        << values[1] << ", " << values[2];
  }
}

TEST(SmLanes, EveryVectorLevelComputesWhatTheInstructionSetSays) {
  std::mt19937_64 random(1);
  unsigned checked = 0;
  for (int level = 0; level <= best_vector_level(); level++) {
    for (int number = 0; number < ISA_OPCODE_COUNT; number++) {
      const auto &info = isa_info[number];
      if (info.kind < CLASS_INTEGER || info.kind > CLASS_FLOAT64_DIVIDE || info.immediate == IMMEDIATE_U) continue;
      for (int rounding = 0; rounding <= (info.rounds ? ROUND_DOWN : 0); rounding++) {
        check_instruction(isa_opcode(number), isa_rounding(rounding), vector_level(level), random);
      }
      checked++;
    }
  }
  EXPECT_GT(checked, 130u);
}

TEST(SmLanes, EveryVectorLevelBranchesAsTheInstructionSetSays) {
  std::mt19937_64 random(2);
#define CONDITION(name, expression) {OP_##name, [](uint64_t a, uint64_t b) { return expression; }},
  const std::pair<isa_opcode, bool (*)(uint64_t, uint64_t)> branches[] = {ISA_BRANCH_CONDITIONS(CONDITION)};
  for (int level = 0; level <= best_vector_level(); level++) {
    for (const auto &[opcode, taken] : branches) {
      Bench bench(MODE_LT);
      bench.level = vector_level(level);
      bench.gpu.warp_size = 64;
      for (uint32_t i = 0; i <= THREADS; i++)
        bench.at(DATA, i) = i % 4 == 1 ? bench.at(DATA, i - 1) : awkward_value(random);
      Assembler code;
      code.index_into(DATA, 8)(OP_LD, A2, A1, 0)(OP_LD, A3, A1, 8)(OP_ADDI, A4, ZERO, 1);
      code.branch(opcode, A2, A3, "taken")(OP_ADDI, A4, ZERO, 0).label("taken").finish_with(A4);
      bench.run(code, THREADS);
      for (uint32_t i = 0; i < THREADS; i++)
        ASSERT_EQ(bench.at(OUT, i), taken(bench.at(DATA, i), bench.at(DATA, i + 1)));
    }
  }
}

TEST(SmLanes, EveryVectorLevelMovesEveryTypeInEveryPattern) {
  std::mt19937_64 random(3);
  const std::tuple<isa_opcode, isa_opcode, bool> types[] = {
      {OP_LB, OP_SB, true},   {OP_LBU, OP_SB, false},  {OP_LH, OP_SH, true},
      {OP_LHU, OP_SH, false}, {OP_LW, OP_SW, true},    {OP_LWU, OP_SW, false},
      {OP_LD, OP_SD, true},   {OP_FLW, OP_FSW, false}, {OP_FLD, OP_FSD, false}};
  for (int level = 0; level <= best_vector_level(); level++) {
    for (const auto &[load, store, is_signed] : types) {
      for (const int stride : {0, 1, 3}) {
        Bench bench(MODE_LT);
        bench.level = vector_level(level);
        bench.gpu.warp_size = random() % 2 ? 32 : 64;
        const uint32_t threads = 100, bytes = isa_info[load].access_bytes, spare_bits = 64 - 8 * bytes;
        for (uint32_t i = 0; i < 3 * threads; i++) bench.at(DATA, i) = random();
        Assembler code;
        code.index_into(DATA, stride * bytes)(load, A2, A1, 0).index_into(STACKS, stride * bytes)(store, A1, A2, 0);
        bench.run(code.finish_with(A2), threads);
        for (uint32_t thread = 0; thread < threads; thread++) {
          uint64_t value = 0, copy = 0;
          std::memcpy(&value, &bench.at<uint8_t>(DATA, size_t{thread} * stride * bytes), bytes);
          std::memcpy(&copy, &bench.at<uint8_t>(STACKS, size_t{thread} * stride * bytes), bytes);
          ASSERT_EQ(copy, value) << isa_info[store].mnemonic;
          if (is_signed) value = static_cast<int64_t>(value << spare_bits) >> spare_bits;
          if (isa_info[load].rd == FILE_INTEGER) ASSERT_EQ(bench.at(OUT, thread), value) << isa_info[load].mnemonic;
        }
      }
    }
  }
}

}  // namespace
}  // namespace sm_bench
