// Four cores on plain memory, with a program in user mode on the first and the others asleep.
#pragma once

#include <array>

#include "tests/models/hart/machine.hpp"

extern "C" {
#include "models/loops/code.h"
}

namespace gpuvp::test {

constexpr uint64_t CALLEE = RAM + 0x2000, HANDLER = RAM + 0x3000, DATA = RAM + 0x10000, STACK = RAM + 0x20000;

class Chip {
 public:
  // The program is a function at RAM and another at CALLEE. An ecall returns at once, unless a7 is 0, which ends it.
  Chip(Assembler program, simulation_mode mode) : machine(with_handler(program), mode), bytes_(program.bytes) {
    hart_parameters parameters{};
    host_caches_parameters cache_parameters{};
    parameter_store_defaults(&hart_parameter_table, &parameters);
    parameter_store_defaults(&host_caches_parameter_table, &cache_parameters);
    caches_ = host_caches_create(&cache_parameters, 4, parameters.clock_hertz);
    const hart_bus bus = {&machine,
                          [](void *context, uint64_t address) {
                            return address - RAM < STACK - RAM ? static_cast<Machine *>(context)->at(address) : nullptr;
                          },
                          [](void *, uint64_t, void *, unsigned, bool) { return false; }};
    for (uint32_t id = 0; id < cores.size(); id++) {
      const hart_setup setup = {&parameters, id, bus, &caches_->cores[id], {}};
      cores[id] = hart_create(&setup);
      hart_set_mode(cores[id], mode);
      hart_state state = machine.state();
      state.pc = id ? HANDLER + 16 : RAM;
      state.privilege = id ? PRIVILEGE_MACHINE : PRIVILEGE_USER;
      state.machine.tvec = HANDLER;
      state.registers[SP] = STACK;
      state.registers[S0] = DATA;
      hart_set_state(cores[id], &state);
      if (id) hart_run(cores[id], 1);
    }
    code_init_empty(&loops, {{reinterpret_cast<const uint8_t *>(bytes_.data()), HANDLER - RAM}, RAM}, RAM);
    loops.functions = {static_cast<function *>(calloc(2, sizeof(function))), 2, 2};
    loops.functions.items[0] = {"main", RAM, CALLEE - RAM};
    loops.functions.items[1] = {"callee", CALLEE, HANDLER - CALLEE};
  }
  Chip(const Chip &) = delete;
  Chip &operator=(const Chip &) = delete;
  ~Chip() {
    for (hart *core : cores) hart_destroy(core);
    host_caches_destroy(caches_);
    code_destroy(&loops);
  }

  // In short turns, as under SystemC.
  void run() {
    for (int turn = 0; turn < 10000 && hart_run(cores[0], hart_cycle(cores[0]) + 700) == HART_RUNNING;) turn++;
  }

  // The first core's registers and instruction count, and all of the data and the stack.
  std::string result() const {
    std::string text(reinterpret_cast<const char *>(hart_get_state(cores[0])->registers), 64 * sizeof(uint64_t));
    text.append(reinterpret_cast<const char *>(machine.at(DATA)), STACK - DATA);
    return text + std::to_string(hart_get_counters(cores[0])->instructions);
  }

  Machine machine;
  std::array<hart *, 4> cores{};
  code loops{};

 private:
  static std::string with_handler(Assembler &program) {
    program.at(HANDLER).with(OP_CSRRS, T6, X0, CSR_MEPC).with(OP_ADDI, T6, T6, 4).with(OP_CSRRW, X0, T6, CSR_MEPC);
    return program.branch(OP_BNE, A7, X0, HANDLER + 20).op(OP_WFI).op(OP_MRET).bytes;
  }

  std::string bytes_;
  host_caches *caches_ = nullptr;
};

inline Assembler &no_ops(Assembler &program, int count) {
  while (count--) program.with(OP_ADDI, X0, X0, 0);
  return program;
}

// s1 counts the iterations down.
inline void end_loop(Assembler &program, uint64_t header) {
  program.with(OP_ADDI, S1, S1, -1).branch(OP_BEQ, S1, X0, program.here() + 8).jump(header);
}

inline Assembler &end_program(Assembler &program) { return program.with(OP_ADDI, A7, X0, 0).op(OP_ECALL); }

}  // namespace gpuvp::test
