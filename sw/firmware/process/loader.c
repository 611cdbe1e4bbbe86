#include "sw/firmware/process/loader.h"

#include <linux/auxvec.h>
#include <linux/elf.h>
#include <linux/errno.h>

#include "sw/firmware/machine/riscv.h"
#include "sw/firmware/memory/paging.h"

#define POSITION_INDEPENDENT_BASE UINT64_C(0x200000)
#define MAX_SEGMENTS 64
#define READ_WRITE (PROT_READ | PROT_WRITE)

// Without it, localtime() would read the time zone of the machine that runs the simulator.
static const char environment[] = "TZ=UTC0";

struct program {
  Elf64_Ehdr header;
  Elf64_Phdr segments[MAX_SEGMENTS];
  uint64_t segments_address;  // where the process can read that table
};

static bool read_exactly(struct file *image, void *buffer, uint64_t bytes, uint64_t offset) {
  return offset <= INT64_MAX && image->type->transfer(image, FILE_READ, buffer, bytes, offset) == (long)bytes;
}

static const char *read_headers(struct file *image, struct program *program) {
  Elf64_Ehdr *header = &program->header;
  if (!read_exactly(image, header, sizeof *header, 0) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) {
    return "it is not an ELF file";
  }
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_RISCV) {
    return "it is not for 64-bit RISC-V; build it with `gpuvp cc`";
  }
  if (header->e_type != ET_EXEC && header->e_type != ET_DYN) return "it is not a linked program";
  if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > MAX_SEGMENTS ||
      !read_exactly(image, program->segments, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff)) {
    return "its table of segments is damaged";
  }

  uint64_t base = header->e_type == ET_DYN ? POSITION_INDEPENDENT_BASE : 0;
  header->e_entry += base;
  for (Elf64_Phdr *segment = program->segments; segment < program->segments + header->e_phnum; segment++) {
    if (segment->p_type == PT_INTERP) return "it is linked dynamically; link it with -static";
    segment->p_vaddr += base;
  }
  return NULL;
}

static bool is_loaded(const Elf64_Phdr *segment) { return segment->p_type == PT_LOAD && segment->p_memsz; }

static const char *load_segments(struct address_space *space, struct file *image, struct program *program) {
  uint64_t loaded_end = 0;
  for (const Elf64_Phdr *segment = program->segments; segment < program->segments + program->header.e_phnum;
       segment++) {
    if (!is_loaded(segment)) continue;
    if (segment->p_vaddr < loaded_end || segment->p_filesz > segment->p_memsz || segment->p_offset > INT64_MAX) {
      return "its table of segments is damaged";
    }
    if (!space_allows(segment->p_vaddr, segment->p_memsz) || segment->p_vaddr >= GPUVP_RESERVED_START) {
      return "it has a segment outside the addresses from 64 KiB to 64 GiB";
    }
    struct area area = {.start = max(align_down(segment->p_vaddr, PAGE_BYTES), align_up(loaded_end, PAGE_BYTES)),
                        .end = align_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES),
                        .protection = READ_WRITE};
    if (segment->p_filesz > frames_free_bytes() || (area.start < area.end && space_map(space, &area) < 0)) {
      return LOADER_OUT_OF_MEMORY;
    }
    long read = file_transfer_user(image, FILE_READ, space, segment->p_vaddr, segment->p_filesz, segment->p_offset);
    if (read != (long)segment->p_filesz) {
      return frames_free_bytes() > PAGE_BYTES ? "the file is cut short" : LOADER_OUT_OF_MEMORY;
    }
    uint64_t table_offset = program->header.e_phoff - segment->p_offset;
    if (table_offset < segment->p_filesz) program->segments_address = segment->p_vaddr + table_offset;
    loaded_end = segment->p_vaddr + segment->p_memsz;
  }
  space->heap_start = space->heap_end = align_up(loaded_end, PAGE_BYTES);
  return space_find_area(space, program->header.e_entry) ? NULL : "its entry point lies in none of its segments";
}

static bool protect_segments(struct address_space *space, const struct program *program) {
  uint64_t previous_end = 0;
  unsigned previous_protection = 0;
  for (const Elf64_Phdr *segment = program->segments; segment < program->segments + program->header.e_phnum;
       segment++) {
    if (!is_loaded(segment)) continue;
    uint64_t start = align_down(segment->p_vaddr, PAGE_BYTES);
    uint64_t end = align_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES);
    unsigned protection =
        PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (protection != READ_WRITE && space_protect(space, start, end, protection) < 0) return false;
    // A page that two segments share allows what either does.
    if (start < previous_end && space_protect(space, start, previous_end, protection | previous_protection) < 0) {
      return false;
    }
    previous_protection = end == previous_end ? previous_protection | protection : protection;
    previous_end = end;
  }
  return true;
}

// Where a signal handler returns to. The unwinder knows a signal's frame by these very instructions.
static bool map_signal_return(struct address_space *space) {
  static const uint32_t code[] = {0x08b00893, 0x00000073};  // li a7, __NR_rt_sigreturn; ecall
  struct area area = {.start = SIGNAL_RETURN_ADDRESS, .end = SPACE_END, .protection = READ_WRITE};
  return space_map(space, &area) == 0 && user_write(space, area.start, code, sizeof code) == 0 &&
         space_protect(space, area.start, area.end, PROT_READ | PROT_EXEC) == 0;
}

struct stack {
  struct address_space *space;
  uint64_t pointer;
  bool failed;
};

static uint64_t push(struct stack *stack, const void *value, size_t bytes) {
  stack->pointer -= bytes;
  stack->failed |= user_write(stack->space, stack->pointer, value, bytes) < 0;
  return stack->pointer;
}

static void push_word(struct stack *stack, uint64_t word) { push(stack, &word, sizeof word); }

// Returns the stack pointer, or 0 if memory is short.
static uint64_t build_stack(struct process *process, const struct program *program, const struct arguments *arguments) {
  struct area area = {.start = STACK_END - STACK_BYTES, .end = STACK_END, .protection = READ_WRITE, .stack = true};
  struct stack stack = {&process->space, STACK_END, space_map(&process->space, &area) < 0};

  uint8_t random[16];
  process_random_bytes(process, random, sizeof random);
  uint64_t random_address = push(&stack, random, sizeof random);
  uint64_t environment_address = push(&stack, environment, sizeof environment);
  uint64_t text_address = push(&stack, arguments->text, arguments->bytes);
  // clang-format off
  const uint64_t after_arguments[] = {
      0,
      environment_address, 0,
      AT_PHDR, program->segments_address,
      AT_PHENT, sizeof(Elf64_Phdr),
      AT_PHNUM, program->header.e_phnum,
      AT_ENTRY, program->header.e_entry,
      AT_PAGESZ, PAGE_BYTES,
      AT_HWCAP, READ_CSR(misa) & (bit(26) - 1),
      AT_CLKTCK, 100,
      AT_SECURE, 0,
      AT_RANDOM, random_address,
      AT_EXECFN, text_address,
      AT_NULL, 0,
  };
  // clang-format on

  // The ABI wants the last word pushed, argc, on a multiple of 16.
  uint64_t table_bytes = sizeof after_arguments + (arguments->count + 1) * sizeof(uint64_t);
  stack.pointer = align_down(stack.pointer - table_bytes, 16) + table_bytes;
  push(&stack, after_arguments, sizeof after_arguments);
  for (uint64_t offset = arguments->bytes; offset--;) {
    if (offset == 0 || !arguments->text[offset - 1]) push_word(&stack, text_address + offset);
  }
  push_word(&stack, arguments->count);
  return stack.failed ? 0 : stack.pointer;
}

const char *load_program(struct process *process, struct file *image, const struct arguments *arguments,
                         struct user_registers *registers) {
  struct program program = {.segments_address = 0};
  if (arguments->bytes + arguments->count * sizeof(uint64_t) > STACK_BYTES / 2) return "it has too many arguments";
  const char *problem = read_headers(image, &program);
  if (!problem) problem = load_segments(&process->space, image, &program);
  if (problem) return problem;
  registers->pc = program.header.e_entry;
  registers->sp = build_stack(process, &program, arguments);
  bool loaded = registers->sp && protect_segments(&process->space, &program) && map_signal_return(&process->space);
  return loaded ? NULL : LOADER_OUT_OF_MEMORY;
}
