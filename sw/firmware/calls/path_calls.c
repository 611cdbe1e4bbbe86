// System calls that name a file by its path.
#include <linux/fcntl.h>

#include "sw/firmware/calls/calls.h"

static long copy_in_path(struct path *path, uint64_t directory, uint64_t text) {
  struct process *process = this_process();
  long error = user_read_string(&process->space, path->text, text, sizeof path->text);
  if (error) return error;
  bool working = (int)directory == AT_FDCWD;
  path->directory = working ? process->directory : file_at(directory);
  if (!working && !path->directory && path->text[0] != '/') return -EBADF;
  return path_resolve(path);
}

// The answer of a file system that lacks an operation.
static long if_it_exists(const struct path *path, long result) {
  struct file_status status;
  long error = path->system->status(path, false, &status);
  return error ? error : result;
}

static long open_path(uint64_t directory, uint64_t text, uint64_t flags, uint64_t permissions, struct file **file) {
  struct path path;
  long error = copy_in_path(&path, directory, text);
  return error ? error : file_open(&path, flags, permissions & ~this_process()->permission_mask, file);
}

static long sys_openat(uint64_t directory, uint64_t text, uint64_t flags, uint64_t permissions) {
  if (flags & __O_TMPFILE) return -EOPNOTSUPP;  // tmpfile() then makes a file and removes it
  struct file *file = NULL;
  long error = open_path(directory, text, flags, permissions, &file);
  return error ? error : descriptor_add(&this_process()->descriptors, file, 0);
}

static long sys_truncate(uint64_t text, uint64_t bytes) {
  struct file *file = NULL;
  long error = open_path((uint64_t)AT_FDCWD, text, O_WRONLY, 0, &file);
  if (error) return error;
  error = file->type->truncate ? file->type->truncate(file, bytes) : -EINVAL;
  file_release(file);
  return error;
}

static long sys_newfstatat(uint64_t directory, uint64_t text, uint64_t destination, uint64_t flags) {
  struct path path;
  struct file_status status;
  struct file *file = file_at(directory);
  char first = 0;
  long error = copy_in(&first, text, 1);
  if (error) return error;
  if (file && !first && flags & AT_EMPTY_PATH) {
    error = file->type->status(file, &status);
  } else {
    error = copy_in_path(&path, directory, text);
    if (!error) error = path.system->status(&path, !(flags & AT_SYMLINK_NOFOLLOW), &status);
  }
  return error ? error : copy_out_status(destination, &status);
}

static long sys_faccessat(uint64_t directory, uint64_t text, uint64_t mode) {
  struct path path;
  long error = copy_in_path(&path, directory, text);
  if (error) return error;
  return path.system->access ? path.system->access(&path, mode) : if_it_exists(&path, 0);
}

static long sys_mkdirat(uint64_t directory, uint64_t text, uint64_t permissions) {
  struct path path;
  long error = copy_in_path(&path, directory, text);
  if (error) return error;
  if (!path.system->make_directory) return if_it_exists(&path, -EEXIST);
  return path.system->make_directory(&path, permissions & ~this_process()->permission_mask);
}

static long sys_unlinkat(uint64_t directory, uint64_t text, uint64_t flags) {
  struct path path;
  long error = copy_in_path(&path, directory, text);
  if (error) return error;
  return path.system->remove ? path.system->remove(&path, flags & AT_REMOVEDIR) : if_it_exists(&path, -EACCES);
}

static long sys_renameat2(uint64_t directory, uint64_t text, uint64_t new_directory, uint64_t new_text,
                          uint64_t flags) {
  if (flags) return -EINVAL;
  struct path from, to;
  long error = copy_in_path(&from, directory, text);
  if (!error) error = copy_in_path(&to, new_directory, new_text);
  if (error) return error;
  if (from.system != to.system) return -EXDEV;
  return from.system->rename ? from.system->rename(&from, &to) : if_it_exists(&from, -EACCES);
}

static long copy_out_text(uint64_t destination, const char *text, long length) {
  long error = length < 0 ? length : copy_out(destination, text, (size_t)length);
  return error ? error : length;
}

static long sys_readlinkat(uint64_t directory, uint64_t text, uint64_t destination, uint64_t capacity) {
  struct path path;
  char target[PATH_BYTES];
  long error = copy_in_path(&path, directory, text);
  if (error) return error;
  if (!path.system->read_link) return if_it_exists(&path, -EINVAL);
  return copy_out_text(destination, target, path.system->read_link(&path, target, min(capacity, sizeof target)));
}

static long sys_getcwd(uint64_t destination, uint64_t capacity) {
  struct path path = {.directory = this_process()->directory};
  char text[PATH_BYTES];
  path_resolve(&path);
  return copy_out_text(destination, text, path.system->directory_path(&path, text, min(capacity, sizeof text)));
}

// Takes over a reference to the file.
static long change_directory(struct file *file) {
  struct process *process = this_process();
  if (!file->system) {
    file_release(file);
    return -ENOTDIR;
  }
  if (process->directory) file_release(process->directory);
  process->directory = file;
  return 0;
}

static long sys_chdir(uint64_t text) {
  struct file *file = NULL;
  long error = open_path((uint64_t)AT_FDCWD, text, O_RDONLY | O_DIRECTORY, 0, &file);
  return error ? error : change_directory(file);
}

static long sys_fchdir(uint64_t descriptor) {
  struct file *file = file_at(descriptor);
  return file ? change_directory(file_hold(file)) : -EBADF;
}

static long sys_umask(uint64_t mask) {
  uint64_t old = this_process()->permission_mask;
  this_process()->permission_mask = mask & 0777;
  return (long)old;
}

// clang-format off
const system_call path_calls[SYSTEM_CALL_LIMIT] = {
    SERVED(openat), SERVED(truncate), SERVED(newfstatat), SERVED(faccessat), SERVED(mkdirat), SERVED(unlinkat),
    SERVED(renameat2), SERVED(readlinkat), SERVED(getcwd), SERVED(chdir), SERVED(fchdir), SERVED(umask),
};
// clang-format on
