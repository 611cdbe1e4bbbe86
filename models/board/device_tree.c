#include "models/board/device_tree.h"

#include <inttypes.h>
#include <libfdt.h>
#include <stdio.h>

#include "models/common/arithmetic.h"
#include "models/plic/plic.h"
#include "models/registers/board.h"
#include "models/registers/gpu.h"

enum { PLIC_HANDLE = 1, FIRST_CORE_HANDLE = 2 };
enum { MACHINE_SOFTWARE = 3, MACHINE_TIMER = 7, SUPERVISOR_EXTERNAL = 9, MACHINE_EXTERNAL = 11 };
enum { UART_HERTZ = 3686400 };  // the binding wants a clock, although the UART has no baud rate

// Several strings in one property, as in "first\0second".
#define ADD_STRINGS(tree, name, strings) fdt_property(tree, name, strings, sizeof strings)

uint64_t device_tree_bytes(uint32_t cores) { return round_up(2048 + 384 * (uint64_t)cores, 4096); }

static void begin_node(void *tree, const char *kind, uint64_t address) {
  char name[64];
  snprintf(name, sizeof name, "%s@%" PRIx64, kind, address);
  fdt_begin_node(tree, name);
}

static void begin_device(void *tree, const char *kind, uint64_t address, uint64_t bytes) {
  const fdt64_t range[] = {cpu_to_fdt64(address), cpu_to_fdt64(bytes)};
  begin_node(tree, kind, address);
  fdt_property(tree, "reg", range, sizeof range);
}

static void add_cell_counts(void *tree, uint32_t address_cells, uint32_t size_cells) {
  fdt_property_u32(tree, "#address-cells", address_cells);
  fdt_property_u32(tree, "#size-cells", size_cells);
}

static void add_controller(void *tree, uint32_t handle) {
  fdt_property(tree, "interrupt-controller", "", 0);
  fdt_property_u32(tree, "#address-cells", 0);
  fdt_property_u32(tree, "#interrupt-cells", 1);
  fdt_property_u32(tree, "phandle", handle);
}

static void add_core(void *tree, uint32_t core, uint64_t hertz) {
  begin_node(tree, "cpu", core);
  ADD_STRINGS(tree, "device_type", "cpu");
  ADD_STRINGS(tree, "compatible", "riscv");
  fdt_property_u32(tree, "reg", core);
  if (hertz > UINT32_MAX) {
    fdt_property_u64(tree, "clock-frequency", hertz);
  } else {
    fdt_property_u32(tree, "clock-frequency", (uint32_t)hertz);
  }
  ADD_STRINGS(tree, "riscv,isa", "rv64imafdc_zicsr_zifencei");
  ADD_STRINGS(tree, "mmu-type", "riscv,sv39");
  ADD_STRINGS(tree, "status", "okay");
  fdt_begin_node(tree, "interrupt-controller");
  ADD_STRINGS(tree, "compatible", "riscv,cpu-intc");
  add_controller(tree, FIRST_CORE_HANDLE + core);
  fdt_end_node(tree);
  fdt_end_node(tree);
}

static void add_two_lines_to_each_core(void *tree, uint32_t cores, uint32_t first, uint32_t second) {
  fdt32_t lines[BOOT_MAX_CORES][2][2];
  for (uint32_t core = 0; core < cores; core++) {
    lines[core][0][0] = lines[core][1][0] = cpu_to_fdt32(FIRST_CORE_HANDLE + core);
    lines[core][0][1] = cpu_to_fdt32(first);
    lines[core][1][1] = cpu_to_fdt32(second);
  }
  fdt_property(tree, "interrupts-extended", lines, (int)(cores * sizeof *lines));
}

static void end_device_with_interrupt(void *tree, uint32_t source) {
  fdt_property_u32(tree, "interrupt-parent", PLIC_HANDLE);
  fdt_property_u32(tree, "interrupts", source);
  fdt_end_node(tree);
}

static void add_devices(void *tree, const struct device_tree_facts *facts) {
  begin_device(tree, "timer", BOARD_CLINT_BASE, BOARD_CLINT_BYTES);
  ADD_STRINGS(tree, "compatible", "sifive,clint0\0riscv,clint0");
  add_two_lines_to_each_core(tree, facts->cores, MACHINE_SOFTWARE, MACHINE_TIMER);
  fdt_end_node(tree);

  begin_device(tree, "interrupt-controller", BOARD_PLIC_BASE, BOARD_PLIC_BYTES);
  ADD_STRINGS(tree, "compatible", "sifive,plic-1.0.0\0riscv,plic0");
  fdt_property_u32(tree, "riscv,ndev", PLIC_SOURCES - 1);
  add_controller(tree, PLIC_HANDLE);
  add_two_lines_to_each_core(tree, facts->cores, MACHINE_EXTERNAL, SUPERVISOR_EXTERNAL);
  fdt_end_node(tree);

  begin_device(tree, "serial", BOARD_UART_BASE, BOARD_UART_BYTES);
  ADD_STRINGS(tree, "compatible", "ns16550a");
  fdt_property_u32(tree, "clock-frequency", UART_HERTZ);
  end_device_with_interrupt(tree, BOARD_UART_INTERRUPT);

  begin_device(tree, "nvme", BOARD_NVME_BASE, BOARD_NVME_BYTES);
  ADD_STRINGS(tree, "compatible", "gpuvp,nvme");
  end_device_with_interrupt(tree, BOARD_NVME_INTERRUPT);

  begin_device(tree, "gpu", BOARD_GPU_BASE, GPU_APERTURE + facts->gpu_memory_bytes);
  ADD_STRINGS(tree, "compatible", "gpuvp,gpu");
  end_device_with_interrupt(tree, BOARD_GPU_INTERRUPT);
}

// libfdt's calls fail only for want of room, and a test shows that there is enough for any number of cores.
void device_tree_write(void *tree, const struct device_tree_facts *facts) {
  fdt_create(tree, (int)device_tree_bytes(facts->cores));
  fdt_add_reservemap_entry(tree, facts->reserved_address, BOARD_RAM_BASE + facts->ram_bytes - facts->reserved_address);
  fdt_finish_reservemap(tree);

  fdt_begin_node(tree, "");
  add_cell_counts(tree, 2, 2);
  ADD_STRINGS(tree, "compatible", "gpuvp,board");
  ADD_STRINGS(tree, "model", "gpuvp");

  char console[32];
  const int length = snprintf(console, sizeof console, "/soc/serial@%x", BOARD_UART_BASE);
  fdt_begin_node(tree, "chosen");
  fdt_property(tree, "stdout-path", console, length + 1);
  fdt_end_node(tree);

  begin_device(tree, "memory", BOARD_RAM_BASE, facts->ram_bytes);
  ADD_STRINGS(tree, "device_type", "memory");
  fdt_end_node(tree);

  fdt_begin_node(tree, "cpus");
  add_cell_counts(tree, 1, 0);
  fdt_property_u32(tree, "timebase-frequency", BOARD_TIMER_HERTZ);
  for (uint32_t core = 0; core < facts->cores; core++) add_core(tree, core, facts->core_hertz);
  fdt_end_node(tree);

  fdt_begin_node(tree, "soc");
  add_cell_counts(tree, 2, 2);
  ADD_STRINGS(tree, "compatible", "simple-bus");
  fdt_property(tree, "ranges", "", 0);
  add_devices(tree, facts);
  fdt_end_node(tree);

  fdt_end_node(tree);
  fdt_finish(tree);
}
