// A 16550 on the guest's stdin and stdout, with byte-wide registers one byte apart. A character is sent at once.
// Input is looked for only when the guest touches a register, and is taken only when the guest reads it, so a guest
// that uses semihosting for its input loses none to the UART.
//
// Not modelled: the baud rate, line errors, the modem lines and loopback.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum uart_register {
  UART_DATA,
  UART_IER,
  UART_IIR_FCR,
  UART_LCR,
  UART_MCR,
  UART_LSR,
  UART_MSR,
  UART_SCR,
  UART_REGISTERS
};

enum {
  UART_IER_RECEIVED = 0x01,
  UART_IER_TRANSMITTER_EMPTY = 0x02,
  UART_IIR_NONE = 0x01,
  UART_IIR_TRANSMITTER_EMPTY = 0x02,
  UART_IIR_RECEIVED = 0x04,
  UART_IIR_FIFOS = 0xc0,
  UART_LCR_DIVISOR_ACCESS = 0x80,
  UART_LSR_DATA_READY = 0x01,
  UART_LSR_TRANSMITTER_EMPTY = 0x60,
};

struct uart {
  int input, output;  // descriptors, which stay the caller's
  int output_error;   // the errno of the first write that failed, or 0
  uint8_t ier, lcr, mcr, scr, divisor[2];
  bool fifos_enabled;
  bool transmitter_emptied;  // since the guest was last told
};

void uart_init(struct uart *uart, int input, int output);
uint8_t uart_read(struct uart *uart, enum uart_register offset);
void uart_write(struct uart *uart, enum uart_register offset, uint8_t value);
bool uart_interrupts(const struct uart *uart);
