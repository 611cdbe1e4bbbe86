#include <gtest/gtest.h>

#include <random>

#include "tests/models/command_processor/commands.hpp"
#include "tests/models/mocks.hpp"

extern "C" {
#include "models/command_processor/registers.h"
}

namespace gpuvp::test {
namespace {

// At 1 GHz. A DMA takes 1000 cycles, an interrupt 500 and decoding 100. The test answers jobs and invalidations.
class CommandProcessorModel : public testing::Test {
 protected:
  static constexpr uint32_t RING_BYTES = 0x8000, RESULT = 0x10000;

  CommandProcessorModel() {
    command_processor_setup setup{};
    setup.parameters = {2, 100, 7, 0};
    setup.gpu = defaults<gpu_parameters>(gpu_parameter_table);
    setup.gpu.clock_hertz = 1000 * MEGAHERTZ;
    setup.interrupt_cycles = 500;
    setup.memory = &memory;
    setup.dispatcher = setup.copy_engines = setup.ring = jobs.port();
    setup.link = to_link.port();
    setup.hooks = {[](void *text, const char *line) { *static_cast<std::string *>(text) += line; },
                   [](char *, size_t) {}, &reported};
    command_processor_init(&model, &setup);
    set_up_rings();
  }
  ~CommandProcessorModel() override { command_processor_destroy(&model); }

  void set_up_rings() {
    for (uint32_t queue = 0; queue < 2; queue++) {
      write(GPU_QUEUE(queue) + GPU_QUEUE_RING_ADDRESS, queue * RING_BYTES);
      write(GPU_QUEUE(queue) + GPU_QUEUE_RING_BYTES, RING_BYTES);
    }
  }
  uint32_t read(uint64_t offset) { return gpu_register_read(&model, offset, now); }
  void write(uint64_t offset, uint32_t value) { gpu_register_write(&model, offset, value, now); }
  uint32_t state(uint32_t queue) { return read(GPU_QUEUE(queue) + GPU_QUEUE_STATE); }
  uint64_t result() const { return *reinterpret_cast<const uint64_t *>(&host[RESULT]); }

  void announce(uint32_t queue, const std::string &commands) {
    uint32_t position = read(GPU_QUEUE(queue) + GPU_QUEUE_DOORBELL);
    for (const char byte : commands) host[queue * RING_BYTES + position++ % RING_BYTES] = static_cast<uint8_t>(byte);
    write(GPU_QUEUE(queue) + GPU_QUEUE_DOORBELL, position);
  }
  void submit(uint32_t queue, const std::string &commands) {
    announce(queue, commands);
    settle();
  }
  void settle() {
    while (command_processor_next_cycle(&model) != NEVER) {
      now = command_processor_next_cycle(&model);
      command_processor_run(&model, now, now + 1);
      while (!to_link.empty()) command_processor_receive(&model, perform_dma(to_link.take(), host, 1000));
    }
  }
  void answer(message *job) {
    command_processor_receive(&model, answered(job, later(now, job->cycle)));
    settle();
  }
  // What the user is told of commands that must stop queue 0, which is then reset.
  std::string complaint(const std::string &commands, gpu_error error = GPU_ERROR_BAD_COMMAND) {
    submit(0, commands);
    EXPECT_EQ(read(GPU_QUEUE(0) + GPU_QUEUE_ERROR), error) << reported;
    EXPECT_EQ(read(GPU_STOPPED_QUEUES), 1u);
    write(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1);
    EXPECT_EQ(state(0), GPU_QUEUE_IDLE);
    set_up_rings();
    return std::exchange(reported, "");
  }

  std::vector<uint8_t> host = std::vector<uint8_t>(RESULT + 8), gpu = host;
  sparse_memory memory{gpu.data(), gpu.size()};
  command_processor model{};
  Outbox jobs, to_link;
  std::string reported;
  uint64_t now = 0;
};

TEST_F(CommandProcessorModel, CommandsAreFetchedTogetherAndRunInOrder) {
  write(GPU_INTERRUPT_ENABLE, GPU_INTERRUPT_SIGNAL(1));
  submit(1, timestamp_command(RESULT) + signal_command(GPU_SIGNAL_INTERRUPT));
  EXPECT_EQ(result(), 1000u + 100);
  EXPECT_EQ(model.interrupt.high_from, 1100u + 1000 + 100 + 500);
  EXPECT_EQ(read(GPU_QUEUE(1) + GPU_QUEUE_COMPLETED), 16u + 32);
  EXPECT_EQ(state(1), GPU_QUEUE_IDLE);
  write(GPU_INTERRUPT_ACKNOWLEDGE, GPU_INTERRUPT_SIGNAL(1));
  EXPECT_EQ(model.interrupt.high_from, NEVER);
}

TEST_F(CommandProcessorModel, ABusyQueueHoldsUpItsOwnCommandsAlone) {
  write(GPU_QUEUE(0) + GPU_QUEUE_ADDRESS_SPACE, 7);
  submit(0, launch_command(launch_of(0x400, 3, 64), "name", "arguments") + signal_command(GPU_SIGNAL_WRITE, RESULT, 1));
  submit(1, signal_command(GPU_SIGNAL_WRITE, RESULT, 2));
  EXPECT_EQ(result(), 2u);
  EXPECT_EQ(state(0), GPU_QUEUE_BUSY);
  const launch &details = reinterpret_cast<launch_job *>(jobs.at(0))->launch;
  EXPECT_STREQ(details.name, "name");
  EXPECT_EQ(std::string(details.arguments, details.arguments + details.argument_bytes), "arguments");
  EXPECT_EQ(details.address_space, 7);
  answer(jobs.take());
  EXPECT_EQ(result(), 1u);
}

TEST_F(CommandProcessorModel, AWaitLooksAgainAtASignalOrADoorbellAndOtherwiseCostsNothing) {
  submit(0, wait_command(RESULT, 2) + wait_command(RESULT, 3) + wait_command(RESULT, 4));
  EXPECT_TRUE(command_processor_awaits_only_kernels(&model));
  submit(1, signal_command(GPU_SIGNAL_WRITE, RESULT, 1));
  EXPECT_EQ(read(GPU_QUEUE(0) + GPU_QUEUE_COMPLETED), 0u);
  const uint64_t start = now;
  submit(1, signal_command(GPU_SIGNAL_WRITE, RESULT, 2));
  EXPECT_EQ(read(GPU_QUEUE(0) + GPU_QUEUE_COMPLETED), 24u);
  EXPECT_EQ(now - start, 1000u + 3 * 1100);  // the fetch, the signal, and a read for each of two waits
  host[RESULT] = 3;
  submit(0, "");
  EXPECT_EQ(read(GPU_QUEUE(0) + GPU_QUEUE_COMPLETED), 48u);
  write(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1);
  settle();
  EXPECT_EQ(state(0), GPU_QUEUE_IDLE);
  EXPECT_EQ(complaint(wait_command(RESULT + 8, 0), GPU_ERROR_HOST_BUS),
            "GPU queue 0 stopped at byte 0: the host's bus refused a read of 0x10008");
}

TEST_F(CommandProcessorModel, OptionsAndRowsReachTheJobIfTheyMakeSense) {
  const std::string kernel = launch_command(launch_of(0, 1, 1), "odd");
  const std::string copy = copy_command(GPU_SPACE_HOST, 0, GPU_SPACE_VIRTUAL, 0, 8);
  submit(0, ended_with(kernel, gpu_launch_options{GPU_LAUNCH_CARVEOUT, 3, 8192, 0}) +
                ended_with(copy, gpu_rows{5, 9, 10}));
  const launch &details = reinterpret_cast<launch_job *>(jobs.at(0))->launch;
  EXPECT_TRUE(details.priority == 3 && details.has_carveout && details.shared_carveout_bytes == 8192);
  answer(jobs.take());
  const copy_job &job = *reinterpret_cast<copy_job *>(jobs.at(0));
  EXPECT_TRUE(job.bytes == 40 && job.row_bytes == 8 && job.source_pitch == 9 && job.destination_pitch == 10);
  answer(jobs.take());
  complaint(ended_with(kernel, gpu_launch_options{0x8000, 0, 0, 0}));
  complaint(ended_with(copy, gpu_rows{0, 8, 8}));
  complaint(ended_with(copy, gpu_rows{3, 8, UINT64_C(1) << 63}));
}

TEST_F(CommandProcessorModel, CommandsOfAnySizeWrapRoundTheRingAndOutgrowThePrefetchBuffer) {
  std::mt19937 random(3);
  for (int round = 0; round < 40; round++) {
    std::string arguments[5], commands;
    for (std::string &bytes : arguments) {
      bytes.resize(KERNEL_MAX_ARGUMENT_BYTES - (round % 2 ? 0 : random() % KERNEL_MAX_ARGUMENT_BYTES));
      for (char &byte : bytes) byte = static_cast<char>(random());
      commands += launch_command(launch_of(0, 1, 1), std::string(random() % GPU_MAX_NAME_BYTES, 'k'), bytes);
    }
    submit(0, commands);
    for (const std::string &bytes : arguments) {
      const launch &details = reinterpret_cast<launch_job *>(jobs.at(0))->launch;
      ASSERT_EQ(std::string(details.arguments, details.arguments + details.argument_bytes), bytes);
      answer(jobs.take());
    }
  }
  EXPECT_EQ(state(0), GPU_QUEUE_IDLE);
}

TEST_F(CommandProcessorModel, ABadCommandStopsItsQueueAndIsNamed) {
  EXPECT_EQ(complaint(signal_command(0) + bytes_of(gpu_command_header{99, 8})),
            "GPU queue 0 stopped at byte 32: unknown opcode 99");
  EXPECT_EQ(read(GPU_INTERRUPT_STATUS), GPU_INTERRUPT_ERROR);
  EXPECT_EQ(complaint(signal_command(0).substr(0, 16)),
            "GPU queue 0 stopped at byte 0: the doorbell, 16, points into the middle of a command");
  complaint(bytes_of(gpu_command_header{GPU_COMMAND_LAUNCH, 0}));
  complaint(bytes_of(gpu_command_header{GPU_COMMAND_LAUNCH, GPU_MAX_COMMAND_BYTES + 8}));
  complaint(signal_command(4));
  complaint(bytes_of(gpu_clone_command{{GPU_COMMAND_CLONE, sizeof(gpu_clone_command)}, 0, 0x800, 1, 0}));
  complaint(bytes_of(gpu_clone_command{{GPU_COMMAND_CLONE, sizeof(gpu_clone_command)}, 0, 0x1000, 1, 2}));
  complaint(invalidate_command(0x10000));
  complaint(copy_command(GPU_SPACE_HOST, UINT64_MAX, GPU_SPACE_HOST, 0, 2));
  complaint(launch_command(launch_of(0, 0, 1), ""));
  complaint(launch_command(launch_of(0, 1, 0), ""));
  complaint(launch_command(launch_of(0, 1, 1), "", std::string(KERNEL_MAX_ARGUMENT_BYTES + 1, 0)));
  complaint(launch_command(launch_of(0, 1, 1), std::string(GPU_MAX_NAME_BYTES + 1, 'k')));
  gpu_launch_command no_stack_pool = launch_of(0, 1, 1);
  no_stack_pool.stack_bytes = 16;
  complaint(launch_command(no_stack_pool, ""));
  complaint(signal_command(GPU_SIGNAL_WRITE, RESULT + 1), GPU_ERROR_HOST_BUS);
  EXPECT_TRUE(jobs.empty());
}

TEST_F(CommandProcessorModel, ABadQueueStopsAndIsNamed) {
  write(GPU_QUEUE(0) + GPU_QUEUE_RING_ADDRESS, 0x80000);
  EXPECT_EQ(complaint(signal_command(0), GPU_ERROR_HOST_BUS),
            "GPU queue 0 stopped at byte 0: the host's bus refused a read of the ring at 0x80000");
  for (const uint32_t bytes : {0u, 96u, 1u << 31}) {
    write(GPU_QUEUE(0) + GPU_QUEUE_RING_BYTES, bytes);
    complaint(signal_command(0), GPU_ERROR_BAD_QUEUE);
  }
  complaint(std::string(RING_BYTES + 8, 0), GPU_ERROR_BAD_QUEUE);
  write(GPU_QUEUE(0) + GPU_QUEUE_PAGE_TABLE_ROOT, 0x80000);
  complaint(signal_command(0), GPU_ERROR_BAD_QUEUE);
  write(GPU_QUEUE(0) + GPU_QUEUE_RING_SPACE, GPU_SPACE_PHYSICAL);
  write(GPU_QUEUE(0) + GPU_QUEUE_RING_ADDRESS, RESULT);
  EXPECT_EQ(complaint(signal_command(0), GPU_ERROR_BAD_QUEUE),
            "GPU queue 0 stopped at byte 0: the ring at 0x10000 lies beyond the GPU's memory");
}

TEST_F(CommandProcessorModel, AnInvalidationWaitsForCopiesInItsAddressSpace) {
  write(GPU_QUEUE(0) + GPU_QUEUE_ADDRESS_SPACE, 7);
  submit(0, copy_command(GPU_SPACE_HOST, 0, GPU_SPACE_VIRTUAL, 0, 8));
  message *copy = jobs.take();
  submit(1, invalidate_command(6));
  answer(jobs.take());
  EXPECT_EQ(state(1), GPU_QUEUE_IDLE);
  submit(1, invalidate_command(7));
  answer(jobs.take());
  EXPECT_EQ(state(1), GPU_QUEUE_BUSY);
  answer(copy);
  EXPECT_EQ(state(1), GPU_QUEUE_IDLE);
}

TEST_F(CommandProcessorModel, AResetCancelsTheJobAndEmptiesTheTlbsBeforeNewWorkStarts) {
  write(GPU_QUEUE(0) + GPU_QUEUE_ADDRESS_SPACE, 7);
  submit(0, launch_command(launch_of(0, 1, 1), "") + signal_command(GPU_SIGNAL_INTERRUPT));
  command_processor_reset(&model, now);
  EXPECT_EQ(read(GPU_QUEUE(0) + GPU_QUEUE_ADDRESS_SPACE), 0u);
  set_up_rings();
  submit(0, signal_command(GPU_SIGNAL_WRITE, RESULT, 5));
  ASSERT_EQ(jobs.size(), 2u);
  EXPECT_EQ(jobs[1]->kind, MESSAGE_CANCEL);
  answer(jobs.take());
  answer(jobs.take());
  EXPECT_EQ(jobs.at(0)->kind, MESSAGE_INVALIDATE);
  EXPECT_EQ(jobs.at(0)->address_space, 7);
  EXPECT_EQ(result(), 0u);
  answer(jobs.take());
  EXPECT_EQ(result(), 5u);
  EXPECT_EQ(read(GPU_INTERRUPT_STATUS), 0u);
}

TEST_F(CommandProcessorModel, AQueuesResetDropsADoorbellAndAFetchThatAreOnTheirWay) {
  announce(0, signal_command(GPU_SIGNAL_INTERRUPT));
  write(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1);
  settle();
  announce(0, signal_command(GPU_SIGNAL_INTERRUPT));
  command_processor_run(&model, now, now + 1);
  command_processor_receive(&model, perform_dma(to_link.take(), host, 1000));
  write(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1);
  submit(0, signal_command(GPU_SIGNAL_WRITE, RESULT, 5));
  EXPECT_EQ(result(), 5u);
  EXPECT_EQ(model.counters.interrupts, 0u);
}

TEST_F(CommandProcessorModel, DamagedCommandsEndAsDoneOrStoppedAndNeverHang) {
  std::mt19937 random(4);
  int stopped = 0;
  for (int round = 0; round < 2000; round++) {
    std::string commands = launch_command(launch_of(0, 1, 1), "kernel", "12345678") + timestamp_command(RESULT) +
                           copy_command(GPU_SPACE_HOST, 0, GPU_SPACE_VIRTUAL, 0, 8) + invalidate_command(1);
    for (int damage = 0; damage < 3; damage++) commands[random() % commands.size()] ^= char(1 << random() % 8);
    submit(0, commands);
    while (!jobs.empty()) answer(jobs.take());
    ASSERT_NE(state(0), GPU_QUEUE_BUSY) << round;
    stopped += state(0) == GPU_QUEUE_STOPPED;
    ASSERT_EQ(std::exchange(reported, "").empty(), state(0) == GPU_QUEUE_IDLE);
    write(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1);
  }
  EXPECT_GT(stopped, 0);
  EXPECT_LT(stopped, 2000);
}

}  // namespace
}  // namespace gpuvp::test
