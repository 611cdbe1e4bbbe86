#include <gtest/gtest.h>

#include <list>
#include <random>
#include <set>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/dispatcher/dispatcher.h"
}

namespace gpuvp::test {
namespace {

class DispatcherModel : public testing::Test {
 protected:
  struct Job : launch_job {
    struct outcome result;
  };

  // Three SMs. A launch takes 1000 cycles to start, and the news of a block's end 100 to arrive.
  DispatcherModel() {
    dispatcher_setup setup{};
    setup.parameters = {1000, 1, 100};
    setup.gpu = defaults<gpu_parameters>(gpu_parameter_table);
    setup.gpu.sms = 3;
    setup.sm = defaults<sm_parameters>(sm_parameter_table);
    setup.mode = MODE_AT;
    setup.commands = answers.port();
    setup.sms = to_sms.port();
    setup.observer = {[](void *, const launch *, uint64_t) {},
                      [](void *list, const launch *, uint64_t, bool completed) {
                        static_cast<std::vector<bool> *>(list)->push_back(completed);
                      },
                      &completions};
    dispatcher_init(&model, &setup);
  }
  ~DispatcherModel() override { dispatcher_destroy(&model); }

  Job &submit(uint32_t blocks, uint32_t threads, uint32_t registers = 16, uint32_t shared_bytes = 0) {
    Job &job = jobs.emplace_back();
    job.message.kind = MESSAGE_LAUNCH;
    job.message.cycle = now;
    job.message.tag = static_cast<uint32_t>(job.launch.serial = jobs.size());
    job.outcome = &job.result;
    for (int axis = 0; axis < 3; axis++) job.launch.grid_size[axis] = job.launch.block_size[axis] = 1;
    job.launch.grid_size[0] = blocks;
    job.launch.block_size[0] = threads;
    job.launch.registers = registers;
    job.launch.shared_bytes = shared_bytes;
    dispatcher_receive(&model, &job.message);
    return job;
  }
  void run_until(uint64_t limit) { dispatcher_run(&model, std::exchange(now, limit), limit); }
  void answer(message *request) { dispatcher_receive(&model, answered(request, now)); }
  size_t resident_of(uint32_t threads, uint32_t registers, uint32_t shared_bytes) {
    submit(1000, threads, registers, shared_bytes);
    run_until(5000);
    return to_sms.size();
  }

  dispatcher model{};
  Outbox answers, to_sms;
  std::list<Job> jobs;
  std::vector<bool> completions;
  uint64_t now = 0;
};

TEST_F(DispatcherModel, BlocksGoRoundRobinOneACycleAndTheKernelEndsALatencyAfterTheLast) {
  Job &job = submit(2, 32);
  job.launch.grid_size[2] = 2;
  run_until(1500);
  ASSERT_EQ(to_sms.size(), 4u);
  for (uint32_t block = 0; block < 4; block++) {
    EXPECT_EQ(to_sms[block]->cycle, 1000 + block);
    EXPECT_EQ(to_sms[block]->destination, block % 3);
    EXPECT_EQ(to_sms[block]->block->block_index[0], block % 2);
    EXPECT_EQ(to_sms[block]->block->block_index[2], block / 2);
  }
  EXPECT_TRUE(dispatcher_awaits_blocks(&model));
  while (!to_sms.empty()) answer(to_sms.take());
  EXPECT_EQ(dispatcher_run(&model, now, 9000), NEVER);
  EXPECT_EQ(answers.take()->cycle, 1600u);
  EXPECT_EQ(model.counters.cycles, 600u);
  EXPECT_EQ(completions, std::vector<bool>{true});
}

TEST_F(DispatcherModel, AKernelKeepsToItsProgramsSmsEvenAsOthersEmpty) {
  submit(100, 1024).sm_run = GPU_SM_RUN(1, 2);
  submit(1, 1024).sm_run = GPU_SM_RUN(0, 1);
  for (uint64_t round = 1; round <= 3; round++) {
    run_until(2000 * round);
    EXPECT_EQ(to_sms.size(), round == 1 ? 5u : 4u);
    while (!to_sms.empty()) {
      message *block = to_sms.take();
      EXPECT_EQ(block->destination == 0, block->block->launch->serial == 2);
      answer(block);
    }
  }
}

TEST_F(DispatcherModel, ARunOfSmsThatLeavesTheGpuMeansThemAll) {
  submit(100, 1024).sm_run = GPU_SM_RUN(2, 2);
  run_until(2000);
  EXPECT_EQ(to_sms.size(), 6u);
}

TEST_F(DispatcherModel, BlocksLimitOccupancy) { EXPECT_EQ(resident_of(32, 16, 0), 3u * 32); }
TEST_F(DispatcherModel, ThreadsLimitOccupancy) { EXPECT_EQ(resident_of(650, 16, 0), 3u * 3); }
TEST_F(DispatcherModel, RegistersLimitOccupancy) { EXPECT_EQ(resident_of(256, 41, 0), 3u * 5); }
TEST_F(DispatcherModel, SharedMemoryLimitsOccupancy) { EXPECT_EQ(resident_of(32, 16, 24 * 1024 + 1), 3u * 3); }

TEST_F(DispatcherModel, ACarveoutLimitsOccupancy) {
  launch &details = submit(1000, 32, 16, 5000).launch;
  details.has_carveout = true;
  details.shared_carveout_bytes = 16 * 1024;
  run_until(5000);
  EXPECT_EQ(to_sms.size(), 3u * 3);
}

TEST_F(DispatcherModel, AHigherPriorityTakesTheNextFreePlace) {
  resident_of(1024, 16, 0);
  submit(1, 1024);
  const launch *urgent = &submit(1, 1024).launch;
  jobs.back().launch.priority = 1;
  run_until(7000);
  answer(to_sms.take());
  run_until(8000);
  EXPECT_EQ(to_sms.back()->block->launch, urgent);
}

TEST_F(DispatcherModel, TheStackPoolLimitsResidencyAndASlotIsReused) {
  Job &job = submit(9, 33);
  job.launch.stack_bytes = 16;
  job.stack_address = 0x8000;
  job.stack_blocks = 2;
  run_until(2000);
  ASSERT_EQ(to_sms.size(), 2u);
  EXPECT_EQ(to_sms[0]->block->stack_address, 0x8000u);
  EXPECT_EQ(to_sms[1]->block->stack_address, 0x8000u + 64 * 16);
  answer(to_sms.take());
  run_until(3000);
  ASSERT_EQ(to_sms.size(), 2u);
  EXPECT_EQ(to_sms[1]->cycle, 2100u);
  EXPECT_EQ(to_sms[1]->block->stack_address, 0x8000u);
}

TEST_F(DispatcherModel, ALaunchThatCanNeverFitSaysWhy) {
  Job &threads = submit(1, 1025), &registers = submit(1, 1024, 65), &shared = submit(1, 32, 16, 96 * 1024 + 1);
  Job &overflow = submit(1, 1u << 31);
  overflow.launch.block_size[1] = overflow.launch.block_size[2] = 1u << 31;
  run_until(2000);
  EXPECT_EQ(answers.size(), 4u);
  EXPECT_TRUE(to_sms.empty());
  for (const Job &job : jobs) EXPECT_EQ(job.result.error, GPU_ERROR_LAUNCH_TOO_LARGE);
  EXPECT_STREQ(threads.result.problem, "a block needs 1025 threads, and gpu.sm.max_block_threads allows 1024");
  EXPECT_STREQ(registers.result.problem, "a block needs 73728 registers, and gpu.sm.registers allows 65536");
  EXPECT_STREQ(shared.result.problem,
               "a block needs 98560 bytes of shared memory, and gpu.sm.shared.size allows 98304");
}

TEST_F(DispatcherModel, AFaultAbortsItsOwnKernelAloneAndOnlyTheFirstIsKept) {
  Job &faulty = submit(100, 32, 16, 96 * 1024), &other = submit(1, 32);
  run_until(2000);
  ASSERT_EQ(to_sms.size(), 4u);
  to_sms[0]->block->fault = {FAULT_ILLEGAL_ADDRESS, {0, 0, 0}, {5, 6, 7}, 0x1234, 0xbad0};
  to_sms[1]->block->fault = {FAULT_TRAP, {1, 0, 0}, {0, 0, 0}, 0x9999, 0};
  answer(to_sms.take());
  run_until(3000);
  ASSERT_EQ(to_sms.size(), 5u);
  EXPECT_EQ(to_sms[3]->kind, MESSAGE_ABORT);
  EXPECT_EQ(to_sms[3]->launch_serial, faulty.launch.serial);
  EXPECT_EQ(to_sms[3]->destination, 1);
  EXPECT_EQ(to_sms[4]->destination, 2);
  EXPECT_TRUE(answers.empty());
  while (!to_sms.empty()) answer(to_sms.take());
  run_until(4000);
  EXPECT_TRUE(to_sms.empty());
  EXPECT_EQ(faulty.result.error, GPU_ERROR_ILLEGAL_ADDRESS);
  EXPECT_STREQ(faulty.result.problem, "illegal address 0xbad0 in block (0,0,0), thread (5,6,7), at PC 0x1234");
  EXPECT_EQ(other.result.error, GPU_ERROR_NONE);
  EXPECT_EQ(completions, (std::vector<bool>{true, false}));
  EXPECT_EQ(model.counters.cycles, 2100u) << "two kernels at once count once";
}

TEST_F(DispatcherModel, RandomKernelsRunEachBlockOnceAndNeverOverfillAnSm) {
  std::mt19937 random(1);
  const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
  size_t blocks = 0;
  for (int kernel = 0; kernel < 12; kernel++) {
    blocks += submit(1 + below(60), 1 + below(1024), below(64), below(3) * below(40000)).launch.grid_size[0];
  }
  std::set<std::pair<uint64_t, uint32_t>> seen;
  while (answers.size() < jobs.size()) {
    ASSERT_LT(now, 1000000u);
    run_until(now + 50);
    for (uint16_t sm = 0; sm < 3; sm++) {
      sm_resources used{};
      for (const message *block : to_sms) {
        if (block->destination != sm) continue;
        const sm_resources needs = sm_block_needs(&model.setup.gpu, block->block->launch);
        used = {used.blocks + 1, used.warps + needs.warps, used.registers + needs.registers,
                used.shared_bytes + needs.shared_bytes};
      }
      ASSERT_TRUE(used.blocks <= 32 && used.warps <= 64 && used.registers <= 65536 && used.shared_bytes <= 96 * KIB);
    }
    if (to_sms.empty()) continue;
    std::swap(to_sms[0], to_sms[below(to_sms.size())]);
    ASSERT_TRUE(seen.insert({to_sms[0]->block->launch->serial, to_sms[0]->block->block_index[0]}).second);
    answer(to_sms.take());
  }
  EXPECT_EQ(seen.size(), blocks);
}

}  // namespace
}  // namespace gpuvp::test
