// System calls about time, all of which is simulated.
#include <linux/resource.h>
#include <linux/time.h>
#include <linux/times.h>

#include "sw/firmware/calls/calls.h"
#include "sw/firmware/machine/interrupts.h"

#define SECOND_NS UINT64_C(1000000000)
#define CLOCK_TICK_NS (SECOND_NS / 100)
#define RESET_DATE_NS (UINT64_C(946684800) * SECOND_NS)  // every run starts at midnight on 1 January 2000

// The simulator counts picoseconds in 64 bits, which last for 213 days. A wait that ends later never ends.
#define LAST_DEADLINE_NS (UINT64_C(200) * 24 * 3600 * SECOND_NS)

// What a clock read at reset, or NEVER if it does not run with simulated time.
static uint64_t clock_origin_ns(uint64_t clock) {
  switch (clock) {
  case CLOCK_REALTIME:
  case CLOCK_REALTIME_COARSE:
  case CLOCK_TAI: return RESET_DATE_NS;
  case CLOCK_MONOTONIC:
  case CLOCK_MONOTONIC_RAW:
  case CLOCK_MONOTONIC_COARSE:
  case CLOCK_BOOTTIME: return 0;
  default: return NEVER;
  }
}

// NEVER if there is no such clock.
static uint64_t read_clock_ns(uint64_t clock) {
  if (clock == CLOCK_PROCESS_CPUTIME_ID) return process_busy_ns(this_process());
  if (clock == CLOCK_THREAD_CPUTIME_ID) return thread_busy_ns(this_thread());
  uint64_t origin_ns = clock_origin_ns(clock);
  return origin_ns == NEVER ? NEVER : origin_ns + time_ns();
}

static long copy_out_ns(uint64_t destination, uint64_t ns) {
  struct timespec time = {(long)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
  return copy_out(destination, &time, sizeof time);
}

// The deadline is the time that was read, plus `after_ns`, less `origin_ns`.
static long copy_in_deadline(uint64_t *deadline_ns, uint64_t source, uint64_t after_ns, uint64_t origin_ns) {
  *deadline_ns = NEVER;
  if (!source) return 0;
  struct timespec time;
  if (copy_in(&time, source, sizeof time) < 0) return -EFAULT;
  if (time.tv_sec < 0 || (uint64_t)time.tv_nsec >= SECOND_NS) return -EINVAL;
  uint64_t ns = min((uint64_t)time.tv_sec, INT64_MAX / SECOND_NS) * SECOND_NS + (uint64_t)time.tv_nsec + after_ns;
  ns -= min(ns, origin_ns);
  if (ns <= LAST_DEADLINE_NS) *deadline_ns = ns;
  return 0;
}

long copy_in_duration(uint64_t *deadline_ns, uint64_t source) {
  return copy_in_deadline(deadline_ns, source, time_ns(), 0);
}

long copy_in_time(uint64_t *deadline_ns, uint64_t source, uint64_t clock) {
  return copy_in_deadline(deadline_ns, source, 0, clock_origin_ns(clock));
}

static long sys_clock_gettime(uint64_t clock, uint64_t destination) {
  uint64_t ns = read_clock_ns(clock);
  return ns == NEVER ? -EINVAL : copy_out_ns(destination, ns);
}

static long sys_clock_getres(uint64_t clock, uint64_t destination) {
  if (read_clock_ns(clock) == NEVER) return -EINVAL;
  return destination ? copy_out_ns(destination, 1) : 0;
}

static struct __kernel_old_timeval to_timeval(uint64_t ns) {
  return (struct __kernel_old_timeval){(long)(ns / SECOND_NS), (long)(ns % SECOND_NS / 1000)};
}

static long sys_gettimeofday(uint64_t destination) {
  struct __kernel_old_timeval time = to_timeval(read_clock_ns(CLOCK_REALTIME));
  return destination ? copy_out(destination, &time, sizeof time) : 0;
}

static long sys_clock_nanosleep(uint64_t clock, uint64_t flags, uint64_t source, uint64_t remainder) {
  if (clock_origin_ns(clock) == NEVER) return -EINVAL;
  if (!source) return -EFAULT;
  uint64_t deadline_ns = 0;
  bool absolute = flags & TIMER_ABSTIME;
  long error = absolute ? copy_in_time(&deadline_ns, source, clock) : copy_in_duration(&deadline_ns, source);
  if (error || thread_wait(NULL, deadline_ns, WAIT_FOR_PROGRAM) == WAKE_DEADLINE) return error;
  if (remainder && !absolute) error = copy_out_ns(remainder, deadline_ns - min(deadline_ns, time_ns()));
  return error ? error : -EINTR;
}

static long sys_nanosleep(uint64_t source, uint64_t remainder) {
  return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, source, remainder);
}

// Time in the firmware counts as the program's own.
static long sys_getrusage(uint64_t who, uint64_t destination) {
  const struct address_space *space = &this_process()->space;
  struct rusage usage = {.ru_maxrss = (long)(space->peak_resident_bytes / 1024), .ru_minflt = (long)space->faults};
  switch ((int)who) {
  case RUSAGE_SELF: usage.ru_utime = to_timeval(read_clock_ns(CLOCK_PROCESS_CPUTIME_ID)); break;
  case RUSAGE_THREAD: usage.ru_utime = to_timeval(read_clock_ns(CLOCK_THREAD_CPUTIME_ID)); break;
  case RUSAGE_CHILDREN: usage = (struct rusage){0}; break;
  default: return -EINVAL;
  }
  return copy_out(destination, &usage, sizeof usage);
}

static long sys_times(uint64_t destination) {
  struct tms times = {.tms_utime = (long)(read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / CLOCK_TICK_NS)};
  long error = destination ? copy_out(destination, &times, sizeof times) : 0;
  return error ? error : (long)(time_ns() / CLOCK_TICK_NS);
}

// clang-format off
const system_call time_calls[SYSTEM_CALL_LIMIT] = {
    SERVED(clock_gettime), SERVED(clock_getres), SERVED(gettimeofday), SERVED(clock_nanosleep), SERVED(nanosleep),
    SERVED(getrusage), SERVED(times),
};
// clang-format on
