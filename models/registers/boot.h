// What the board hands firmware. Every core starts in M mode at the image's entry point, with
//   a0 = its hart id, counting from 0
//   a1 = the physical address of a flattened device tree
//   a2 = the physical address of a `struct boot_block`
// The block starts on a page boundary near the end of RAM, and the tree follows it. All other RAM outside the image is
// zero.
#pragma once

#include <stdint.h>

#define BOOT_MAGIC 0x544f4f42  // "BOOT"
#define BOOT_VERSION 2
#define BOOT_MAX_CORES 64
#define BOOT_MAX_PROGRAMS 64
#define BOOT_MAX_ARGUMENT_BYTES 0x200000  // of one program

struct boot_program {
  // The ELF file, as an open semihosting handle. Where the file lies is thus no input of the simulation.
  uint32_t handle;
  uint32_t argument_count;   // with argv[0], which also names the program in messages
  uint32_t argument_offset;  // from the start of the block to the arguments, each ended by a NUL
  uint32_t argument_bytes;
};

// Later versions add fields at the end.
struct boot_block {
  uint32_t magic;
  uint32_t version;
  uint64_t ram_bytes;  // from BOARD_RAM_BASE
  uint32_t cores;
  uint32_t driver_pages;  // an `enum driver_pages` of driver_options.h
  uint32_t program_count;
  uint32_t program_offset;  // from the start of the block to an array of `struct boot_program`
  // Version 2. The structs may be longer or shorter than an image knows them.
  uint32_t driver_options_offset, driver_options_bytes;  // a `struct driver_options`
  // A `struct driver_counters` for each program, and one more for the driver as a whole; the size is that of one.
  uint32_t driver_counters_offset, driver_counters_bytes;
};
