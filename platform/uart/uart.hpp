// The UART as a module.
#pragma once

#include "platform/bus/register_device.hpp"

extern "C" {
#include "models/uart/uart.h"
}

namespace gpuvp {

class Uart : public RegisterDevice {
 public:
  sc_core::sc_out<bool> irq{"irq"};

  // The descriptors stay the caller's.
  Uart(const sc_core::sc_module_name &name, int input, int output) : RegisterDevice(name) {
    uart_init(&model_, input, output);
  }

  // The errno of the first write that failed, or 0.
  int output_error() const { return model_.output_error; }

 private:
  // An access of any width reaches one register, through its lowest byte.
  bool read(uint64_t offset, unsigned /*bytes*/, uint64_t &value) override {
    if (offset < UART_REGISTERS) value = uart_read(&model_, static_cast<uart_register>(offset));
    return offset < UART_REGISTERS;
  }

  bool write(uint64_t offset, unsigned /*bytes*/, uint64_t value) override {
    if (offset < UART_REGISTERS) uart_write(&model_, static_cast<uart_register>(offset), static_cast<uint8_t>(value));
    return offset < UART_REGISTERS;
  }

  void drive_lines() override { irq = uart_interrupts(&model_); }

  uart model_{};
};

}  // namespace gpuvp
