// The guest's table of open files, and the moving of bytes through them.
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "models/semihosting/state.h"

static int64_t add(struct semihosting *state, struct handle handle) {
  for (int64_t number = 0; number < MAX_HANDLES; number++) {
    if (state->handles[number].open) continue;
    state->handles[number] = handle;
    return number;
  }
  handle_close(&handle);
  return -EMFILE;
}

int64_t handle_add(struct semihosting *state, int descriptor) {
  return add(state, (struct handle){.open = true, .descriptor = descriptor});
}

int64_t handle_add_console(struct semihosting *state, unsigned stream) {
  bool writes = stream != SEMIHOSTING_STDIN;
  return add(state,
             (struct handle){.open = true, .console = true, .writes = writes, .descriptor = state->console[stream]});
}

struct handle *handle_find(struct semihosting *state, uint64_t number) {
  return number < MAX_HANDLES && state->handles[number].open ? &state->handles[number] : NULL;
}

int handle_descriptor(struct semihosting *state, uint64_t number) {
  const struct handle *handle = handle_find(state, number);
  if (!handle) return -EBADF;
  return handle->console ? -ESPIPE : handle->descriptor;
}

static void drop_listing(struct handle *handle) {
  for (int i = 0; i < handle->listing_count; i++) free(handle->listing[i]);
  free((void *)handle->listing);
  handle->listing = NULL;
  handle->listing_count = 0;
}

int handle_close(struct handle *handle) {
  drop_listing(handle);
  handle->open = false;
  return handle->console || close(handle->descriptor) == 0 || errno == EINTR ? 0 : -errno;
}

static int64_t transfer_some(int descriptor, enum direction direction, uint8_t *buffer, size_t bytes, uint64_t offset) {
  bool reads = direction == DIRECTION_READ;
  for (;;) {
    ssize_t moved = 0;
    if (offset == SEMIHOSTING_NO_OFFSET) {
      moved = reads ? read(descriptor, buffer, bytes) : write(descriptor, buffer, bytes);
    } else {
      moved =
          reads ? pread(descriptor, buffer, bytes, (off_t)offset) : pwrite(descriptor, buffer, bytes, (off_t)offset);
    }
    if (moved >= 0) return moved;
    // Whoever started the simulator may have left the stream non-blocking.
    struct pollfd ready = {.fd = descriptor, .events = reads ? POLLIN : POLLOUT};
    if (errno != EAGAIN || poll(&ready, 1, -1) < 0) return -errno;
  }
}

// Goes on until every byte has moved, so that the guest cannot tell how a pipe happened to deliver them.
int64_t handle_transfer(struct semihosting *state, struct handle *handle, enum direction direction, uint8_t *buffer,
                        uint64_t bytes, uint64_t offset) {
  if (handle->console && handle->writes != (direction == DIRECTION_WRITE)) return -EBADF;
  if (handle->console && offset != SEMIHOSTING_NO_OFFSET) return -ESPIPE;

  uint64_t done =
      handle->interrupted_buffer == buffer && handle->interrupted_bytes < bytes ? handle->interrupted_bytes : 0;
  handle->interrupted_buffer = NULL;
  while (done < bytes) {
    uint64_t position = offset == SEMIHOSTING_NO_OFFSET ? offset : offset + done;
    int64_t moved = transfer_some(handle->descriptor, direction, buffer + done, bytes - done, position);
    if (moved == -EINTR) {
      handle->interrupted_buffer = buffer;
      handle->interrupted_bytes = done;
      return moved;
    }
    if (moved < 0) {
      if (handle->descriptor == state->console[SEMIHOSTING_STDOUT] && !state->stdout_error) {
        state->stdout_error = (int)-moved;
      }
      return done ? (int64_t)done : moved;
    }
    done += (uint64_t)moved;
    // A person at a terminal wants an answer to each line.
    if (!moved || (direction == DIRECTION_READ && handle->console && isatty(handle->descriptor))) break;
  }
  return (int64_t)done;
}

static int by_name(const struct dirent **a, const struct dirent **b) { return strcmp((*a)->d_name, (*b)->d_name); }

int handle_read_directory(struct handle *handle, uint64_t index, struct semihosting_entry *entry) {
  if (handle->console) return -ENOTDIR;
  if (index == 0 || !handle->listing) {
    drop_listing(handle);
    int count = scandirat(handle->descriptor, ".", &handle->listing, NULL, by_name);
    if (count < 0) return -errno;
    handle->listing_count = count;
  }
  if (index >= (uint64_t)handle->listing_count) return 0;
  *entry = (struct semihosting_entry){.type = handle->listing[index]->d_type};
  snprintf(entry->name, sizeof entry->name, "%s", handle->listing[index]->d_name);
  return 1;
}
