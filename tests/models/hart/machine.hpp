// What the host's tests share: a small assembler, an ELF writer, and a core on plain memory with no SystemC.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

extern "C" {
#include "models/common/sparse_memory.h"
#include "models/hart/hart.h"
#include "models/host_caches/host_caches.h"
#include "models/isa/float.h"
#include "models/isa/integer.h"
#include "models/registers/board.h"
}

namespace gpuvp::test {

constexpr uint64_t RAM = BOARD_RAM_BASE;

enum Register : unsigned { X0, RA, SP, T0 = 5, T1, T2, S0, S1, A0, A1, A2, A3, A4, A5, A7 = 17, T3 = 28, T4, T5, T6 };

// clang-format off
enum Csr {
  CSR_FFLAGS = 0x001, CSR_FRM = 0x002, CSR_SATP = 0x180, CSR_MSTATUS = 0x300, CSR_MIE = 0x304, CSR_MTVEC = 0x305,
  CSR_MEPC = 0x341, CSR_MCAUSE = 0x342, CSR_PMPCFG0 = 0x3a0, CSR_PMPADDR0 = 0x3b0, CSR_CYCLE = 0xc00, CSR_TIME = 0xc01,
};
// clang-format on

// Fields that the instruction lacks must be zero.
uint32_t encode(isa_opcode opcode, unsigned rd = 0, unsigned rs1 = 0, unsigned rs2 = 0, int64_t immediate = 0);

// Code that will lie at the start of RAM.
class Assembler {
 public:
  Assembler &raw(uint32_t bits);
  Assembler &op(isa_opcode opcode, unsigned rd = 0, unsigned rs1 = 0, unsigned rs2 = 0) {
    return raw(encode(opcode, rd, rs1, rs2));
  }
  // With an immediate, an offset or a CSR.
  Assembler &with(isa_opcode opcode, unsigned rd, unsigned rs1, int64_t immediate) {
    return raw(encode(opcode, rd, rs1, 0, immediate));
  }
  Assembler &store(isa_opcode opcode, unsigned data, unsigned base, int64_t offset = 0) {
    return raw(encode(opcode, 0, base, data, offset));
  }
  Assembler &branch(isa_opcode opcode, unsigned rs1, unsigned rs2, uint64_t target) {
    return raw(encode(opcode, 0, rs1, rs2, static_cast<int64_t>(target - here())));
  }
  Assembler &jump(uint64_t target, unsigned link = X0) {
    return with(OP_JAL, link, 0, static_cast<int64_t>(target - here()));
  }
  Assembler &constant(unsigned rd, uint64_t value);
  Assembler &write_csr(Csr csr, uint64_t value) { return constant(T6, value).with(OP_CSRRW, X0, T6, csr); }
  // Pads with zeros.
  Assembler &at(uint64_t address);

  uint64_t here() const { return RAM + bytes.size(); }

  std::string bytes;
};

// An executable of one segment that may be read, written and run, with its entry at the start.
std::string elf_image(const std::string &bytes, uint64_t memory_bytes, uint64_t address = RAM);

class Machine {
 public:
  using Adjust = std::function<void(hart_parameters &, host_caches_parameters &)>;

  // The core starts at the code, in M mode, with floating point on.
  Machine(const std::string &code, simulation_mode mode, const Adjust &adjust = nullptr);
  Machine(const Machine &) = delete;
  Machine &operator=(const Machine &) = delete;
  ~Machine();

  const hart_state &state() const { return *hart_get_state(core); }
  uint64_t x(unsigned index) const { return state().registers[index]; }
  void change(const std::function<void(hart_state &)> &edit);
  void avoid_fast_loop();
  // Up to wfi, or any other stop.
  hart_stop run() { return hart_run(core, hart_cycle(core) + 100000000); }

  uint8_t *at(uint64_t address) const { return memory.bytes + (address - RAM); }
  void put(uint64_t address, uint64_t value) const { std::memcpy(at(address), &value, sizeof value); }
  uint64_t get(uint64_t address) const {
    uint64_t value = 0;
    std::memcpy(&value, at(address), sizeof value);
    return value;
  }

  sparse_memory memory{};
  host_caches *caches = nullptr;
  hart *core = nullptr;
};

}  // namespace gpuvp::test
