// Votes, shuffles, halves, special functions and matrices: their results against plain rules, and their cycles.
#include <cmath>
#include <random>

#include "tests/models/sm/sm_bench.hpp"

extern "C" {
#include "models/isa/half.h"
#include "models/isa/soft_float.h"
}

namespace sm_bench {
namespace {

// The two bits of a mode lie just above rs2's five.
constexpr int with_mode(int rs2, int mode) { return rs2 | mode << 5; }

uint64_t cycles_from_to(const Assembler &code) {
  Bench bench;
  bench.run(code);
  return bench.issue_cycle(code.pc("to")) - bench.issue_cycle(code.pc("from"));
}

TEST(SmSpecial, EachUnitHasItsLatencyAndRate) {
  const sm_parameters v100 = Bench().parameters;
  const std::tuple<isa_opcode, uint64_t, uint64_t> cases[] = {{OP_SFU_RSQRT, v100.special_latency_cycles, 8},
                                                              {OP_SHUFFLE, v100.shared_latency_cycles, 1},
                                                              {OP_BALLOT, v100.vote_cycles, 2},
                                                              {OP_FADD_H2, v100.float32_latency_cycles, 2}};
  for (const auto &[opcode, latency, interval] : cases) {
    const auto pair = [opcode = opcode](int source) {
      return Assembler().label("from")(opcode, A2, A3).label("to")(opcode, A4, source).ret();
    };
    EXPECT_EQ(cycles_from_to(pair(A2)), latency) << isa_info[opcode].mnemonic;
    EXPECT_EQ(cycles_from_to(pair(A3)), interval) << isa_info[opcode].mnemonic;
  }
}

TEST(SmSpecial, FourMatrixInstructionsOverlapTheirLatency) {
  Assembler code;
  code.label("from");
  for (const int sums : {A2, A3, A4}) code(OP_MMA_S, sums, T0, T1, sums);
  EXPECT_EQ(cycles_from_to(Assembler(code).label("to")(OP_MMA_S, A5, T0, T1, A5).ret()), 3 * 8u);
  EXPECT_EQ(cycles_from_to(code(OP_MMA_S, A5, T0, T1, A5).label("to")(OP_MMA_S, A2, T0, T1, A2).ret()),
            Bench().parameters.tensor_latency_cycles);
}

// Lanes fall at random into four groups, and apart from that onto four paths. Every path has the same ballot and
// shuffle.
TEST(SmSpecial, GroupsMeetAcrossAnyPaths) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 24; trial++) {
    Bench bench(trial & 1 ? MODE_AT : MODE_LT);
    const unsigned size = bench.gpu.warp_size = trial & 2 ? 64 : 32;
    uint64_t masks[4] = {}, group[64], votes = random();
    for (unsigned lane = 0; lane < size; lane++) masks[group[lane] = random() % 4] |= uint64_t{1} << lane;
    for (unsigned lane = 0; lane < size; lane++) {
      const uint64_t mask = masks[group[lane]];
      const uint64_t inputs[] = {mask, random() % 4, votes >> lane & 1, uint64_t(63 - __builtin_clzll(mask))};
      std::memcpy(&bench.at(DATA, 4 * lane), inputs, sizeof inputs);
    }
    Assembler code;
    code.index_into(DATA, 32)(OP_LD, S0, A1, 0)(OP_LD, S1, A1, 8)(OP_LD, A2, A1, 16)(OP_LD, A3, A1, 24);
    for (const std::string path : {"a", "b", "c", "d"}) {
      code(OP_ADDI, S1, S1, -1).branch(OP_BGE, S1, ZERO, path)(OP_BALLOT, A4, A2, 0, S0);
      code(OP_SHUFFLE, A5, T0, with_mode(A3, KERNEL_SHUFFLE_INDEX), S0).jump("end").label(path);
    }
    bench.run(code.label("end")(OP_SD, A1, A4, 0)(OP_SD, A1, A5, 8).ret(), size);
    for (unsigned lane = 0; lane < size; lane++) {
      ASSERT_EQ(bench.at(DATA, 4 * lane), votes & masks[group[lane]]) << trial << " lane " << lane;
      ASSERT_EQ(bench.at(DATA, 4 * lane + 1), bench.at(DATA, 4 * lane + 3)) << trial << " lane " << lane;
    }
  }
}

TEST(SmSpecial, HalvesAgreeWithSoftFloat) {
  std::mt19937_64 random(4);
  unsigned flags = 0;
  const float_format half{5, 10}, single{8, 23};
  for (int trial = 0; trial < 40000; trial++) {
    const uint64_t a = random() & 0xffff, b = random() & (trial % 8 ? 0xffff : 0xfc00), c = random() & 0xffff;
    const uint64_t word = random() & (trial % 2 ? 0xfffff000 : 0xffffffff);
    const float_environment rounding{isa_rounding(random() % 5), &flags};
    const std::tuple<isa_opcode, uint64_t, uint64_t> cases[] = {
        {OP_FADD_H, a, soft_add(half, a, b, rounding)},
        {OP_FMUL_H, a, soft_multiply(half, a, b, rounding)},
        {OP_FDIV_H, a, soft_divide(half, a, b, rounding)},
        {OP_FSQRT_H, a, soft_square_root(half, a, rounding)},
        {OP_FMADD_H, a, soft_multiply_add(half, a, b, c, rounding)},
        {OP_FCVT_H_S, word, soft_convert(half, single, word, rounding)}};
    for (const auto &[opcode, first, wanted] : cases) {
      ASSERT_EQ(isa_half_compute(opcode, first, b, c, rounding.rounding), wanted == 0x7e00 ? FLOAT16_NAN : wanted)
          << isa_info[opcode].mnemonic << std::hex << " of " << first << ", " << b << ", " << c;
    }
  }
}

TEST(SmSpecial, SpecialFunctionsAreGoodToAUnitAtEveryVectorLevel) {
  const std::tuple<isa_opcode, double (*)(double), int, double> cases[] = {
      {OP_SFU_EXP2, std::exp2, 8, 0},
      {OP_SFU_LOG2, std::log2, 128, 0},
      {OP_SFU_SIN, std::sin, 8, 1e-13},
      {OP_SFU_COS, std::cos, 8, 1e-13},
      {OP_SFU_RSQRT, [](double x) { return 1 / std::sqrt(x); }, 128, 0}};
  constexpr unsigned THREADS = 512;
  std::mt19937_64 random(5);
  for (int level = 0; level <= best_vector_level(); level++) {
    for (const auto &[opcode, judge, powers, slack] : cases) {
      Bench bench(MODE_LT);
      bench.level = vector_level(level);
      std::vector<float> inputs = {0, INFINITY, -INFINITY, NAN, 1, 1e-44f};
      while (inputs.size() < THREADS) {
        const float fraction = std::uniform_real_distribution<float>(-1, 1)(random);
        inputs.push_back(std::ldexp(fraction, int(random() % (2 * powers + 1)) - powers));
      }
      std::memcpy(&bench.at(DATA), inputs.data(), THREADS * sizeof(float));
      bench.run(Assembler().index_into(DATA, 4)(OP_FLW, A2, A1, 0)(opcode, A2, A2)(OP_FSW, A1, A2, 0).ret(), THREADS);
      for (unsigned i = 0; i < THREADS; i++) {
        const double exact = judge(inputs[i]), result = bench.at<float>(DATA, i);
        const bool is_close = std::abs(result - exact) <= std::abs(exact) * 0x1p-23 + 0x1p-149 + slack;
        ASSERT_TRUE(std::isnan(exact) ? std::isnan(result) : is_close || result == static_cast<float>(exact))
            << isa_info[opcode].mnemonic << " of " << inputs[i] << " is " << result;
      }
    }
  }
}

TEST(SmSpecial, ANanConvertsAsInPtx) {
  const uint64_t top_of_word = isa_word(0x80000000), top = uint64_t{1} << 63;
  const std::pair<isa_opcode, uint64_t> cases[] = {
      {OP_FCVT_W_S, 0},           {OP_FCVT_WU_S, 0},           {OP_FCVT_L_S, top},
      {OP_FCVT_W_D, top_of_word}, {OP_FCVT_WU_D, top_of_word}, {OP_FCVT_LU_D, top}};
  for (const auto &[opcode, wanted] : cases) {
    EXPECT_EQ(isa_gpu_float_compute(opcode, UINT64_MAX, 0, 0, ROUND_TO_ZERO), wanted) << isa_info[opcode].mnemonic;
  }
}

}  // namespace
}  // namespace sm_bench
