// The table, the decoder and the arithmetic, alone.
#include <gtest/gtest.h>

#include "tests/models/hart/random_program.hpp"

extern "C" {
#include "models/isa/soft_float.h"
#include "models/registers/kernel_abi.h"
}

namespace gpuvp::test {
namespace {

std::string disassembled(uint32_t bits, unsigned extensions = ISA_SM_EXTENSIONS) {
  const isa_instruction instruction = isa_decode(bits, extensions);
  char text[80];
  isa_disassemble(&instruction, 0x1000, text, sizeof text);
  return text;
}

TEST(Isa, NoEncodingMatchesTwoLinesOfTheTable) {
  for (int first = 1; first < ISA_OPCODE_COUNT; first++) {
    const struct isa_info &one = isa_info[first];
    EXPECT_EQ(one.match & ~one.mask, 0U) << one.mnemonic;
    for (int second = 1; second < first; second++) {
      const struct isa_info &other = isa_info[second];
      EXPECT_NE((one.match ^ other.match) & one.mask & other.mask, 0U) << one.mnemonic << " " << other.mnemonic;
    }
  }
}

TEST(Isa, DisassemblesEachFormat) {
  EXPECT_EQ(disassembled(0xff010513), "addi a0, sp, -16");
  EXPECT_EQ(disassembled(0x00b53423), "sd a1, 8(a0)");
  EXPECT_EQ(disassembled(0xfeb50ee3), "beq a0, a1, 0xffc");
  EXPECT_EQ(disassembled(0x12345537), "lui a0, 0x12345");
  EXPECT_EQ(disassembled(0x68c59543), "fmadd.s fa0, fa1, fa2, fa3, rtz");
  EXPECT_EQ(disassembled(0x0021d573), "csrrwi a0, 0x2, 3");
  EXPECT_EQ(disassembled(0x0ec5d533), "czero.eqz a0, a1, a2");
}

TEST(Isa, CompressedJumpsReachBackwards) {
  EXPECT_EQ(disassembled(0xb001), "jal zero, 0x800");
  EXPECT_EQ(disassembled(0xbffd), "jal zero, 0xffe");
  EXPECT_EQ(disassembled(0xd101), "beq a0, zero, 0xf00");
  EXPECT_EQ(isa_decode(0xd101, ISA_RV64GC).length, 2);
}

TEST(Isa, ReservedEncodingsAndAbsentExtensionsAreIllegal) {
  // Zero; c.addi4spn, c.addi16sp and c.lui of 0; c.addiw, c.lwsp, c.ldsp and c.jr with x0; gaps; fadd.s in mode 5.
  for (const uint32_t bits : {0x0000, 0x0004, 0x6101, 0x6501, 0x2001, 0x4002, 0x6002, 0x8002, 0x8000, 0x9c41, 0x5053}) {
    EXPECT_EQ(disassembled(bits), "illegal") << std::hex << bits;
  }
  EXPECT_EQ(disassembled(encode(OP_MRET)), "illegal");
  EXPECT_EQ(disassembled(encode(OP_SH1ADD), ISA_HOST_EXTENSIONS), "illegal");
  EXPECT_EQ(disassembled(0x0001, ISA_I), "illegal");
}

TEST(Isa, CustomInstructionsFollowTheKernelAbi) {
  EXPECT_EQ(disassembled(KERNEL_OPCODE_WARP), "barrier zero");
  EXPECT_EQ(disassembled(0x68c5a50b | KERNEL_SHUFFLE_DOWN << 25), "fshuffle fa0, fa1, a2, a3, 2");
  EXPECT_EQ(disassembled(KERNEL_OPCODE_VOLATILE_LOAD | 6 << 12), "volatile.lwu zero, 0(zero)");
  EXPECT_EQ(disassembled(KERNEL_OPCODE_VOLATILE_STORE | 3 << 12), "volatile.sd zero, 0(zero)");
  const auto atomic = [](uint32_t function, uint32_t width) {
    return isa_decode(0x2f | width << 12 | function << 27, ISA_SM_EXTENSIONS).opcode;
  };
  EXPECT_EQ(atomic(KERNEL_ATOMIC_COMPARE_AND_SWAP, 2), OP_AMOCAS_W);
  EXPECT_EQ(atomic(KERNEL_ATOMIC_FLOAT_ADD, 3), OP_AMOFADD_D);
  EXPECT_EQ(atomic(KERNEL_ATOMIC_INCREMENT, 2), OP_AMOINC_W);
  EXPECT_EQ(atomic(KERNEL_ATOMIC_DECREMENT, 3), OP_AMODEC_D);
}

TEST(Isa, BitOperationsThatQemuCannotJudge) {
  EXPECT_EQ(isa_CTZW(uint64_t{1} << 45, 0), 32U);
  EXPECT_EQ(isa_CZERO_EQZ(7, 0), 0U);
  EXPECT_EQ(isa_CZERO_EQZ(7, 2), 7U);
  EXPECT_EQ(isa_CZERO_NEZ(7, 0), 7U);
  EXPECT_EQ(isa_CZERO_NEZ(7, 2), 0U);
}

using BitsAndFlags = std::pair<uint64_t, unsigned>;

BitsAndFlags single(isa_opcode opcode, uint32_t a, uint32_t b, uint32_t c = 0, isa_rounding mode = ROUND_NEAREST_EVEN) {
  unsigned flags = 0;
  const uint64_t result = isa_float_compute(opcode, isa_box(a), isa_box(b), isa_box(c), mode, &flags);
  return {isa_unbox(result), flags};
}

TEST(Float, ATieRoundsByTheMode) {
  const uint32_t one = 0x3f800000, half_a_unit = 0x33800000;
  EXPECT_EQ(single(OP_FADD_S, one, half_a_unit), BitsAndFlags(one, FLAG_INEXACT));
  EXPECT_EQ(single(OP_FADD_S, one, half_a_unit, 0, ROUND_NEAREST_AWAY), BitsAndFlags(one + 1, FLAG_INEXACT));
  EXPECT_EQ(single(OP_FSUB_S, one, one, 0, ROUND_DOWN), BitsAndFlags(0x80000000, 0));
}

TEST(Float, TininessIsJudgedAfterRounding) {
  // Both round to the least normal number, but only the second would with an unbounded exponent too.
  EXPECT_EQ(single(OP_FMUL_S, 0x3f7fffff, 0x00800000), BitsAndFlags(0x00800000, FLAG_UNDERFLOW | FLAG_INEXACT));
  EXPECT_EQ(single(OP_FMUL_S, 0x3f7ffffe, 0x00800001), BitsAndFlags(0x00800000, FLAG_INEXACT));
}

TEST(Float, AFusedSumRoundsOnce) {
  // (1 + 2^-12)^2 lies midway between two floats, and 2^-100 tips it. Rounding to a double first would lose that.
  EXPECT_EQ(single(OP_FMADD_S, 0x3f800800, 0x3f800800, 0x0d800000), BitsAndFlags(0x3f801001, FLAG_INEXACT));
}

void compare_native_with_soft(std::mt19937_64 &random, bool is_double) {
  const float_format format = is_double ? float_format{11, 52} : float_format{8, 23};
  const uint64_t a = awkward_float(random, is_double), b = awkward_float(random, is_double);
  const uint64_t c = awkward_float(random, is_double), box = is_double ? 0 : isa_box(0);
  const unsigned first_flags = random() % 2 ? FLAG_INEXACT : 0;
  unsigned soft_flags = first_flags;
  const float_environment nearest = {ROUND_NEAREST_EVEN, &soft_flags};
  const auto check = [&](isa_opcode for_single, isa_opcode for_double, uint64_t soft) {
    const isa_opcode opcode = is_double ? for_double : for_single;
    unsigned flags = first_flags;
    if (isa_float_compute(opcode, a | box, b | box, c | box, ROUND_NEAREST_EVEN, &flags) != (soft | box) ||
        flags != soft_flags) {
      ADD_FAILURE() << isa_info[opcode].mnemonic << std::hex << " " << a << " " << b << " " << c;
    }
    soft_flags = first_flags;
  };
  check(OP_FADD_S, OP_FADD_D, soft_add(format, a, b, nearest));
  check(OP_FMUL_S, OP_FMUL_D, soft_multiply(format, a, b, nearest));
  check(OP_FDIV_S, OP_FDIV_D, soft_divide(format, a, b, nearest));
  check(OP_FSQRT_S, OP_FSQRT_D, soft_square_root(format, a, nearest));
  check(OP_FMADD_S, OP_FMADD_D, soft_multiply_add(format, a, b, c, nearest));
}

TEST(Float, NativeShortCutsAgreeWithTheSoftRoutines) {
  std::mt19937_64 random(1);
  for (int count = 0; count < 100000 && !HasFailure(); count++) compare_native_with_soft(random, count % 2);
}

}  // namespace
}  // namespace gpuvp::test
