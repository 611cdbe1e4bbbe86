// System calls that ask about the machine. The answers are the same in every run.
#include <linux/fcntl.h>
#include <linux/resource.h>
#include <linux/sysinfo.h>
#include <linux/utsname.h>

#include "sw/firmware/calls/calls.h"
#include "sw/firmware/files/devices.h"
#include "sw/firmware/files/storage.h"
#include "sw/firmware/machine/interrupts.h"

static long sys_uname(uint64_t destination) {
  static const struct new_utsname names = {"Linux", "gpuvp", "6.1.0", "gpuvp firmware", "riscv64", "(none)"};
  return copy_out(destination, &names, sizeof names);
}

static long sys_sysinfo(uint64_t destination) {
  struct sysinfo information = {
      .uptime = (long)(time_ns() / 1000000000),
      .totalram = frames_total_bytes(),
      .freeram = frames_free_bytes(),
      .bufferram = storage_reclaimable_bytes(),
      .procs = 1,
      .mem_unit = 1,
  };
  return copy_out(destination, &information, sizeof information);
}

static long sys_prlimit64(uint64_t id, uint64_t resource, uint64_t source, uint64_t destination) {
  if (id && id != this_process()->id) return -ESRCH;
  if (resource >= RLIM_NLIMITS) return -EINVAL;
  if (source) return -EPERM;
  uint64_t limit = resource == RLIMIT_STACK    ? STACK_BYTES
                   : resource == RLIMIT_NOFILE ? MAX_DESCRIPTORS
                                               : RLIM64_INFINITY;
  return destination ? copy_out(destination, &(struct rlimit64){limit, limit}, sizeof(struct rlimit64)) : 0;
}

static long sys_getrandom(uint64_t buffer, uint64_t bytes) {
  struct file random = {.type = &random_device, .flags = O_RDONLY};
  return file_transfer_user(&random, FILE_READ, &this_process()->space, buffer, bytes, 0);
}

static long sys_getppid(void) { return 1; }

// clang-format off
const system_call information_calls[SYSTEM_CALL_LIMIT] = {
    SERVED(uname), SERVED(sysinfo), SERVED(prlimit64), SERVED(getrandom), SERVED(getppid),
    // The one user and the one group are number 0.
    SERVED_BY(getuid, succeed), SERVED_BY(geteuid, succeed), SERVED_BY(getgid, succeed), SERVED_BY(getegid, succeed),
};
// clang-format on
