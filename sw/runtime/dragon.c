// The DRAGON library: opens and sizes a file, and has the driver map it.
#define _GNU_SOURCE
#include "sw/include/dragon.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sw/runtime/managed.h"

enum {
  WRITING_FLAGS = D_F_WRITE | D_F_VOLATILE,
  KNOWN_FLAGS = D_F_READ | D_F_WRITE | D_F_CREATE | D_F_DONTTRASH | D_F_VOLATILE | D_F_USEHOSTBUF,
  NEW_FILE_PERMISSIONS = 0600,
};

// The file stays open, since dragon_remap may have to make it writable.
struct mapped_file {
  struct mapped_file *next;
  struct gpuvp_file_request request;
};

static struct mapped_file *mapped_files;

static bool are_valid(unsigned flags) {
  return !(flags & ~(unsigned)KNOWN_FLAGS) && flags & (D_F_READ | WRITING_FLAGS);
}

static uint32_t driver_flags(unsigned flags) {
  return (flags & D_F_READ ? GPUVP_FILE_READ : 0) | (flags & D_F_WRITE ? GPUVP_FILE_WRITE : 0) |
         (flags & D_F_CREATE ? GPUVP_FILE_EMPTY : 0) | (flags & D_F_VOLATILE ? GPUVP_FILE_VOLATILE : 0) |
         (flags & D_F_USEHOSTBUF ? GPUVP_FILE_KEEP : 0);
}

static dragonError_t ask_driver(uint32_t number, struct gpuvp_file_request *request) {
  switch (gpuvp_request_despite_fault(number, request)) {
  case GPUVP_OK: return D_OK;
  case GPUVP_STORAGE_ERROR:
  case GPUVP_FAULT_STORAGE: return D_ERR_FILE;
  case GPUVP_UNSUPPORTED: return D_ERR_IOCTL;
  case GPUVP_INVALID_VALUE: return D_ERR_INTVAL;
  default: return D_ERR_UVM;
  }
}

static int open_file(const char *path, unsigned flags) {
  // Without O_NONBLOCK, opening a pipe would wait for its other end.
  const int always = O_CLOEXEC | O_NONBLOCK;
  int descriptor = open(path, always | O_RDWR | (flags & D_F_CREATE ? O_CREAT | O_TRUNC : 0), NEW_FILE_PERMISSIONS);
  return descriptor >= 0 || flags & (D_F_CREATE | WRITING_FLAGS) ? descriptor : open(path, always | O_RDONLY);
}

// A file that is to be written must hold the whole mapping.
static bool fit_file(const struct gpuvp_file_request *request, unsigned flags) {
  struct stat file;
  if (fstat(request->descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return false;
  bool must_grow = flags & (D_F_CREATE | WRITING_FLAGS) && (uint64_t)file.st_size < request->bytes;
  return !must_grow || ftruncate(request->descriptor, (off_t)request->bytes) == 0;
}

// The link to the file that is mapped at an address, or to the end of the list. Needs the lock.
static struct mapped_file **find_file(uint64_t address) {
  struct mapped_file **link = &mapped_files;
  while (*link && (*link)->request.address != address) link = &(*link)->next;
  return link;
}

static void discard_file(struct mapped_file *file) {
  if (file && file->request.descriptor >= 0) close(file->request.descriptor);
  free(file);
}

// Makes `file`, which may be NULL, the one at an address. Returns the one that was there.
static struct mapped_file *exchange_file(uint64_t address, struct mapped_file *file) {
  gpuvp_lock();
  struct mapped_file **link = find_file(address), *old = *link;
  if (old) *link = old->next;
  if (file) {
    file->next = mapped_files;
    mapped_files = file;
  }
  gpuvp_unlock();
  return old;
}

dragonError_t dragon_map(const char *filename, size_t size, unsigned short flags, void **addr) {
  if (!filename || !size || !addr || !are_valid(flags)) return D_ERR_INTVAL;
  // These come first, so that a call that is bound to fail empties no file.
  if (size > GPUVP_HEAP_END - GPUVP_HEAP_START || gpuvp_enter() != cudaSuccess) return D_ERR_UVM;
  gpuvp_expect_managed();
  struct mapped_file *file = malloc(sizeof *file);
  if (!file) return D_ERR_MEM;
  file->request = (struct gpuvp_file_request){
      .descriptor = open_file(filename, flags), .flags = driver_flags(flags), .bytes = size};
  dragonError_t error = fit_file(&file->request, flags) ? ask_driver(GPUVP_MAP_FILE, &file->request) : D_ERR_FILE;
  if (!error) {
    *addr = pointer_to(file->request.address);
    file = exchange_file(file->request.address, file);  // cudaDeviceReset may have left one behind
  }
  discard_file(file);
  return error;
}

static bool describe_file(const void *address, struct gpuvp_file_request *request) {
  gpuvp_lock();
  const struct mapped_file *file = *find_file(address_of(address));
  if (file) *request = file->request;
  gpuvp_unlock();
  return file;
}

// The driver waits for the GPU too, but only the runtime prints what kernels have printed.
static dragonError_t ask_when_idle(uint32_t number, struct gpuvp_file_request *request) {
  gpuvp_synchronize(GPUVP_FENCE_ALL_WORK);
  return ask_driver(number, request);
}

dragonError_t dragon_remap(void *addr, unsigned short flags) {
  struct gpuvp_file_request request;
  unsigned new_flags = flags & ~(unsigned)D_F_CREATE;
  if (!are_valid(new_flags) || !describe_file(addr, &request)) return D_ERR_INTVAL;
  request.flags = driver_flags(new_flags);
  return fit_file(&request, new_flags) ? ask_when_idle(GPUVP_REMAP_FILE, &request) : D_ERR_FILE;
}

dragonError_t dragon_flush(void *addr) {
  struct gpuvp_file_request request;
  return describe_file(addr, &request) ? ask_when_idle(GPUVP_FLUSH_FILE, &request) : D_ERR_INTVAL;
}

dragonError_t dragon_sync(void *addr) { return dragon_flush(addr); }

dragonError_t dragon_unmap(void *addr) {
  struct mapped_file *file = exchange_file(address_of(addr), NULL);
  dragonError_t error = file ? ask_when_idle(GPUVP_UNMAP_FILE, &file->request) : D_ERR_INTVAL;
  discard_file(file);
  return error;
}

dragonError_t dragon_trash_set_num_blocks(unsigned long nrblocks) {
  (void)nrblocks;
  return D_ERR_NOT_IMPLEMENTED;
}

dragonError_t dragon_trash_set_num_reserved_sys_cache_pages(unsigned long nrpages) {
  (void)nrpages;
  return D_ERR_NOT_IMPLEMENTED;
}
