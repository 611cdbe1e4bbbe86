#include <gtest/gtest.h>

#include <list>
#include <map>
#include <random>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/copy_engine/copy_engine.h"
#include "models/registers/page_table.h"
}

namespace gpuvp::test {
namespace {

// Between a link that answers in 1000 cycles, and a GMMU and an L2 that answer in 200.
class CopyEngineModel : public testing::Test {
 protected:
  static constexpr uint64_t BYTES = 0x10000, PAGE = GPU_BASE_PAGE_BYTES, USABLE = GPU_PAGE_VALID | GPU_PAGE_WRITABLE;
  struct Job : copy_job {
    struct outcome result;
  };

  CopyEngineModel() {
    copy_engine_setup setup{};
    setup.parameters = defaults<copy_engine_parameters>(copy_engine_parameter_table);
    setup.parameters.lines_per_cycle = 1;
    setup.parameters.wake_picoseconds = 0;
    setup.gpu = defaults<gpu_parameters>(gpu_parameter_table);
    setup.mode = MODE_AT;
    setup.memory = &memory;
    setup.commands = answers.port();
    setup.ring = to_ring.port();
    setup.link = to_link.port();
    copy_engines_init(&model, &setup);
  }
  ~CopyEngineModel() override { copy_engines_destroy(&model); }

  Job &submit(copy_range source, copy_range destination, uint64_t bytes) {
    Job &job = jobs.emplace_back();
    job.message.kind = MESSAGE_COPY;
    job.message.cycle = now;
    job.message.tag = static_cast<uint32_t>(jobs.size());
    job.outcome = &job.result;
    job.source = source;
    job.destination = destination;
    job.bytes = bytes;
    job.page_table_root = PAGE;
    copy_engines_receive(&model, &job.message);
    return job;
  }

  void settle() {
    while (model.inbox.head) {
      now = model.inbox.head->cycle;
      copy_engines_run(&model, now, now + 1);
      while (!to_link.empty()) copy_engines_receive(&model, perform_dma(to_link.take(), host, 1000));
      while (!to_ring.empty()) {
        message *request = to_ring.take();
        on_ring.push_back(*request);
        if (request->kind == MESSAGE_TRANSLATE) request->translation.entry = pages[request->address / PAGE];
        copy_engines_receive(&model, answered(request, request->cycle + 200));
      }
    }
  }

  std::vector<uint8_t> host = std::vector<uint8_t>(BYTES), gpu = host;
  sparse_memory memory{gpu.data(), BYTES};
  std::map<uint64_t, uint64_t> pages;
  copy_engines model{};
  Outbox answers, to_ring, to_link;
  std::vector<message> on_ring;
  std::list<Job> jobs;
  uint64_t now = 0;
};

TEST_F(CopyEngineModel, APageIsTranslatedFetchedAndWrittenAtALineACycle) {
  pages[7] = 0x3000 | USABLE;
  host[0xfff] = 42;
  const Job &job = submit({0, GPU_SPACE_HOST}, {0x7000, GPU_SPACE_VIRTUAL}, PAGE);
  settle();
  EXPECT_EQ(job.message.cycle, 200u + 1000 + 31 + 200);
  EXPECT_EQ(gpu[0x3fff], 42);
  EXPECT_EQ(on_ring.size(), 1u + 32);
  EXPECT_EQ(model.counters.to_gpu_bytes, PAGE);
}

TEST_F(CopyEngineModel, OnlyAProgramsCopyOverAnIdleLinkWaitsForItToWake) {
  model.setup.gpu.clock_hertz = 1000 * MEGAHERTZ;
  model.setup.parameters.wake_picoseconds = 5 * MICROSECONDS;
  pages[7] = 0x3000 | USABLE;
  const auto cycles = [&](uint64_t pause, copy_range destination) {
    const uint64_t start = now += pause;
    const Job &job = submit({0, GPU_SPACE_HOST}, destination, PAGE);
    settle();
    return job.message.cycle - start;
  };
  constexpr uint64_t COPY = 1000 + 31 + 200, TRANSLATION = 200;
  EXPECT_EQ(cycles(0, {0x7000, GPU_SPACE_VIRTUAL}), 5000 + TRANSLATION + COPY);
  EXPECT_EQ(cycles(1999, {0x7000, GPU_SPACE_VIRTUAL}), TRANSLATION + COPY);
  EXPECT_EQ(cycles(2000, {0x7000, GPU_SPACE_VIRTUAL}), 5000 + TRANSLATION + COPY);
  EXPECT_EQ(cycles(2000, {0x3000, GPU_SPACE_PHYSICAL}), COPY);
}

TEST_F(CopyEngineModel, AnObserverHearsOfEachJobWithTheKindThatTranslationShowed) {
  using Heard = std::tuple<copy_kind, uint64_t, uint64_t, uint64_t>;
  std::vector<Heard> heard;
  model.setup.observer.context = &heard;
  model.setup.observer.ended = [](void *list, const copy_engine *engine, uint64_t cycle) {
    static_cast<std::vector<Heard> *>(list)->emplace_back(engine->kind, engine->finished_bytes, engine->start_cycle,
                                                          cycle);
  };
  pages[7] = 0x3000 | USABLE | GPU_PAGE_HOST;
  now = 50;
  submit({0x7000, GPU_SPACE_VIRTUAL}, {0, GPU_SPACE_PHYSICAL}, PAGE);
  submit({0, GPU_SPACE_HOST}, {0x8000, GPU_SPACE_VIRTUAL}, PAGE);  // not mapped
  settle();
  EXPECT_EQ(heard, (std::vector<Heard>{{COPY_TO_GPU, 0, 50, 250}, {COPY_TO_GPU, PAGE, 50, 250 + 1000 + 31 + 200}}));
}

TEST_F(CopyEngineModel, ACloneMovesAPageInEachChannelAndSendsNoLines) {
  model.setup.dram_channels = 2;
  gpu[4 * PAGE - 1] = 42;
  for (const bool is_untimed : {false, true}) {
    const uint64_t start = now, destination = is_untimed ? 8 * PAGE : 4 * PAGE;
    Job &job = submit({0, GPU_SPACE_PHYSICAL}, {destination, GPU_SPACE_PHYSICAL}, 4 * PAGE);
    job.is_clone = true;
    job.is_untimed = is_untimed;
    settle();
    EXPECT_EQ(job.message.cycle - start, is_untimed ? 0u : 2 * 111u);  // 80 ns at 1380 MHz
    EXPECT_EQ(gpu[destination + 4 * PAGE - 1], 42);
  }
  EXPECT_TRUE(on_ring.empty());
  EXPECT_EQ(model.counters.within_gpu_cycles, 2 * 111u);
}

TEST_F(CopyEngineModel, LinesOutstandingAreBounded) {
  model.setup.parameters.lines = 8;
  const Job &job = submit({0, GPU_SPACE_PHYSICAL}, {0, GPU_SPACE_HOST}, PAGE);
  settle();
  EXPECT_EQ(job.message.cycle, 4u * 200 + 7 + 1000);
}

TEST_F(CopyEngineModel, ChunksOutstandingAreBoundedAndLtSendsNoLines) {
  model.setup.parameters.chunks = 1;
  model.setup.mode = MODE_LT;
  const Job &job = submit({0, GPU_SPACE_HOST}, {0, GPU_SPACE_PHYSICAL}, 3 * PAGE);
  settle();
  EXPECT_EQ(job.message.cycle, 3u * (1000 + 32));
  EXPECT_TRUE(on_ring.empty());
}

TEST_F(CopyEngineModel, SeveralLinesLeaveInACycle) {
  model.setup.parameters.lines_per_cycle = 5;
  const Job &job = submit({0, GPU_SPACE_PHYSICAL}, {PAGE, GPU_SPACE_PHYSICAL}, PAGE);
  settle();
  EXPECT_EQ(job.message.cycle, 2u * (31 / 5 + 200));
}

TEST_F(CopyEngineModel, ACopyOverTheLinkHasFewerChunksUnderWay) {
  model.setup.parameters.link_chunks = 2;
  submit({0, GPU_SPACE_HOST}, {0, GPU_SPACE_PHYSICAL}, 5 * PAGE);
  submit({0, GPU_SPACE_PHYSICAL}, {8 * PAGE, GPU_SPACE_PHYSICAL}, 5 * PAGE);
  copy_engines_run(&model, 0, 1);
  EXPECT_EQ(to_link.size(), 2u);
  EXPECT_EQ(to_ring.size(), 5u * 32);
}

TEST_F(CopyEngineModel, LinesNameTheSectorsThatTheyTouchAndCover) {
  submit({0, GPU_SPACE_HOST}, {0x128, GPU_SPACE_PHYSICAL}, 0x88);
  settle();
  ASSERT_EQ(on_ring.size(), 2u);
  EXPECT_EQ(on_ring[0].kind, MESSAGE_WRITE);
  EXPECT_EQ(on_ring[0].address, 0x100u);
  EXPECT_EQ(on_ring[0].sectors, 0b1110);
  EXPECT_EQ(on_ring[0].whole_sectors, 0b1100);
  EXPECT_EQ(on_ring[1].destination, bank_endpoint(&model.setup.gpu, bank_of_address(&model.setup.gpu, 0x180)));
  EXPECT_EQ(on_ring[1].sectors, 0b0011);
  EXPECT_EQ(on_ring[1].whole_sectors, 0b0001);
}

TEST_F(CopyEngineModel, TwoJobsRunAtOnceAndAThirdWaitsUnlessItIsCancelled) {
  const Job &in = submit({0, GPU_SPACE_HOST}, {0, GPU_SPACE_PHYSICAL}, 128);
  const Job &out = submit({0, GPU_SPACE_PHYSICAL}, {0, GPU_SPACE_HOST}, 128);
  const Job &cancelled = submit({0, GPU_SPACE_PHYSICAL}, {0, GPU_SPACE_HOST}, 128);
  const Job &third = submit({0, GPU_SPACE_PHYSICAL}, {0, GPU_SPACE_HOST}, 128);
  message cancel{};
  cancel.kind = MESSAGE_CANCEL;
  cancel.tag = cancelled.message.tag;
  cancel.cycle = 5;
  copy_engines_receive(&model, &cancel);
  settle();
  EXPECT_EQ(in.message.cycle, 1200u);
  EXPECT_EQ(out.message.cycle, 1200u);
  EXPECT_EQ(cancelled.message.cycle, 5u);
  EXPECT_EQ(third.message.cycle, 2400u);
  EXPECT_EQ(answers.size(), 5u);
}

TEST_F(CopyEngineModel, ProgramsCopiesLeaveAnEngineForTheOtherDirection) {
  pages[0] = USABLE;
  const Job &first = submit({0, GPU_SPACE_HOST}, {0, GPU_SPACE_VIRTUAL}, 128);
  const Job &second = submit({0, GPU_SPACE_HOST}, {0, GPU_SPACE_VIRTUAL}, 128);
  const Job &out = submit({0, GPU_SPACE_VIRTUAL}, {0, GPU_SPACE_HOST}, 128);
  settle();
  EXPECT_EQ(first.message.cycle, 1400u);
  EXPECT_EQ(out.message.cycle, 1400u);
  EXPECT_EQ(second.message.cycle, 2800u);
}

TEST_F(CopyEngineModel, RowsAreUnderWayTogether) {
  for (uint8_t at = 0; at < 9; at++) host[at] = at + 1;
  Job &job = submit({0, GPU_SPACE_HOST}, {0, GPU_SPACE_PHYSICAL}, 6);
  job.row_bytes = 2;
  job.source_pitch = 3;
  job.destination_pitch = 4;
  settle();
  EXPECT_EQ(std::vector<uint8_t>(gpu.begin(), gpu.begin() + 11),
            (std::vector<uint8_t>{1, 2, 0, 0, 4, 5, 0, 0, 7, 8, 0}));
  EXPECT_EQ(job.message.cycle, 1000u + 2 + 200);
}

TEST_F(CopyEngineModel, ABadAddressEndsTheJobAndIsNamed) {
  pages[1] = GPU_PAGE_VALID;
  pages[2] = BYTES | USABLE;
  const Job &unmapped = submit({0x9010, GPU_SPACE_VIRTUAL}, {0, GPU_SPACE_HOST}, 8);
  const Job &read_only = submit({0, GPU_SPACE_HOST}, {0x1000, GPU_SPACE_VIRTUAL}, 8);
  const Job &beyond = submit({0, GPU_SPACE_HOST}, {0x2000, GPU_SPACE_VIRTUAL}, 8);
  const Job &refused = submit({BYTES - PAGE, GPU_SPACE_HOST}, {0, GPU_SPACE_PHYSICAL}, 2 * PAGE);
  settle();
  EXPECT_EQ(answers.size(), 4u);
  EXPECT_STREQ(unmapped.result.problem, "a copy's source address 0x9010 is not mapped");
  EXPECT_STREQ(read_only.result.problem, "a copy's destination address 0x1000 is not writable");
  EXPECT_EQ(beyond.result.error, GPU_ERROR_COPY_ADDRESS);
  EXPECT_EQ(refused.result.error, GPU_ERROR_HOST_BUS);
  EXPECT_EQ(refused.result.fault.address, BYTES);
}

TEST_F(CopyEngineModel, RandomCopiesAndFillsThroughScatteredPagesMoveExactlyTheirBytes) {
  // Virtual pages 0 to 15 are the GPU's, backwards, and 16 to 31 the host's.
  for (uint64_t page = 0; page < 16; page++) {
    pages[page] = (15 - page) * PAGE | USABLE;
    pages[16 + page] = page * PAGE | USABLE | GPU_PAGE_HOST;
  }
  const auto byte_at = [&](uint64_t address) -> uint8_t & {
    return (address < BYTES ? gpu : host)[gpu_page_translate(pages[address / PAGE], address)];
  };
  std::mt19937 random(2);
  std::vector<uint8_t> expected(2 * BYTES);
  for (uint64_t address = 0; address < expected.size(); address++)
    byte_at(address) = expected[address] = uint8_t(random());
  for (int round = 0; round < 200; round++) {
    model.setup.mode = round % 2 ? MODE_AT : MODE_LT;
    const uint64_t bytes = random() % 12000, from = random() % (2 * BYTES - bytes), to = random() % (2 * BYTES - bytes);
    if (from < to + bytes && to < from + bytes) continue;
    Job &job = submit({from, GPU_SPACE_VIRTUAL}, {to, GPU_SPACE_VIRTUAL}, bytes);
    job.is_fill = round % 3 == 0;
    job.pattern = round % 9 ? uint32_t(random()) : 0;
    for (uint64_t at = 0; at < bytes; at++)
      expected[to + at] = job.is_fill ? uint8_t(job.pattern >> at % 4 * 8) : expected[from + at];
    settle();
    ASSERT_EQ(answers.take(), &job.message);
  }
  for (uint64_t address = 0; address < expected.size(); address++)
    ASSERT_EQ(byte_at(address), expected[address]) << address;
}

}  // namespace
}  // namespace gpuvp::test
