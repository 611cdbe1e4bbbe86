#include <gtest/gtest.h>

#include <vector>

extern "C" {
#include <libfdt.h>

#include "models/board/device_tree.h"
#include "models/registers/board.h"
#include "models/registers/boot.h"
#include "models/registers/gpu.h"
}

namespace gpuvp::test {
namespace {

std::vector<uint32_t> cells_of(const void *tree, int node, const char *name) {
  int bytes = 0;
  const auto *cells = static_cast<const fdt32_t *>(fdt_getprop(tree, node, name, &bytes));
  std::vector<uint32_t> values;
  for (int index = 0; cells && index < bytes / 4; index++) values.push_back(fdt32_ld(cells + index));
  return values;
}

TEST(DeviceTree, IsWholeAndRightForAnyNumberOfCores) {
  using Cells = std::vector<uint32_t>;
  for (uint32_t cores = 1; cores <= BOOT_MAX_CORES; cores++) {
    std::vector<uint64_t> room(device_tree_bytes(cores) / sizeof(uint64_t));
    void *tree = room.data();
    const device_tree_facts facts{cores, 5'000'000'000, UINT64_C(8) << 30, 32 << 20, 0x27fff0000};
    device_tree_write(tree, &facts);
    ASSERT_EQ(fdt_check_full(tree, device_tree_bytes(cores)), 0) << cores;

    const auto node = [&](const char *compatible) { return fdt_node_offset_by_compatible(tree, -1, compatible); };
    EXPECT_EQ(cells_of(tree, fdt_path_offset(tree, "/memory"), "reg"), (Cells{0, BOARD_RAM_BASE, 2, 0}));
    EXPECT_EQ(cells_of(tree, node("gpuvp,gpu"), "reg"), (Cells{0x20, 0, 0, GPU_APERTURE + (32 << 20)}));
    EXPECT_EQ(cells_of(tree, node("gpuvp,gpu"), "interrupts"), Cells{BOARD_GPU_INTERRUPT});
    const auto *console =
        static_cast<const char *>(fdt_getprop(tree, fdt_path_offset(tree, "/chosen"), "stdout-path", nullptr));
    EXPECT_EQ(fdt_path_offset(tree, console), node("ns16550a"));

    const Cells contexts = cells_of(tree, node("riscv,plic0"), "interrupts-extended");
    ASSERT_EQ(contexts.size(), 4 * cores);
    const int last_core = fdt_parent_offset(tree, fdt_node_offset_by_phandle(tree, contexts[4 * cores - 2]));
    EXPECT_EQ(cells_of(tree, last_core, "reg"), Cells{cores - 1});
    uint64_t address = 0, bytes = 0;
    fdt_get_mem_rsv(tree, 0, &address, &bytes);
    EXPECT_EQ(std::pair(address, bytes), std::pair(facts.reserved_address, UINT64_C(0x10000)));
  }
}

}  // namespace
}  // namespace gpuvp::test
