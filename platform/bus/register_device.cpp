#include "platform/bus/register_device.hpp"

#include <cstring>

namespace gpuvp {

RegisterDevice::RegisterDevice(const sc_core::sc_module_name &name) : sc_module(name) {
  registers.register_b_transport(this, &RegisterDevice::transport);
  SC_METHOD(drive_lines);
  sensitive << changed;
}

tlm::tlm_response_status RegisterDevice::serve(tlm::tlm_generic_payload &payload) {
  const unsigned bytes = payload.get_data_length(), width = payload.get_streaming_width();
  uint64_t value = 0;
  if (payload.get_byte_enable_ptr()) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (bytes == 0 || bytes > sizeof value || (width != 0 && width < bytes)) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (payload.is_write()) {
    std::memcpy(&value, payload.get_data_ptr(), bytes);
    if (!write(payload.get_address(), bytes, value)) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  } else if (payload.is_read()) {
    if (!read(payload.get_address(), bytes, value)) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    std::memcpy(payload.get_data_ptr(), &value, bytes);
  }
  return tlm::TLM_OK_RESPONSE;
}

void RegisterDevice::transport(tlm::tlm_generic_payload &payload, sc_core::sc_time & /*delay*/) {
  payload.set_response_status(serve(payload));
  changed.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace gpuvp
