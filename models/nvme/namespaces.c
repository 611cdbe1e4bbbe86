// The files behind the namespaces. The host's own page cache stands for the controller's volatile write cache.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "models/nvme/state.h"

struct nvme_namespace *nvme_namespace(struct nvme *nvme, uint32_t id) {
  return id - 1 < NVME_MAX_NAMESPACES && nvme->namespaces[id - 1].attached ? &nvme->namespaces[id - 1] : NULL;
}

uint32_t nvme_attach(struct nvme *nvme, uint32_t id, int descriptor, uint64_t bytes) {
  if (!id) {
    while (nvme_namespace(nvme, ++id)) continue;
  }
  if (id > NVME_MAX_NAMESPACES) {
    close(descriptor);
    return 0;
  }
  nvme_detach(nvme, id);
  bool writable = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR;
  nvme->namespaces[id - 1] = (struct nvme_namespace){true, writable, descriptor, bytes};
  return id;
}

bool nvme_resize(struct nvme *nvme, uint32_t id, uint64_t bytes) {
  struct nvme_namespace *space = nvme_namespace(nvme, id);
  if (space) space->bytes = bytes;
  return space;
}

bool nvme_detach(struct nvme *nvme, uint32_t id) {
  struct nvme_namespace *space = nvme_namespace(nvme, id);
  if (!space) return false;
  close(space->descriptor);
  space->attached = false;
  return true;
}

// A file that has been cut short behind the controller's back gives an error, never zeros.
uint16_t nvme_namespace_read(const struct nvme_namespace *space, uint64_t offset, uint8_t *data, uint32_t bytes) {
  size_t held = lesser(bytes, space->bytes - offset);
  memset(data + held, 0, bytes - held);
  for (size_t done = 0; done < held;) {
    ssize_t moved = pread(space->descriptor, data + done, held - done, (off_t)(offset + done));
    if (moved > 0) {
      done += (size_t)moved;
    } else if (!moved || errno != EINTR) {
      return refusal(NVME_STATUS_READ_ERROR);
    }
  }
  return NVME_STATUS_SUCCESS;
}

static uint16_t write_failure(int error) {
  bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return refusal(full ? NVME_STATUS_CAPACITY_EXCEEDED : NVME_STATUS_WRITE_FAULT);
}

uint16_t nvme_namespace_write(const struct nvme_namespace *space, uint64_t offset, const uint8_t *data,
                              uint32_t bytes) {
  size_t held = lesser(bytes, space->bytes - offset);
  for (size_t done = 0; done < held;) {
    ssize_t moved = pwrite(space->descriptor, data + done, held - done, (off_t)(offset + done));
    if (moved > 0) {
      done += (size_t)moved;
    } else if (!moved || errno != EINTR) {
      return write_failure(moved ? errno : ENOSPC);
    }
  }
  return NVME_STATUS_SUCCESS;
}

uint16_t nvme_sync(struct nvme *nvme, uint32_t id) {
  uint16_t status = NVME_STATUS_SUCCESS;
  for (uint32_t each = 1; each <= NVME_MAX_NAMESPACES; each++) {
    const struct nvme_namespace *space = nvme_namespace(nvme, each);
    if (!space || !space->writable || (id != each && id != NVME_ALL_NAMESPACES)) continue;
    if (TEMP_FAILURE_RETRY(fsync(space->descriptor)) < 0) status = write_failure(errno);
  }
  return status;
}
