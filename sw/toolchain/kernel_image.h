// The kernel image: all the device code and data of one program, linked to run at one address.
//
// `gpuvp cc` embeds it in the program as the array `gpuvp_kernel_image`, which a program with no .cu file lacks, and
// `gpuvp cc --kernel-image` writes it to a file. It is little-endian and aligned to 8 bytes. An `_offset` counts from
// the start of the image, an `_address` is a GPU virtual address, and names end with a NUL.
//
// To load it, map `memory_bytes` at `address`, and for each segment copy `file_bytes` and clear the rest.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL_IMAGE_MAGIC 0x4d494b47  // "GKIM"
#define KERNEL_IMAGE_VERSION 1

// A program also carries the ELF file that its image was made from, for debuggers, in a section that is not loaded.
#define KERNEL_IMAGE_ELF_SECTION ".gpuvp_device_elf"

#define KERNEL_IMAGE_ADDRESS 0x1000000000  // GPUVP_IMAGE_START
#define KERNEL_IMAGE_MAX_BYTES 0x7ff00000  // code reaches its data relative to the PC

// In order of address. Each starts on a 4 KiB boundary, and may be empty.
enum kernel_image_segment_kind {
  KERNEL_IMAGE_CODE,
  KERNEL_IMAGE_CONSTANTS,  // `__constant__` variables, literals and tables. Kernels only read them
  KERNEL_IMAGE_DATA,       // `__device__` variables, with those that start as zero last
  KERNEL_IMAGE_SEGMENTS,
};

struct kernel_image_segment {
  uint64_t address;
  uint64_t memory_bytes;
  uint32_t file_offset;
  uint32_t file_bytes;
};

// Later versions add fields at the end.
struct kernel_image {
  uint32_t magic;
  uint32_t version;
  uint64_t file_bytes;
  uint64_t address;
  uint64_t memory_bytes;  // a multiple of 4 KiB
  struct kernel_image_segment segments[KERNEL_IMAGE_SEGMENTS];
  uint32_t kernel_count;
  uint32_t kernels_offset;
  uint32_t variable_count;
  uint32_t variables_offset;
  uint64_t print_buffer_address;  // of the `struct print_buffer` (sw/device/print_buffer.h); 0 if no kernel prints
  uint64_t heap_address;  // of the `struct device_heap` (sw/device/heap.h). Only if a kernel has KERNEL_IMAGE_ALLOCATES
};

#define KERNEL_IMAGE_PRINTS 0x1  // the kernel may call printf or fail an assertion
// The kernel recurses, calls through a pointer or uses alloca, so its need of stack is unknown. Its `stack_bytes` then
// includes KERNEL_IMAGE_SPARE_STACK_BYTES, in place of which a host may give more.
#define KERNEL_IMAGE_OPEN_STACK 0x2
#define KERNEL_IMAGE_SPARE_STACK_BYTES 1024
#define KERNEL_IMAGE_ALLOCATES 0x4  // the kernel may call malloc or new
// The flags from this bit up are the most threads that __launch_bounds__ allows in a block, or 0.
#define KERNEL_IMAGE_MAX_THREADS_SHIFT 16

struct kernel_image_kernel {
  uint64_t unit;           // see "Registration" below
  uint32_t symbol_offset;  // mangled, as `_Z6reduceIfEvPT_`
  uint32_t name_offset;    // for people, as `reduce<float>`
  uint64_t entry_address;
  uint32_t flags;
  uint32_t registers;           // 32-bit words for each thread, at most 64
  uint32_t shared_bytes;        // static. A launch's dynamic shared memory follows, and adds to it
  uint32_t stack_bytes;         // thread-local storage included; a multiple of 16, and often 0
  uint32_t thread_local_bytes;  // a multiple of 16
  uint32_t argument_bytes;
  uint32_t argument_count;
  uint32_t arguments_offset;  // of one `struct kernel_image_argument` for each parameter in the source
};

struct kernel_image_argument {
  uint32_t position;  // in the launch's arguments
  uint32_t bytes;
};

// A `__managed__` variable has a second entry, under its symbol with this ending: the pointer by which kernels find it.
// The host sets that, and takes the variable's first value from the first entry.
#define KERNEL_IMAGE_MANAGED_SUFFIX ".managed"

struct kernel_image_variable {
  uint64_t unit;
  uint32_t symbol_offset;
  uint32_t segment;  // an `enum kernel_image_segment_kind`
  uint64_t address;
  uint64_t bytes;
};

// Registration. Before main, each .cu file's constructor passes one of these to __cudaRegisterFatBinary, and then
// names its kernels and variables by symbol to __cudaRegisterFunction and __cudaRegisterVar. Two files may use one
// symbol, so an entry is known by its unit and symbol together. A template kernel that two files instantiate is
// registered twice with one host address, and either entry will do.
struct kernel_image_registration {
  uint32_t magic;
  uint32_t version;
  const char *unit;  // 16 hexadecimal digits in lower case
  const void *unused;
};

#define KERNEL_IMAGE_ANY_UNIT 0

static inline uint64_t kernel_image_unit(const struct kernel_image_registration *registration) {
  uint64_t unit = 0;
  // With no branch on a digit, a program takes the same simulated time wherever its source lay.
  for (int i = 0; i < 16; i++)
    unit = unit << 4 | (uint64_t)((registration->unit[i] & 15) + (registration->unit[i] >> 6) * 9);
  return unit;
}

static inline const void *kernel_image_at(const struct kernel_image *image, uint32_t offset) {
  return (const char *)image + offset;
}

static inline const char *kernel_image_text(const struct kernel_image *image, uint32_t offset) {
  return (const char *)image + offset;
}

static inline const struct kernel_image_kernel *kernel_image_kernels(const struct kernel_image *image) {
  return (const struct kernel_image_kernel *)kernel_image_at(image, image->kernels_offset);
}

static inline const struct kernel_image_variable *kernel_image_variables(const struct kernel_image *image) {
  return (const struct kernel_image_variable *)kernel_image_at(image, image->variables_offset);
}

static inline const struct kernel_image_argument *kernel_image_arguments(const struct kernel_image *image,
                                                                         const struct kernel_image_kernel *kernel) {
  return (const struct kernel_image_argument *)kernel_image_at(image, kernel->arguments_offset);
}

static inline bool kernel_image_text_is(const struct kernel_image *image, uint32_t offset, const char *text) {
  return __builtin_strcmp(kernel_image_text(image, offset), text) == 0;
}

// By symbol, or failing that by name. NULL if there is none.
static inline const struct kernel_image_kernel *kernel_image_find_kernel(const struct kernel_image *image,
                                                                         uint64_t unit, const char *symbol) {
  const struct kernel_image_kernel *named = NULL;
  for (uint32_t i = 0; i < image->kernel_count; i++) {
    const struct kernel_image_kernel *kernel = &kernel_image_kernels(image)[i];
    if (unit != KERNEL_IMAGE_ANY_UNIT && unit != kernel->unit) continue;
    if (kernel_image_text_is(image, kernel->symbol_offset, symbol)) return kernel;
    if (!named && kernel_image_text_is(image, kernel->name_offset, symbol)) named = kernel;
  }
  return named;
}

// NULL if there is none.
static inline const struct kernel_image_variable *kernel_image_find_variable(const struct kernel_image *image,
                                                                             uint64_t unit, const char *symbol) {
  for (uint32_t i = 0; i < image->variable_count; i++) {
    const struct kernel_image_variable *variable = &kernel_image_variables(image)[i];
    if (unit != KERNEL_IMAGE_ANY_UNIT && unit != variable->unit) continue;
    if (kernel_image_text_is(image, variable->symbol_offset, symbol)) return variable;
  }
  return NULL;
}
