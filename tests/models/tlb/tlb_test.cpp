#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>

extern "C" {
#include "models/tlb/tlb.h"
}

namespace tlb_test {

TEST(Tlb, KeepsSizesAndAddressSpacesApart) {
  const uint64_t base = 0x5000 | GPU_PAGE_VALID, large = 0x400000 | GPU_PAGE_VALID | GPU_PAGE_LARGE;
  tlb buffer{};
  tlb_init(&buffer, 1, 1);
  EXPECT_EQ(tlb_lookup(&buffer, 0, 0), 0U);
  tlb_insert(&buffer, 1, 0x1234, base);
  tlb_insert(&buffer, 1, 0x201234, large);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x1fff), base);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x2000), 0U);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x3fffff), large);
  EXPECT_EQ(tlb_lookup(&buffer, 2, 0x3fffff), 0U);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x3fffff | UINT64_C(1) << 63), 0U);
  tlb_invalidate(&buffer, 2);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x1000), base);
  tlb_invalidate(&buffer, 1);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x1000), 0U);
  EXPECT_EQ(tlb_lookup(&buffer, 1, 0x200000), 0U);
  tlb_destroy(&buffer);
}

TEST(Tlb, AgreesWithAListInOrderOfUse) {
  std::mt19937 random(3);
  for (const uint32_t capacity : {1U, 2U, 7U, 64U}) {
    tlb_array array{};
    tlb_array_init(&array, capacity);
    std::list<tlb_slot> list;
    for (uint64_t step = 1; step < 10000; step++) {
      const auto space = static_cast<uint16_t>(random() % 3);
      const uint64_t page = random() % capacity;
      if (random() % 200 == 0) {
        tlb_array_invalidate(&array, space);
        list.remove_if([&](const tlb_slot &slot) { return slot.address_space == space; });
      }
      const auto found = std::find_if(list.begin(), list.end(), [&](const tlb_slot &slot) {
        return slot.page == page && slot.address_space == space;
      });
      uint64_t entry = found == list.end() ? 0 : found->entry;
      ASSERT_EQ(tlb_array_lookup(&array, space, page), entry);
      if (entry) list.erase(found);
      if (!entry || random() % 10 == 0) tlb_array_insert(&array, space, page, entry = step);
      list.push_front({page, entry, space});
      if (list.size() > capacity) list.pop_back();
    }
    tlb_array_destroy(&array);
  }
}

}  // namespace tlb_test
