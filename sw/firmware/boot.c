// From reset to the scheduler. Core 0 sets everything up; the others get here once there is a thread for them.
#include "models/registers/boot.h"

#include "sw/firmware/files/gpu.h"
#include "sw/firmware/machine/simulator.h"
#include "sw/firmware/memory/frames.h"
#include "sw/firmware/process/process.h"

extern char image_end[];

static void set_up(const struct boot_block *block) {
  if (block->magic != BOOT_MAGIC || block->version < BOOT_VERSION || !block->cores || block->cores > BOOT_MAX_CORES) {
    report("the firmware does not know this board's boot block");
    refuse_run();
  }
  core_count = block->cores;
  for (uint32_t id = 0; id < core_count; id++) cores[id].id = id;
  frames_init((uintptr_t)image_end + (uintptr_t)core_count * CORE_STACK_BYTES, (uintptr_t)block);
  scheduler_init();
  gpu_configure(block);
  processes_start(block);
}

void boot(uint64_t hart, const void *device_tree, const struct boot_block *block) {
  (void)device_tree;
  core_init((uint32_t)hart);
  firmware_lock();
  if (hart == 0) set_up(block);
  scheduler_run();
}
