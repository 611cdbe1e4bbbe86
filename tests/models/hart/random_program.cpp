#include "tests/models/hart/random_program.hpp"

#include <sstream>

namespace gpuvp::test {
namespace {

// Trials may use every register below these.
enum : unsigned { ROUNDS_LEFT = 27, SCRATCH, TEMPORARY, INPUT, LOG };

constexpr uint64_t SCRATCH_ADDRESS = RAM + 0x40000;  // on a page boundary, which accesses straddle
constexpr uint64_t INPUT_ADDRESS = RAM + 0x42000, LOG_ADDRESS = RAM + 0x200000;
constexpr uint64_t LOG_BYTES = RandomProgram::TRIALS * RandomProgram::ROUNDS * sizeof(RandomProgram::Record);
constexpr int LONGEST_SKIP_BYTES = 254, LINUX_WRITE = 64, LINUX_EXIT = 93;

}  // namespace

uint64_t awkward_integer(std::mt19937_64 &random) {
  const unsigned edges[] = {0, 7, 15, 24, 31, 32, 53, 63};
  const uint64_t edge = (uint64_t{1} << edges[random() % 8]) + random() % 3 - 1;
  switch (random() % 6) {
  case 0: return edge;
  case 1: return 0 - edge;
  case 2: return random() >> random() % 64;
  case 3: return random() << random() % 64;
  case 4: return isa_word(random());
  default: return random();
  }
}

uint64_t awkward_float(std::mt19937_64 &random, bool is_double) {
  const unsigned fraction_bits = is_double ? 52 : 23;
  const uint64_t top = is_double ? 2047 : 255, bias = top / 2, ones = (uint64_t{1} << fraction_bits) - 1;
  const uint64_t near = random() % 3;
  const uint64_t exponents[] = {0,
                                near,
                                top - near,
                                bias - near,
                                bias + near,
                                bias + 30 + near,
                                bias + 62 + near,
                                bias / 2 + near,
                                bias + random() % 60,
                                bias - 125 - near,  // where a float underflows
                                bias + 127,
                                random() % top};
  const uint64_t fractions[] = {0,
                                ones,
                                near,
                                random(),
                                random() << random() % fraction_bits,
                                ones << random() % fraction_bits,
                                ones >> random() % fraction_bits,
                                random() << (fraction_bits - 3)};
  const uint64_t sign = random() % 2 * (top + 1), exponent = exponents[random() % 12];
  return (sign | exponent) << fraction_bits | (fractions[random() % 8] & ones);
}

RandomProgram::RandomProgram(uint64_t seed, unsigned extensions) : random_(seed), extensions_(extensions) {
  for (unsigned index = 1; index < ROUNDS_LEFT; index++) code_.constant(index, random_());
  code_.constant(ROUNDS_LEFT, ROUNDS).constant(SCRATCH, SCRATCH_ADDRESS - 3);
  code_.constant(INPUT, INPUT_ADDRESS).constant(LOG, LOG_ADDRESS);
  const uint64_t round_start = code_.here();
  while (trials_.size() < TRIALS) add_trial();
  code_.with(OP_ADDI, ROUNDS_LEFT, ROUNDS_LEFT, -1).branch(OP_BEQ, ROUNDS_LEFT, X0, code_.here() + 8).jump(round_start);
  code_.constant(A0, 1).constant(A1, LOG_ADDRESS).constant(A2, LOG_BYTES).constant(A7, LINUX_WRITE).op(OP_ECALL);
  code_.constant(A0, 0).constant(A7, LINUX_EXIT).op(OP_ECALL);

  code_.at(SCRATCH_ADDRESS - HART_PAGE_BYTES);
  while (code_.here() < INPUT_ADDRESS) code_.bytes += static_cast<char>(random_());
  while (inputs_.size() < TRIALS * ROUNDS) inputs_.push_back(pick_inputs(instruction(inputs_.size())));
  code_.bytes.append(reinterpret_cast<const char *>(inputs_.data()), inputs_.size() * sizeof(Inputs));
}

uint64_t RandomProgram::memory_bytes() { return LOG_ADDRESS + LOG_BYTES - RAM; }

bool RandomProgram::suits(const isa_instruction &instruction) const {
  const struct isa_info &info = isa_info[instruction.opcode];
  const auto reserved = [](unsigned file, unsigned index) { return file == FILE_INTEGER && index >= ROUNDS_LEFT; };
  if (reserved(info.rd, instruction.rd) || reserved(info.rs1, instruction.rs1) || reserved(info.rs2, instruction.rs2)) {
    return false;
  }
  if ((info.access_bytes || instruction.opcode == OP_JALR) && instruction.rs1 == X0) return false;
  if (info.kind == CLASS_BRANCH || instruction.opcode == OP_JAL) {
    return instruction.immediate >= instruction.length && instruction.immediate <= LONGEST_SKIP_BYTES;
  }
  return info.kind != CLASS_ILLEGAL && info.kind != CLASS_SYSTEM && info.kind != CLASS_CSR && info.kind != CLASS_FENCE;
}

uint32_t RandomProgram::pick_instruction() {
  for (;;) {
    const bool compressed = random_() % 8 == 0;
    const struct isa_info &info = isa_info[random_() % ISA_OPCODE_COUNT];
    if (!compressed && !(info.extension & extensions_)) continue;
    // Rare fields, such as a short jump's, need many tries.
    for (int attempt = 0; attempt < (info.kind == CLASS_JUMP ? 20000 : 100); attempt++) {
      const auto noise = static_cast<uint32_t>(random_());
      const uint32_t bits = compressed ? noise & 0xffff : info.match | (noise & ~info.mask);
      if ((isa_length(bits) == 2) == compressed && suits(isa_decode(bits, extensions_))) return bits;
    }
  }
}

void RandomProgram::add_instruction(uint32_t bits, const isa_instruction &instruction) {
  const struct isa_info &info = isa_info[instruction.opcode];
  const uint32_t count_in_temporary = 0x0e85;  // c.addi t4, 1
  const unsigned base = instruction.rs1;
  int skipped_bytes = 0;
  if (info.kind == CLASS_ATOMIC) {
    code_.with(OP_ANDI, base, SCRATCH, -8);
    // An sc elsewhere ends any old reservation, whose fate after the core's own stores the ISA leaves open.
    const bool conditional = instruction.opcode == OP_SC_W || instruction.opcode == OP_SC_D;
    if (conditional) code_.op(OP_SC_D, X0, LOG, X0);
    if (conditional && random_() % 4) code_.op(instruction.opcode == OP_SC_W ? OP_LR_W : OP_LR_D, TEMPORARY, base);
  } else if (info.access_bytes) {
    code_.with(OP_ADDI, base, SCRATCH, random_() % 4 ? 3 : ~instruction.immediate);
    code_.with(OP_ADDI, TEMPORARY, base, instruction.immediate);
  } else if (instruction.opcode == OP_JALR) {
    skipped_bytes = 4;
    code_.op(OP_AUIPC, base).with(OP_ADDI, base, base, ~instruction.immediate);
    code_.with(OP_ADDI, base, base, 1 + 12 + instruction.length + skipped_bytes + static_cast<int>(random_() % 2));
  } else if (info.kind == CLASS_BRANCH || info.kind == CLASS_JUMP) {
    skipped_bytes = instruction.immediate - instruction.length;
  }
  code_.raw(bits);
  for (; skipped_bytes > 0; skipped_bytes -= 2) code_.raw(count_in_temporary);
  if (info.kind == CLASS_STORE) code_.with(OP_LD, TEMPORARY, TEMPORARY, 0);
  if (info.kind == CLASS_ATOMIC) code_.with(OP_LD, TEMPORARY, SCRATCH, -5);
}

// Common instructions side by side, as the fast loop pairs them. Their results pile up in x1 to x4.
void RandomProgram::add_filler() {
  const isa_opcode opcodes[] = {OP_ADDI, OP_ADD, OP_ADDIW, OP_ADDW, OP_SLLI, OP_SRLI, OP_ANDI, OP_LD,
                                OP_LW,   OP_LBU, OP_SD,    OP_SW,   OP_SB,   OP_BNE,  OP_BLT};
  for (uint64_t count = random_() % 4; count > 0; count--) {
    const isa_opcode opcode = opcodes[random_() % std::size(opcodes)];
    const struct isa_info &info = isa_info[opcode];
    const auto pick = [this](unsigned file) { return file ? static_cast<unsigned>(1 + random_() % 4) : 0; };
    const unsigned rd = pick(info.rd), rs1 = info.access_bytes ? SCRATCH : pick(info.rs1), rs2 = pick(info.rs2);
    const auto immediate = static_cast<int64_t>(info.kind == CLASS_BRANCH ? 4 : info.immediate ? random_() % 64 : 0);
    code_.raw(encode(opcode, rd, rs1, rs2, immediate));
  }
}

void RandomProgram::add_trial() {
  const uint32_t bits = pick_instruction();
  const isa_instruction instruction = isa_decode(bits, extensions_);
  const struct isa_info &info = isa_info[instruction.opcode];
  trials_.push_back(instruction);
  const auto load = [this](unsigned file, unsigned index, int offset) {
    if (file) code_.with(file == FILE_FLOAT ? OP_FLD : OP_LD, index, INPUT, offset);
  };
  if (random_() % 8 == 0) code_.with(OP_CSRRWI, X0, random_() % 2 ? 0 : random_() % 5, CSR_FRM);
  // The native short cuts differ once the inexact flag is set.
  code_.with(OP_CSRRWI, X0, random_() % 4 ? 0 : FLAG_INEXACT, CSR_FFLAGS);
  add_filler();
  code_.op(OP_XOR, TEMPORARY, 1, 2).op(OP_ADD, TEMPORARY, TEMPORARY, 3).op(OP_ADD, TEMPORARY, TEMPORARY, 4);
  load(info.rs3, instruction.rs3, 16);
  load(info.rs2, instruction.rs2, 8);
  load(info.rs1, instruction.rs1, 0);
  add_instruction(bits, instruction);

  // Above the flags lies whatever the trial left in the temporary register.
  code_.store(info.rd == FILE_FLOAT ? OP_FSD : OP_SD, instruction.rd, LOG).store(OP_SD, TEMPORARY, LOG, 8);
  code_.with(OP_LBU, TEMPORARY, LOG, 8).store(OP_SB, TEMPORARY, LOG, 15);
  code_.with(OP_CSRRS, TEMPORARY, X0, CSR_FFLAGS).store(OP_SB, TEMPORARY, LOG, 8);
  code_.with(OP_ADDI, INPUT, INPUT, sizeof(Inputs)).with(OP_ADDI, LOG, LOG, sizeof(Record));
}

RandomProgram::Inputs RandomProgram::pick_inputs(const isa_instruction &instruction) {
  const struct isa_info &info = isa_info[instruction.opcode];
  const bool is_double = info.extension == ISA_D && instruction.opcode != OP_FCVT_D_S;
  const auto pick = [&](unsigned file) {
    if (file != FILE_FLOAT) return awkward_integer(random_);
    const uint64_t bits = awkward_float(random_, is_double);
    return is_double || random_() % 64 == 0 ? bits : isa_box(bits);
  };
  Inputs inputs = {pick(info.rs1), pick(info.rs2), pick(info.rs3)};
  // Near-equal operands make comparisons close, and sums cancel.
  if (random_() % 4 == 0) inputs.b = inputs.a ^ random_() % 2;
  if (info.rs3 && random_() % 4 == 0) {
    unsigned flags = 0;
    inputs.c = isa_float_compute(is_double ? OP_FMUL_D : OP_FMUL_S, inputs.a, inputs.b, 0, ROUND_TO_ZERO, &flags);
  }
  return inputs;
}

std::string RandomProgram::run_on(Machine &machine) {
  const uint64_t handler = SCRATCH_ADDRESS - 2 * HART_PAGE_BYTES;
  machine.put(handler, encode(OP_WFI));
  machine.change([handler](hart_state &state) {
    state.privilege = PRIVILEGE_USER;
    state.machine.tvec = handler;
  });
  if (machine.run() != HART_SLEEPING || machine.state().machine.cause != EXCEPTION_USER_CALL) return "";
  return {reinterpret_cast<const char *>(machine.at(machine.x(A1))), machine.x(A2)};
}

std::string RandomProgram::describe(size_t index) const {
  char text[80];
  isa_disassemble(&instruction(index), 0, text, sizeof text);
  std::ostringstream line;
  line << text << std::hex << " on " << inputs(index).a << ", " << inputs(index).b << ", " << inputs(index).c;
  return line.str();
}

std::string RandomProgram::first_difference(const std::string &log, const std::string &expected_log) const {
  if (log.size() != LOG_BYTES || expected_log.size() != LOG_BYTES) return "a run did not reach its end";
  if (log == expected_log) return "";
  size_t byte = 0;
  while (log[byte] == expected_log[byte]) byte++;
  const size_t index = byte / sizeof(Record);
  Record got{}, expected{};
  std::memcpy(&got, &log[index * sizeof got], sizeof got);
  std::memcpy(&expected, &expected_log[index * sizeof got], sizeof got);
  std::ostringstream line;
  line << describe(index) << std::hex << " logs " << got.result << " " << got.flags << ", not " << expected.result
       << " " << expected.flags;
  return line.str();
}

}  // namespace gpuvp::test
