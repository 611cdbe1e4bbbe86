// Seeded random kernels: any of an SM's instructions, on every kind of memory, with lanes that part.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "models/registers/kernel_abi.h"

extern "C" {
#include "models/isa/isa.h"
}

namespace gpuvp::test {

// A kernel takes POINTERS addresses and then a stride, and each thread uses them at its index times the stride.
class RandomKernel {
 public:
  static constexpr uint32_t POINTERS = 4;

  // A tame kernel jumps only forwards, so it ends. A wild one may do anything.
  RandomKernel(std::mt19937 &random, bool wild) : random_(random), wild_(wild) {
    load_pointers();
    for (uint32_t count = below(60); count; count--) code.push_back(wild && !below(50) ? below(~0u) : instruction());
    code.insert(code.end(), LONGEST_JUMP, encode(OP_JALR, 0, RA, 0));
  }

  std::vector<uint32_t> code;

 private:
  enum : uint32_t { RA = 1, SP = 2, A0 = 10, FIRST_VALUE = 11, VALUES = 4, FIRST_POINTER = 18, LONGEST_JUMP = 7 };

  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }
  uint32_t value() { return below(12) ? FIRST_VALUE + below(VALUES) : 0; }

  static uint32_t encode(isa_opcode opcode, uint32_t rd, uint32_t rs1, uint32_t top) {
    return isa_info[opcode].match | ((rd << 7 | rs1 << 15 | top << 20) & ~isa_info[opcode].mask);
  }

  void load_pointers() {
    code = {encode(OP_CSRRS, FIRST_VALUE, 0, KERNEL_CSR_THREAD_INDEX_X),
            encode(OP_LD, FIRST_VALUE + 1, A0, 8 * POINTERS),
            encode(OP_MUL, FIRST_VALUE + 1, FIRST_VALUE + 1, FIRST_VALUE),
            encode(OP_ANDI, FIRST_VALUE + 2, FIRST_VALUE, 3), encode(OP_ADDI, SP, SP, -16u)};
    for (uint32_t index = 0; index < POINTERS; index++) {
      code.push_back(encode(OP_LD, FIRST_POINTER + index, A0, 8 * index));
      code.push_back(encode(OP_ADD, FIRST_POINTER + index, FIRST_POINTER + index, FIRST_VALUE + 1));
    }
  }

  uint32_t branch(isa_opcode opcode) {
    const uint32_t offset = wild_ && below(2) ? -4 * below(LONGEST_JUMP) : 4 + 4 * below(LONGEST_JUMP);
    const uint32_t sign = offset >> 31;
    return encode(opcode, (offset & 0x1e) | sign, value(), sign * 0xfe0 | value());
  }

  uint32_t instruction() {
    // So that the lanes of one access come to lie in different memories.
    if (!below(15)) return encode(OP_ADDI, FIRST_POINTER + below(POINTERS), FIRST_POINTER + below(POINTERS), 0);
    if (!below(6)) return branch(below(2) ? OP_BEQ : OP_BLTU);
    for (;;) {
      const auto opcode = static_cast<isa_opcode>(below(ISA_OPCODE_COUNT));
      const auto &info = isa_info[opcode];
      const bool leaves = info.kind == CLASS_JUMP || info.kind == CLASS_CSR || info.kind == CLASS_SYSTEM;
      if (!(info.extension & ISA_SM_EXTENSIONS) || (leaves && !wild_)) continue;
      if (info.kind == CLASS_BRANCH) return branch(opcode);
      if (!info.access_bytes) return encode(opcode, value(), value(), value());
      return encode(opcode, info.rd ? value() : 0, below(6) ? FIRST_POINTER + below(POINTERS) : SP,
                    info.rs2 ? value() : 0);
    }
  }

  std::mt19937 &random_;
  bool wild_;
};

}  // namespace gpuvp::test
