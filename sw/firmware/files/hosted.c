#include "sw/firmware/files/hosted.h"

#include <linux/fcntl.h>

#include "sw/firmware/files/cached.h"
#include "sw/firmware/machine/simulator.h"

_Static_assert(sizeof(struct directory_entry) == sizeof(struct semihosting_entry), "entries are read in place");

static long convert_status(long error, const struct semihosting_status *hosted, struct file_status *status) {
  *status = (struct file_status){.mode = hosted->mode, .bytes = hosted->bytes, .identity = hosted->identity};
  return error;
}

static long file_status(struct file *file, struct file_status *status) {
  struct semihosting_status hosted = {0};
  return convert_status(SEMIHOST(STATUS, file->number, (uintptr_t)&hosted), &hosted, status);
}

static long transfer(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  if (!file->seekable || (direction == FILE_WRITE && file->flags & O_APPEND)) offset = SEMIHOSTING_NO_OFFSET;
  const uint64_t arguments[] = {file->number, (uintptr_t)buffer, bytes, offset};
  return semihosting_trap(direction == FILE_READ ? SEMIHOSTING_READ : SEMIHOSTING_WRITE, arguments);
}

static long truncate(struct file *file, uint64_t bytes) { return SEMIHOST(TRUNCATE, file->number, bytes); }
static long sync(struct file *file) { return SEMIHOST(SYNC, file->number); }
static long close(struct file *file) { return SEMIHOST(CLOSE, file->number); }

static long set_permissions(struct file *file, uint64_t permissions) {
  return SEMIHOST(SET_PERMISSIONS, file->number, permissions);
}

static long read_directory(struct file *file, uint64_t index, struct directory_entry *entry) {
  return SEMIHOST(READ_DIRECTORY, file->number, index, (uintptr_t)entry);
}

const struct file_type hosted_file = {
    .status = file_status,
    .transfer = transfer,
    .truncate = truncate,
    .set_permissions = set_permissions,
    .sync = sync,
    .read_directory = read_directory,
    .close = close,
};

void hosted_adopt(struct file *file, uint64_t handle) {
  file->type = &hosted_file;
  file->number = handle;
  struct file_status status;
  file_status(file, &status);
  file->seekable = (status.mode & MODE_TYPE) == MODE_REGULAR || (status.mode & MODE_TYPE) == MODE_DIRECTORY;
  if ((status.mode & MODE_TYPE) == MODE_DIRECTORY) file->system = &hosted_file_system;
}

static uint64_t directory_of(const struct path *path) {
  return path->directory ? path->directory->number : SEMIHOSTING_START_DIRECTORY;
}

// The two arguments that name a path.
#define PATH(path) directory_of(path), (uintptr_t)(path)->text

static long path_status(const struct path *path, bool follow_link, struct file_status *status) {
  struct semihosting_status hosted = {0};
  return convert_status(SEMIHOST(PATH_STATUS, PATH(path), (uintptr_t)&hosted, follow_link), &hosted, status);
}

static long open(const struct path *path, struct file *file, uint64_t permissions) {
  struct file *directory = path->directory ? file_hold(path->directory) : NULL;  // against a close while this sleeps
  struct file_status status;
  if (file->flags & O_TRUNC && cached_any() && path_status(path, true, &status) == 0) cached_settle(status.identity);
  long handle = SEMIHOST(OPEN, PATH(path), file->flags, permissions);
  if (directory) file_release(directory);
  if (handle < 0) return handle;
  hosted_adopt(file, (uint64_t)handle);
  cached_adopt(file);
  return 0;
}

static long access(const struct path *path, uint64_t mode) { return SEMIHOST(ACCESS, PATH(path), mode); }

static long make_directory(const struct path *path, uint64_t permissions) {
  return SEMIHOST(MAKE_DIRECTORY, PATH(path), permissions);
}

static long remove(const struct path *path, bool directory) { return SEMIHOST(REMOVE, PATH(path), directory); }
static long rename(const struct path *from, const struct path *to) { return SEMIHOST(RENAME, PATH(from), PATH(to)); }

static long read_link(const struct path *path, char *target, uint64_t capacity) {
  return SEMIHOST(READ_LINK, PATH(path), (uintptr_t)target, capacity);
}

static long directory_path(const struct path *path, char *text, uint64_t capacity) {
  return SEMIHOST(DIRECTORY_PATH, directory_of(path), (uintptr_t)text, capacity);
}

const struct file_system hosted_file_system = {
    .open = open,
    .status = path_status,
    .access = access,
    .make_directory = make_directory,
    .remove = remove,
    .rename = rename,
    .read_link = read_link,
    .directory_path = directory_path,
};
