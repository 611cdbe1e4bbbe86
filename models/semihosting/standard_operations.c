// The standard operations that a bare-metal C library needs. Those that tell the host's time, run its commands or
// make temporary names are left out.
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "models/semihosting/state.h"

// The modes of fopen come in fours: "r", "rb", "r+", "r+b", then the same for "w" and for "a".
enum { MODES_IN_GROUP = 4, MODE_GROUPS = 3, MODE_PLUS = 2, NEW_FILE_PERMISSIONS = 0666 };

static int64_t serve_open(struct semihosting *state, const uint64_t *arguments) {
  static const uint64_t group_flags[MODE_GROUPS] = {
      SEMIHOSTING_OPEN_READ_ONLY,
      SEMIHOSTING_OPEN_WRITE_ONLY | SEMIHOSTING_OPEN_CREATE | SEMIHOSTING_OPEN_TRUNCATE,
      SEMIHOSTING_OPEN_WRITE_ONLY | SEMIHOSTING_OPEN_CREATE | SEMIHOSTING_OPEN_APPEND,
  };
  const char *path = guest_string(state, arguments[0]);
  uint64_t group = arguments[1] / MODES_IN_GROUP;
  if (group >= MODE_GROUPS) return -EINVAL;
  if (path && strcmp(path, ":tt") == 0) return handle_add_console(state, (unsigned)group);
  uint64_t flags = group_flags[group] | (arguments[1] & MODE_PLUS ? SEMIHOSTING_OPEN_READ_WRITE : 0);
  return open_path(state, SEMIHOSTING_START_DIRECTORY, path, flags, NEW_FILE_PERMISSIONS);
}

static int64_t print(struct semihosting *state, uint64_t address, uint64_t bytes) {
  const uint64_t arguments[] = {SEMIHOSTING_STDOUT, address, bytes, SEMIHOSTING_NO_OFFSET};
  return file_operation(SEMIHOSTING_WRITE)->serve(state, arguments);
}

static int64_t serve_write_character(struct semihosting *state, const uint64_t *address) {
  return print(state, *address, 1);
}

static int64_t serve_write_string(struct semihosting *state, const uint64_t *address) {
  const char *text = guest_string(state, *address);
  return text ? print(state, *address, strlen(text)) : -EFAULT;
}

static int64_t bytes_not_moved(struct semihosting *state, enum semihosting_operation operation,
                               const uint64_t *arguments) {
  const uint64_t with_offset[] = {arguments[0], arguments[1], arguments[2], SEMIHOSTING_NO_OFFSET};
  int64_t moved = file_operation(operation)->serve(state, with_offset);
  if (moved == -EINTR) return moved;
  if (moved < 0) state->standard_errno = (int)-moved;
  uint64_t left = arguments[2] - (moved < 0 ? 0 : (uint64_t)moved);
  return left > INT64_MAX ? -EFAULT : (int64_t)left;
}

static int64_t serve_write(struct semihosting *state, const uint64_t *arguments) {
  return bytes_not_moved(state, SEMIHOSTING_WRITE, arguments);
}

static int64_t serve_read(struct semihosting *state, const uint64_t *arguments) {
  return bytes_not_moved(state, SEMIHOSTING_READ, arguments);
}

static int64_t serve_close(struct semihosting *state, const uint64_t *arguments) {
  return file_operation(SEMIHOSTING_CLOSE)->serve(state, arguments);
}

static int64_t serve_is_console(struct semihosting *state, const uint64_t *arguments) {
  const struct handle *handle = handle_find(state, arguments[0]);
  return handle ? handle->console : -EBADF;
}

static int64_t serve_seek(struct semihosting *state, const uint64_t *arguments) {
  int descriptor = handle_descriptor(state, arguments[0]);
  if (descriptor < 0) return descriptor;
  return lseek(descriptor, (off_t)arguments[1], SEEK_SET) < 0 ? -errno : 0;
}

static int64_t serve_length(struct semihosting *state, const uint64_t *arguments) {
  int descriptor = handle_descriptor(state, arguments[0]);
  if (descriptor < 0) return descriptor;
  struct stat file;
  return fstat(descriptor, &file) < 0 ? -errno : (int64_t)identity_describe(state, &file).bytes;
}

static int64_t serve_errno(struct semihosting *state, const uint64_t *unused) {
  (void)unused;
  return state->standard_errno;
}

static int64_t serve_exit(struct semihosting *state, const uint64_t *arguments) {
  state->start_failed = arguments[0] == SEMIHOSTING_INTERNAL_ERROR;
  return state->start_failed || arguments[0] == SEMIHOSTING_APPLICATION_EXIT ? (uint8_t)arguments[1] : 1;
}

const struct operation *standard_operation(uint64_t number) {
  static const struct operation operations[] = {
      [SEMIHOSTING_SYS_OPEN] = {3, serve_open},
      [SEMIHOSTING_SYS_CLOSE] = {1, serve_close},
      [SEMIHOSTING_SYS_WRITEC] = {0, serve_write_character},
      [SEMIHOSTING_SYS_WRITE0] = {0, serve_write_string},
      [SEMIHOSTING_SYS_WRITE] = {3, serve_write},
      [SEMIHOSTING_SYS_READ] = {3, serve_read},
      [SEMIHOSTING_SYS_ISTTY] = {1, serve_is_console},
      [SEMIHOSTING_SYS_SEEK] = {2, serve_seek},
      [SEMIHOSTING_SYS_FLEN] = {1, serve_length},
      [SEMIHOSTING_SYS_ERRNO] = {0, serve_errno},
      [SEMIHOSTING_SYS_EXIT] = {2, serve_exit},
      [SEMIHOSTING_SYS_EXIT_EXTENDED] = {2, serve_exit},
  };
  return number < sizeof operations / sizeof *operations && operations[number].serve ? &operations[number] : NULL;
}
