// A seeded program that tries random instructions on awkward values, and logs each result with the floating-point
// flags. It is a Linux program, whose first system call writes the log to stdout and whose second exits.
#pragma once

#include <random>

#include "tests/models/hart/machine.hpp"

namespace gpuvp::test {

// Bits that sit at the edges of ranges and of rounding far more often than uniform ones do.
uint64_t awkward_integer(std::mt19937_64 &random);
uint64_t awkward_float(std::mt19937_64 &random, bool is_double);

class RandomProgram {
 public:
  static constexpr size_t TRIALS = 1500, ROUNDS = 32;

  struct Inputs {
    uint64_t a, b, c;
  };
  struct Record {
    uint64_t result, flags;
  };

  // The same trials run in each round, on new inputs.
  RandomProgram(uint64_t seed, unsigned extensions);

  const std::string &image() const { return code_.bytes; }
  static uint64_t memory_bytes();
  // Runs the program up to its first system call, and returns what that would write.
  static std::string run_on(Machine &machine);

  // These take the index of a record in the log.
  const isa_instruction &instruction(size_t index) const { return trials_[index % TRIALS]; }
  const Inputs &inputs(size_t index) const { return inputs_[index]; }
  std::string describe(size_t index) const;

  // Empty if the logs agree.
  std::string first_difference(const std::string &log, const std::string &expected_log) const;

 private:
  uint32_t pick_instruction();
  bool suits(const isa_instruction &instruction) const;
  void add_trial();
  void add_instruction(uint32_t bits, const isa_instruction &instruction);
  void add_filler();
  Inputs pick_inputs(const isa_instruction &instruction);

  std::mt19937_64 random_;
  unsigned extensions_;
  Assembler code_;
  std::vector<isa_instruction> trials_;
  std::vector<Inputs> inputs_;
};

}  // namespace gpuvp::test
