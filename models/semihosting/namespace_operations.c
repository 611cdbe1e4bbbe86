// The operations that make the guest's open files namespaces of the NVMe controller.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "models/semihosting/semihosting.h"
#include "models/semihosting/state.h"

void semihosting_connect_nvme(struct semihosting *semihosting, struct nvme *nvme) { semihosting->nvme = nvme; }

// The namespaces that the user attached are not the guest's to change.
static bool is_guests(const struct semihosting *state, uint64_t id) {
  return id - 1 < NVME_MAX_NAMESPACES && state->attached[id - 1];
}

// The controller reads as well as writes, at offsets of its own, and may outlast the handle.
static int reopen(int descriptor, bool writable) {
  struct stat file;
  if (fstat(descriptor, &file) < 0 || !S_ISREG(file.st_mode)) return -ENODEV;
  if (writable && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) return -EACCES;
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  int copy = open(link, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  return copy < 0 ? -errno : copy;
}

static int64_t serve_attach(struct semihosting *state, const uint64_t *arguments) {
  uint64_t id = arguments[0], bytes = arguments[2];
  if (!state->nvme) return -ENODEV;
  if ((id && !is_guests(state, id)) || bytes > INT64_MAX) return -EINVAL;
  int descriptor = handle_descriptor(state, arguments[1]);
  if (descriptor >= 0) descriptor = reopen(descriptor, arguments[3]);
  if (descriptor < 0) return descriptor;
  id = nvme_attach(state->nvme, (uint32_t)id, descriptor, bytes);
  if (!id) return -EMFILE;
  state->attached[id - 1] = true;
  return (int64_t)id;
}

static int64_t serve_resize(struct semihosting *state, const uint64_t *arguments) {
  if (!is_guests(state, arguments[0]) || arguments[1] > INT64_MAX) return -EINVAL;
  return nvme_resize(state->nvme, (uint32_t)arguments[0], arguments[1]) ? 0 : -EINVAL;
}

static int64_t serve_detach(struct semihosting *state, const uint64_t *arguments) {
  if (!is_guests(state, arguments[0])) return -EINVAL;
  state->attached[arguments[0] - 1] = false;
  return nvme_detach(state->nvme, (uint32_t)arguments[0]) ? 0 : -EINVAL;
}

const struct operation *namespace_operation(uint64_t number) {
  static const struct operation operations[] = {{4, serve_attach}, {2, serve_resize}, {1, serve_detach}};
  uint64_t index = number - SEMIHOSTING_ATTACH_NAMESPACE;
  return index < sizeof operations / sizeof *operations ? &operations[index] : NULL;
}
