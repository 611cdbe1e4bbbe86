// The SystemC side of models/command_processor: the registers and the aperture, the interrupt line, and reset.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <array>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/command_processor/registers.h"
}

namespace gpuvp {

using ShapeRegisters = std::array<uint32_t, SHAPE_REGISTERS>;

class CommandProcessor : public sc_core::sc_module, private Agenda::Client {
 public:
  // An access's delay says when it arrives.
  tlm_utils::passthrough_target_socket<CommandProcessor> registers{"registers"};
  MessageInitiator dispatcher{"dispatcher", receiver()}, copy_engines{"copy_engines", receiver()};
  MessageInitiator ring{"ring", receiver()}, link{"link", receiver()};
  sc_core::sc_out<bool> irq{"irq"};
  sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> reset{"reset"};

  // Called when the host, or a command, may have changed the GPU's memory.
  std::function<void()> on_activity = [] {};

  CommandProcessor(const sc_core::sc_module_name &name, const GpuContext &context, const ShapeRegisters &shape,
                   uint64_t interrupt_cycles);
  ~CommandProcessor() override { command_processor_destroy(&model_); }

  bool awaits_only_kernels() const { return command_processor_awaits_only_kernels(&model_); }

 private:
  SC_HAS_PROCESS(CommandProcessor);

  MessageReceiver receiver();
  uint64_t run(uint64_t start, uint64_t limit) override;
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
  unsigned transport_dbg(tlm::tlm_generic_payload &payload);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload &payload, tlm::tlm_dmi &range);
  tlm::tlm_response_status access_aperture(const tlm::tlm_generic_payload &payload, unsigned byte_enables);
  tlm::tlm_response_status access_registers(const tlm::tlm_generic_payload &payload, uint64_t cycle);
  void follow_model();
  void drive_irq();
  void take_reset();
  bool is_in_reset() const { return reset.size() != 0 && reset->read(); }

  Recorder &recorder_;
  command_processor model_{};
  uint64_t high_from_ = NEVER;  // as drive_irq was last told
  sc_core::sc_event line_changed_;
  trace_signal irq_signal_ = 0;
};

}  // namespace gpuvp
