// Open files, and the file systems that open them. Functions that can fail return a negated errno.
//
// System calls and paging know files only by these two tables, so a new kind of storage is a new pair of them.
#pragma once

#include "sw/firmware/support.h"

#define PATH_BYTES 4096

enum direction { FILE_READ, FILE_WRITE };

// Parts of st_mode. A device is a character device that its owner can read and write.
enum { MODE_TYPE = 0170000, MODE_REGULAR = 0100000, MODE_DIRECTORY = 0040000, DEVICE_MODE = 0020600 };

struct file_status {
  uint64_t mode;  // as st_mode
  uint64_t bytes;
  uint64_t identity;  // as st_ino
  uint64_t device;    // as st_rdev
};

struct directory_entry {
  uint8_t type;  // as d_type
  char name[256];
};

struct file {
  const struct file_type *type;
  const struct file_system *system;  // for a directory: where paths that start from it are looked up
  uint64_t references;
  uint64_t flags;  // O_ flags
  bool seekable;
  uint64_t position;
  bool position_is_taken;  // by a transfer, which may sleep
  struct inode *inode;     // if it is behind the page cache
  union {                  // for the type's own use
    uint64_t number;
    void *object;
  };
};

// All but `status` may be NULL.
struct file_type {
  long (*status)(struct file *file, struct file_status *status);
  // Returns the bytes moved, which for a seekable file may be few although more would follow. Only such a file heeds
  // the offset. It never sleeps, since the buffer might go meanwhile: after -EINPROGRESS, call storage_wait and repeat.
  long (*transfer)(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset);
  long (*truncate)(struct file *file, uint64_t bytes);
  long (*set_permissions)(struct file *file, uint64_t permissions);
  long (*sync)(struct file *file);
  // Returns 1, or 0 past the last entry.
  long (*read_directory)(struct file *file, uint64_t index, struct directory_entry *entry);
  // ioctl. The argument is the calling process's.
  long (*control)(struct file *file, uint64_t request, uint64_t argument);
  long (*close)(struct file *file);
};

struct path {
  const struct file_system *system;
  struct file *directory;  // where the text starts from; NULL for where the simulator was started
  char text[PATH_BYTES];
};

// All but `open` and `status` may be NULL.
struct file_system {
  // Fills in a file that has its flags and nothing else.
  long (*open)(const struct path *path, struct file *file, uint64_t permissions);
  long (*status)(const struct path *path, bool follow_link, struct file_status *status);
  long (*access)(const struct path *path, uint64_t mode);
  long (*make_directory)(const struct path *path, uint64_t permissions);
  long (*remove)(const struct path *path, bool directory);
  long (*rename)(const struct path *from, const struct path *to);
  long (*read_link)(const struct path *path, char *target, uint64_t capacity);
  // The absolute path of path->directory. Returns its length, with the NUL.
  long (*directory_path)(const struct path *path, char *text, uint64_t capacity);
};

// Picks the file system for a path whose directory and text are set.
long path_resolve(struct path *path);

// With one reference and no type yet. NULL if memory is short.
struct file *file_create(uint64_t flags);
long file_open(const struct path *path, uint64_t flags, uint64_t permissions, struct file **opened);
struct file *file_hold(struct file *file);
long file_release(struct file *file);
bool file_allows(const struct file *file, enum direction direction);

// Repeats a seekable file's `transfer` until all has moved or the file ends. It may fail halfway, as with -EINPROGRESS.
long file_transfer_all(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset);

// Moves bytes straight between a file and a process's frames. Returns how many. May sleep.
struct address_space;
long file_transfer_user(struct file *file, enum direction direction, struct address_space *space, uint64_t address,
                        uint64_t bytes, uint64_t offset);
