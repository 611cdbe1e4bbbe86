// The schemes of atomics through `gpuvp run`.
#include <gtest/gtest.h>

#include <random>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"
#include "tests/support/waveform.hpp"

namespace gpuvp::test::atomics {

using Strings = std::vector<std::string>;

// `settings` are KEY=VALUE. An empty `only` runs all of the program's quick cases that end well.
Outcome run_cases(const Strings &settings, const std::string &only = "", Strings options = {}) {
  options.insert(options.begin(), {"run", "--max-time", "1s"});
  for (const std::string &setting : settings) options.insert(options.end(), {"--set", setting});
  options.push_back(build_path("tests/system/atomics.elf"));
  if (!only.empty()) options.insert(options.end(), {"--", only});
  return run_gpuvp(options);
}

class Scheme : public testing::TestWithParam<std::string> {
 protected:
  const std::string scheme = "gpu.atomics.scheme=" + GetParam();
  const ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Atomics, Scheme, testing::Values("l2", "naive", "dir", "hybrid", "specfetch"),
                         [](const auto &info) { return info.param; });

TEST_P(Scheme, GivesRightAnswersAndCountersThatAddUp) {
  const Outcome outcome = run_cases({scheme}, "", {"--stats", folder.path("stats")});
  ASSERT_EQ(outcome.out, "done\n") << outcome;
  const Counters counters = read_stats(folder.path("stats")).counters;
  const auto count = [&](const std::string &name) { return counters.at("gpu.atomics." + name); };
  uint64_t waits = 0, warp_cycles = counters.at("gpu.warp_instructions") - counters.at("gpu.sm.fused_instructions");
  for (const auto &[key, value] : counters) {
    waits += contains(key, "gpu.atomics.waits.") ? value : 0;
    warp_cycles += contains(key, "gpu.sm.stall.") ? value : 0;
  }
  const uint64_t acquires = count("mutex_acquires");
  EXPECT_EQ(warp_cycles, counters.at("gpu.sm.warp_cycles"));
  EXPECT_EQ(acquires == 0, GetParam() == "l2");
  EXPECT_EQ(count("local_hits") == 0, GetParam() == "l2");
  EXPECT_EQ(counters.at("gpu.l2.atomics") == 0, GetParam() != "l2");
  EXPECT_EQ(waits, acquires);
  EXPECT_EQ(count("messages") - count("updates"), 3 * acquires);
  EXPECT_EQ(count("updates"), GetParam() == "dir" ? 0 : 2 * acquires);
  EXPECT_EQ(count("speculation.used") + count("speculation.discarded"), GetParam() == "specfetch" ? acquires : 0);
}

TEST_P(Scheme, GivesRightAnswersOnRandomMachines) {
  const std::pair<std::string, Strings> choices[] = {
      {"gpu.sms", {"2", "3", "7"}},
      {"gpu.warp_size", {"32", "64"}},
      {"gpu.l1.outstanding_writes", {"1", "256"}},
      {"gpu.l1.latency_cycles", {"1", "200"}},
      {"gpu.l2.banks", {"1", "5"}},
      {"gpu.l2.size", {"16KiB", "6MiB"}},
      {"gpu.rings.columns", {"1", "2", "4"}},
      {"gpu.rings.latency_cycles", {"8", "64"}},
      {"gpu.rings.mutex_link_width", {"1", "8"}},
      {"gpu.atomics.mutexes", {"1", "3", "1024"}},
      {"gpu.atomics.tenure", {"1", "32", "1000"}},
      {"gpu.atomics.linger_cycles", {"0", "700"}},
      {"gpu.atomics.epoch_cycles", {"1", "200", "5000"}},
      {"driver.pages", {"base", "large"}},
  };
  std::mt19937 random(GetParam().size() + GetParam()[0]);
  for (int machine = 0; machine < 3; machine++) {
    Strings settings = {scheme};
    for (const auto &[key, values] : choices) settings.push_back(key + '=' + values[random() % values.size()]);
    const Outcome outcome = run_cases(settings);
    EXPECT_EQ(outcome.out, "done\n") << testing::PrintToString(settings) << outcome;
  }
}

TEST_P(Scheme, OutlivesAFaultAndReportsADeadlock) {
  EXPECT_EQ(run_cases({scheme}, "fault").out, "done\n");
  const Outcome outcome = run_cases({scheme}, "deadlock");
  EXPECT_TRUE(outcome.status == 124 && contains(outcome.err, "deadlock")) << outcome;
}

TEST_P(Scheme, LosesNothingWhenAPageMigrates) { EXPECT_EQ(run_cases({scheme}, "migration").out, "done\n"); }

TEST(Atomics, LoseUpdatesWhenARuleIsBroken) {
  const Strings broken[] = {{"gpu.atomics.scheme=naive", "gpu.atomics.busy_wire=false"},
                            {"gpu.atomics.scheme=specfetch", "gpu.atomics.epoch_check=false"}};
  for (const Strings &settings : broken) EXPECT_EQ(run_cases(settings, "tickets").out, "tickets is wrong\ndone\n");
}

TEST(Atomics, ShowInAWaveformThatChangesNothing) {
  const ScratchFolder folder;
  const Strings settings = {"gpu.atomics.scheme=specfetch", "gpu.sms=7", "gpu.l2.banks=4"};
  run_cases(settings, "fences", {"--stats", folder.path("plain")});
  run_cases(settings, "fences",
            {"--stats", folder.path("traced"), "--vcd", folder.path("vcd"), "--trace", "*mutexes*"});
  EXPECT_EQ(read_file(folder.path("plain")), read_file(folder.path("traced")));

  const Waveform waveform = parse_waveform(read_file(folder.path("vcd")));
  const auto value_at = [&](const std::string &signal, uint64_t time) {
    return std::prev(waveform.signals.at("gpu.mutexes." + signal).upper_bound(time))->second;
  };
  uint64_t grants = 0;
  for (const auto &[name, changes] : waveform.signals) {
    if (!contains(name, ".owners.mutex") || changes.size() < 2) continue;
    for (const auto &[time, owner] : changes) grants += owner != "0";
    EXPECT_EQ(changes.rbegin()->second, "0");
    // The first grant of a mutex is made as the token reaches its SM's column.
    const auto &[time, owner] = *std::next(changes.begin());
    const std::string ring = "ring" + std::to_string(std::stoi(name.substr(name.rfind("mutex") + 5)) % 2);
    EXPECT_EQ(std::stoi(value_at(ring + ".token", time)), (std::stoi(owner) - 1) % 4);
    EXPECT_EQ(value_at(ring + ".busy", time), "1");
  }
  EXPECT_GE(grants, 2 * 7U);
  EXPECT_GT(waveform.signals.at("gpu.mutexes.epoch").size(), 4U);
  EXPECT_GT(waveform.signals.at("gpu.sm0.mutexes.held").size(), 4U);
  EXPECT_GT(waveform.signals.at("gpu.rings.mutexes.row0.link0").size(), 4U);
}

}  // namespace gpuvp::test::atomics
