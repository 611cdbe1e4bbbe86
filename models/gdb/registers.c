// The registers that GDB is told of. All threads have one list, so a warp's CSRs and a core's indices read as zero.
#include <string.h>

#include "models/gdb/state.h"

// Each is a row for GDB's description, and where a core keeps it.
#define CORE_REGISTERS(X)      \
  X(fflags, fflags)            \
  X(frm, frm)                  \
  X(mstatus, mstatus)          \
  X(mie, mie)                  \
  X(mtvec, machine.tvec)       \
  X(mscratch, machine.scratch) \
  X(mepc, machine.epc)         \
  X(mcause, machine.cause)     \
  X(mtval, machine.tval)       \
  X(stvec, supervisor.tvec)    \
  X(sepc, supervisor.epc)      \
  X(scause, supervisor.cause)  \
  X(stval, supervisor.tval)    \
  X(satp, satp)                \
  X(priv, privilege)

#define NUMBER(name, field) REGISTER_##name,
enum {
  REGISTER_F0 = REGISTER_PC + 1,
  REGISTER_fcsr = REGISTER_F0 + 32,
  CORE_REGISTERS(NUMBER) REGISTER_lane,
  REGISTER_lanes,
  REGISTER_shared,
  REGISTER_threadIdx,
  REGISTER_blockIdx,
  REGISTER_blockDim,
  REGISTER_gridDim,
  REGISTER_COUNT,
};
enum { FRM_SHIFT = 5 };

static size_t size_of(uint64_t number) {
  return number >= REGISTER_threadIdx ? 3 * sizeof(uint32_t) : sizeof(uint64_t);
}

static void describe(FILE *xml, const char *name, const char *type, unsigned number) {
  // GDB would otherwise try to put a warp's indices back after a call of a function.
  fprintf(xml, "<reg name='%s' bitsize='%zu' type='%s' regnum='%u'%s/>\n", name, 8 * size_of(number), type, number,
          number >= REGISTER_mstatus ? " save-restore='no'" : "");
}

static void describe_file(FILE *xml, char letter, const char *type, unsigned first) {
  for (unsigned i = 0; i < 32; i++) {
    char name[8];
    snprintf(name, sizeof name, "%c%u", letter, i);
    describe(xml, name, type, first + i);
  }
}

static void describe_core_registers(FILE *xml, unsigned first, unsigned last) {
#define DESCRIBE(name, field) \
  if (REGISTER_##name >= first && REGISTER_##name <= last) describe(xml, #name, "int", REGISTER_##name);
  CORE_REGISTERS(DESCRIBE)
}

void gdb_describe_registers(FILE *xml) {
  fputs("<target version='1.0'><architecture>riscv:rv64</architecture>\n<feature name='org.gnu.gdb.riscv.cpu'>\n", xml);
  describe_file(xml, 'x', "int", 0);
  describe(xml, "pc", "code_ptr", REGISTER_PC);
  fputs("</feature>\n<feature name='org.gnu.gdb.riscv.fpu'>\n", xml);
  describe_file(xml, 'f', "ieee_double", REGISTER_F0);
  describe(xml, "fcsr", "int", REGISTER_fcsr);
  describe_core_registers(xml, REGISTER_fflags, REGISTER_frm);
  fputs("</feature>\n<feature name='org.gnu.gdb.riscv.csr'>\n", xml);
  describe_core_registers(xml, REGISTER_mstatus, REGISTER_satp);
  fputs("</feature>\n<feature name='org.gnu.gdb.riscv.virtual'>\n", xml);
  describe_core_registers(xml, REGISTER_priv, REGISTER_priv);
  fputs(
      "</feature>\n<feature name='gpuvp.warp'>\n<struct id='dim3'><field name='x' type='uint32'/>"
      "<field name='y' type='uint32'/><field name='z' type='uint32'/></struct>\n",
      xml);
  describe(xml, "lane", "int", REGISTER_lane);
  describe(xml, "lanes", "uint64", REGISTER_lanes);
  describe(xml, "shared", "data_ptr", REGISTER_shared);
  describe(xml, "threadIdx", "dim3", REGISTER_threadIdx);
  describe(xml, "blockIdx", "dim3", REGISTER_blockIdx);
  describe(xml, "blockDim", "dim3", REGISTER_blockDim);
  describe(xml, "gridDim", "dim3", REGISTER_gridDim);
  fputs("</feature></target>\n", xml);
}

// In hart_state's registers, and a warp's.
static unsigned index_of(uint64_t number) {
  return (unsigned)(number < REGISTER_PC ? number : number - REGISTER_F0 + HART_F0);
}

static uint64_t read_core(const struct hart_state *state, uint64_t number) {
#define READ(name, field) \
  case REGISTER_##name: return state->field;
  switch (number) {
    CORE_REGISTERS(READ)
  case REGISTER_PC: return state->pc;
  case REGISTER_fcsr: return state->frm << FRM_SHIFT | state->fflags;
  default: return number < REGISTER_fcsr ? state->registers[index_of(number)] : 0;
  }
}

// The lanes that stand where the shown one does.
static uint64_t lanes_beside(const struct warp *warp, unsigned lane) {
  uint64_t together = 0;
  for (uint64_t left = warp_living_lanes(warp); left; left &= left - 1) {
    if (warp_lane_pc(warp, (unsigned)__builtin_ctzll(left)) == warp_lane_pc(warp, lane)) together |= left & -left;
  }
  return together;
}

static uint64_t read_warp(const struct gdb *gdb, struct thread thread, uint64_t number) {
  unsigned lane = gdb_shown_lane(gdb, thread);
  switch (number) {
  case REGISTER_PC: return thread.id == gdb->stop.id && gdb->stop.pc ? gdb->stop.pc : warp_lane_pc(thread.warp, lane);
  case REGISTER_lanes: return lanes_beside(thread.warp, lane);
  case REGISTER_shared: return KERNEL_SHARED_WINDOW;
  default: return number < REGISTER_fcsr ? warp_read_register(thread.sm, thread.warp, lane, index_of(number)) : 0;
  }
}

static void read_indices(const struct gdb *gdb, struct thread thread, uint64_t number, uint8_t *bytes) {
  const struct warp_identity identity = warp_identify(thread.sm, thread.warp);
  const struct launch *launch = warp_launch(thread.warp);
  uint32_t thread_index[3];
  warp_thread_index(thread.warp, gdb_shown_lane(gdb, thread), thread_index);
  const uint32_t *const triples[] = {thread_index, identity.block_index, launch->block_size, launch->grid_size};
  memcpy(bytes, triples[number - REGISTER_threadIdx], sizeof thread_index);
}

size_t gdb_read_register(const struct gdb *gdb, struct thread thread, uint64_t number,
                         uint8_t bytes[LONGEST_REGISTER_BYTES]) {
  if (number >= REGISTER_COUNT) return 0;
  uint64_t value = number == REGISTER_lane ? gdb_shown_lane(gdb, thread)
                   : thread.core           ? read_core(gdb_core_state(gdb, thread), number)
                   : thread.warp           ? read_warp(gdb, thread, number)
                   : number == REGISTER_PC ? KERNEL_EXIT_ADDRESS
                                           : 0;
  memset(bytes, 0, LONGEST_REGISTER_BYTES);
  memcpy(bytes, &value, sizeof value);
  if (thread.warp && number >= REGISTER_threadIdx) read_indices(gdb, thread, number, bytes);
  return size_of(number);
}

static bool choose_lane(struct gdb *gdb, struct thread thread, uint64_t lane) {
  if (lane >= MAX_LANES || (thread.warp && !(warp_living_lanes(thread.warp) >> lane & 1))) return false;
  gdb->chosen_lane = (unsigned)lane;
  if (thread.id != gdb->stop.id) return true;
  if (thread.warp && warp_lane_pc(thread.warp, gdb->stop.lane) != warp_lane_pc(thread.warp, gdb->chosen_lane)) {
    gdb->stop.pc = 0;
  }
  gdb->stop.lane = gdb->chosen_lane;
  return true;
}

// The CSRs above the floating-point ones cannot be written, since not every value is legal in them.
static bool write_core(struct hart *core, uint64_t number, uint64_t value) {
  struct hart_state state = *hart_get_state(core);
  uint64_t flags_mask = (1U << FRM_SHIFT) - 1, frm_mask = 7;
  if (number == 0 || number > REGISTER_frm) return false;
  if (number == REGISTER_PC) state.pc = value & ~UINT64_C(1);
  if (number != REGISTER_PC && number < REGISTER_fcsr) state.registers[index_of(number)] = value;
  if (number == REGISTER_fcsr || number == REGISTER_fflags) state.fflags = (unsigned)(value & flags_mask);
  if (number == REGISTER_fcsr) state.frm = (unsigned)(value >> FRM_SHIFT & frm_mask);
  if (number == REGISTER_frm) state.frm = (unsigned)(value & frm_mask);
  hart_set_state(core, &state);
  return true;
}

bool gdb_write_register(struct gdb *gdb, struct thread thread, uint64_t number, uint64_t value) {
  if (number == REGISTER_lane) return choose_lane(gdb, thread, value);
  if (thread.core) return gdb_core_state(gdb, thread) != gdb->program_state && write_core(thread.core, number, value);
  return thread.warp && number != REGISTER_PC && number < REGISTER_fcsr &&
         warp_write_register(thread.sm, thread.warp, gdb_shown_lane(gdb, thread), index_of(number), value);
}
