#define _GNU_SOURCE
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "sw/driver/address_map.h"
#include "tests/sw/firmware/programs/checks.h"

static void echo(char **arguments) {
  for (; *arguments; arguments++) printf("[%s]", *arguments);
}

static void sleep_and_exit(char **arguments) {
  usleep((useconds_t)strtol(arguments[0], NULL, 10));
  exit((int)strtol(arguments[1], NULL, 10));
}

// Writes each line in pieces, with sleeps between them.
static void stammer(char **arguments) {
  for (int piece = 0; piece < 8; piece++) {
    printf("%s%s", arguments[0], piece % 3 == 2 ? "\n" : "");
    fflush(stdout);
    usleep(100);
  }
}

static long clock_ns(clockid_t clock) {
  struct timespec now;
  CHECK(clock_gettime(clock, &now) == 0);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void sleep_an_hour(char **arguments) {
  (void)arguments;
  long start = clock_ns(CLOCK_MONOTONIC);
  CHECK(sleep(3600) == 0);
  long late = clock_ns(CLOCK_MONOTONIC) - start - 3600 * 1000000000L;
  CHECK(late >= 0 && late < 50000 && clock_ns(CLOCK_PROCESS_CPUTIME_ID) < 1000000);
  time_t now = time(NULL);
  printf("%s", ctime(&now));
}

// Prints what would differ from run to run under Linux.
static void describe_surroundings(char **arguments) {
  (void)arguments;
  long random = 0, device_random = 0;
  struct stat folder;
  struct utsname names;
  CHECK(getrandom(&random, sizeof random, 0) == sizeof random && stat(".", &folder) == 0 && uname(&names) == 0);
  CHECK(read(open("/dev/urandom", O_RDONLY), &device_random, sizeof random) == sizeof random &&
        random != device_random);
  printf("%d %ld %ld %ld %ld %s %p %ld\n", getpid(), random, device_random, (long)folder.st_ino, folder.st_mtime,
         names.nodename, (void *)&random, clock_ns(CLOCK_REALTIME));
  CHECK(!getenv("PATH"));
  CHECK_FAILS(open("/proc/cpuinfo", O_RDONLY), ENOENT);
}

static void unknown_call(char **arguments) {
  (void)arguments;
  CHECK_FAILS(syscall(400), ENOSYS);
  CHECK_FAILS(syscall(400), ENOSYS);
}

static int recurse(const volatile char *caller, long depth) {
  volatile char frame[8 * KIB];
  frame[0] = *caller;
  return depth ? recurse(frame, depth - 1) + frame[0] : 0;
}

static void crash(char **arguments) {
  const char *how = arguments[0];
  volatile char *volatile address = (char *)0x1234;
  puts("before");
  if (strcmp(how, "load") == 0) exit(*address);
  if (strcmp(how, "store") == 0) *(volatile char *)crash = 0;
  if (strcmp(how, "jump") == 0) ((void (*)(void))address)();
  if (strcmp(how, "gpu") == 0) exit(*(volatile char *)GPUVP_HEAP_START);
  if (strcmp(how, "stack") == 0) exit(recurse("", MIB));
  if (strcmp(how, "illegal") == 0) __asm__ volatile("csrr a0, mstatus" : : : "a0");
  if (strcmp(how, "file") == 0)
    exit(*(char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("empty", O_CREAT, 0600), 0));
  if (strcmp(how, "term") == 0) raise(SIGTERM);
  if (strcmp(how, "abort") == 0) abort();
}

static volatile sig_atomic_t signals_seen;
static sigjmp_buf recovery;

static void count_signal(int signal) {
  signals_seen += signal;
  __asm__ volatile("fmv.d.x fs0, zero");  // which returning must undo
}

static void recover(int signal, siginfo_t *information, void *context) {
  (void)context;
  siglongjmp(recovery, signal == SIGSEGV && information->si_addr == (void *)0x1234 ? 1 : 2);
}

static void handle_signals(char **arguments) {
  (void)arguments;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  signal(SIGUSR1, count_signal);
  signal(SIGUSR2, SIG_IGN);
  CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0 && !signals_seen);
  register double kept __asm__("fs0") = 2.5;
  __asm__ volatile("" : "+f"(kept));
  CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0 && signals_seen == SIGUSR1);
  __asm__ volatile("" : "+f"(kept));
  CHECK(kept == 2.5);

  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
  volatile char *volatile address = (char *)0x1234;
  switch (sigsetjmp(recovery, 1)) {
  case 0: exit(*address + 1);
  case 1: return;
  default: exit(3);
  }
}

const struct test_case process_cases[] = {
    {"echo", echo},
    {"sleep_and_exit", sleep_and_exit},
    {"stammer", stammer},
    {"sleep_an_hour", sleep_an_hour},
    {"describe_surroundings", describe_surroundings},
    {"unknown_call", unknown_call},
    {"crash", crash},
    {"handle_signals", handle_signals},
    {0},
};
