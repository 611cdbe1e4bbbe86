// Cores and warps as GDB's threads, and memory as each of them sees it.
#include "models/gdb/state.h"
#include "models/gmmu/page_walk.h"

uint32_t gdb_core_id(const struct gdb *gdb, const struct hart *core) {
  uint32_t index = 0;
  while (gdb->cores[index] != core) index++;
  return index + 1;
}

uint32_t gdb_warp_id(const struct sm *sm, const struct warp *warp) {
  return FIRST_WARP_ID + sm_index(sm) * WARP_IDS_IN_SM + warp_slot(warp);
}

struct thread gdb_find_thread(const struct gdb *gdb, uint64_t id) {
  if (id - 1 < gdb->setup.core_count) return (struct thread){(uint32_t)id, .core = gdb->cores[id - 1]};
  uint64_t index = (id - FIRST_WARP_ID) / WARP_IDS_IN_SM;
  if (index >= gdb->setup.sm_count) return (struct thread){0};
  struct sm *sm = gdb->setup.sms[index];
  struct warp *warp = sm_warp_in_slot(sm, (unsigned)(id % WARP_IDS_IN_SM));
  return warp || id == gdb->stop.id ? (struct thread){(uint32_t)id, .sm = sm, .warp = warp} : (struct thread){0};
}

const struct hart_state *gdb_core_state(const struct gdb *gdb, struct thread thread) {
  return gdb->program_state && thread.id == gdb->stop.id ? gdb->program_state : hart_get_state(thread.core);
}

unsigned gdb_lane_among(const struct gdb *gdb, uint64_t lanes) {
  return lanes >> gdb->chosen_lane & 1 ? gdb->chosen_lane : (unsigned)__builtin_ctzll(lanes);
}

unsigned gdb_shown_lane(const struct gdb *gdb, struct thread thread) {
  if (!thread.warp) return gdb->chosen_lane;
  return thread.id == gdb->stop.id ? gdb->stop.lane : gdb_lane_among(gdb, warp_living_lanes(thread.warp));
}

static uint8_t *find_in_ram(const struct gdb *gdb, uint64_t physical_address) {
  uint64_t offset = physical_address - gdb->setup.ram_address;
  return offset < gdb->setup.ram->size ? gdb->setup.ram->bytes + offset : NULL;
}

static uint8_t *find_through_core(const struct gdb *gdb, struct hart *core, uint64_t address) {
  uint64_t physical_address;
  return hart_peek_translation(core, address, &physical_address) ? find_in_ram(gdb, physical_address) : NULL;
}

static uint8_t *find_through_gpu(const struct gdb *gdb, uint64_t root, uint64_t address) {
  uint64_t entry = page_table_walk(gdb->setup.gpu_memory, root, address);
  if (!entry) return NULL;
  uint64_t physical_address = gpu_page_translate(entry, address);
  return entry & GPU_PAGE_HOST ? find_in_ram(gdb, physical_address) : gdb->setup.gpu_memory->bytes + physical_address;
}

static uint8_t *find_for_warp(const struct gdb *gdb, struct thread thread, uint64_t address) {
  uint8_t *byte = warp_window_byte(thread.warp, address);
  if (byte) return byte;
  return find_through_gpu(gdb, warp_launch(thread.warp)->page_table_root,
                          warp_global_address(thread.sm, thread.warp, gdb_shown_lane(gdb, thread), address));
}

static uint8_t *find_for_core(const struct gdb *gdb, struct thread thread, uint64_t address) {
  uint8_t *byte = gdb_core_state(gdb, thread)->privilege == PRIVILEGE_MACHINE ? find_in_ram(gdb, address) : NULL;
  return byte ? byte : find_through_core(gdb, thread.core, address);
}

// Host and GPU share addresses, so what a thread cannot reach itself is looked for where the others would find it.
uint8_t *gdb_find_byte(const struct gdb *gdb, struct thread thread, uint64_t address) {
  uint8_t *byte = thread.warp   ? find_for_warp(gdb, thread, address)
                  : thread.core ? find_for_core(gdb, thread, address)
                                : NULL;
  if (!byte && gdb->gpu_page_table_root) byte = find_through_gpu(gdb, gdb->gpu_page_table_root, address);
  for (size_t i = 0; !byte && !thread.core && i < gdb->setup.core_count; i++) {
    byte = find_through_core(gdb, gdb->cores[i], address);
  }
  return byte ? byte : find_in_ram(gdb, address);
}

static bool read_byte(const struct gdb *gdb, struct thread thread, uint64_t address, uint8_t *byte) {
  const uint8_t *found = gdb_find_byte(gdb, thread, address);
  if (found) *byte = *found;
  for (size_t i = 0; !found && i < gdb->setup.file_count; i++) {
    if (elf_read_byte(gdb->setup.files[i].contents, address, byte)) return true;
  }
  return found != NULL;
}

bool gdb_read(const struct gdb *gdb, struct thread thread, uint64_t address, void *bytes, size_t count) {
  size_t done = 0;
  while (done < count && read_byte(gdb, thread, address + done, (uint8_t *)bytes + done)) done++;
  return done == count;
}
