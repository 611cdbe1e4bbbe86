#include "sw/toolchain/device_link/machine_code.h"

#include <stdlib.h>
#include <string.h>

#include "models/isa/isa.h"
#include "models/registers/kernel_abi.h"
#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/register_count.h"

enum { ZERO = 0, SP = 2, TP = 4, FRAME_POINTER = 8, REGISTER_COUNT = 32 };
// With these, a block of 1,024 threads always fits in 65,536 registers.
enum { MAX_REGISTER_WORDS = 64 };
// Volta keeps two of a thread's registers for itself, and its code has a stack pointer and a result under way.
enum { RESERVED_REGISTER_WORDS = 4 };
enum { STACK_ALIGNMENT = 16 };

// What some code uses.
struct usage {
  bool thread_pointer, prints, allocates, open_stack, calls_pointer, calls_system;
};

struct function {
  const char *name;
  uint64_t address, bytes;
  bool is_kernel;
  struct usage usage;
  uint64_t frame_bytes;
  LIST(struct function *) callees;

  enum { UNSEEN, ENTERED, LEFT } state;  // in the walk from one kernel
  uint64_t stack_bytes;                  // with its callees
  uint32_t register_words;               // likewise
  struct register_count registers;
};

struct machine_code {
  const char *text;
  uint64_t address, thread_local_bytes;
  LIST(struct function) functions;
};

// The constants that registers hold, as far as a straight reading shows: enough to follow a large frame and a far call.
struct constants {
  int64_t values[REGISTER_COUNT];
  uint32_t known;
};

struct machine_code *machine_code_create(const char *text, uint64_t address, uint64_t thread_local_bytes) {
  struct machine_code *code = allocate(1, sizeof *code);
  *code = (struct machine_code){.text = text, .address = address, .thread_local_bytes = thread_local_bytes};
  return code;
}

void machine_code_add_function(struct machine_code *code, const char *name, uint64_t address, uint64_t bytes) {
  bool is_alias = code->functions.count && code->functions.items[code->functions.count - 1].address == address;
  if (!is_alias) LIST_APPEND(code->functions, (struct function){.name = name, .address = address, .bytes = bytes});
}

static int compare_address(const void *key, const void *item) {
  uint64_t address = *(const uint64_t *)key;
  const struct function *function = item;
  return address < function->address ? -1 : address >= function->address + function->bytes;
}

static struct function *function_at(const struct machine_code *code, uint64_t address) {
  return bsearch(&address, code->functions.items, code->functions.count, sizeof(struct function), compare_address);
}

static bool is_known(const struct constants *constants, uint8_t number) { return constants->known >> number & 1; }

static void note_constant(struct constants *constants, const struct isa_instruction *instruction, uint64_t pc) {
  if (isa_info[instruction->opcode].rd != FILE_INTEGER || instruction->rd == ZERO) return;
  uint64_t source = (uint64_t)constants->values[instruction->rs1],
           immediate = (uint64_t)(int64_t)instruction->immediate;
  bool known = is_known(constants, instruction->rs1);  // an instruction that lacks rs1 names x0
  uint64_t value = 0;
  switch (instruction->opcode) {
  case OP_LUI:
  case OP_ADDI:
  case OP_ADDIW: value = source + immediate; break;
  case OP_SLLI: value = source << immediate; break;
  case OP_AUIPC: value = pc + immediate; break;
  default: known = false;
  }
  constants->values[instruction->rd] = (int64_t)value;
  constants->known = (constants->known & ~(1u << instruction->rd)) | (uint32_t)known << instruction->rd;
}

// How far an instruction that writes sp can move it. False if that depends on the data.
static bool stack_change(const struct constants *constants, const struct isa_instruction *instruction,
                         int64_t *change) {
  *change = 0;
  if (instruction->rs1 == FRAME_POINTER && instruction->rs2 != SP) return true;  // the way out of a frame
  uint8_t other = instruction->rs1 == SP ? instruction->rs2 : instruction->rs1;
  int64_t value = constants->values[other];
  switch (instruction->opcode) {
  case OP_ADDI:
  case OP_ANDI: *change = instruction->immediate; break;
  case OP_ADD: *change = value; break;
  case OP_SUB: *change = -value; break;
  case OP_SH2ADD: *change = value * 4; break;
  case OP_SH3ADD: *change = value * 8; break;
  default: return false;
  }
  return (instruction->rs1 == SP || instruction->rs2 == SP) && is_known(constants, other);
}

static void note_jump(const struct machine_code *code, struct function *function, uint64_t target, bool is_call) {
  struct function *callee = function_at(code, target);
  if (callee && (callee != function || is_call)) LIST_APPEND(function->callees, callee);
}

static void read_function(const struct machine_code *code, struct function *function) {
  struct constants constants = {.known = 1u << ZERO};
  struct isa_instruction instruction = {0};
  function->usage.prints = strcmp(function->name, PRINT_FUNCTION) == 0 || strcmp(function->name, "__assert_fail") == 0;
  function->usage.allocates = strcmp(function->name, "malloc") == 0;
  for (uint64_t pc = function->address; pc < function->address + function->bytes; pc += instruction.length) {
    bool follows_auipc = instruction.opcode == OP_AUIPC;
    uint32_t bits;
    memcpy(&bits, code->text + (pc - code->address), sizeof bits);
    instruction = isa_decode(bits, ISA_SM_EXTENSIONS);
    instruction.length = (uint8_t)isa_length(bits);
    const struct isa_info *info = &isa_info[instruction.opcode];
    function->usage.thread_pointer |=
        (flow_register_bit(info->rs1, instruction.rs1) | flow_register_bit(info->rs2, instruction.rs2)) >> TP & 1;

    uint64_t offset = (uint64_t)(int64_t)instruction.immediate;
    if (instruction.opcode == OP_JAL || info->kind == CLASS_BRANCH) {
      note_jump(code, function, pc + offset, instruction.rd != ZERO);
    } else if (instruction.opcode == OP_JALR && follows_auipc) {
      note_jump(code, function, (uint64_t)constants.values[instruction.rs1] + offset, instruction.rd != ZERO);
    } else if (instruction.opcode == OP_JALR && instruction.rd != ZERO) {
      function->usage.calls_pointer = function->usage.open_stack = true;
    } else if (instruction.opcode == OP_ECALL) {
      function->usage.calls_system = true;
    } else if (info->rd == FILE_INTEGER && instruction.rd == SP) {
      // Adding up every step down may count two paths' frames, but never too little.
      int64_t change;
      if (!stack_change(&constants, &instruction, &change)) {
        function->usage.open_stack = true;
      } else if (change < 0) {
        function->frame_bytes += (uint64_t)-change;
      }
    }
    note_constant(&constants, &instruction, pc);
  }
}

struct function_text {
  const struct machine_code *code;
  const struct function *function;
};

static bool fetch(const void *context, uint64_t pc, uint32_t *bits) {
  const struct function_text *text = context;
  if (pc - text->function->address >= text->function->bytes) return false;
  memcpy(bits, text->code->text + (pc - text->code->address), sizeof *bits);
  return true;
}

static void count_function_registers(const struct machine_code *code, struct function *function) {
  const struct function_text text = {code, function};
  struct flow flow = flow_create((struct flow_code){fetch, &text}, function->address, function->is_kernel);
  function->registers = count_registers(&flow);
  flow_destroy(&flow);
}

static void add_callee(struct function *function, const struct function *callee, uint64_t callee_stack_bytes) {
  uint32_t words = function->registers.words_across_calls + callee->register_words;
  if (words > function->register_words) function->register_words = words;
  if (callee_stack_bytes > function->stack_bytes) function->stack_bytes = callee_stack_bytes;
}

// Adds what the function and its callees use, and returns their deepest stack without going round a recursion.
static uint64_t walk(struct machine_code *code, struct function *function, struct usage *total) {
  if (function->state == ENTERED) total->open_stack = true;
  if (function->state != UNSEEN) return function->state == LEFT ? function->stack_bytes : 0;
  function->state = ENTERED;
  function->stack_bytes = 0;
  function->register_words = function->registers.words;
  total->thread_pointer |= function->usage.thread_pointer;
  total->prints |= function->usage.prints;
  total->allocates |= function->usage.allocates;
  total->open_stack |= function->usage.open_stack;
  total->calls_system |= function->usage.calls_system;

  LIST_EACH (callee, function->callees) add_callee(function, *callee, walk(code, *callee, total));
  LIST_EACH (other, code->functions) {
    if (function->usage.calls_pointer && !other->is_kernel) add_callee(function, other, walk(code, other, total));
  }
  function->state = LEFT;
  return function->stack_bytes += function->frame_bytes;
}

static uint32_t register_words(const struct function *kernel) {
  uint32_t words = RESERVED_REGISTER_WORDS + (kernel ? kernel->register_words : 0);
  return words > MAX_REGISTER_WORDS ? MAX_REGISTER_WORDS : words;
}

static bool measure_kernel(struct machine_code *code, struct kernel *kernel) {
  struct kernel_image_kernel *entry = &kernel->entry;
  LIST_EACH (function, code->functions) function->state = UNSEEN;
  struct usage usage = {0};
  // A kernel whose every path is undefined has no code.
  struct function *function = function_at(code, entry->entry_address);
  uint64_t stack_bytes = round_up(function ? walk(code, function, &usage) : 0, STACK_ALIGNMENT);
  if (usage.calls_system)
    return report_error("kernel '%s' calls a function that needs an operating system", kernel->name);

  uint64_t thread_local_bytes = usage.thread_pointer ? round_up(code->thread_local_bytes, STACK_ALIGNMENT) : 0;
  stack_bytes += thread_local_bytes + (usage.open_stack ? KERNEL_IMAGE_SPARE_STACK_BYTES : 0);
  if (stack_bytes > KERNEL_WINDOW_BYTES) {
    return report_error("kernel '%s' needs more than %d MiB of stack for each thread", kernel->name,
                        KERNEL_WINDOW_BYTES >> 20);
  }
  entry->stack_bytes = (uint32_t)stack_bytes;
  entry->thread_local_bytes = (uint32_t)thread_local_bytes;
  entry->registers = register_words(function);
  entry->flags = (usage.prints ? KERNEL_IMAGE_PRINTS : 0) | (usage.open_stack ? KERNEL_IMAGE_OPEN_STACK : 0);
  if (usage.allocates) entry->flags |= KERNEL_IMAGE_ALLOCATES;
  return true;
}

bool machine_code_measure(struct machine_code *code, struct program *program) {
  LIST_EACH (function, code->functions) read_function(code, function);
  LIST_EACH (kernel, program->kernels) {
    struct function *function = function_at(code, kernel->entry.entry_address);
    if (function) function->is_kernel = true;
  }
  LIST_EACH (function, code->functions) count_function_registers(code, function);
  LIST_EACH (kernel, program->kernels) {
    if (!measure_kernel(code, kernel)) return false;
  }
  return true;
}
