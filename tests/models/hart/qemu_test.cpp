// The instruction set against an independent implementation.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <set>

#include "tests/models/hart/random_program.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace gpuvp::test {
namespace {

std::string run_on_qemu(const RandomProgram &program) {
  const ScratchFolder folder;
  const std::string path = folder.write("random", elf_image(program.image(), RandomProgram::memory_bytes()));
  chmod(path.c_str(), S_IRWXU);
  const Outcome outcome = run_program({"qemu-riscv64", path});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

// `--gtest_repeat=N` goes on through further seeds.
uint64_t next_seed() {
  static uint64_t seed = 0;
  return ++seed;
}

TEST(AgainstQemu, RandomProgramsLogTheSameResultsAndFlags) {
  std::set<std::string> tried;
  for (int count = 0; count < 6; count++) {
    const uint64_t seed = next_seed();
    const RandomProgram program(seed, ISA_RV64GC);
    Machine machine(program.image(), count % 2 ? MODE_AT : MODE_LT);
    ASSERT_EQ(program.first_difference(RandomProgram::run_on(machine), run_on_qemu(program)), "") << "seed " << seed;
    for (size_t trial = 0; trial < RandomProgram::TRIALS; trial++) {
      tried.insert(isa_info[program.instruction(trial).opcode].mnemonic);
    }
  }
  // RV64GC has 156 instructions, of which two are fences, two are calls, and six are for CSRs.
  EXPECT_EQ(tried.size(), 146U);
}

uint64_t bit_operation(isa_opcode opcode, uint64_t a, uint64_t b) {
#define BIT_CASE(name, expression) \
  case OP_##name: return expression;
  switch (opcode) {
    ISA_BIT_REGISTER_OPERATIONS(BIT_CASE)
    ISA_BIT_IMMEDIATE_OPERATIONS(BIT_CASE)
  default: return 0;
  }
}

// Only SMs have these, so the expressions are checked rather than a core.
TEST(AgainstQemu, ZbaAndZbbComputeTheSame) {
  const RandomProgram program(next_seed(), ISA_ZBA | ISA_ZBB);
  const std::string log = run_on_qemu(program);
  ASSERT_EQ(log.size(), RandomProgram::TRIALS * RandomProgram::ROUNDS * sizeof(RandomProgram::Record));
  for (size_t index = 0; index < log.size() / sizeof(RandomProgram::Record); index++) {
    const isa_instruction &instruction = program.instruction(index);
    const uint64_t a = instruction.rs1 ? program.inputs(index).a : 0;
    uint64_t b = instruction.rs2 == instruction.rs1 ? a : instruction.rs2 ? program.inputs(index).b : 0;
    if (isa_info[instruction.opcode].immediate) b = static_cast<uint64_t>(instruction.immediate);
    // QEMU 7.2 counts on into the upper word here.
    if (instruction.opcode == OP_CTZW && isa_word(a) == 0) continue;
    RandomProgram::Record record{};
    std::memcpy(&record, &log[index * sizeof record], sizeof record);
    ASSERT_EQ(instruction.rd ? bit_operation(static_cast<isa_opcode>(instruction.opcode), a, b) : 0, record.result)
        << program.describe(index);
  }
}

}  // namespace
}  // namespace gpuvp::test
