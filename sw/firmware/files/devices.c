#include "sw/firmware/files/devices.h"

#include <linux/errno.h>

#include "sw/driver/ioctl.h"
#include "sw/firmware/files/gpu.h"
#include "sw/firmware/process/process.h"

long device_status(struct file *file, struct file_status *status) {
  (void)file;
  *status = (struct file_status){.mode = DEVICE_MODE};
  return 0;
}

static long transfer_null(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  (void)file, (void)buffer, (void)offset;
  return direction == FILE_READ ? 0 : (long)bytes;
}

static long transfer_zero(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  (void)file, (void)offset;
  if (direction == FILE_READ) memset(buffer, 0, bytes);
  return (long)bytes;
}

static long transfer_random(struct file *file, enum direction direction, void *buffer, uint64_t bytes,
                            uint64_t offset) {
  (void)file, (void)offset;
  if (direction == FILE_READ) process_random_bytes(this_process(), buffer, bytes);
  return (long)bytes;
}

static const struct file_type null_device = {.status = device_status, .transfer = transfer_null};
static const struct file_type zero_device = {.status = device_status, .transfer = transfer_zero};
const struct file_type random_device = {.status = device_status, .transfer = transfer_random};

// /dev/stdout and its like are other names for one of the process's descriptors, which may have been redirected.
static long transfer_alias(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  (void)offset;
  struct file *target = file->object;
  if (!file_allows(target, direction) || !target->type->transfer) return -EBADF;
  long moved = target->type->transfer(target, direction, buffer, bytes, target->position);
  if (moved > 0) target->position += (uint64_t)moved;
  return moved;
}

static long close_alias(struct file *file) { return file_release(file->object); }

static long open_alias(struct file *file, uint64_t descriptor) {
  static const struct file_type alias = {.status = device_status, .transfer = transfer_alias, .close = close_alias};
  struct file *target = descriptor_file(&this_process()->descriptors, descriptor);
  if (!target) return -ENOENT;
  file->object = file_hold(target->type == &alias ? target->object : target);
  file->type = &alias;
  return 0;
}

static long open_stdin(struct file *file) { return open_alias(file, 0); }
static long open_stdout(struct file *file) { return open_alias(file, 1); }
static long open_stderr(struct file *file) { return open_alias(file, 2); }

// A device has a type, or a function that gives it one.
static const struct device {
  const char *path;
  const struct file_type *type;
  long (*open)(struct file *file);
} devices[] = {
    {GPUVP_DEVICE_PATH, .open = gpu_open},    {"/dev/null", .type = &null_device},
    {"/dev/zero", .type = &zero_device},      {"/dev/random", .type = &random_device},
    {"/dev/urandom", .type = &random_device}, {"/dev/stdin", .open = open_stdin},
    {"/dev/stdout", .open = open_stdout},     {"/dev/stderr", .open = open_stderr},
};

static const struct device *find_device(const char *path) {
  for (size_t i = 0; i < COUNT_OF(devices); i++) {
    if (strcmp(devices[i].path, path) == 0) return &devices[i];
  }
  return NULL;
}

static bool starts_with(const char *text, const char *prefix) { return memcmp(text, prefix, strlen(prefix)) == 0; }

bool devices_cover(const char *absolute_path) {
  return find_device(absolute_path) || starts_with(absolute_path, "/proc/") || starts_with(absolute_path, "/sys/");
}

static long open(const struct path *path, struct file *file, uint64_t permissions) {
  (void)permissions;
  const struct device *device = find_device(path->text);
  if (!device) return -ENOENT;
  file->type = device->type;
  return device->open ? device->open(file) : 0;
}

static long path_status(const struct path *path, bool follow_link, struct file_status *status) {
  (void)follow_link;
  return find_device(path->text) ? device_status(NULL, status) : -ENOENT;
}

const struct file_system device_file_system = {.open = open, .status = path_status};
