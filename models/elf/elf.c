#include "models/elf/elf.h"

#include <elf.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool fits(uint64_t offset, uint64_t bytes, uint64_t size) { return offset <= size && bytes <= size - offset; }

// Copies out the index-th of an array of records.
static bool read_record(struct elf_file file, uint64_t offset, uint64_t index, void *record, size_t bytes) {
  if (index >= file.size || !fits(offset, (index + 1) * bytes, file.size)) return false;
  memcpy(record, file.bytes + offset + index * bytes, bytes);
  return true;
}

__attribute__((format(printf, 1, 2))) static struct elf_result failure(const char *format, ...) {
  struct elf_result result = {0};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(result.error, sizeof result.error, format, arguments);
  va_end(arguments);
  return result;
}

static const char *read_header(struct elf_file file, Elf64_Ehdr *header) {
  if (file.size < SELFMAG || memcmp(file.bytes, ELFMAG, SELFMAG) != 0) return "is not an ELF file";
  if (!read_record(file, 0, 0, header, sizeof *header)) return "is cut short: it ends inside its ELF header";
  if (header->e_machine != EM_RISCV || header->e_ident[EI_DATA] != ELFDATA2LSB) return "is not built for RISC-V";
  if (header->e_ident[EI_CLASS] != ELFCLASS64) return "is built for 32-bit RISC-V, and the host is RV64";
  if (header->e_type != ET_EXEC) return "is not an executable at fixed addresses: link it with -static";
  if (header->e_phentsize != sizeof(Elf64_Phdr)) return "is damaged: its program headers have the wrong size";
  return NULL;
}

// A linker that is told to put code at the start of RAM maps the file's headers, and padding, just below it.
static void drop_headers_below(uint64_t address, struct elf_file file, const Elf64_Ehdr *header, Elf64_Phdr *segment) {
  if (segment->p_offset != 0 || segment->p_paddr >= address || address - segment->p_paddr > segment->p_filesz) return;
  uint64_t below = address - segment->p_paddr;
  for (uint64_t offset = header->e_phoff + header->e_phnum * sizeof *segment; offset < below; offset++) {
    if (file.bytes[offset]) return;
  }
  segment->p_offset += below;
  segment->p_paddr += below;
  segment->p_filesz -= below;
  segment->p_memsz -= below;
}

struct elf_result elf_load(struct elf_file file, struct elf_target target) {
  Elf64_Ehdr header;
  const char *problem = read_header(file, &header);
  if (problem) return failure("%s", problem);

  bool holds_entry = false;
  for (unsigned index = 0; index < header.e_phnum; index++) {
    Elf64_Phdr segment;
    if (!read_record(file, header.e_phoff, index, &segment, sizeof segment)) {
      return failure("is cut short: it ends before program header %u", index);
    }
    if (segment.p_type == PT_INTERP) return failure("needs a dynamic linker: link it with -static");
    if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
    if (segment.p_filesz > segment.p_memsz) return failure("is damaged: segment %u is smaller than its data", index);
    if (segment.p_filesz && !fits(segment.p_offset, segment.p_filesz, file.size)) {
      return failure("is cut short: it ends inside segment %u", index);
    }
    drop_headers_below(target.address, file, &header, &segment);
    uint64_t place = segment.p_paddr - target.address;
    if (!fits(place, segment.p_memsz, target.size)) {
      return failure("has a segment of %" PRIu64 " bytes at 0x%" PRIx64 ", but an image must lie in RAM from 0x%" PRIx64
                     " to 0x%" PRIx64,
                     segment.p_memsz, segment.p_paddr, target.address, target.address + target.size - 1);
    }
    if (segment.p_filesz) memcpy(target.bytes + place, file.bytes + segment.p_offset, segment.p_filesz);
    holds_entry |= header.e_entry - segment.p_paddr < segment.p_filesz;
  }
  if (!holds_entry || header.e_entry % 2) {
    return failure("has its entry point at 0x%" PRIx64 ", where it loads no instruction", header.e_entry);
  }
  return (struct elf_result){.entry = header.e_entry};
}

static const char *string_at(struct elf_file file, const Elf64_Shdr *strings, uint64_t offset) {
  if (!fits(strings->sh_offset, strings->sh_size, file.size) || offset >= strings->sh_size) return NULL;
  const char *text = (const char *)file.bytes + strings->sh_offset + offset;
  return memchr(text, 0, strings->sh_size - offset) ? text : NULL;
}

// A label has no size, and reaches to the end of its section.
static bool covers(struct elf_file file, const Elf64_Ehdr *header, const Elf64_Sym *symbol, uint64_t address) {
  if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size) {
    return address - symbol->st_value < symbol->st_size;
  }
  Elf64_Shdr section;
  return ELF64_ST_TYPE(symbol->st_info) <= STT_FUNC && symbol->st_value <= address &&
         symbol->st_shndx < header->e_shnum &&
         read_record(file, header->e_shoff, symbol->st_shndx, &section, sizeof section) &&
         (section.sh_flags & SHF_EXECINSTR) && address - section.sh_addr < section.sh_size;
}

static bool find_symbols(struct elf_file file, const Elf64_Ehdr *header, Elf64_Shdr *symbols, Elf64_Shdr *strings) {
  for (unsigned i = 0; i < header->e_shnum && read_record(file, header->e_shoff, i, symbols, sizeof *symbols); i++) {
    if (symbols->sh_type == SHT_SYMTAB)
      return read_record(file, header->e_shoff, symbols->sh_link, strings, sizeof *strings);
  }
  return false;
}

const char *elf_symbol_at(struct elf_file file, uint64_t address, uint64_t *offset) {
  Elf64_Ehdr header;
  Elf64_Shdr symbols, strings;
  if (read_header(file, &header) || !find_symbols(file, &header, &symbols, &strings)) return NULL;

  const char *nearest = NULL;
  Elf64_Sym symbol;
  for (uint64_t index = 0; index < symbols.sh_size / sizeof symbol; index++) {
    if (!read_record(file, symbols.sh_offset, index, &symbol, sizeof symbol)) break;
    const char *name = string_at(file, &strings, symbol.st_name);
    // The assembler's own marks start with a dollar or a dot.
    if (!name || strchr("$.", name[0]) || !covers(file, &header, &symbol, address)) continue;
    if (nearest && address - symbol.st_value >= *offset) continue;
    nearest = name;
    *offset = address - symbol.st_value;
  }
  return nearest;
}

bool elf_read_byte(struct elf_file file, uint64_t address, uint8_t *byte) {
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  if (read_header(file, &header)) return false;
  for (unsigned i = 0; i < header.e_phnum && read_record(file, header.e_phoff, i, &segment, sizeof segment); i++) {
    uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
    *byte = 0;
    return offset >= segment.p_filesz || read_record(file, segment.p_offset, offset, byte, 1);
  }
  return false;
}

struct elf_section elf_find_section(struct elf_file file, const char *name) {
  Elf64_Ehdr header;
  Elf64_Shdr names, section;
  if (read_header(file, &header) || !read_record(file, header.e_shoff, header.e_shstrndx, &names, sizeof names)) {
    return (struct elf_section){0};
  }
  for (unsigned i = 0; i < header.e_shnum && read_record(file, header.e_shoff, i, &section, sizeof section); i++) {
    const char *found = string_at(file, &names, section.sh_name);
    if (found && strcmp(found, name) == 0 && fits(section.sh_offset, section.sh_size, file.size)) {
      return (struct elf_section){{file.bytes + section.sh_offset, section.sh_size}, section.sh_addr};
    }
  }
  return (struct elf_section){0};
}

uint64_t elf_list_functions(struct elf_file file,
                            void (*visit)(void *context, const char *name, uint64_t address, uint64_t bytes),
                            void *context) {
  Elf64_Ehdr header;
  Elf64_Shdr symbols, strings;
  Elf64_Sym symbol;
  if (read_header(file, &header)) return 0;
  if (!find_symbols(file, &header, &symbols, &strings)) return header.e_entry;
  for (uint64_t i = 0;
       i < symbols.sh_size / sizeof symbol && read_record(file, symbols.sh_offset, i, &symbol, sizeof symbol); i++) {
    const char *name = string_at(file, &strings, symbol.st_name);
    if (name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size) {
      visit(context, name, symbol.st_value, symbol.st_size);
    }
  }
  return header.e_entry;
}
