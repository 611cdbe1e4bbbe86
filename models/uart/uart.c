#include "models/uart/uart.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { IER_MASK = 0x0f, MCR_MASK = 0x1f, FCR_ENABLE = 0x01, MSR_CONNECTED = 0xb0 };

void uart_init(struct uart *uart, int input, int output) { *uart = (struct uart){.input = input, .output = output}; }

static bool has_input(const struct uart *uart) {
  int bytes = 0;
  return ioctl(uart->input, FIONREAD, &bytes) == 0 && bytes > 0;
}

static uint8_t receive(const struct uart *uart) {
  uint8_t character = 0;
  return has_input(uart) && read(uart->input, &character, 1) == 1 ? character : 0;
}

static void send(struct uart *uart, uint8_t character) {
  uart->transmitter_emptied = true;
  // After a failure nothing more is tried, so that a signal can end a run whose output is blocked.
  while (!uart->output_error && write(uart->output, &character, 1) != 1) {
    struct pollfd room = {.fd = uart->output, .events = POLLOUT};
    if (errno != EAGAIN || poll(&room, 1, -1) < 0) uart->output_error = errno;
  }
}

static uint8_t interrupt_cause(const struct uart *uart) {
  if ((uart->ier & UART_IER_RECEIVED) && has_input(uart)) return UART_IIR_RECEIVED;
  if ((uart->ier & UART_IER_TRANSMITTER_EMPTY) && uart->transmitter_emptied) return UART_IIR_TRANSMITTER_EMPTY;
  return UART_IIR_NONE;
}

bool uart_interrupts(const struct uart *uart) { return interrupt_cause(uart) != UART_IIR_NONE; }

static uint8_t identify_interrupt(struct uart *uart) {
  uint8_t cause = interrupt_cause(uart);
  if (cause == UART_IIR_TRANSMITTER_EMPTY) uart->transmitter_emptied = false;
  return uart->fifos_enabled ? cause | UART_IIR_FIFOS : cause;
}

static bool is_divisor(const struct uart *uart, enum uart_register offset) {
  return offset <= UART_IER && (uart->lcr & UART_LCR_DIVISOR_ACCESS);
}

uint8_t uart_read(struct uart *uart, enum uart_register offset) {
  if (is_divisor(uart, offset)) return uart->divisor[offset];
  switch (offset) {
  case UART_DATA: return receive(uart);
  case UART_IER: return uart->ier;
  case UART_IIR_FCR: return identify_interrupt(uart);
  case UART_LCR: return uart->lcr;
  case UART_MCR: return uart->mcr;
  case UART_LSR: return UART_LSR_TRANSMITTER_EMPTY | (has_input(uart) ? UART_LSR_DATA_READY : 0);
  case UART_MSR: return MSR_CONNECTED;
  default: return uart->scr;
  }
}

void uart_write(struct uart *uart, enum uart_register offset, uint8_t value) {
  if (is_divisor(uart, offset)) {
    uart->divisor[offset] = value;
    return;
  }
  switch (offset) {
  case UART_DATA: send(uart, value); break;
  case UART_IER:
    if (value & ~uart->ier & UART_IER_TRANSMITTER_EMPTY) uart->transmitter_emptied = true;
    uart->ier = value & IER_MASK;
    break;
  case UART_IIR_FCR: uart->fifos_enabled = value & FCR_ENABLE; break;
  case UART_LCR: uart->lcr = value; break;
  case UART_MCR: uart->mcr = value & MCR_MASK; break;
  case UART_SCR: uart->scr = value; break;
  default: break;
  }
}
