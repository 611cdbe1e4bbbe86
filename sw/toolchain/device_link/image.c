// Turns the linked ELF file into a kernel image (sw/toolchain/kernel_image.h).
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/machine_code.h"
#include "sw/toolchain/elf_file.h"

enum { PAGE_BYTES = 4096, TABLE_ALIGNMENT = 8 };

struct symbol {
  const char *name;
  uint64_t address, bytes;
  bool is_function;
};

typedef LIST(struct symbol) symbol_list;

static int compare_symbols(const void *left_item, const void *right_item) {
  const struct symbol *left = left_item, *right = right_item;
  if (left->address != right->address) return left->address < right->address ? -1 : 1;
  return strcmp(left->name, right->name);
}

// In order of address.
static symbol_list read_symbols(const struct elf_file *elf) {
  Elf64_Shdr table = elf_file_find_section(elf, ".symtab"), names = elf_file_find_section(elf, ".strtab");
  symbol_list symbols = {0};
  for (size_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol;
    memcpy(&symbol, elf->bytes.data + table.sh_offset + offset, sizeof symbol);
    int type = ELF64_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_OBJECT) continue;
    LIST_APPEND(symbols, (struct symbol){elf_file_text(elf, &names, symbol.st_name), symbol.st_value, symbol.st_size,
                                         type == STT_FUNC});
  }
  if (symbols.count) qsort(symbols.items, symbols.count, sizeof *symbols.items, compare_symbols);
  return symbols;
}

// All zero if there is none.
static struct symbol find_symbol(const symbol_list *symbols, const char *name) {
  LIST_EACH (symbol, *symbols) {
    if (strcmp(symbol->name, name) == 0) return *symbol;
  }
  return (struct symbol){0};
}

static bool measure_kernels(struct program *program, const struct elf_file *elf, const symbol_list *symbols) {
  Elf64_Shdr text = elf_file_find_section(elf, ".text");
  struct machine_code *code =
      machine_code_create(elf->bytes.data + text.sh_offset, text.sh_addr, elf_file_find_section(elf, ".tbss").sh_size);
  LIST_EACH (symbol, *symbols) {
    if (symbol->is_function && symbol->bytes && symbol->address - text.sh_addr < text.sh_size) {
      machine_code_add_function(code, symbol->name, symbol->address, symbol->bytes);
    }
  }
  LIST_EACH (kernel, program->kernels) {
    kernel->entry.entry_address = find_symbol(symbols, kernel->link_name).address;
    if (!kernel->entry.entry_address) return report_error("no code was generated for kernel '%s'", kernel->name);
  }
  if (!machine_code_measure(code, program)) return false;
  LIST_EACH (kernel, program->kernels) apply_launch_bounds(kernel);
  return true;
}

// Such a section comes from a variable's own `section` attribute, or from a part of the C library that needs a process.
static bool check_sections(const struct elf_file *elf) {
  // The linker leaves a few empty relocations in .rela.dyn.
  static const char *const KNOWN[] = {".text", ".rela.dyn", ".rodata", ".data", ".tbss", ".bss"};
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = elf_file_section(elf, i);
    const char *name = elf_file_text(elf, &elf->names, section.sh_name);
    bool known = !(section.sh_flags & SHF_ALLOC) || section.sh_size == 0;
    for (size_t k = 0; k < sizeof KNOWN / sizeof *KNOWN; k++) known |= strcmp(name, KNOWN[k]) == 0;
    if (!known) return report_error("device code needs the section '%s', which a kernel image cannot hold", name);
  }
  return true;
}

// Returns where it went.
static uint32_t append(struct bytes *image, const void *data, size_t size) {
  size_t offset = image->size;
  image->size = round_up(offset + size, TABLE_ALIGNMENT);
  image->data = reallocate(image->data, image->size, 1);
  memset(image->data + offset, 0, image->size - offset);
  if (size) memcpy(image->data + offset, data, size);
  return (uint32_t)offset;
}

static uint32_t append_text(struct bytes *image, const char *text) { return append(image, text, strlen(text) + 1); }

static void append_segments(struct bytes *image, struct kernel_image *header, const struct elf_file *elf) {
  static const char *const SECTIONS[KERNEL_IMAGE_SEGMENTS] = {".text", ".rodata", ".data"};
  uint64_t end = KERNEL_IMAGE_ADDRESS;
  for (int i = 0; i < KERNEL_IMAGE_SEGMENTS; i++) {
    Elf64_Shdr section = elf_file_find_section(elf, SECTIONS[i]);
    Elf64_Shdr zeros = i == KERNEL_IMAGE_DATA ? elf_file_find_section(elf, ".bss") : (Elf64_Shdr){0};
    struct kernel_image_segment *segment = &header->segments[i];
    segment->address = section.sh_size ? section.sh_addr : end;
    segment->memory_bytes = zeros.sh_size ? zeros.sh_addr + zeros.sh_size - segment->address : section.sh_size;

    // A large `__constant__` array is usually all zero.
    const char *contents = elf->bytes.data + section.sh_offset;
    size_t bytes = section.sh_size;
    while (i != KERNEL_IMAGE_CODE && bytes > 0 && contents[bytes - 1] == 0) bytes--;
    segment->file_offset = append(image, contents, bytes);
    segment->file_bytes = (uint32_t)bytes;
    end = round_up(segment->address + segment->memory_bytes, PAGE_BYTES);
  }
  header->memory_bytes = end - KERNEL_IMAGE_ADDRESS;
}

static void append_kernels(struct bytes *image, struct kernel_image *header, struct program *program) {
  LIST_EACH (kernel, program->kernels) {
    kernel->entry.symbol_offset = append_text(image, kernel->symbol);
    kernel->entry.name_offset = append_text(image, kernel->name);
    kernel->entry.argument_count = (uint32_t)kernel->arguments.count;
    kernel->entry.arguments_offset =
        append(image, kernel->arguments.items, kernel->arguments.count * sizeof *kernel->arguments.items);
  }
  header->kernel_count = (uint32_t)program->kernels.count;
  header->kernels_offset = (uint32_t)image->size;
  LIST_EACH (kernel, program->kernels) append(image, &kernel->entry, sizeof kernel->entry);
}

static void append_variables(struct bytes *image, struct kernel_image *header, const struct program *program,
                             const symbol_list *symbols) {
  struct kernel_image_variable *entries = allocate(program->variables.count, sizeof *entries);
  for (size_t i = 0; i < program->variables.count; i++) {
    const struct variable *variable = &program->variables.items[i];
    struct symbol symbol = find_symbol(symbols, variable->link_name);
    bool is_data = symbol.address >= header->segments[KERNEL_IMAGE_DATA].address;
    entries[i] = (struct kernel_image_variable){variable->unit, append_text(image, variable->symbol),
                                                is_data ? KERNEL_IMAGE_DATA : KERNEL_IMAGE_CONSTANTS, symbol.address,
                                                symbol.bytes};
  }
  header->variable_count = (uint32_t)program->variables.count;
  header->variables_offset = append(image, entries, program->variables.count * sizeof *entries);
  free(entries);
}

// Host code names a variable by a stand-in, which clang keeps within the file that defines it. For other files, the
// variable's entry in the image is the stand-in.
static bool write_stand_ins(const struct program *program, const struct kernel_image *header, const char *path) {
  struct bytes script;
  FILE *stream = open_memstream(&script.data, &script.size);
  if (!stream) return report_error("out of memory");
  for (size_t i = 0; i < program->variables.count; i++) {
    fprintf(stream, "PROVIDE(\"%s\" = gpuvp_kernel_image + %zu);\n", program->variables.items[i].symbol,
            header->variables_offset + i * sizeof(struct kernel_image_variable));
  }
  fclose(stream);
  return write_file(path, script.data, script.size);
}

bool write_image(struct program *program, const char *folder) {
  struct bytes contents;
  struct elf_file elf;
  if (!read_file(format_text("%s/device.elf", folder), &contents)) return false;
  if (!elf_file_open(&elf, contents)) return report_error("cannot read the linked device code");
  symbol_list symbols = read_symbols(&elf);
  if (!measure_kernels(program, &elf, &symbols) || !check_sections(&elf)) return false;

  struct kernel_image header = {
      .magic = KERNEL_IMAGE_MAGIC, .version = KERNEL_IMAGE_VERSION, .address = KERNEL_IMAGE_ADDRESS};
  struct bytes image = {0};
  append(&image, &header, sizeof header);
  append_segments(&image, &header, &elf);
  if (header.memory_bytes > KERNEL_IMAGE_MAX_BYTES) {
    return report_error("device code and variables take more than %d MiB", KERNEL_IMAGE_MAX_BYTES >> 20);
  }
  append_kernels(&image, &header, program);
  append_variables(&image, &header, program, &symbols);
  header.print_buffer_address = find_symbol(&symbols, PRINT_BUFFER).address;
  header.heap_address = find_symbol(&symbols, HEAP).address;
  header.file_bytes = image.size;
  memcpy(image.data, &header, sizeof header);
  return write_file(format_text("%s/kernel-image", folder), image.data, image.size) &&
         write_stand_ins(program, &header, format_text("%s/variables.ld", folder));
}
