#include "tests/models/hart/machine.hpp"

#include <elf.h>

namespace gpuvp::test {

uint32_t encode(isa_opcode opcode, unsigned rd, unsigned rs1, unsigned rs2, int64_t immediate) {
  const auto piece = [immediate](unsigned high, unsigned low, unsigned to) {
    return (static_cast<uint32_t>(immediate) >> low & ((2U << (high - low)) - 1)) << to;
  };
  const uint32_t bits = isa_info[opcode].match | rd << 7 | rs1 << 15 | rs2 << 20;
  switch (isa_info[opcode].immediate) {
  case IMMEDIATE_S: return bits | piece(4, 0, 7) | piece(11, 5, 25);
  case IMMEDIATE_B: return bits | piece(11, 11, 7) | piece(4, 1, 8) | piece(10, 5, 25) | piece(12, 12, 31);
  case IMMEDIATE_U: return bits | piece(31, 12, 12);
  case IMMEDIATE_J: return bits | piece(19, 12, 12) | piece(11, 11, 20) | piece(10, 1, 21) | piece(20, 20, 31);
  default: return bits | piece(11, 0, 20);
  }
}

Assembler &Assembler::raw(uint32_t bits) {
  bytes.append(reinterpret_cast<const char *>(&bits), isa_length(bits));
  return *this;
}

Assembler &Assembler::constant(unsigned rd, uint64_t value) {
  if (value < 2048) return with(OP_ADDI, rd, X0, static_cast<int64_t>(value));
  return constant(rd, value >> 11).with(OP_SLLI, rd, rd, 11).with(OP_ORI, rd, rd, static_cast<int64_t>(value & 2047));
}

Assembler &Assembler::at(uint64_t address) {
  bytes.append(address - here(), '\0');
  return *this;
}

std::string elf_image(const std::string &bytes, uint64_t memory_bytes, uint64_t address) {
  struct {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
  } headers{};
  std::memcpy(headers.file.e_ident, ELFMAG, SELFMAG);
  headers.file.e_ident[EI_CLASS] = ELFCLASS64;
  headers.file.e_ident[EI_DATA] = ELFDATA2LSB;
  headers.file.e_ident[EI_VERSION] = EV_CURRENT;
  headers.file.e_version = EV_CURRENT;
  headers.file.e_type = ET_EXEC;
  headers.file.e_machine = EM_RISCV;
  headers.file.e_entry = address;
  headers.file.e_phoff = headers.file.e_ehsize = sizeof headers.file;
  headers.file.e_phentsize = sizeof headers.segment;
  headers.file.e_phnum = 1;
  headers.segment = {PT_LOAD, PF_R | PF_W | PF_X, HART_PAGE_BYTES, address,
                     address, bytes.size(),       memory_bytes,    HART_PAGE_BYTES};
  std::string image(reinterpret_cast<const char *>(&headers), sizeof headers);
  image.resize(HART_PAGE_BYTES);
  return image + bytes;
}

Machine::Machine(const std::string &code, simulation_mode mode, const Adjust &adjust) {
  sparse_memory_init(&memory, 64 * MIB);
  std::memcpy(memory.bytes, code.data(), code.size());
  hart_parameters parameters{};
  host_caches_parameters cache_parameters{};
  parameter_store_defaults(&hart_parameter_table, &parameters);
  parameter_store_defaults(&host_caches_parameter_table, &cache_parameters);
  if (adjust) adjust(parameters, cache_parameters);
  caches = host_caches_create(&cache_parameters, 2, parameters.clock_hertz);

  const hart_bus bus = {this,
                        [](void *context, uint64_t address) {
                          const auto *self = static_cast<Machine *>(context);
                          return address - RAM < self->memory.size ? self->at(address) : nullptr;
                        },
                        [](void *, uint64_t, void *, unsigned, bool) { return false; }};
  const hart_setup setup = {&parameters, 0, bus, &caches->cores[0], {}};
  core = hart_create(&setup);
  hart_set_mode(core, mode);
  change([](hart_state &state) {
    state.pc = RAM;
    state.mstatus = MSTATUS_FS;
  });
}

Machine::~Machine() {
  hart_destroy(core);
  host_caches_destroy(caches);
  sparse_memory_destroy(&memory);
}

void Machine::change(const std::function<void(hart_state &)> &edit) {
  hart_state copy = state();
  edit(copy);
  hart_set_state(core, &copy);
}

void Machine::avoid_fast_loop() {
  static const uint64_t odd_pc = 1;
  const hart_watch watch = {&odd_pc, 1, nullptr, nullptr};
  hart_set_watch(core, &watch);
}

}  // namespace gpuvp::test
