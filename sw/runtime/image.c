#include "sw/runtime/image.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sw/runtime/managed.h"

_Static_assert(KERNEL_IMAGE_ADDRESS == GPUVP_IMAGE_START, "images must be linked for where the driver loads them");
_Static_assert(KERNEL_IMAGE_MAX_BYTES <= GPUVP_IMAGE_END - GPUVP_IMAGE_START, "the largest image must fit");

extern const struct kernel_image gpuvp_kernel_image __attribute__((weak));

// The image is searched at first use, so that a program does not pay for the kernels that it never launches.
struct registration {
  const void *host_address;
  const struct kernel_image_registration *file;
  const char *symbol;
  struct gpuvp_kernel kernel;
  const struct kernel_image_variable *variable;
};

static void *registrations;  // a tree of tsearch's

const struct kernel_image *gpuvp_image(void) { return &gpuvp_kernel_image; }

cudaError_t gpuvp_load_image(void) {
  const struct kernel_image *image = gpuvp_image();
  if (!image) return cudaSuccess;
  if (image->magic != KERNEL_IMAGE_MAGIC) return cudaErrorInvalidKernelImage;
  for (int i = 0; i < KERNEL_IMAGE_SEGMENTS; i++) {
    const struct kernel_image_segment *segment = &image->segments[i];
    struct gpuvp_load_request load = {.address = segment->address,
                                      .memory_bytes = segment->memory_bytes,
                                      .source = address_of(kernel_image_at(image, segment->file_offset)),
                                      .source_bytes = segment->file_bytes};
    cudaError_t error = load.memory_bytes ? gpuvp_request(GPUVP_LOAD_IMAGE, &load) : cudaSuccess;
    if (error) return error;
  }
  return cudaSuccess;
}

// A registration begins with its host address, so a pointer to either is a key.
static int compare(const void *left, const void *right) {
  uint64_t a = address_of(*(const void *const *)left), b = address_of(*(const void *const *)right);
  return (a > b) - (a < b);
}

static struct registration *find(const void *host_address) {
  struct registration **found = tfind(&host_address, &registrations, compare);
  return found && gpuvp_image() ? *found : NULL;
}

static void add(void **handle, const void *host_address, const char *symbol) {
  if (tfind(&host_address, &registrations, compare)) return;
  struct registration *registration = malloc(sizeof *registration);
  if (registration)
    *registration = (struct registration){.host_address = host_address, .file = (const void *)handle, .symbol = symbol};
  if (!registration || !tsearch(registration, &registrations, compare)) {
    fprintf(stderr, "gpuvp: no host memory to register %s\n", symbol);
    abort();
  }
}

static void resolve_kernel(struct registration *registration) {
  const struct kernel_image *image = gpuvp_image();
  const struct kernel_image_kernel *code =
      kernel_image_find_kernel(image, kernel_image_unit(registration->file), registration->symbol);
  if (!code) return;
  const char *name = kernel_image_text(image, code->name_offset);
  registration->kernel = (struct gpuvp_kernel){.code = code,
                                               .name = name,
                                               .name_bytes = (uint32_t)strlen(name),
                                               .max_dynamic_shared_bytes = -1,
                                               .shared_percent = -1};
}

static void forget_kernel(const void *node, VISIT visit, int depth) {
  (void)depth;
  if (visit == postorder || visit == leaf) (*(struct registration *const *)node)->kernel.code = NULL;
}

void gpuvp_forget_kernel_attributes(void) { twalk(registrations, forget_kernel); }

struct gpuvp_kernel *gpuvp_find_kernel(const void *function) {
  gpuvp_lock();
  struct registration *registration = find(function);
  if (registration && !registration->kernel.code) resolve_kernel(registration);
  gpuvp_unlock();
  return registration && registration->kernel.code ? &registration->kernel : NULL;
}

// A file that only declares a variable names it by its entry in the image.
static bool is_variable_entry(const void *symbol) {
  const struct kernel_image *image = gpuvp_image();
  if (!image) return false;
  uint64_t offset = address_of(symbol) - address_of(kernel_image_variables(image));
  return offset % sizeof(struct kernel_image_variable) == 0 &&
         offset / sizeof(struct kernel_image_variable) < image->variable_count;
}

// Programs from before CUDA 5 name a variable by a string, which lies between the program's code and its data.
static const struct kernel_image_variable *find_by_name(const char *name) {
  extern const char _etext[], __data_start[];
  const struct kernel_image *image = gpuvp_image();
  if (!image || address_of(name) < address_of(_etext) || address_of(name) >= address_of(__data_start)) return NULL;
  const struct kernel_image_variable *variables = kernel_image_variables(image);
  for (uint32_t i = 0; i < image->variable_count; i++) {
    if (strcmp(kernel_image_text(image, variables[i].symbol_offset), name) == 0) return &variables[i];
  }
  return NULL;
}

const struct kernel_image_variable *gpuvp_find_variable(const void *symbol) {
  if (is_variable_entry(symbol)) return symbol;
  gpuvp_lock();
  struct registration *registration = find(symbol);
  if (registration && !registration->variable) {
    registration->variable =
        kernel_image_find_variable(gpuvp_image(), kernel_image_unit(registration->file), registration->symbol);
  }
  gpuvp_unlock();
  return registration ? registration->variable : find_by_name(symbol);
}

// The compiler calls these before main. Those that register something are passed further arguments, of no use here.

void **__cudaRegisterFatBinary(void *file) { return file; }
void __cudaRegisterFatBinaryEnd(void **handle) { (void)handle; }
void __cudaUnregisterFatBinary(void **handle) { (void)handle; }

int __cudaRegisterFunction(void **handle, const void *function, const char *symbol) {
  add(handle, function, symbol);
  return 0;
}

void __cudaRegisterVar(void **handle, const void *variable, const char *symbol) {
  add(handle, variable, symbol);
  if (gpuvp_is_managed_variable(variable))
    gpuvp_add_managed_variable((void *)variable, kernel_image_unit((const void *)handle), symbol);
}

void __cudaRegisterTexture(void **handle, const void *variable, const char *symbol) { add(handle, variable, symbol); }
void __cudaRegisterSurface(void **handle, const void *variable, const char *symbol) { add(handle, variable, symbol); }
