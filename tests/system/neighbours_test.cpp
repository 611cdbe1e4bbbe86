// Several programs on one GPU: their shares of the SMs, what keeps them apart, their stats, and Mosaic's reach.
#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"

namespace gpuvp::test {
namespace neighbours {

using Words = std::vector<std::string>;

class Neighbours : public testing::Test {
 protected:
  // Each of `parts` is the arguments of one program, and each of `settings` is KEY=VALUE.
  Outcome run(const std::vector<Words> &parts, const Words &settings, const char *mode = "at") {
    const std::string program = build_path("tests/system/neighbours.elf");
    Words command = {"run", "--config", "small", "--mode", mode, "--stats", folder_.path("stats"), "--max-time", "1s"};
    for (const std::string &setting : settings) command.insert(command.end(), {"--set", setting});
    for (size_t index = 1; index < parts.size(); index++) {
      std::string line = '"' + program + '"';
      for (const std::string &word : parts[index]) line += ' ' + word;
      command.insert(command.end(), {"--with", line});
    }
    command.insert(command.end(), {program, "--"});
    command.insert(command.end(), parts[0].begin(), parts[0].end());
    const Outcome outcome = run_gpuvp(command);
    stats_ = read_stats(folder_.path("stats"));
    return outcome;
  }

  static std::string field(size_t program, const std::string &name) {
    return "programs." + std::to_string(program) + '.' + name;
  }
  uint64_t number(size_t program, const std::string &name) const {
    return std::stoull(stats_.fields.at(field(program, name)));
  }

  ScratchFolder folder_;
  Stats stats_;
};

TEST_F(Neighbours, FiveProgramsHaveSmsOfTheirOwnAndTheirCountersAddUp) {
  std::vector<Words> parts;
  for (const char *rounds : {"400", "500", "600", "700", "800"}) parts.push_back({"counter", "0", rounds});
  const Outcome outcome = run(parts, {"gpu.sms=11", "host.cores=5"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_PRED2(contains, outcome.err, "program 4: neighbours.elf, status 0 at ");

  uint64_t warp_instructions = 0, gpu_cycles = 0, host_instructions = 0;
  for (size_t program = 0; program < parts.size(); program++) {
    EXPECT_PRED2(contains, outcome.out, std::to_string(3 * (400 + 100 * program)) + " on 2 SMs\n");
    const uint64_t cycles = number(program, "counters.gpu.cycles");
    EXPECT_NEAR(static_cast<double>(number(program, "counters.gpu.sm.active_cycles")) / cycles, 2, 0.1);
    EXPECT_GT(number(program, "counters.gpu.warp_instructions"),
              program ? number(program - 1, "counters.gpu.warp_instructions") : 0);
    warp_instructions += number(program, "counters.gpu.warp_instructions");
    host_instructions += number(program, "counters.host.instructions");
    gpu_cycles += cycles;
  }
  EXPECT_EQ(warp_instructions, stats_.counters.at("gpu.warp_instructions"));
  EXPECT_GT(gpu_cycles, stats_.counters.at("gpu.cycles"));  // so they overlapped
  EXPECT_GT(host_instructions, stats_.counters.at("host.instructions") / 2);
  EXPECT_LT(host_instructions, stats_.counters.at("host.instructions"));  // the firmware's start is nobody's
}

TEST_F(Neighbours, ProgramsThatShareAnSmHaveNoCountersOfIt) {
  const Words part = {"counter", "0", "2000"};
  const Outcome outcome = run({part, part}, {"driver.sm_shares=1", "host.cores=2"});
  EXPECT_EQ(outcome.out, "6000 on 4 SMs\n6000 on 4 SMs\n");
  EXPECT_EQ(stats_.fields.count(field(0, "counters.gpu.warp_instructions")), 0u);
  EXPECT_EQ(number(1, "counters.gpu.dispatcher.kernels"), 1u);
}

TEST_F(Neighbours, NoneFindsWhatAnotherLeftBehind) {
  for (const std::string pages : {"base", "large", "mosaic"}) {
    const Words settings = {"driver.pages=" + pages, "gpu.memory.size=16MiB", "driver.sm_shares=1"};
    const char *mode = pages == "mosaic" ? "at" : "lt";
    EXPECT_EQ(run({{"hider"}, {"seeker", "20"}}, settings, mode).out,
              "registers clean, stack clean, shared clean, memory clean\n");
    // The same search does find a program's own leavings.
    EXPECT_EQ(run({{"both"}}, settings, mode).out, "registers found, stack found, shared clean, memory found\n");
  }
}

TEST_F(Neighbours, AStoreToAnothersAddressFaultsAndTheOtherRunsOn) {
  const Outcome outcome = run({{"counter", "0", "60000"}, {"intruder", "1"}}, {"host.cores=2"}, "lt");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "180000 on 2 SMs\n");
  EXPECT_PRED2(contains, outcome.err, "illegal address 0x1400000000");
  EXPECT_EQ(number(0, "status"), 0u);
  EXPECT_EQ(number(1, "status"), 3u);
  EXPECT_LT(number(1, "end_ns"), number(0, "end_ns"));
  EXPECT_EQ(stats_.fields.at("kernels.0.program"), "1");
}

TEST_F(Neighbours, FiveMebibytesCost258WalksUnderMosaicAgainst1280) {
  for (const auto &[pages, walks] : Counters{{"base", 1280}, {"large", 3}, {"mosaic", 258}}) {
    ASSERT_EQ(run({{"walker"}}, {"driver.pages=" + pages}).status, 0);
    EXPECT_EQ(stats_.kernels.at(0).counters.at("gpu.mmu.walks"), walks) << pages;
  }
}

}  // namespace neighbours
}  // namespace gpuvp::test
