#include "tests/sw/driver/mock_gpu.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gpuvp::test {
namespace {

template <class Command>
Command decoded(const std::vector<uint8_t> &bytes) {
  Command command{};
  std::memcpy(&command, bytes.data(), sizeof command);
  return command;
}

void set_half(uint64_t &pair, uint32_t offset, uint32_t value) {
  std::memcpy(reinterpret_cast<char *>(&pair) + offset % 8, &value, sizeof value);
}

}  // namespace

MockGpu::MockGpu(uint64_t memory_bytes, const driver_options &options, uint32_t queues) : queues_(queues) {
  sparse_memory_init(&memory_, memory_bytes);
  std::memset(memory_.bytes, 0xef, std::min<uint64_t>(memory_bytes, 4 << 20));
  gpuvp_services table = services();
  table.counters = [](void *self, void *) {
    return &static_cast<MockGpu *>(static_cast<NativeHost *>(self))->counters;
  };
  driver = gpuvp_driver_start(&table, &options);
}

MockGpu::~MockGpu() {
  gpuvp_driver_stop(driver);
  EXPECT_EQ(blocks_held(), 0u);
  EXPECT_EQ(pages_in_reach(), 0u);
  sparse_memory_destroy(&memory_);
}

uint32_t MockGpu::read_register(uint32_t offset) {
  register_reads++;
  if (offset >= GPU_QUEUE(0)) {
    const Queue &queue = queues_.at((offset - GPU_QUEUE(0)) / GPU_QUEUE_STRIDE);
    if (offset % GPU_QUEUE_STRIDE == GPU_QUEUE_ERROR) return queue.error;
    return queue.error ? GPU_QUEUE_STOPPED : queue.doorbell != queue.completed ? GPU_QUEUE_BUSY : GPU_QUEUE_IDLE;
  }
  uint32_t stopped = 0;
  for (uint32_t i = 0; i < queues_.size(); i++) stopped |= queues_[i].error ? 1u << i : 0;
  switch (offset) {
  case GPU_IDENTITY: return GPU_IDENTITY_VALUE;
  case GPU_VERSION: return GPU_VERSION_VALUE;
  case GPU_MEMORY_BYTES: return static_cast<uint32_t>(memory_.size);
  case GPU_MEMORY_BYTES + 4: return static_cast<uint32_t>(memory_.size >> 32);
  case GPU_SMS: return kSms;
  case GPU_WARP_SIZE: return 32;
  case GPU_SM_MAX_THREADS: return 2048;
  case GPU_SM_MAX_BLOCKS: return 32;
  case GPU_SM_REGISTERS: return 32768;
  case GPU_SM_SHARED_BYTES: return 65536;
  case GPU_BLOCK_MAX_THREADS: return 1024;
  case GPU_QUEUES: return static_cast<uint32_t>(queues_.size());
  case GPU_INTERRUPT_STATUS: return interrupts_;
  case GPU_STOPPED_QUEUES: return stopped;
  default: return 0;
  }
}

void MockGpu::write_register(uint32_t offset, uint32_t value) {
  register_writes++;
  if (offset == GPU_INTERRUPT_ACKNOWLEDGE) interrupts_ &= ~value;
  if (offset < GPU_QUEUE(0)) return;
  Queue &queue = queues_.at((offset - GPU_QUEUE(0)) / GPU_QUEUE_STRIDE);
  switch (offset % GPU_QUEUE_STRIDE) {
  case GPU_QUEUE_RING_ADDRESS:
  case GPU_QUEUE_RING_ADDRESS + 4: set_half(queue.ring, offset, value); break;
  case GPU_QUEUE_PAGE_TABLE_ROOT:
  case GPU_QUEUE_PAGE_TABLE_ROOT + 4:
    set_half(queue.root, offset, value);
    queue.bound = true;
    break;
  case GPU_QUEUE_RING_BYTES: queue.ring_bytes = value; break;
  case GPU_QUEUE_ADDRESS_SPACE: queue.address_space = value; break;
  case GPU_QUEUE_DOORBELL:
    EXPECT_LE(value - queue.completed, queue.ring_bytes);
    queue.doorbell = value;
    break;
  case GPU_QUEUE_RESET:
    queue.resetting = queue.hung;
    queue.bound = false;
    if (!queue.hung) queue.doorbell = queue.completed = queue.error = 0;
    break;
  }
}

void MockGpu::sleep_until(uint64_t deadline_ns) {
  sleeps++;
  for (bool busy = true; busy && !interrupts_;) {
    busy = false;
    for (uint32_t i = 0; i < queues_.size(); i++) busy |= step(i);
  }
  if (interrupts_) {
    gpuvp_driver_interrupt(driver);
  } else if (deadline_ns != GPUVP_NO_DEADLINE) {
    now_ns_ = deadline_ns;
  } else {
    std::fputs("the driver sleeps with nothing to wake it\n", stderr);
    std::abort();
  }
}

void MockGpu::run(unsigned commands) {
  for (uint32_t i = 0; i < queues_.size(); i++) {
    for (unsigned done = 0; done < commands && step(i);) done++;
  }
  if (interrupts_) gpuvp_driver_interrupt(driver);
}

bool MockGpu::step(uint32_t index) {
  Queue &queue = queues_[index];
  if (queue.resetting) {
    queue.doorbell = queue.completed = 0;
    queue.hung = queue.resetting = false;
  }
  if (queue.error || queue.hung || queue.completed == queue.doorbell) return false;
  auto fetch = [&](uint32_t count) {
    std::vector<uint8_t> bytes(count);
    uint32_t start = queue.completed % queue.ring_bytes, first = std::min(count, queue.ring_bytes - start);
    EXPECT_TRUE(dma(queue.ring + start, bytes.data(), first, false) &&
                dma(queue.ring, bytes.data() + first, count - first, false));
    return bytes;
  };
  auto header = decoded<gpu_command_header>(fetch(sizeof(gpu_command_header)));
  bool whole = header.bytes >= sizeof header && header.bytes <= queue.doorbell - queue.completed;
  if (header.opcode == GPU_COMMAND_WAIT) {
    auto wait = decoded<gpu_wait_command>(fetch(header.bytes));
    uint64_t value = 0;
    EXPECT_TRUE(dma(wait.host_address, &value, sizeof value, false));
    if (value < wait.value) return false;
  }
  commands_run[header.opcode]++;
  now_ns_ += 1000;
  queue.error = whole ? execute(index, fetch(header.bytes)) : GPU_ERROR_BAD_COMMAND;
  EXPECT_TRUE(queue.error == GPU_ERROR_NONE || queue.error == GPU_ERROR_ILLEGAL_ADDRESS) << queue.error;
  if (queue.error) interrupts_ |= GPU_INTERRUPT_ERROR;
  if (!queue.error && !queue.hung) queue.completed += header.bytes;
  if (after_command) after_command();
  return true;
}

gpu_error MockGpu::execute(uint32_t index, const std::vector<uint8_t> &bytes) {
  switch (decoded<gpu_command_header>(bytes).opcode) {
  case GPU_COMMAND_WAIT: return GPU_ERROR_NONE;
  case GPU_COMMAND_LAUNCH: return launch(index, bytes);
  case GPU_COMMAND_COPY: {
    auto copy = decoded<gpu_copy_command>(bytes);
    std::string data(copy.bytes, 0);
    auto *start = reinterpret_cast<uint8_t *>(data.data());
    gpu_rows rows{1, 0, 0};
    if (bytes.size() > sizeof copy) std::memcpy(&rows, &bytes[sizeof copy], sizeof rows);
    bool done = true;
    for (; done && rows.count--; copy.source += rows.source_pitch, copy.destination += rows.destination_pitch) {
      done = access(index, copy.source_space, copy.source, start, copy.bytes, false) &&
             access(index, copy.destination_space, copy.destination, start, copy.bytes, true);
    }
    return done ? GPU_ERROR_NONE : GPU_ERROR_COPY_ADDRESS;
  }
  case GPU_COMMAND_FILL: {
    auto fill = decoded<gpu_fill_command>(bytes);
    std::string data(reinterpret_cast<const char *>(&fill.pattern), sizeof fill.pattern);
    while (data.size() < fill.bytes) data += data;
    auto *start = reinterpret_cast<uint8_t *>(data.data());
    bool done = access(index, fill.destination_space, fill.destination, start, fill.bytes, true);
    return done ? GPU_ERROR_NONE : GPU_ERROR_COPY_ADDRESS;
  }
  case GPU_COMMAND_CLONE: {
    auto clone = decoded<gpu_clone_command>(bytes);
    std::memcpy(memory_.bytes + clone.destination, memory_.bytes + clone.source, clone.pages * GPU_BASE_PAGE_BYTES);
    return GPU_ERROR_NONE;
  }
  case GPU_COMMAND_INVALIDATE: tlb_.erase(decoded<gpu_invalidate_command>(bytes).address_space); return GPU_ERROR_NONE;
  case GPU_COMMAND_TIMESTAMP: {
    bool done = dma(decoded<gpu_timestamp_command>(bytes).host_address, &now_ns_, sizeof now_ns_, true);
    return done ? GPU_ERROR_NONE : GPU_ERROR_HOST_BUS;
  }
  case GPU_COMMAND_SIGNAL: {
    auto signal = decoded<gpu_signal_command>(bytes);
    if (signal.flags & GPU_SIGNAL_INTERRUPT) interrupts_ |= GPU_INTERRUPT_SIGNAL(index);
    bool done = !(signal.flags & GPU_SIGNAL_WRITE) || dma(signal.host_address, &signal.value, 8, true);
    return done ? GPU_ERROR_NONE : GPU_ERROR_HOST_BUS;
  }
  default: return GPU_ERROR_BAD_COMMAND;
  }
}

gpu_error MockGpu::launch(uint32_t index, const std::vector<uint8_t> &bytes) {
  auto command = decoded<gpu_launch_command>(bytes);
  if (bytes.size() != gpu_launch_command_bytes(command.argument_bytes, command.name_bytes)) {
    return GPU_ERROR_BAD_COMMAND;
  }
  const char *tail = reinterpret_cast<const char *>(bytes.data()) + sizeof command;
  launches.push_back({command, {tail, command.argument_bytes}, {tail + command.argument_bytes, command.name_bytes}});
  if (command.entry == kFaultingEntry) return GPU_ERROR_ILLEGAL_ADDRESS;
  queues_[index].hung = command.entry == kEndlessEntry;
  if (!command.stack_bytes) return GPU_ERROR_NONE;

  uint32_t threads = command.block_size[0] * command.block_size[1] * command.block_size[2];
  uint64_t pool_bytes = gpu_stack_slot_bytes(threads, 32, command.stack_bytes) * command.stack_blocks;
  uint8_t mark = 0x5a;
  bool backed = pool_bytes && access(index, GPU_SPACE_VIRTUAL, command.stack_address, &mark, 1, true) &&
                access(index, GPU_SPACE_VIRTUAL, command.stack_address + pool_bytes - 1, &mark, 1, true);
  return backed ? GPU_ERROR_NONE : GPU_ERROR_BAD_COMMAND;
}

bool MockGpu::access(uint32_t index, uint32_t space, uint64_t address, uint8_t *data, uint64_t bytes, bool write) {
  if (space == GPU_SPACE_HOST) return dma(address, data, bytes, write);
  if (space == GPU_SPACE_PHYSICAL) {
    if (address + bytes > memory_.size) return false;
    std::memcpy(write ? memory_.bytes + address : data, write ? data : memory_.bytes + address, bytes);
    return true;
  }
  auto &cached = tlb_[queues_[index].address_space];
  for (uint64_t end = address + bytes, step = 0; address < end; address += step, data += step) {
    auto found = cached.lower_bound(address);
    if (auto large = cached.find(address - address % GPU_LARGE_PAGE_BYTES); large != cached.end()) {
      if (large->second & GPU_PAGE_LARGE) found = large;
    }
    bool hit = found != cached.end() && address - found->first < gpu_page_bytes(found->second);
    uint64_t entry = hit ? found->second : walk(index, address);
    if (!entry || (write && !(entry & GPU_PAGE_WRITABLE))) return false;
    uint64_t offset = address % gpu_page_bytes(entry);
    if (!hit) cached[address - offset] = entry;
    step = std::min(end - address, gpu_page_bytes(entry) - offset);
    uint32_t target = entry & GPU_PAGE_HOST ? GPU_SPACE_HOST : GPU_SPACE_PHYSICAL;
    if (!access(index, target, gpu_page_translate(entry, address), data, step, write)) return false;
  }
  return true;
}

std::optional<uint32_t> MockGpu::load(uint32_t queue, uint64_t address) {
  uint32_t word = 0;
  bool done = access(queue, GPU_SPACE_VIRTUAL, address, reinterpret_cast<uint8_t *>(&word), sizeof word, false);
  return done ? std::optional(word) : std::nullopt;
}

uint64_t MockGpu::entry_at(uint64_t table, unsigned index) const {
  uint64_t entry = reinterpret_cast<const uint64_t *>(memory_.bytes + table)[index];
  return entry & GPU_PAGE_VALID ? entry : 0;
}

uint64_t MockGpu::walk(uint32_t queue, uint64_t address) const {
  uint64_t table = queues_[queue].root;
  for (unsigned level = GPU_PAGE_TABLE_LEVELS - 1; table < memory_.size; level--) {
    uint64_t entry = entry_at(table, gpu_page_table_index(address, level));
    if (entry & GPU_PAGE_DISABLED) {
      return (entry & ~(GPU_LARGE_PAGE_BYTES - GPU_BASE_PAGE_BYTES | GPU_PAGE_DISABLED)) | GPU_PAGE_LARGE;
    }
    if (!entry || level == 0 || entry & GPU_PAGE_LARGE) return entry;
    table = entry & GPU_PAGE_ADDRESS_MASK;
  }
  return 0;
}

void MockGpu::list_frames(uint64_t table, unsigned level, std::vector<std::pair<uint64_t, uint64_t>> &frames) const {
  frames.emplace_back(table, table + GPU_BASE_PAGE_BYTES);
  for (unsigned i = 0; i < GPU_PAGE_TABLE_ENTRIES && table < memory_.size; i++) {
    uint64_t entry = entry_at(table, i), target = entry & GPU_PAGE_ADDRESS_MASK;
    if (!entry || entry & GPU_PAGE_HOST) continue;
    if (level && !(entry & GPU_PAGE_LARGE)) {
      list_frames(target, level - 1, frames);
    } else if (frames.back().second == target) {
      frames.back().second += gpu_page_bytes(entry);
    } else {
      frames.emplace_back(target, target + gpu_page_bytes(entry));
    }
  }
}

std::string MockGpu::audit() const {
  std::vector<std::pair<uint64_t, uint64_t>> frames;
  for (uint32_t i = 0; i < queues_.size(); i++) {
    if (!queues_[i].root || (!queues_[i].bound && !queues_[i].completed)) continue;  // it is no context's
    list_frames(queues_[i].root, GPU_PAGE_TABLE_LEVELS - 1, frames);
    auto cached = tlb_.find(queues_[i].address_space);
    if (cached == tlb_.end()) continue;
    for (auto [page, entry] : cached->second) {
      // A base page's entry stays good when its frame coalesces.
      uint64_t now = walk(i, page);
      bool coalesced = now & GPU_PAGE_LARGE && !(entry & GPU_PAGE_LARGE);
      if (coalesced) now = (now & ~GPU_PAGE_LARGE) + page % GPU_LARGE_PAGE_BYTES;
      if (now != entry) return "a stale translation of " + std::to_string(page);
    }
  }
  std::sort(frames.begin(), frames.end());
  uint64_t end = 0;
  for (auto frame : frames) {
    if (frame.first < end) return "a frame used twice at " + std::to_string(frame.first);
    end = frame.second;
  }
  return end <= memory_.size ? "" : "a frame past the end of memory";
}

}  // namespace gpuvp::test
