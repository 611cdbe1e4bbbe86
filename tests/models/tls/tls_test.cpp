#include <gtest/gtest.h>

#include <random>

#include "tests/models/tls/chip.hpp"

extern "C" {
#include "models/tls/tls.h"
}

namespace gpuvp::test {
namespace {

constexpr unsigned S2 = 18, S3 = 19;
constexpr uint64_t HEADER = RAM + 8;

struct Steering {
  tls_choice choice{};
  std::vector<uint64_t> loads;
  std::vector<producer> producers;
  tls_parameters parameters{};

  Steering() {
    parameter_store_defaults(&tls_parameter_table, &parameters);
    choice.predicted_registers = 1U << S1;
    choice.strides[S1] = UINT64_MAX;
  }
};

struct Speculated {
  bool is_right;
  tls_counters counters;
};

Speculated speculate(const Assembler &program, Steering steering, simulation_mode mode = MODE_LT) {
  Chip plain(program, mode), chip(program, mode);
  tls_choice &choice = steering.choice;
  choice.loop = code_loop_at(&chip.loops, HEADER);
  choice.channel_loads = steering.loads.data();
  choice.channel_count = steering.loads.size();
  choice.producers = steering.producers.data();
  choice.producer_count = steering.producers.size();
  const tls_setup setup = {steering.parameters, chip.cores.data(), 4, &chip.loops, &choice, 1};
  tls *unit = tls_create(&setup);
  plain.run();
  chip.run();
  const tls_counters counters = *tls_get_counters(unit);
  tls_destroy(unit);
  return {plain.result() == chip.result(), counters};
}

template <class Body>
Assembler loop_of(int iterations, Body body) {
  Assembler program;
  program.with(OP_ADDI, A7, X0, 1).with(OP_ADDI, S1, X0, iterations);
  body(program);
  end_loop(program, HEADER);
  return end_program(program);
}

// 100 instructions, with the load after 10 and the store after 70.
Assembler loop_through_memory(isa_opcode load, int64_t stored_offset) {
  return loop_of(40, [&](Assembler &body) {
    no_ops(body, 10).with(load, A0, S0, 0).with(OP_ADDI, A1, A0, 1);
    no_ops(no_ops(body, 58).store(OP_SB, A1, S0, stored_offset), 26);
  });
}

TEST(Tls, IndependentIterationsRunFourAtATime) {
  const Speculated run = speculate(loop_of(40, [](Assembler &body) { no_ops(body, 97); }), {});
  EXPECT_TRUE(run.is_right);
  EXPECT_EQ(run.counters.commits, 40U);
  EXPECT_EQ(run.counters.squashes, 0U);
  // Ten rounds of 100. Three messages pass the right to commit to the fourth core, and one more ends the loop.
  EXPECT_EQ(run.counters.cycles, 1000U + 4 * 10);
  EXPECT_EQ(run.counters.busy_cycles, 3999U);
}

TEST(Tls, AStoreSquashesOnlyThoseWhoLoadedThatByte) {
  const Speculated same = speculate(loop_through_memory(OP_LBU, 0), {});
  const Speculated beside = speculate(loop_through_memory(OP_LBU, 1), {});
  const Speculated wider = speculate(loop_through_memory(OP_LHU, 1), {});
  EXPECT_TRUE(same.is_right && beside.is_right && wider.is_right);
  EXPECT_GE(same.counters.violations, 39U);
  EXPECT_EQ(beside.counters.violations, 0U);
  EXPECT_EQ(wider.counters.violations, same.counters.violations);
}

TEST(Tls, ASynchronisedLoadWaitsAndIsNeverSquashed) {
  Steering steering;
  steering.loads = {HEADER + 4 * 10};
  steering.producers = {{HEADER + 4 * 70, 0}};
  const Speculated run = speculate(loop_through_memory(OP_LBU, 0), steering);
  EXPECT_TRUE(run.is_right);
  EXPECT_EQ(run.counters.squashes, 0U);
  // From the load to the end of the store is 61 cycles, and the word takes 10. Draining a line takes one.
  EXPECT_NEAR(run.counters.cycles, 39 * 71 + 99 + 10, 40);
}

TEST(Tls, ARegisterIsForwardedAfterItsLastWrite) {
  const auto loop_with = [](isa_opcode opcode) {
    return loop_of(
        40, [&](Assembler &body) { no_ops(no_ops(body, 30).with(opcode, S2, S2, 1).op(OP_ADD, S2, S2, S1), 65); });
  };
  const auto late_use = loop_of(
      40, [](Assembler &body) { no_ops(body.with(OP_SLLI, A0, S2, 1), 48).op(OP_ADD, S2, A0, S1), no_ops(body, 47); });
  const Speculated chained = speculate(late_use, {}), summed = speculate(loop_with(OP_ADDI), {});
  EXPECT_TRUE(chained.is_right && summed.is_right);
  EXPECT_EQ(chained.counters.cycles, 39U * (50 + 10) + 99 + 10);
  EXPECT_EQ(chained.counters.squashes, 0U);
  // A sum needs no value until it commits.
  EXPECT_EQ(summed.counters.cycles, 1000U + 4 * 10);
}

TEST(Tls, AWrongStrideIsCaughtAndLearned) {
  Steering steering;
  steering.choice.strides[S1] = 5;
  const Speculated run =
      speculate(loop_of(40, [](Assembler &body) { no_ops(body.op(OP_ADD, A0, S1, X0), 96); }), steering);
  EXPECT_TRUE(run.is_right);
  EXPECT_EQ(run.counters.mispredictions, 2U);
}

// Draws a loop's body, and the function that it calls, from everything that speculation has to get right.
class RandomLoop {
 public:
  explicit RandomLoop(unsigned seed) : random_(seed) {
    program = loop_of(5 + static_cast<int>(below(40)), [&](Assembler &body) {
      for (uint32_t count = 1 + below(25); count; count--) add_statement(body, true);
    });
    program.at(CALLEE).with(OP_ADDI, SP, SP, -32).store(OP_SD, S2, SP, 0).store(OP_SD, S3, SP, 8);
    for (uint32_t count = below(6); count; count--) add_statement(program, false);
    if (below(8) == 0) program.with(OP_LW, A2, SP, 4);
    if (below(8) == 0) program.store(OP_SH, A2, SP, 10);
    program.with(OP_LD, S2, SP, 0).with(OP_LD, below(8) ? S3 : A3, SP, 8).with(OP_ADDI, SP, SP, 32).op(OP_JALR, X0, RA);

    steering.choice.predicted_registers |= random_() & random_();
    steering.choice.strides[S2] = below(2);
    steering.parameters.write_buffer_lines = below(2) ? 64 : 2 + below(4);
    steering.parameters.address_buffer_lines = below(2) ? 64 : 2 + below(4);
    steering.parameters.communication_cycles = 1 + below(20);
  }

  Assembler program;
  Steering steering;

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }
  unsigned any_register() { return one_of<unsigned>({A0, A1, A2, A3, S2, S3}); }
  // A branch over the next few instructions, which is mostly taken if the mask has many bits.
  void skip_unless_clear(Assembler &code, int mask, int instructions) {
    code.op(OP_ADD, T0, any_register(), S1)
        .with(OP_ANDI, T0, T0, mask)
        .branch(OP_BNE, T0, X0, code.here() + 4 + 4 * instructions);
  }

  void add_access(Assembler &code) {
    code.op(OP_XOR, T1, any_register(), S1).with(OP_ANDI, T1, T1, one_of({3, 31, 511})).op(OP_ADD, T1, T1, S0);
    if (below(2)) {
      if (below(4) == 0) steering.producers.push_back({code.here(), below(3)});
      code.store(one_of({OP_SB, OP_SH, OP_SW, OP_SD}), any_register(), T1, 56);
    } else {
      if (below(4) == 0 && steering.loads.size() < 3) steering.loads.push_back(code.here());
      code.with(one_of({OP_LB, OP_LHU, OP_LW, OP_LD}), any_register(), T1, 56);
    }
  }

  void add_statement(Assembler &code, bool is_in_loop) {
    const unsigned target = any_register();
    switch (below(is_in_loop ? 16 : 9)) {
    case 0: code.op(one_of({OP_ADD, OP_ADDW, OP_SUB, OP_XOR, OP_OR}), target, target, any_register()); break;
    case 1:
      code.with(one_of({OP_ADDI, OP_ADDIW, OP_XORI}), target, target, static_cast<int>(below(4000)) - 2000);
      break;
    case 2: code.op(one_of({OP_MUL, OP_SUBW, OP_ADD, OP_SLL}), target, any_register(), any_register()); break;
    case 3: code.op(OP_MUL, target, S1, S1); break;
    case 4: code.op(OP_FCVT_D_L, 1, target).op(OP_FADD_D, 2, 2, 1); break;
    case 5:
    case 6:
    case 7:
    case 8: add_access(code); break;
    case 9: code.jump(CALLEE, RA); break;
    case 10: skip_unless_clear(code, 1, 1), code.op(OP_SUB, target, any_register(), S1); break;
    case 11: skip_unless_clear(code, 7, 1), below(2) ? code.op(OP_ECALL) : code.op(OP_AMOADD_W, target, S0, S1); break;
    case 12: skip_unless_clear(code, 63, 2), end_program(code); break;
    case 13:  // A pointer that is null for a while, which only a thread on a wrong path can see.
      code.with(OP_LD, T1, S0, 1024).store(OP_SD, X0, S0, 1024).with(OP_ADDI, T2, S0, 0);
      code.branch(OP_BEQ, T1, X0, code.here() + 8).with(OP_LD, target, T1, 64);
      no_ops(code.store(OP_SD, S1, S0, 1024), 12).store(OP_SD, T2, S0, 1024);
      break;
    case 14: no_ops(code, static_cast<int>(below(30))); break;
    default:
      code.with(OP_ANDI, T2, target, 7).with(OP_SLLI, T1, T2, 6).op(OP_ADD, T1, T1, S0).store(OP_SW, S1, T1, 1100);
      code.with(OP_ADDI, T2, T2, -1).branch(OP_BGE, T2, X0, code.here() - 16);
    }
  }

  std::mt19937 random_;
};

TEST(Tls, SeededRandomLoopsEndAsTheyDoOnOneCore) {
  tls_counters sum{};
  for (unsigned seed = 0; seed < 150; seed++) {
    const RandomLoop loop(seed);
    const Speculated run = speculate(loop.program, loop.steering, seed % 2 ? MODE_AT : MODE_LT);
    const tls_counters &counters = run.counters;
    ASSERT_TRUE(run.is_right) << "seed " << seed;
    const uint64_t core_cycles =
        counters.busy_cycles + counters.waiting_cycles + counters.wasted_cycles + counters.idle_cycles;
    if (counters.fallbacks == 0) ASSERT_EQ(core_cycles, 4 * counters.cycles) << "seed " << seed;
    sum.violations += counters.violations;
    sum.mispredictions += counters.mispredictions;
    sum.overflows += counters.overflows;
    sum.fallbacks += counters.fallbacks;
  }
  EXPECT_GT(std::min({sum.violations, sum.mispredictions, sum.overflows, sum.fallbacks}), 100U);
}

TEST(Tls, TheyGoWrongWithViolationDetectionOff) {
  int wrong = 0;
  for (unsigned seed = 0; seed < 40; seed++) {
    RandomLoop loop(seed);
    loop.steering.parameters.detects_violations = false;
    wrong += speculate(loop.program, loop.steering).is_right ? 0 : 1;
  }
  EXPECT_GE(wrong, 5);
}

}  // namespace
}  // namespace gpuvp::test
