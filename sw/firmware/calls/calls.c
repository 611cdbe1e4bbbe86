#include "sw/firmware/calls/calls.h"

#include "sw/firmware/machine/simulator.h"

enum { ECALL_BYTES = 4, NR_RISCV_HWPROBE = 258 };

static const system_call *const families[] = {
    file_calls, thread_calls, memory_calls, time_calls, path_calls, signal_calls, information_calls,
};

long succeed(void) { return 0; }

// The C library tries these, and does without them.
static bool is_optional(uint64_t number) {
  return number == __NR_rseq || number == __NR_clone3 || number == __NR_statx || number == __NR_faccessat2 ||
         number == __NR_sendfile || number == __NR_copy_file_range || number == NR_RISCV_HWPROBE;
}

long unsupported(uint64_t number) {
  struct process *process = this_process();
  bool *reported = &process->reported_calls[min(number, SYSTEM_CALL_LIMIT - 1)];
  if (!*reported && !is_optional(number)) {
    report("%s: system call %lu, at PC 0x%lx, is not supported and gives ENOSYS", process->name, number,
           this_thread()->frame.registers.pc - ECALL_BYTES);
  }
  *reported = true;
  return -ENOSYS;
}

void serve_system_call(struct user_registers *registers) {
  typedef long (*full_call)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
  uint64_t *a = registers->a, number = a[7];
  registers->pc += ECALL_BYTES;
  system_call call = NULL;
  for (size_t i = 0; i < COUNT_OF(families) && number < SYSTEM_CALL_LIMIT && !call; i++) call = families[i][number];
  // Arguments travel in registers, so a function that takes fewer never sees the rest.
  a[0] = (uint64_t)(call ? ((full_call)call)(a[0], a[1], a[2], a[3], a[4], a[5]) : unsupported(number));
}
