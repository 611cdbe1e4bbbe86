// Semihosting: how code on a host core asks the simulator for the console, files and the end of the run.
//
// The trap is RISC-V's standard one: the three uncompressed instructions below, in M or S mode (in U mode it is a plain
// breakpoint). a0 holds the operation and gets the result. a1 holds the address of the operation's arguments, which
// are 64-bit words. Every address is physical, and lies in RAM.
#pragma once

#include <stdint.h>

#define SEMIHOSTING_ENTRY_INSTRUCTION 0x01f01013  // slli x0, x0, 0x1f
#define SEMIHOSTING_BREAK_INSTRUCTION 0x00100073  // ebreak
#define SEMIHOSTING_EXIT_INSTRUCTION 0x40705013   // srai x0, x0, 7

enum semihosting_operation {
  // Standard operations. A failure gives -1, unless stated otherwise.
  SEMIHOSTING_SYS_OPEN = 0x01,           // path, fopen mode 0 to 11, path length -> handle; ":tt" is the console
  SEMIHOSTING_SYS_CLOSE = 0x02,          // handle
  SEMIHOSTING_SYS_WRITEC = 0x03,         // a1 points to one character, for stdout
  SEMIHOSTING_SYS_WRITE0 = 0x04,         // a1 points to a string, for stdout
  SEMIHOSTING_SYS_WRITE = 0x05,          // handle, buffer, bytes -> bytes NOT written
  SEMIHOSTING_SYS_READ = 0x06,           // handle, buffer, bytes -> bytes NOT read
  SEMIHOSTING_SYS_ISTTY = 0x09,          // handle -> 1 for the console
  SEMIHOSTING_SYS_SEEK = 0x0a,           // handle, offset from the start
  SEMIHOSTING_SYS_FLEN = 0x0c,           // handle -> size
  SEMIHOSTING_SYS_ERRNO = 0x13,          // -> why the last standard operation failed
  SEMIHOSTING_SYS_EXIT = 0x18,           // reason, status; a reason other than the two below gives status 1
  SEMIHOSTING_SYS_EXIT_EXTENDED = 0x20,  // the same

  // Our own, which follow Linux's calls. A failure gives Linux's error number, negated. A path ends with a NUL, and
  // starts from a directory's handle or from SEMIHOSTING_START_DIRECTORY.
  SEMIHOSTING_OPEN = 0x100,             // directory, path, SEMIHOSTING_OPEN_ flags, permissions -> handle
  SEMIHOSTING_CLOSE = 0x101,            // handle
  SEMIHOSTING_READ = 0x102,             // handle, buffer, bytes, offset -> bytes read; short only at the end of input
  SEMIHOSTING_WRITE = 0x103,            // handle, buffer, bytes, offset -> bytes written; short only on an error
  SEMIHOSTING_STATUS = 0x104,           // handle, struct semihosting_status
  SEMIHOSTING_PATH_STATUS = 0x105,      // directory, path, struct semihosting_status, whether to follow a last link
  SEMIHOSTING_TRUNCATE = 0x106,         // handle, size
  SEMIHOSTING_SYNC = 0x107,             // handle
  SEMIHOSTING_READ_DIRECTORY = 0x108,   // handle, index, struct semihosting_entry -> 1, or 0 past the last; by name
  SEMIHOSTING_MAKE_DIRECTORY = 0x109,   // directory, path, permissions
  SEMIHOSTING_REMOVE = 0x10a,           // directory, path, whether it is a directory
  SEMIHOSTING_RENAME = 0x10b,           // directory, path, new directory, new path
  SEMIHOSTING_READ_LINK = 0x10c,        // directory, path, buffer, bytes -> length, with no NUL
  SEMIHOSTING_ACCESS = 0x10d,           // directory, path, the mode of access()
  SEMIHOSTING_DIRECTORY_PATH = 0x10e,   // directory, buffer, bytes -> length of its absolute path, with the NUL
  SEMIHOSTING_SET_PERMISSIONS = 0x10f,  // handle, permissions

  // These plug the first bytes of an open file into the NVMe controller. The namespace outlasts the handle.
  SEMIHOSTING_ATTACH_NAMESPACE = 0x140,  // namespace to replace or 0, handle, bytes, whether writable -> namespace
  SEMIHOSTING_RESIZE_NAMESPACE = 0x141,  // namespace, bytes; the file's own size stays as it is
  SEMIHOSTING_DETACH_NAMESPACE = 0x142,  // namespace

  SEMIHOSTING_TRACE = 0x180,  // an enum driver_signal of driver_counters.h, its new value
  // For the stats of each program, which is named by its place in the boot block.
  SEMIHOSTING_RUN_PROGRAM = 0x190,  // a program or UINT64_MAX for none, the core that runs it from now on
  SEMIHOSTING_END_PROGRAM = 0x191,  // a program, its exit status
  // For a debugger, and otherwise ignored: a signal is about to end the program that is on this core.
  SEMIHOSTING_FATAL_SIGNAL = 0x1c0,  // Linux's number for it, the address of the program's pc and x1 to x31
};

// Reasons to exit.
#define SEMIHOSTING_APPLICATION_EXIT 0x20026
#define SEMIHOSTING_INTERNAL_ERROR 0x20024  // the run could not start, and has no results

// These handles are open from the start.
enum { SEMIHOSTING_STDIN, SEMIHOSTING_STDOUT, SEMIHOSTING_STDERR };

#define SEMIHOSTING_START_DIRECTORY UINT64_C(0xffffffffffffff9c)  // where the simulator was started
#define SEMIHOSTING_NO_OFFSET UINT64_MAX                          // for the console, pipes and appending

// The values are those of RISC-V Linux's O_ flags.
#define SEMIHOSTING_OPEN_READ_ONLY 0x0
#define SEMIHOSTING_OPEN_WRITE_ONLY 0x1
#define SEMIHOSTING_OPEN_READ_WRITE 0x2
#define SEMIHOSTING_OPEN_CREATE 0x40
#define SEMIHOSTING_OPEN_EXCLUSIVE 0x80
#define SEMIHOSTING_OPEN_TRUNCATE 0x200
#define SEMIHOSTING_OPEN_APPEND 0x400
#define SEMIHOSTING_OPEN_DIRECTORY 0x10000
#define SEMIHOSTING_OPEN_NO_FOLLOW 0x20000

// Times, owners and inode numbers would differ between runs, so the guest is not told them.
struct semihosting_status {
  uint64_t mode;      // as st_mode
  uint64_t bytes;     // 0 unless a regular file or a link
  uint64_t identity;  // files are numbered in the order in which the guest first asks about them
};

struct semihosting_entry {
  uint8_t type;  // as d_type
  char name[256];
};

#ifdef __riscv
static inline int64_t semihosting_trap(enum semihosting_operation operation, const void *arguments) {
  register int64_t a0 __asm__("a0") = operation;
  register const void *a1 __asm__("a1") = arguments;
  // The alignment keeps the three instructions in one page.
  __asm__ volatile(
      ".balign 16\n.option push\n.option norvc\n"
      "slli x0, x0, 0x1f\nebreak\nsrai x0, x0, 7\n"
      ".option pop"
      : "+r"(a0)
      : "r"(a1)
      : "memory");
  return a0;
}
#endif
