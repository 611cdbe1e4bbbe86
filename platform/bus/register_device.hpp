// What the CLINT, the PLIC and the UART share: a socket that turns transactions into reads and writes of registers, and
// one process that drives the device's interrupt lines, so that each has a single writer.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <systemc>
#include <tlm>

namespace gpuvp {

class RegisterDevice : public sc_core::sc_module {
 public:
  // An access takes effect at the time of the call, whatever its delay. Reads have side effects, so there is no debug
  // transport.
  tlm_utils::simple_target_socket<RegisterDevice> registers{"registers"};

 protected:
  explicit RegisterDevice(const sc_core::sc_module_name &name);

  // Accesses of 1 to 8 bytes. False answers with an address error.
  virtual bool read(uint64_t offset, unsigned bytes, uint64_t &value) = 0;
  virtual bool write(uint64_t offset, unsigned bytes, uint64_t value) = 0;
  // Runs at time zero, after each access, when `changed` fires, and on whatever the constructor adds to `sensitive`.
  virtual void drive_lines() = 0;

  sc_core::sc_event changed;

 private:
  SC_HAS_PROCESS(RegisterDevice);

  void transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
  tlm::tlm_response_status serve(tlm::tlm_generic_payload &payload);
};

}  // namespace gpuvp
