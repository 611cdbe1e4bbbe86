// One SM between mocks: a dispatcher, and a memory system that answers everything after a fixed time.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <vector>

extern "C" {
#include "models/gmmu/page_walk.h"
#include "models/isa/isa.h"
#include "models/sm/sm.h"
}

namespace sm_bench {

enum Register { ZERO = 0, RA = 1, SP = 2, T0 = 5, T1, T2, S0, S1, A0, A1, A2, A3, A4, A5 };

constexpr uint64_t CODE = 0x1000, TABLES = 0x10000, STACKS = 0x40000, DATA = 0x200000, OUT = 0x400000;
constexpr uint64_t ROUND_TRIP = 100;

class Assembler {
 public:
  // For a store or a branch, `first` and `second` are rs1 and rs2. Otherwise they are rd and rs1, and `third` is rs2
  // or the immediate.
  Assembler &operator()(isa_opcode opcode, int first = 0, int second = 0, int64_t third = 0, int rs3 = 0) {
    const isa_info_type &info = isa_info[opcode];
    const auto value = static_cast<uint32_t>(third);
    uint32_t word = info.match | rs3 << 27;
    if (info.immediate == IMMEDIATE_S) {
      word |= first << 15 | second << 20 | (value & 31) << 7 | value >> 5 << 25;
    } else if (info.immediate == IMMEDIATE_B) {
      word |= first << 15 | second << 20;
    } else {
      word |= first << 7 | second << 15 | (info.immediate == IMMEDIATE_U ? value : value << 20);
    }
    words_.push_back(word);
    return *this;
  }
  Assembler &constant(int rd, uint64_t value) { return (*this)(OP_LUI, rd, 0, static_cast<uint32_t>(value)); }
  Assembler &csr(int rd, int number) { return (*this)(OP_CSRRS, rd, ZERO, number); }
  Assembler &branch(isa_opcode opcode, int rs1, int rs2, const std::string &label) {
    uses_.emplace_back(words_.size(), label);
    return (*this)(opcode, rs1, rs2);
  }
  Assembler &jump(const std::string &label, int rd = ZERO) { return branch(OP_JAL, rd, 0, label); }
  Assembler &label(const std::string &name) {
    labels_[name] = words_.size();
    return *this;
  }
  Assembler &ret() { return (*this)(OP_JALR, ZERO, RA, 0); }
  // T0 = the thread's index; A1 = base + T0 * stride.
  Assembler &index_into(uint64_t base, int stride) {
    csr(T0, KERNEL_CSR_THREAD_INDEX_X).constant(A1, base)(OP_ADDI, T1, ZERO, stride);
    return (*this)(OP_MUL, T1, T0, T1)(OP_ADD, A1, A1, T1);
  }
  // Stores a register in the thread's word of OUT, and ends.
  Assembler &finish_with(int source) { return index_into(OUT, 8)(OP_SD, A1, source, 0).ret(); }
  uint64_t pc(const std::string &label) const { return CODE + 4 * labels_.at(label); }

  std::vector<uint32_t> words() const {
    std::vector<uint32_t> words = words_;
    for (const auto &[at, label] : uses_) {
      const auto to = static_cast<uint32_t>(4 * (labels_.at(label) - at));
      words[at] |= (words[at] & 0x7f) == 0x6f
                       ? (to >> 20 & 1) << 31 | (to >> 1 & 0x3ff) << 21 | (to >> 11 & 1) << 20 | (to & 0xff000)
                       : (to >> 12 & 1) << 31 | (to >> 5 & 0x3f) << 25 | (to >> 1 & 15) << 8 | (to >> 11 & 1) << 7;
    }
    return words;
  }

 private:
  using isa_info_type = struct isa_info;
  std::vector<uint32_t> words_;
  std::map<std::string, size_t> labels_;
  std::vector<std::pair<size_t, std::string>> uses_;
};

class Bench : private trace_sink {
 public:
  struct Issue {
    uint64_t cycle;
    unsigned warp;
    uint64_t pc;
  };

  gpu_parameters gpu{};
  sm_parameters parameters{};
  simulation_mode mode = MODE_AT;
  vector_level level = best_vector_level();
  uint64_t window = 64;
  struct launch launch{};
  sparse_memory memory{};
  std::vector<uint8_t> host_memory = std::vector<uint8_t>(4096);
  std::vector<message> sent;  // to the ring, as they left
  std::vector<Issue> issues;
  std::deque<block_order> orders;
  unsigned blocks_answered = 0;
  uint64_t now = 0;
  sm *model = nullptr;

  explicit Bench(simulation_mode chosen = MODE_AT) : trace_sink{declare_signal, record_change}, mode(chosen) {
    parameter_store_defaults(&gpu_parameter_table, &gpu);
    parameter_store_defaults(&sm_parameter_table, &parameters);
    gpu.sms = 1;
    parameters.start_cycles = parameters.warp_start_cycles = 0;
    sparse_memory_init(&memory, 8 * MIB);
    launch.serial = 1;
    launch.name = "kernel";
    launch.entry = CODE;
    launch.shared_bytes = 8192;
  }
  Bench(const Bench &) = delete;
  Bench &operator=(const Bench &) = delete;
  ~Bench() {
    if (model) sm_destroy(model);
    if (commons_) sm_commons_destroy(commons_);
    sparse_memory_destroy(&memory);
  }

  template <class T = uint64_t>
  T &at(uint64_t address, size_t index = 0) {
    return reinterpret_cast<T *>(memory.bytes + address)[index];
  }

  // Turns translation on, with the code mapped to itself.
  void map(uint64_t address, uint64_t entry) {
    if (!launch.page_table_root) {
      launch.page_table_root = TABLES;
      map(CODE, CODE);
    }
    uint64_t table = TABLES;
    const unsigned last = entry & GPU_PAGE_LARGE ? 1 : 0;
    for (unsigned depth = 3; depth > last; depth--) {
      uint64_t &link = at(table, gpu_page_table_index(address, depth));
      if (!link) link = (last_table_ += 4096) | GPU_PAGE_VALID;
      table = link & GPU_PAGE_ADDRESS_MASK;
    }
    at(table, gpu_page_table_index(address, last)) = entry | GPU_PAGE_VALID;
  }

  void start(const Assembler &code, uint32_t threads, uint32_t blocks = 1) {
    const std::vector<uint32_t> words = code.words();
    std::memcpy(memory.bytes + CODE, words.data(), 4 * words.size());
    const trace_scope scope{this, "sm", PICOSECONDS_PER_SECOND};
    commons_ = sm_commons_create(&gpu, &parameters, mode, &memory, level);
    model = sm_create(commons_, 0, {to_ring, this}, {to_dispatcher, this}, &scope);
    launch.block_size[0] = threads;
    launch.grid_size[0] = blocks;
    launch.block_size[1] = launch.block_size[2] = launch.grid_size[1] = launch.grid_size[2] = 1;
    for (uint32_t block = 0; block < blocks; block++) add_block();
  }

  void add_block() {
    const auto block = static_cast<uint32_t>(orders.size());
    orders.push_back({&launch, {block, 0, 0}, STACKS + uint64_t{block} * 64 * launch.stack_bytes, {}});
    deliver(MESSAGE_RUN_BLOCK).block = &orders.back();
  }

  message &deliver(message_kind kind) {
    message &request = requests_.emplace_back();
    request.kind = kind;
    request.cycle = now;
    sm_receive(model, &request);
    return request;
  }

  // Until the SM is idle, or for so many cycles.
  void run_for(uint64_t cycles = 2000000) {
    for (const uint64_t end = now + cycles; now < end; now += window) {
      while (!travelling_.empty() && travelling_.front()->cycle + ROUND_TRIP < now + window) answer();
      if (sm_run(model, now, now + window) == NEVER && travelling_.empty()) return;
    }
  }

  void run(const Assembler &code, uint32_t threads = 32, uint32_t blocks = 1) {
    start(code, threads, blocks);
    run_for();
    EXPECT_EQ(blocks_answered, blocks);
  }

  const struct sm_counters &counters() const { return *sm_counters(model); }
  const struct sm_stall_counters &stalls() const { return *sm_stall_counters(model); }
  const struct fault &fault() const { return orders.front().fault; }
  size_t count_sent(message_kind kind) const {
    return std::count_if(sent.begin(), sent.end(), [kind](const message &each) { return each.kind == kind; });
  }
  uint64_t issue_cycle(uint64_t pc) const {
    const auto found = std::find_if(issues.begin(), issues.end(), [pc](const Issue &each) { return each.pc == pc; });
    return found == issues.end() ? NEVER : found->cycle;
  }

 private:
  static trace_signal declare_signal(trace_sink * /*sink*/, const char *name, unsigned /*bits*/,
                                     const char *const * /*value_names*/) {
    const std::string text = name, prefix = "sm.warp";
    return text.substr(text.size() - 3) == ".pc" ? std::stoi(text.substr(prefix.size())) + 1 : 0;
  }
  static void record_change(trace_sink *sink, trace_signal signal, uint64_t cycle, uint64_t value) {
    static_cast<Bench *>(sink)->issues.push_back({cycle, signal - 1, value});
  }
  static void to_dispatcher(void *context, message *reply) {
    static_cast<Bench *>(context)->blocks_answered += reply->kind == MESSAGE_RUN_BLOCK;
  }
  static void to_ring(void *context, message *request) {
    auto *bench = static_cast<Bench *>(context);
    bench->sent.push_back(*request);
    if (request->is_reply) return;
    auto &queue = bench->travelling_;
    const auto sooner = [](const message *a, const message *b) { return a->cycle < b->cycle; };
    queue.insert(std::upper_bound(queue.begin(), queue.end(), request, sooner), request);
  }

  void answer() {
    message *request = travelling_.front();
    travelling_.pop_front();
    if (request->kind == MESSAGE_TRANSLATE) {
      request->translation.entry = page_table_walk(&memory, request->translation.page_table_root, request->address);
    } else if (request->kind == MESSAGE_PERFORM) {
      const bool on_host = request->destination == hub_endpoint(&gpu);
      request->failed = on_host && request->address >= host_memory.size();
      uint8_t *bytes = on_host ? host_memory.data() : memory.bytes;
      if (!request->failed) {
        ordered_access_perform(request->ordered.access, request->ordered.lanes, bytes + request->address);
      }
    }
    request->is_reply = true;
    request->cycle += ROUND_TRIP;
    sm_receive(model, request);
  }

  sm_commons *commons_ = nullptr;
  std::deque<message> requests_;
  std::deque<message *> travelling_;
  uint64_t last_table_ = TABLES;
};

}  // namespace sm_bench
