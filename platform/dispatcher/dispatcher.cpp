#include "platform/dispatcher/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "platform/common/program_ledger.hpp"

extern "C" {
#include "models/sm/counters.h"
}

namespace gpuvp {

Dispatcher::Dispatcher(const sc_core::sc_module_name &name, const GpuContext &context)
    : sc_module(name), Client(context.agenda), recorder_(context.recorder) {
  sms.init(context.shape.sms,
           [this](const char *socket_name, size_t /*sm*/) { return new MessageTarget(socket_name, receiver()); });
  dispatcher_setup setup{};
  setup.parameters = context.configuration.get<dispatcher_parameters>(dispatcher_parameter_table);
  setup.gpu = context.shape;
  setup.sm = context.configuration.get<sm_parameters>(sm_parameter_table);
  setup.mode = context.configuration.mode;
  setup.commands = commands.port();
  setup.sms = {[](void *self, message *sent) { static_cast<Dispatcher *>(self)->send(*sent); }, this};
  setup.observer.started = [](void *self, const launch *details, uint64_t cycle) {
    static_cast<Dispatcher *>(self)->open_record(*details, cycle);
  };
  setup.observer.ended = [](void *self, const launch *details, uint64_t cycle, bool completed) {
    static_cast<Dispatcher *>(self)->close_record(details->serial, cycle, completed);
  };
  setup.observer.context = this;
  setup.trace = context.scope(*this);
  dispatcher_init(&model_, &setup);
  recorder_.counters.add(dispatcher_counter_table, &model_.counters);
}

void Dispatcher::receive(message &received) {
  const uint64_t cycle = dispatcher_receive(&model_, &received);
  wake_at(cycle);
  if (received.kind != MESSAGE_LAUNCH || !recorder_.on_launch) return;
  const launch &details = reinterpret_cast<launch_job &>(received).launch;
  recorder_.on_launch({details.serial, details.name, cycles_to_picoseconds(cycle, model_.setup.gpu.clock_hertz)});
}

void Dispatcher::send(message &sent) {
  if (recorder_.programs && sent.kind == MESSAGE_RUN_BLOCK) lend_sm(sent.destination, sent.program);
  sms[sent.destination].send(sent);
}

void Dispatcher::lend_sm(uint32_t sm, uint16_t program) {
  ProgramLedger &ledger = *recorder_.programs;
  while (ledger_units_.size() <= sm) {
    ledger_units_.push_back(ledger.add_unit(recorder_.counters.instance(
        {&sm_counter_table, &sm_stall_counter_table, &sm_arithmetic_counter_table}, ledger_units_.size())));
  }
  const size_t unit = ledger_units_[sm];
  if (ledger.borrower(unit) == program) return;
  const bool holds_other_blocks = model_.setup.sm.max_blocks - model_.free[sm].blocks > 1;
  if (holds_other_blocks) ledger.share(unit, program);
  ledger.lend(unit, program);
}

void Dispatcher::count_program_cycles(uint16_t program, uint64_t cycle) {
  ProgramActivity &activity = programs_[program];
  const uint64_t since = std::exchange(activity.counted_cycle, later(activity.counted_cycle, cycle));
  if (recorder_.programs && activity.running_kernels) {
    recorder_.programs->add(program, "gpu.cycles", activity.counted_cycle - since);
  }
}

void Dispatcher::open_record(const launch &details, uint64_t cycle) {
  count_program_cycles(details.program, cycle);
  programs_[details.program].running_kernels++;
  if (recorder_.programs) recorder_.programs->add(details.program, "gpu.dispatcher.kernels", 1);
  running_[details.serial] = {&details, cycle, recorder_.counters.snapshot()};
}

void Dispatcher::close_record(uint64_t serial, uint64_t cycle, bool completed) {
  auto entry = running_.extract(serial);
  if (entry.empty()) return;
  RunningKernel &kernel = entry.mapped();
  const auto nanoseconds = [this](uint64_t at) {
    return cycles_to_picoseconds(at, model_.setup.gpu.clock_hertz) / NANOSECONDS;
  };
  count_program_cycles(kernel.details->program, cycle);
  programs_[kernel.details->program].running_kernels--;
  KernelRecord record;
  record.program = kernel.details->program;
  record.name = kernel.details->name;
  std::copy_n(kernel.details->grid_size, 3, record.grid_size.begin());
  std::copy_n(kernel.details->block_size, 3, record.block_size.begin());
  record.registers = kernel.details->registers;
  record.shared_bytes = kernel.details->shared_bytes;
  record.start_ns = nanoseconds(kernel.start_cycle);
  record.cycles = cycle - kernel.start_cycle;
  record.duration_ns = nanoseconds(record.cycles);
  record.number = serial;
  record.completed = completed;
  record.counters = recorder_.counters.totals(model_.setup.mode, kernel.counters_at_start);
  if (recorder_.on_kernel) recorder_.on_kernel(record);
}

void Dispatcher::close_records() {
  dispatcher_count_cycles(&model_, agenda().clock().now());
  while (!running_.empty()) close_record(running_.begin()->first, model_.counted_cycle, false);
}

}  // namespace gpuvp
