#include "platform/plic/plic.hpp"

#include <utility>

namespace gpuvp {

Plic::Plic(const sc_core::sc_module_name &name, std::vector<Source> sources, uint32_t cores, const Clock &clock,
           const Recorder &recorder)
    : RegisterDevice(name),
      lines("line", sources.size()),
      interrupts("interrupt", 2 * size_t{cores}),
      sources_(std::move(sources)),
      clock_(clock),
      scope_(recorder.scope(this->name(), clock.hertz())) {
  plic_init(&model_, cores);
  for (auto &line : lines) sensitive << line;
  for (const Source &source : sources_) {
    line_signals_.push_back(trace_declare(&scope_, 1, nullptr, "%s_interrupt", source.name));
  }
  for (uint32_t context = 0; context < model_.contexts; context++) {
    interrupt_signals_.push_back(
        trace_declare(&scope_, 1, nullptr, "core%u.%s_interrupt", context / 2, context % 2 ? "supervisor" : "machine"));
  }
}

bool Plic::read(uint64_t offset, unsigned bytes, uint64_t &value) {
  uint32_t word = 0;
  const bool present = bytes == sizeof word && plic_read(&model_, offset, &word);
  value = word;
  return present;
}

bool Plic::write(uint64_t offset, unsigned bytes, uint64_t value) {
  return bytes == sizeof(uint32_t) && plic_write(&model_, offset, static_cast<uint32_t>(value));
}

void Plic::drive_lines() {
  const uint64_t cycle = clock_.now();
  for (size_t index = 0; index < sources_.size(); index++) {
    plic_set_line(&model_, sources_[index].number, lines[index]);
    trace_change(&scope_, line_signals_[index], cycle, lines[index].read());
  }
  for (uint32_t context = 0; context < model_.contexts; context++) {
    const bool high = plic_interrupts(&model_, context);
    interrupts[context] = high;
    trace_change(&scope_, interrupt_signals_[context], cycle, high);
  }
}

}  // namespace gpuvp
