#include "sw/firmware/files/file.h"

#include <linux/errno.h>
#include <linux/fcntl.h>

#include "sw/firmware/files/devices.h"
#include "sw/firmware/files/hosted.h"
#include "sw/firmware/files/storage.h"
#include "sw/firmware/memory/heap.h"
#include "sw/firmware/memory/paging.h"

long path_resolve(struct path *path) {
  if (path->text[0] == '/') {
    path->directory = NULL;
    path->system = devices_cover(path->text) ? &device_file_system : &hosted_file_system;
  } else {
    path->system = path->directory ? path->directory->system : &hosted_file_system;
  }
  return path->system ? 0 : -ENOTDIR;
}

struct file *file_create(uint64_t flags) {
  struct file *file = heap_take(sizeof *file);
  if (file) *file = (struct file){.references = 1, .flags = flags};
  return file;
}

long file_open(const struct path *path, uint64_t flags, uint64_t permissions, struct file **opened) {
  struct file *file = file_create(flags);
  if (!file) return -ENOMEM;
  long error = path->system->open(path, file, permissions);
  if (error) {
    heap_give(file, sizeof *file);
  } else {
    *opened = file;
  }
  return error;
}

struct file *file_hold(struct file *file) {
  file->references++;
  return file;
}

long file_release(struct file *file) {
  if (--file->references) return 0;
  long error = file->type->close ? file->type->close(file) : 0;
  heap_give(file, sizeof *file);
  return error;
}

bool file_allows(const struct file *file, enum direction direction) {
  return (file->flags & O_ACCMODE) != (direction == FILE_READ ? O_WRONLY : O_RDONLY);
}

long file_transfer_all(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  uint64_t done = 0;
  for (long moved = 1; done < bytes && moved; done += (uint64_t)moved) {
    moved = file->type->transfer(file, direction, (uint8_t *)buffer + done, bytes - done, offset + done);
    if (moved < 0) return moved;
  }
  return (long)done;
}

long file_transfer_user(struct file *file, enum direction direction, struct address_space *space, uint64_t address,
                        uint64_t bytes, uint64_t offset) {
  if (!file_allows(file, direction)) return -EBADF;
  if (!file->type->transfer) return -EINVAL;
  uint64_t done = 0;
  while (done < bytes) {
    uint8_t *span = NULL;
    uint64_t most = file->inode ? min(bytes - done, CACHE_CLUSTER_BYTES) : bytes - done;
    long found = user_span(space, address + done, most, direction == FILE_READ ? PROT_WRITE : PROT_READ, &span);
    long moved = found < 0 ? found : file->type->transfer(file, direction, span, (uint64_t)found, offset + done);
    if (moved == -EINPROGRESS) {
      storage_wait();
      continue;
    }
    if (moved < 0) return done ? (long)done : moved;
    done += (uint64_t)moved;
    if (file->inode ? !moved : moved < found) break;
  }
  return (long)done;
}
