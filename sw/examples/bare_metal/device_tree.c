// Walks the flattened device tree that the board hands over in a1, and lists the devices that have an interrupt.
#include "bare_metal.h"

enum { MAGIC = 0, STRUCTURE_OFFSET = 2, STRINGS_OFFSET = 3 };  // the header's words
enum { BEGIN_NODE = 1, PROPERTY = 3, END = 9 };                // the structure's tokens; others have no operand

// The format's words are big-endian.
static uint32_t word(const uint8_t *at, uint32_t index) {
  at += 4 * index;
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static int is_same(const uint8_t *text, const char *other) {
  while (*text && *text == *other) text++, other++;
  return *text == *other;
}

void run(const void *device_tree) {
  const uint8_t *tree = device_tree, *compatible = tree;
  if (word(tree, MAGIC) != 0xd00dfeed) finish("no device tree\n", 1);
  uint64_t address = 0;
  for (const uint8_t *at = tree + word(tree, STRUCTURE_OFFSET); word(at, 0) != END; at += 4) {
    if (word(at, 0) == BEGIN_NODE) {
      do at += 4;
      while (at[3]);  // the name is padded with NULs to whole words
    } else if (word(at, 0) == PROPERTY) {
      const uint8_t *name = tree + word(tree, STRINGS_OFFSET) + word(at, 2), *value = at + 12;
      if (is_same(name, "compatible")) compatible = value;
      if (is_same(name, "reg")) address = (uint64_t)word(value, 0) << 32 | word(value, 1);
      if (is_same(name, "interrupts")) {  // which this board puts last
        print((const char *)compatible);
        print(" at 0x");
        print_number(address, 16);
        print(", interrupt ");
        print_number(word(value, 0), 10);
        print("\n");
      }
      at += 8 + (word(at, 1) + 3) / 4 * 4;
    }
  }
  finish("", 0);
}
