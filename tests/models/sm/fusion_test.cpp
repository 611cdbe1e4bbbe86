// Fusion, wide accesses and the constant caches, in cycles worked out by hand.
#include <random>

#include "tests/models/sm/sm_bench.hpp"

namespace sm_bench {
namespace {

// T0, T1 and T2 vary, and the body's result in A2 is stored at A1.
Assembler with_operands() {
  Assembler code;
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X).csr(T1, KERNEL_CSR_BLOCK_INDEX_X).csr(T2, KERNEL_CSR_LANE);
  return code.csr(A1, KERNEL_CSR_SM);
}

uint64_t fused_in(Assembler code) {
  Bench bench;
  bench.run(code(OP_SD, A1, A2, 0).ret());
  return bench.counters().fused_instructions;
}

TEST(Fusion, JoinsWhatVoltaDoesInOneInstruction) {
  EXPECT_EQ(fused_in(with_operands()(OP_MUL, A3, T0, T1)(OP_ADD, A2, A3, T2)), 1u);
  EXPECT_EQ(fused_in(with_operands()(OP_XOR, A3, T0, T1)(OP_DIV, A4, T0, T0)(OP_AND, A2, A3, T2)), 1u) << "apart";
  EXPECT_EQ(fused_in(with_operands()(OP_CZERO_EQZ, A3, T0, T2)(OP_CZERO_NEZ, A4, T1, T2)(OP_OR, A2, A3, A4)), 2u);
  EXPECT_EQ(fused_in(with_operands().constant(A3, 0x5000)(OP_ADDI, A3, A3, 1)(OP_SLL, A2, T0, A3)), 2u) << "a literal";
  EXPECT_EQ(fused_in(with_operands()(OP_FMV_W_X, A3, T0)(OP_FMV_X_W, A2, A3)), 2u) << "copies";
}

TEST(Fusion, LeavesWhatVoltaCannot) {
  EXPECT_EQ(fused_in(with_operands()(OP_XOR, A3, T0, T1)(OP_ADD, A2, A3, T2)), 0u);
  EXPECT_EQ(fused_in(with_operands()(OP_MUL, A3, T0, T1)(OP_ADD, A4, A3, T2)(OP_SLL, A2, A4, A3)), 0u) << "used again";
  EXPECT_EQ(fused_in(with_operands()(OP_ADD, A3, T0, T1)(OP_ADD, A3, A3, T2)(OP_ADD, A2, A3, T0)), 1u) << "of three";
  Assembler loop = with_operands()(OP_ADDI, A2, ZERO, 0).label("again")(OP_ADDI, A2, A2, 1);
  EXPECT_EQ(fused_in(loop.branch(OP_BLT, A2, T0, "again")), 0u) << "a counter is no literal";
}

TEST(Fusion, GivesAPairOneLatencyAndCountsBoth) {
  for (const bool fuses : {true, false}) {
    Bench bench;
    bench.parameters.fusion = fuses;
    Assembler code = with_operands();
    code.label("from")(OP_SLL, A2, T1, T0)(OP_MUL, A2, A2, T1)(OP_ADD, A2, A2, T2).label("to")(OP_SD, A1, A2, 0).ret();
    bench.run(code);
    EXPECT_EQ(bench.issue_cycle(code.pc("to")) - bench.issue_cycle(code.pc("from")), fuses ? 8u : 12u);
    EXPECT_EQ(bench.counters().warp_instructions, 9u);
  }
}

TEST(Fusion, WaitsForAValueThatIsStillOnItsWay) {
  Bench bench;
  Assembler code;
  bench.at<uint32_t>(DATA) = 77;
  bench.run(code.constant(A1, DATA)(OP_VOLATILE_LW, A2, A1, 0)(OP_ADDI, A3, A2, 0).finish_with(A3));
  EXPECT_EQ(bench.at(OUT), 77u);
}

TEST(Fusion, LeavesAFaultAtItsOwnPc) {
  Bench bench;
  bench.launch.argument_bytes = 8;
  Assembler code = with_operands();
  bench.run(code(OP_LD, A2, A0, 0).label("beyond")(OP_LD, A3, A0, 64).ret());
  EXPECT_EQ(bench.counters().fused_instructions, 2u);
  EXPECT_EQ(bench.fault().pc, code.pc("beyond"));
}

TEST(Fusion, KeepsSpillsOutOfTheL1UnlessTheFrameHasAnAddress) {
  for (const bool takes_address : {false, true}) {
    Bench bench;
    bench.launch.stack_bytes = 32;
    Assembler code = with_operands()(OP_ADDI, SP, SP, -16)(OP_ADDI, A3, takes_address ? SP : T0, 0);
    bench.run(code(OP_SD, SP, T0, 8)(OP_LD, A2, SP, 8).finish_with(A2));
    EXPECT_EQ(bench.count_sent(MESSAGE_WRITE), takes_address ? 4u : 2u);
    EXPECT_EQ(bench.at(OUT, 9), 9u);
  }
}

TEST(Fusion, ChangesNoResultOfARandomProgram) {
  const isa_opcode opcodes[] = {OP_ADD,  OP_SUB,       OP_MULW, OP_XOR,   OP_OR, OP_SLTU,        OP_SH2ADD,
                                OP_ADDI, OP_CZERO_EQZ, OP_SLLI, OP_ADDIW, OP_LW, OP_VOLATILE_LW, OP_BLT};
  std::mt19937 random(1);
  for (int program = 0; program < 100; program++) {
    const auto any = [&] { return static_cast<int>(A2 + random() % 4); };
    Assembler code;
    code.index_into(DATA, 4);
    for (const int number : {A2, A3, A4, A5}) code(OP_ADDI, number, T0, number);
    for (int step = 0; step < 40; step++) {
      const isa_opcode opcode = opcodes[random() % std::size(opcodes)];
      code.label(std::to_string(step));
      if (opcode == OP_BLT) {
        code.branch(opcode, any(), any(), std::to_string(std::min<int>(40, step + 1 + random() % 5)));
      } else if (isa_info[opcode].access_bytes) {
        code(opcode, any(), A1, 128 * (random() % 4));
      } else {
        code(opcode, any(), random() % 8 ? any() : ZERO, isa_info[opcode].rs2 ? any() : random() % 3);
      }
    }
    code.label("40")(OP_ADD, A2, A2, A3)(OP_XOR, A2, A2, A4)(OP_ADD, A2, A2, A5).finish_with(A2);
    Bench timed(MODE_AT), loose(MODE_LT);
    for (Bench *bench : {&timed, &loose}) {
      for (uint32_t word = 0; word < 256; word++) bench->at<uint32_t>(DATA, word) = word * 0x9e3779b9;
      bench->run(code);
    }
    ASSERT_EQ(std::memcmp(&timed.at(OUT), &loose.at(OUT), 32 * sizeof(uint64_t)), 0) << program;
    ASSERT_EQ(timed.counters().warp_instructions, loose.counters().warp_instructions) << program;
  }
}

// Uses the last of four words.
Assembler load_four(uint64_t base, int stride, isa_opcode first) {
  Assembler code;
  code.index_into(base, stride).label("from")(first, A2, A1, 0)(OP_LW, A3, A1, 4)(OP_LW, A4, A1, 8)(OP_LW, A5, A1, 12);
  return code.label("to")(OP_SLL, A5, A5, ZERO).finish_with(A5);
}

TEST(WideAccess, VisitsEachLineOnceAndHoldsAllItsRegisters) {
  Bench wide, narrow;
  const Assembler code = load_four(DATA, 16, OP_WIDE_LW);
  wide.at<uint32_t>(DATA, 4 * 31 + 3) = 5;
  wide.run(code);
  narrow.run(load_four(DATA, 16, OP_LW));
  EXPECT_EQ(wide.counters().l1_misses, 16u);
  EXPECT_EQ(narrow.counters().l1_misses, 4 * 16u);
  EXPECT_EQ(wide.issue_cycle(code.pc("to")) - wide.issue_cycle(code.pc("from")), 3 + 28 + ROUND_TRIP);
  EXPECT_EQ(wide.at(OUT, 31), 5u);
}

TEST(WideAccess, TakesAPassFor128BytesButAtLeastTwo) {
  for (const auto &[stride, passes] : {std::pair{0, 2u}, {16, 4u}, {32, 8u}}) {
    Bench bench;
    bench.run(load_four(KERNEL_SHARED_WINDOW, stride, OP_WIDE_LW));
    EXPECT_EQ(bench.counters().shared_passes, passes);
  }
}

TEST(WideAccess, StoresWholeSectorsOnceItsLastValueIsReady) {
  Bench bench;
  Assembler code;
  code.index_into(DATA, 16)
      .label("from")(OP_DIV, A3, T0, T0)
      .label("to")(OP_WIDE_SD, A1, T0, 0)(OP_SD, A1, A3, 8)
      .ret();
  bench.run(code);
  ASSERT_EQ(bench.sent.size(), 4u);
  EXPECT_EQ(bench.sent[3].whole_sectors, 0b1111);
  EXPECT_EQ(bench.issue_cycle(code.pc("to")) - bench.issue_cycle(code.pc("from")), 70u);
}

TEST(ConstantCache, ServesAnAddressAPassOnceItsLineHasCome) {
  for (const auto &[stride, addresses] : {std::pair{0, 1u}, {1, 32u}}) {
    Bench bench;
    Assembler code;
    code.index_into(DATA, stride).label("miss")(OP_CONSTANT_LBU, A2, A1, 0).label("hit")(OP_CONSTANT_LBU, A2, A1, 0);
    bench.run(code.label("use")(OP_SLL, A2, A2, A2).ret(), 64);
    EXPECT_EQ(bench.sent.size(), 1u) << "both warps share the miss";
    EXPECT_EQ(bench.issue_cycle(code.pc("hit")) - bench.issue_cycle(code.pc("miss")), 60 + ROUND_TRIP);
    EXPECT_EQ(bench.issue_cycle(code.pc("use")) - bench.issue_cycle(code.pc("hit")), 26 + addresses - 1);
    EXPECT_EQ(bench.counters().constant_hits, 2 * addresses);
    EXPECT_EQ(bench.counters().l1_misses, 0u);
  }
}

TEST(ConstantCache, MakesALiteralAddressAnOperand) {
  Bench bench;
  Assembler code = with_operands().constant(A1, DATA)(OP_CONSTANT_LW, A2, A1, 0);
  code.label("from")(OP_SLL, A2, A2, T0)(OP_CONSTANT_LW, A3, A1, 4).label("to")(OP_SLL, A4, A3, T0).ret();
  bench.run(code);
  EXPECT_GT(bench.issue_cycle(code.pc("from")), ROUND_TRIP) << "the first still misses";
  EXPECT_EQ(bench.issue_cycle(code.pc("to")) - bench.issue_cycle(code.pc("from")), 2u);
}

}  // namespace
}  // namespace sm_bench
