// Reads RV64 ELF executables: loads an image into RAM, and names addresses. No file, however broken, makes it read
// or write out of bounds.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_file {
  const uint8_t *bytes;
  size_t size;
};

// Zeroed memory for an image, and the physical address of its first byte.
struct elf_target {
  uint8_t *bytes;
  uint64_t address, size;
};

struct elf_result {
  uint64_t entry;
  char error[200];  // empty on success; otherwise what is wrong, worded to follow the file's name
};

// Places each segment at its physical address.
struct elf_result elf_load(struct elf_file file, struct elf_target target);

// The name, inside the file, of the function or label that an address lies in, and how far in; or NULL.
const char *elf_symbol_at(struct elf_file file, uint64_t address, uint64_t *offset);

// The byte that the file's segments put at a virtual address. False if none does.
bool elf_read_byte(struct elf_file file, uint64_t address, uint8_t *byte);

// The contents of a section, inside the file. Empty if it has none of that name.
struct elf_section {
  struct elf_file contents;
  uint64_t address;
};
struct elf_section elf_find_section(struct elf_file file, const char *name);

// Visits each function that has a size. Returns the entry point, or 0 if the file is no executable.
uint64_t elf_list_functions(struct elf_file file,
                            void (*visit)(void *context, const char *name, uint64_t address, uint64_t bytes),
                            void *context);
