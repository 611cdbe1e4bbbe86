#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "tests/models/mutex/rig.hpp"

namespace mutex_test {

const char *const kSchemes[] = {"naive", "dir", "hybrid", "specfetch"};

// Latency

struct Grid {
  uint32_t columns, rows, hop_cycles;

  double row_cycles() const { return columns * hop_cycles; }
  double column_cycles() const { return rows * hop_cycles; }
};
constexpr Grid kGrids[] = {{4, 4, 4}, {5, 3, 7}, {8, 2, 2}};

// Over every position of the token, every SM and every mutex that `counts` accepts; less the rings' fixed latency.
double mean_acquire_cycles(const std::string &scheme, const Grid &grid,
                           const std::function<bool(uint32_t sm, uint32_t mutex)> &counts) {
  Machine machine(scheme, grid.columns, grid.rows);
  machine.ring.hop_cycles = grid.hop_cycles;
  Rig rig(machine);
  const uint32_t period = grid.columns * grid.hop_cycles;
  for (uint32_t sm = 0; sm < machine.gpu.sms; sm++) {
    for (uint32_t mutex = 0; mutex < machine.gpu.sms; mutex++) {
      for (uint32_t phase = 0; phase < period && counts(sm, mutex); phase++) {
        const token *token = rig.nodes.tokens ? &rig.nodes.tokens[mutex % rig.nodes.groups] : nullptr;
        rig.submit((token ? token_turn(token, 0, rig.now) : rig.now) + phase, sm, mutex, ORDERED_ADD, 0);
        rig.run();
        rig.requests.clear();
      }
    }
  }
  return static_cast<double>(rig.all.counters.wait_cycles) / rig.all.counters.acquires - machine.ring.latency_cycles;
}

bool any_mutex(uint32_t /*sm*/, uint32_t /*mutex*/) { return true; }

// Time is discrete, so a request waits from 0 to Δx - 1 cycles for the token.
double half_a_rotation(const Grid &grid) { return (grid.row_cycles() - 1) / 2; }

TEST(MutexLatency, NaiveTakesHalfARow) {
  for (const Grid &grid : kGrids) EXPECT_EQ(mean_acquire_cycles("naive", grid, any_mutex), half_a_rotation(grid));
}

TEST(MutexLatency, DirTakesARowAndAColumn) {
  for (const Grid &grid : kGrids) {
    const auto is_remote = [&](uint32_t sm, uint32_t home) {
      return sm % grid.columns != home % grid.columns && sm / grid.columns != home / grid.columns;
    };
    EXPECT_EQ(mean_acquire_cycles("dir", grid, is_remote), grid.row_cycles() + grid.column_cycles());
    EXPECT_EQ(mean_acquire_cycles("dir", grid, any_mutex),
              grid.row_cycles() + grid.column_cycles() - 2 * grid.hop_cycles)
        << "a home in the SM's own row or column saves that ring";
  }
}

TEST(MutexLatency, HybridTakesHalfARowAndAColumn) {
  for (const Grid &grid : kGrids) {
    const auto is_remote = [&](uint32_t sm, uint32_t mutex) { return sm / grid.columns != mutex % grid.rows; };
    EXPECT_EQ(mean_acquire_cycles("hybrid", grid, is_remote), half_a_rotation(grid) + grid.column_cycles());
    EXPECT_EQ(mean_acquire_cycles("specfetch", grid, any_mutex),
              half_a_rotation(grid) + grid.column_cycles() - grid.hop_cycles)
        << "a mutex of the SM's own row saves the column";
  }
}

TEST(MutexLatency, MessagesQueueForALink) {
  Rig rig(Machine("dir", 4, 1));
  for (uint32_t line = 1; line <= 9; line += 4) rig.submit(0, 0, line);
  rig.run(64 + 16 + 3);
  EXPECT_EQ(rig.all.counters.wait_cycles, 3 * (64 + 16) + 0 + 1 + 2U);
  EXPECT_EQ(rig.nodes.counters.messages, 6U);
}

TEST(MutexLatency, TheTokenWaitsForTheBusyWire) {
  Rig rig(Machine("hybrid", 4, 1));
  rig.submit(0, 0, 0);
  rig.submit(0, 1, 1);
  rig.run();
  EXPECT_EQ(rig.all.counters.wait_cycles, 2 * 64 + 3 * 4 + 4U) << "three hops for the update, then one for the token";
  EXPECT_EQ(rig.nodes.counters.busy_cycles, 2 * 3 * 4U);
  EXPECT_EQ(rig.nodes.counters.updates, 4U);
}

// The holder. With one stop, a grant takes 64 cycles, a fetch 2 + 2 more than a write-back's 129, and an atomic 2.

constexpr uint64_t kGrant = 64, kFetch = 133, kWriteBack = 129, kAtomic = 2;

TEST(MutexHolder, GivesValuesAtOnceButAnswersAfterTheWriteBack) {
  Rig rig(Machine("dir", 1, 1));
  const Request &first = rig.submit(0, 0, 0), &hit = rig.submit(250, 0, 0);
  rig.run(kGrant + kFetch + kAtomic + 64);
  EXPECT_EQ(first.delivered_cycle, kGrant + kFetch + kAtomic);
  EXPECT_EQ(rig.word(0), 0U) << "the sums are only in the SM's copy so far";
  rig.run();
  EXPECT_EQ(first.answered_cycle, first.delivered_cycle + kWriteBack);
  EXPECT_EQ(hit.delivered_cycle, 250 + kAtomic);
  EXPECT_EQ(rig.word(0), 2U);
  EXPECT_EQ(std::tuple(rig.all.counters.acquires, rig.all.counters.local_hits, rig.all.counters.write_backs),
            std::tuple(1U, 1U, 2U));
}

TEST(MutexHolder, SpeculationHidesTheAcquire) {
  Rig rig(Machine("specfetch", 1, 1));
  const Request &request = rig.submit(0, 0, 0);
  rig.run();
  EXPECT_EQ(request.delivered_cycle, kFetch + kAtomic);
}

TEST(MutexHolder, WritesBackOnlyTheBytesThatChanged) {
  Rig rig(Machine("dir", 1, 1));
  rig.submit(0, 0, 0);
  rig.run(kGrant + kFetch);
  rig.word(0) = 0x500;
  rig.word(0, 1) = 7;
  rig.run();
  EXPECT_EQ(std::pair(rig.word(0), rig.word(0, 1)), std::pair(0x501U, 7U));
}

TEST(MutexHolder, DoesNotServeALaterRequestFromAnOutdatedCopy) {
  for (const bool by_an_sm : {true, false}) {
    Rig rig(Machine("dir", 1, 1));
    rig.submit(0, 0, 0);
    rig.run(kGrant + kFetch);
    rig.word(0, 1) = 7;
    if (by_an_sm) mutex_holders_note_store(&rig.all, 0);
    rig.all.outside_changes += !by_an_sm;
    const Request &late = rig.submit(rig.now, 0, 0, ORDERED_ADD, 1, 1);
    rig.run();
    EXPECT_EQ(late.value(), 7U);
    EXPECT_EQ(rig.all.counters.acquires, 2U);
  }
}

TEST(MutexHolder, AVolatileLoadTakesNoMutexButStaysInOrder) {
  Rig rig(Machine("dir", 1, 1));
  rig.word(0) = 5;
  const Request &before = rig.submit(0, 0, 0, ORDERED_LOAD);
  rig.submit(1, 0, 0, ORDERED_STORE, 9);
  const Request &after = rig.submit(2, 0, 0, ORDERED_LOAD);
  rig.run();
  EXPECT_EQ(std::pair(before.value(), after.value()), std::pair(5UL, 9UL));
  EXPECT_EQ(before.answered_cycle, kWriteBack);
}

TEST(MutexHolder, ReleasesAfterATenureAndCountsItsWaits) {
  Machine machine("dir", 1, 1);
  machine.gpu.sms = 2;
  machine.mutex.tenure = 3;
  Rig rig(machine);
  for (int count = 0; count < 7; count++) rig.submit(0, 0, 0);
  const Request &other = rig.submit(1, 1, 0);
  rig.run();
  EXPECT_EQ(other.value(), 3U);
  EXPECT_EQ(std::pair(rig.all.counters.acquires, rig.all.counters.local_hits), std::pair(4UL, 4UL));
  EXPECT_EQ(std::pair(rig.all.waits.counters.below_128, rig.all.waits.counters.below_512), std::pair(2UL, 2UL));
}

TEST(MutexHolder, LingersForTheNextRequest) {
  Machine machine("dir", 1, 1);
  machine.gpu.sms = 2;
  machine.mutex.linger_cycles = 1000;
  Rig rig(machine);
  rig.submit(0, 0, 0);
  const Request &other = rig.submit(1, 1, 0), &hit = rig.submit(1100, 0, 0);
  rig.run();
  EXPECT_EQ(hit.delivered_cycle, 1100 + kAtomic);
  EXPECT_EQ(other.delivered_cycle, hit.delivered_cycle + 1000 + kGrant + kFetch + kAtomic);
}

TEST(MutexHolder, ALineOutsideMemoryFailsAndFreesItsMutex) {
  Machine machine("specfetch", 1, 1);
  machine.mutex.mutexes = 1;
  Rig rig(machine);
  const Request &outside = rig.submit(0, 0, Rig::kLines), &inside = rig.submit(1, 0, 0);
  rig.run();
  EXPECT_TRUE(outside.sent.failed && outside.answered_cycle && !outside.delivered_cycle);
  EXPECT_TRUE(!inside.sent.failed && rig.word(0) == 1);
}

// The test carries the messages itself, so that each happens at the vector's cycle.
TEST(MutexEpochs, DecideWhetherAFetchIsUsed) {
  struct Vector {
    uint64_t issue, release_arrives, grant, grant_arrives;
    uint64_t used, stale;
  };
  for (const Vector &vector : {Vector{110, 90, 120, 130, 1, 0}, Vector{110, 115, 120, 130, 0, 0},
                               Vector{90, 95, 105, 115, 0, 1}, Vector{110, 105, 120, 130, 0, 0}}) {
    Machine machine("specfetch", 1, 1);
    machine.mutex.epoch_cycles = 100;
    machine.ring.hop_cycles = 1;
    Rig rig(machine);
    Outbox grants, sent;
    rig.nodes.setup.grants = grants.port();
    mutex_holder holder{};
    const mutex_holder_setup setup{&rig.all, 0, sent.port(), {}, {}, {}};
    mutex_holder_init(&holder, &setup);

    message earlier_acquire{}, release{};
    earlier_acquire.kind = MESSAGE_ACQUIRE;
    release.kind = MESSAGE_RELEASE;
    release.cycle = vector.release_arrives;
    Request request{};
    request.access.operation = ORDERED_ADD;
    request.sent.ordered.access = &request.access;
    mutex_holder_submit(&holder, &request.sent, vector.issue, vector.issue);
    sent.front()->cycle = vector.grant;
    for (message *each : {&earlier_acquire, &release, sent.front()}) mutex_nodes_receive(&rig.nodes, each);
    mutex_nodes_run(&rig.nodes, 0, 200);
    ASSERT_EQ(grants.at(1)->cycle, vector.grant);
    grants.at(1)->cycle = vector.grant_arrives;
    mutex_holder_receive(&holder, grants.at(1));

    EXPECT_EQ(std::pair(rig.all.counters.used_fetches, rig.all.counters.stale_fetches),
              std::pair(vector.used, vector.stale));
    EXPECT_EQ(sent.size(), vector.used ? 2U : 3U) << "an acquire, a fetch, and perhaps another";
  }
}

// Every order of three requests

struct Verdict {
  uint64_t cases = 0, losses = 0, overlaps = 0;
  mutex_counters counters{};
};

// Three SMs each add one to a word, at every triple of cycles in a span that is longer than a tenure and than an epoch.
// `phase` is where the token stands as the span, and an epoch, begin.
Verdict try_every_order(Machine machine, uint32_t phase = 0) {
  constexpr uint32_t kSpan = 21, kEpoch = 7;
  machine.ring.latency_cycles = machine.ring.hop_cycles = 1;
  machine.ring.port_bytes = 256;
  machine.mutex.epoch_cycles = kEpoch;
  machine.mutex.mutexes = 1;
  Rig rig(machine);
  Verdict verdict;
  for (uint32_t triple = 0; triple < kSpan * kSpan * kSpan; triple++, verdict.cases++) {
    uint64_t start = round_up(rig.now + kEpoch, kEpoch);
    while (rig.nodes.group_nodes > 1 && token_phase(rig.nodes.tokens, start) != phase) start += kEpoch;
    rig.word(0) = 0;
    for (uint32_t sm = 0, digits = triple; sm < 3; sm++, digits /= kSpan) rig.submit(start + digits % kSpan, sm, 0);
    rig.run();
    unsigned values = 0;
    for (const Request &request : rig.requests) values |= (request.answered_cycle != 0) << request.value();
    verdict.losses += values != 0b111 || rig.word(0) != 3;
    rig.requests.clear();
  }
  verdict.overlaps = rig.overlapping_grants;
  verdict.counters = rig.all.counters;
  return verdict;
}

TEST(ThreeMutexNodes, NeverLoseAnUpdate) {
  for (const char *scheme : kSchemes) {
    for (const bool in_a_row : {true, false}) {
      const Machine machine(scheme, in_a_row ? 3 : 1, in_a_row ? 1 : 3);
      for (uint32_t phase = 0; phase < (machine.protocol->speculates && in_a_row ? 3 : 1); phase++) {
        const Verdict verdict = try_every_order(machine, phase);
        EXPECT_EQ(verdict.losses + verdict.overlaps, 0U) << scheme << ' ' << in_a_row << ' ' << phase;
        EXPECT_EQ(verdict.counters.acquires, 3 * verdict.cases);
        if (!machine.protocol->speculates) continue;
        EXPECT_GT(verdict.counters.used_fetches, 0U);
        EXPECT_GT(verdict.counters.stale_fetches, 0U);
        EXPECT_GT(verdict.counters.discarded_fetches, verdict.counters.stale_fetches);
      }
    }
  }
}

TEST(ThreeMutexNodes, LoseUpdatesWithoutTheBusyWire) {
  Machine machine("naive", 3, 1);
  machine.mutex.busy_wire = false;
  const Verdict verdict = try_every_order(machine);
  EXPECT_GT(verdict.overlaps, 0U);
  EXPECT_GT(verdict.losses, 0U);
}

TEST(ThreeMutexNodes, LoseUpdatesWithoutTheEpochCheck) {
  Machine machine("specfetch", 3, 1);
  machine.mutex.epoch_check = false;
  const Verdict verdict = try_every_order(machine);
  EXPECT_EQ(verdict.overlaps, 0U);
  EXPECT_GT(verdict.losses, 0U);
}

// Random machines

Machine random_machine(const char *scheme, std::mt19937 &random) {
  const auto pick = [&](std::initializer_list<uint32_t> values) { return values.begin()[random() % values.size()]; };
  const uint32_t columns = pick({1, 2, 3, 5});
  Machine machine(scheme, columns, pick({1, 2, 4}));
  machine.gpu.sms = pick({2, 3, 7, 16, 33});
  machine.gpu.banks = pick({1, 3, 8});
  machine.ring.latency_cycles = pick({1, 9, 64});
  machine.ring.hop_cycles = pick({1, 2, 11});
  machine.ring.link_bytes = pick({16, 512});
  machine.ring.mutex_link_bytes = pick({3, 8, 64});
  machine.mutex.mutexes = pick({1, 2, 7, 1024});
  machine.mutex.tenure = pick({1, 4, 32});
  machine.mutex.linger_cycles = pick({0, 0, 5, 300});
  machine.mutex.epoch_cycles = pick({1, 20, 150, 512, 100000});
  return machine;
}

// Returns each request's value and the cycle of its answer.
std::vector<uint64_t> run_random_requests(const Machine &machine, uint32_t seed, uint64_t window) {
  constexpr uint32_t kRequests = 150;
  std::mt19937 random(seed);
  Rig rig(machine);
  const uint32_t lines = 1 + random() % 9, span_cycles = 10U << random() % 13;
  rig.bank_cycles = [&] { return random() % 8 ? 3 : random() % 400; };
  for (uint32_t count = 0; count < kRequests; count++) {
    const uint32_t cycle = random() % span_cycles, sm = random() % machine.gpu.sms, line = random() % lines;
    const ordered_operation operation = random() % 5 ? ORDERED_ADD : ORDERED_LOAD;
    rig.submit(cycle, sm, line, operation, 1, random() % 2 * 17);
  }
  rig.run(NEVER, window);

  std::vector<uint64_t> outcome;
  std::map<uint32_t *, std::vector<uint64_t>> tickets;
  for (const Request &request : rig.requests) {
    EXPECT_NE(request.answered_cycle, 0U);
    outcome.insert(outcome.end(), {request.value(), request.answered_cycle});
    if (request.access.operation != ORDERED_ADD) continue;
    tickets[&rig.word(request.sent.address / LINE_BYTES, request.access.offset[0] / 4)].push_back(request.value());
  }
  for (auto &[word, values] : tickets) {
    std::vector<uint64_t> expected(*word);
    std::iota(expected.begin(), expected.end(), 0);
    std::sort(values.begin(), values.end());
    EXPECT_EQ(values, expected);
  }
  EXPECT_EQ(rig.overlapping_grants, 0U);
  EXPECT_EQ(rig.nodes.unreleased, 0U);
  const mutex_counters &counters = rig.all.counters;
  EXPECT_EQ(rig.nodes.counters.messages - rig.nodes.counters.updates, 3 * counters.acquires);
  EXPECT_EQ(counters.used_fetches + counters.discarded_fetches, machine.protocol->speculates ? counters.acquires : 0);
  return outcome;
}

TEST(RandomMutexMachines, GiveEachTicketOnceWhateverTheWindow) {
  for (uint32_t seed = 0; seed < 240; seed++) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Machine machine = random_machine(kSchemes[seed % 4], random);
    const std::vector<uint64_t> outcome = run_random_requests(machine, seed, NEVER);
    if (seed < 40) EXPECT_EQ(run_random_requests(machine, seed, 5), outcome);
  }
}

// Each SM asks again the moment that it is answered: all for one mutex, or each for several of its own, which keeps the
// busy wire high.
TEST(RandomMutexMachines, StarveNoSm) {
  for (uint32_t seed = 0; seed < 64; seed++) {
    std::mt19937 random(seed);
    Machine machine = random_machine(kSchemes[seed % 4], random);
    const uint32_t own_lines = seed / 4 % 2 * 4, sms = machine.gpu.sms;
    machine.mutex.mutexes = 1024;
    machine.mutex.linger_cycles = 0;
    Rig rig(machine);
    std::vector<uint32_t> served(sms);
    uint32_t left = 12 * sms * std::max(own_lines, 1U);
    rig.on_answer = [&](const Request &request) {
      if (!left) return;
      left--;
      served[request.sent.destination]++;
      rig.submit(request.answered_cycle, request.sent.destination, request.sent.address / LINE_BYTES);
    };
    for (uint32_t sm = 0; sm < sms; sm++) {
      for (uint32_t line = 0; line < std::max(own_lines, 1U); line++) rig.submit(0, sm, sm * own_lines + line);
    }
    rig.run();
    // Of an even share of 12 for each line. SMs that do not compete for a mutex go at their own pace.
    EXPECT_GE(*std::min_element(served.begin(), served.end()), own_lines ? 2 * own_lines : 11) << seed;
  }
}

}  // namespace mutex_test
