// What warps compute, in both modes and both warp sizes.
#include <numeric>

#include "tests/models/sm/sm_bench.hpp"

namespace sm_bench {
namespace {

class SmExecution : public testing::TestWithParam<std::tuple<simulation_mode, uint32_t>> {
 protected:
  SmExecution() { bench.gpu.warp_size = lanes; }

  std::vector<std::string> reports() const {
    std::vector<std::string> lines;
    const auto add = [](void *context, const warp_report *report) {
      static_cast<std::vector<std::string> *>(context)->push_back(report->state + (" " + std::to_string(report->pc)));
    };
    sm_report_warps(bench.model, add, &lines);
    return lines;
  }

  const uint32_t lanes = std::get<1>(GetParam());
  Bench bench{std::get<0>(GetParam())};
  Assembler code;
};

INSTANTIATE_TEST_SUITE_P(, SmExecution, testing::Combine(testing::Values(MODE_LT, MODE_AT), testing::Values(32u, 64u)),
                         [](const auto &info) {
                           return (std::get<0>(info.param) == MODE_LT ? "lt" : "at") +
                                  std::to_string(std::get<1>(info.param));
                         });

TEST_P(SmExecution, LanesThatPartMeetAgain) {
  // Odd lanes call a function that lies after the kernel, and even ones loop as often as their index.
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X)(OP_ADDI, S1, RA, 0)(OP_ADDI, A2, ZERO, 0)(OP_ANDI, T1, T0, 1);
  code.branch(OP_BEQ, T1, ZERO, "even").jump("function", RA).jump("join");
  code.label("even").branch(OP_BEQ, T0, ZERO, "join")(OP_ADDI, A2, A2, 3)(OP_ADDI, T0, T0, -1).jump("even");
  code.label("join")(OP_ADDI, RA, S1, 0).finish_with(A2);
  code.label("function")(OP_SUB, A2, ZERO, T0).ret();
  bench.run(code, lanes);
  for (int64_t lane = 0; lane < lanes; lane++) EXPECT_EQ(bench.at<int64_t>(OUT, lane), lane % 2 ? -lane : 3 * lane);
  // Five before the lanes part, four on the odd side, the longest loop, and eight once after they meet.
  EXPECT_EQ(bench.counters().warp_instructions, 5 + 4 + (4 * (lanes - 2) + 1) + 8);
}

TEST_P(SmExecution, ArithmeticIsCountedByLaneAndKind) {
  code(OP_ADD, A2, A2, A2)(OP_FMADD_S, A2, A2, A2, A2)(OP_FSQRT_S, A2, A2)(OP_FSGNJ_S, A2, A2, A2);
  bench.run(code(OP_FCVT_D_S, A2, A2)(OP_FMUL_D, A2, A2, A2)(OP_FLT_D, A2, A2, A2).ret(), 70);
  const auto *counted = sm_arithmetic_counters(bench.model);
  EXPECT_EQ(counted->integer_operations, 70u);
  EXPECT_EQ(counted->float32_operations, 3 * 70u);
  EXPECT_EQ(counted->float64_operations, 70u);
}

TEST_P(SmExecution, AnIndirectJumpSendsEachLaneItsOwnWay) {
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X)(OP_ANDI, T0, T0, 3)(OP_ADDI, A2, ZERO, 0);
  code(OP_AUIPC, T1, 0, 0)(OP_SH2ADD, T1, T0, T1)(OP_JALR, T1, T1, 12);
  code(OP_ADDI, A2, A2, 1)(OP_ADDI, A2, A2, 1)(OP_ADDI, A2, A2, 1).finish_with(A2);
  bench.run(code, lanes - 3);
  for (uint32_t lane = 0; lane < lanes; lane++) EXPECT_EQ(bench.at(OUT, lane), lane < lanes - 3 ? 3 - lane % 4 : 0);
}

TEST_P(SmExecution, ASpinLockInsideAWarpMakesProgress) {
  for (const uint64_t lock : {DATA, uint64_t{KERNEL_SHARED_WINDOW}}) {
    Bench own(bench.mode);
    own.gpu.warp_size = lanes;
    Assembler locking;
    locking.constant(A1, lock).constant(A3, OUT)(OP_ADDI, T1, ZERO, 1);
    locking.label("take")(OP_AMOSWAP_W, T2, A1, T1).branch(OP_BNE, T2, ZERO, "take");
    locking(OP_LD, A2, A3, 0)(OP_ADDI, A2, A2, 1)(OP_SD, A3, A2, 0)(OP_FENCE)(OP_AMOSWAP_W, ZERO, A1, ZERO).ret();
    own.run(locking, 2 * lanes);
    EXPECT_EQ(own.at(OUT), 2 * lanes);
  }
}

TEST_P(SmExecution, OldSpinningWarpsDoNotStarveTheOneThatTheyWaitFor) {
  bench.parameters.schedulers = 1;
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X).constant(A1, KERNEL_SHARED_WINDOW)(OP_ADDI, T1, ZERO, 2047);
  code.branch(OP_BNE, T0, T1, "wait")(OP_VOLATILE_SW, A1, T1, 0);
  code.label("wait")(OP_VOLATILE_LW, A2, A1, 0).branch(OP_BEQ, A2, ZERO, "wait").finish_with(A2);
  bench.run(code, 2048);
  EXPECT_EQ(bench.at(OUT), 2047u);
}

TEST_P(SmExecution, AGreedySpinnerDoesNotKeepTheL1FromTheWarpThatItWaitsFor) {
  // Four spinners keep the one write slot taken. The fifth warp shares the first one's scheduler.
  bench.parameters.l1_writes = 1;
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X)
      .constant(A1, DATA)(OP_ADDI, T1, ZERO, 4 * lanes)
      .branch(OP_BLT, T0, T1, "wait");
  for (int delay = 0; delay < 20; delay++) code(OP_DIV, A3, T1, T1);
  code(OP_VOLATILE_SW, A1, A3, 0)(OP_VOLATILE_SW, A1, A3, 4);
  code.label("wait")(OP_VOLATILE_LW, A2, A1, 4).branch(OP_BEQ, A2, ZERO, "wait").finish_with(A2);
  bench.run(code, 5 * lanes);
  EXPECT_EQ(bench.at(OUT), 1u);
}

TEST_P(SmExecution, ABarrierCountsOnlyLivingThreads) {
  // Odd threads end early; each even one reads what its mirror image wrote.
  code.index_into(KERNEL_SHARED_WINDOW, 4)(OP_ANDI, T1, T0, 1).branch(OP_BNE, T1, ZERO, "end");
  code(OP_SW, A1, T0, 0)(OP_BARRIER)(OP_XORI, A1, A1, 4 * 254)(OP_LW, A2, A1, 0).finish_with(A2).label("end").ret();
  bench.run(code, 256);
  for (uint32_t thread = 0; thread < 256; thread += 2) EXPECT_EQ(bench.at(OUT, thread), 254 - thread);
}

TEST_P(SmExecution, EachIncrementSeesItsOwnValueEvenAcrossTlbMisses) {
  // Each lane has one of eight pages, and the TLB holds only one.
  bench.parameters.tlb_base_entries = 1;
  bench.map(OUT, OUT | GPU_PAGE_WRITABLE);
  for (uint64_t page = 0; page < 8; page++) bench.map(DATA + 4096 * page, (DATA + 8192 * page) | GPU_PAGE_WRITABLE);
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X)(OP_ANDI, T0, T0, 7)(OP_SLLI, T0, T0, 12).constant(A2, DATA);
  code(OP_ADD, A2, A2, T0)(OP_ADDI, T1, ZERO, 1)(OP_AMOADD_W, A2, A2, T1).finish_with(A2);
  bench.run(code, 256);
  std::vector<uint64_t> expected(32);
  std::iota(expected.begin(), expected.end(), 0);
  for (uint64_t page = 0; page < 8; page++) {
    std::vector<uint64_t> seen;
    for (uint64_t thread = page; thread < 256; thread += 8) seen.push_back(bench.at(OUT, thread));
    std::sort(seen.begin(), seen.end());
    EXPECT_EQ(seen, expected);
    EXPECT_EQ(bench.at(DATA + 8192 * page), 32u);
  }
}

TEST_P(SmExecution, AThreadSeesItsOwnAtomicsAndVolatileStores) {
  code.index_into(DATA, 8)(OP_AMOADD_D, ZERO, A1, T0)(OP_LD, A2, A1, 0);
  code(OP_VOLATILE_SD, A1, ZERO, 0)(OP_SD, A1, A2, 0).finish_with(A2);
  bench.run(code, lanes);
  for (uint32_t lane = 0; lane < lanes; lane++) {
    EXPECT_EQ(bench.at(OUT, lane), lane);
    EXPECT_EQ(bench.at(DATA, lane), lane);
  }
}

TEST_P(SmExecution, AnotherWarpSeesAnAtomicAfterABarrier) {
  code.constant(A1, DATA)(OP_ADDI, T1, ZERO, 1)(OP_AMOADD_D, ZERO, A1, T1).csr(T0, KERNEL_CSR_THREAD_INDEX_X);
  code(OP_BARRIER).constant(A1, DATA)(OP_LD, A2, A1, 0).finish_with(A2);
  bench.parameters.l1_writes = 1;
  bench.run(code, 256);
  EXPECT_EQ(bench.at(OUT), 256u);
}

TEST_P(SmExecution, StoreConditionalFailsWhenTheValueHasChanged) {
  bench.at<int32_t>(DATA) = -10;
  code.constant(A1, DATA).label("retry")(OP_LR_W, A2, A1)(OP_ADDI, A2, A2, 1)(OP_SC_W, A3, A1, A2);
  code.branch(OP_BNE, A3, ZERO, "retry").ret();
  bench.run(code, 100);
  EXPECT_EQ(bench.at<int32_t>(DATA), 90);
}

TEST_P(SmExecution, OneInstructionMayReachEveryWindow) {
  bench.launch.stack_bytes = 16;
  bench.launch.argument_bytes = 8;
  bench.launch.arguments[0] = 44;
  const uint64_t places[] = {DATA, KERNEL_SHARED_WINDOW, KERNEL_STACK_WINDOW + 8, KERNEL_ARGUMENT_WINDOW};
  for (uint32_t lane = 0; lane < lanes; lane++) bench.at(DATA + 8, lane) = places[lane % 4];
  bench.at(DATA) = 11;
  code.constant(A1, KERNEL_SHARED_WINDOW)(OP_ADDI, A2, ZERO, 22)(OP_SD, A1, A2, 0);
  code.index_into(DATA, 8)(OP_SD, SP, T0, -8)(OP_LD, A2, A1, 8)(OP_LD, A2, A2, 0).finish_with(A2);
  bench.run(code, lanes);
  for (uint64_t lane = 0; lane < lanes; lane++) {
    const uint64_t values[] = {11, 22, lane, 44};
    EXPECT_EQ(bench.at(OUT, lane), values[lane % 4]);
  }
}

TEST_P(SmExecution, HostMemoryIsReachedThroughTheHub) {
  bench.map(OUT, OUT | GPU_PAGE_WRITABLE);
  bench.map(DATA, GPU_PAGE_HOST | GPU_PAGE_WRITABLE);
  std::iota(bench.host_memory.begin(), bench.host_memory.end(), 200);
  code.index_into(DATA, 1)(OP_LB, A2, A1, 0)(OP_SB, A1, A2, 1024 + 1).finish_with(A2);
  bench.run(code, lanes);
  for (uint32_t lane = 0; lane < lanes; lane++) {
    EXPECT_EQ(bench.at<int64_t>(OUT, lane), static_cast<int8_t>(200 + lane));
    EXPECT_EQ(bench.host_memory[1025 + lane], static_cast<uint8_t>(200 + lane));
  }
}

TEST_P(SmExecution, AFaultNamesItsThreadPcAndAddress) {
  const std::pair<uint64_t, fault_cause> cases[] = {{0x7000000, FAULT_ILLEGAL_ADDRESS},  // not mapped
                                                    {DATA, FAULT_ILLEGAL_ADDRESS},       // read-only
                                                    {STACKS, FAULT_ILLEGAL_ADDRESS},     // refused by the host's bus
                                                    {OUT + 2, FAULT_MISALIGNED_ADDRESS},
                                                    {KERNEL_SHARED_WINDOW + 8192, FAULT_ILLEGAL_ADDRESS},
                                                    {KERNEL_STACK_WINDOW - 16, FAULT_STACK_OVERFLOW},
                                                    {KERNEL_STACK_WINDOW + 16, FAULT_ILLEGAL_ADDRESS},
                                                    {KERNEL_ARGUMENT_WINDOW, FAULT_ILLEGAL_ADDRESS},
                                                    {UINT64_MAX - 3, FAULT_ILLEGAL_ADDRESS}};
  for (const auto &[address, cause] : cases) {
    Bench own(bench.mode);
    own.gpu.warp_size = lanes;
    own.launch.stack_bytes = own.launch.argument_bytes = 16;
    own.map(DATA, DATA);
    own.map(OUT, OUT | GPU_PAGE_WRITABLE);
    own.map(STACKS, 0x10000 | GPU_PAGE_HOST | GPU_PAGE_WRITABLE);
    for (uint32_t thread = 0; thread < 128; thread++) own.at(DATA, thread) = thread == 70 ? address : OUT;
    Assembler storing;
    storing.index_into(DATA, 8)(OP_LD, A1, A1, 0).label("store")(OP_SW, A1, T0, 0)(OP_BARRIER).ret();
    own.run(storing, 128);
    EXPECT_EQ(own.fault().cause, cause) << std::hex << address;
    EXPECT_EQ(own.fault().address, address);
    EXPECT_EQ(own.fault().thread_index[0], 70u);
    EXPECT_EQ(own.fault().pc, storing.pc("store"));
  }
}

TEST_P(SmExecution, BadCodeIsAFault) {
  const std::pair<Assembler, fault_cause> cases[] = {
      {Assembler()(OP_EBREAK), FAULT_TRAP},
      {Assembler()(OP_ECALL), FAULT_ILLEGAL_INSTRUCTION},
      {Assembler()(OP_CSRRW, ZERO, T0, KERNEL_CSR_LANE), FAULT_ILLEGAL_INSTRUCTION},
      {Assembler().constant(T0, 0x70000000)(OP_JALR, ZERO, T0, 0), FAULT_ILLEGAL_PC}};
  for (const auto &[program, cause] : cases) {
    Bench own(bench.mode);
    own.run(program, 100);
    EXPECT_EQ(own.fault().cause, cause);
  }
}

TEST_P(SmExecution, ADeadlockIsNoticedAndDescribedAndCanBeAborted) {
  code.csr(T0, KERNEL_CSR_THREAD_INDEX_X).constant(A1, DATA).branch(OP_BNE, T0, ZERO, "wait");
  code.label("spin")(OP_VOLATILE_LW, A2, A1, 0).label("test").branch(OP_BEQ, A2, ZERO, "spin");
  code.label("wait")(OP_BARRIER).ret();
  bench.start(code, 2 * lanes);
  EXPECT_FALSE(sm_is_stuck(bench.model));
  bench.run_for(20000);
  EXPECT_TRUE(sm_is_stuck(bench.model));
  const std::string barrier = "at a barrier " + std::to_string(code.pc("wait"));
  const std::vector<std::string> lines = reports();
  ASSERT_EQ(lines.size(), 3u);
  EXPECT_TRUE(lines[0] == "spinning " + std::to_string(code.pc("spin")) ||
              lines[0] == "spinning " + std::to_string(code.pc("test")));
  EXPECT_EQ(lines[1], barrier);
  EXPECT_EQ(lines[2], barrier);

  bench.deliver(MESSAGE_ABORT).launch_serial = bench.launch.serial;
  bench.run_for();
  EXPECT_EQ(bench.blocks_answered, 1u);
  EXPECT_TRUE(reports().empty());
}

TEST_P(SmExecution, ALongLoopIsNoDeadlock) {
  code.constant(A1, DATA).constant(S0, 0x1000000);
  code.label("loop")(OP_VOLATILE_LW, A2, A1, 0)(OP_ADDI, S0, S0, -1).branch(OP_BNE, S0, ZERO, "loop").ret();
  bench.start(code, lanes);
  bench.run_for(20000);
  EXPECT_FALSE(sm_is_stuck(bench.model));
}

TEST(SmRegisters, AnAnswerToAWarpThatHasEndedDoesNotReachTheirNextUser) {
  Bench bench;
  bench.window = 1;
  Assembler code;
  code.csr(T0, KERNEL_CSR_BLOCK_INDEX_X).branch(OP_BNE, T0, ZERO, "second");
  code.constant(A1, DATA)(OP_AMOADD_W, A2, A1, T0).ret();
  code.label("second")(OP_ADDI, A2, ZERO, 7)(OP_DIV, A3, A2, A2)(OP_DIV, A3, A3, A3)(OP_DIV, A3, A3, A3)
      .finish_with(A2);
  bench.start(code, 32);
  bench.run_for(80);
  ASSERT_EQ(bench.count_sent(MESSAGE_PERFORM), 1u);
  bench.add_block();
  bench.run_for();
  EXPECT_EQ(bench.at(OUT), 7u);
}

TEST(SmInvalidation, IsAnsweredOnceEarlierAccessesHaveDrainedAndLaterOnesTranslateAgain) {
  Bench bench;
  bench.window = 1;
  bench.map(DATA, DATA | GPU_PAGE_WRITABLE);
  Assembler code;
  code.index_into(DATA, 4)(OP_SW, A1, T0, 0)(OP_FENCE)(OP_SW, A1, T0, 0).ret();
  bench.start(code, 32);
  while (!bench.count_sent(MESSAGE_WRITE)) bench.run_for(1);
  bench.map(DATA, OUT | GPU_PAGE_WRITABLE);
  bench.deliver(MESSAGE_INVALIDATE);
  bench.run_for();
  ASSERT_EQ(bench.sent.size(), 5u);
  EXPECT_EQ(bench.sent[2].kind, MESSAGE_INVALIDATE);
  EXPECT_EQ(bench.sent[2].cycle, bench.sent[1].cycle + ROUND_TRIP + 1);
  EXPECT_EQ(bench.sent[4].address, OUT);
}

}  // namespace
}  // namespace sm_bench
