#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/sw/firmware/programs/checks.h"

static void copy_input(char **arguments) {
  (void)arguments;
  CHECK(!isatty(STDIN_FILENO) && !isatty(STDOUT_FILENO));
  char buffer[5000];
  for (size_t got = 0; (got = fread(buffer, 1, sizeof buffer, stdin));) CHECK(fwrite(buffer, 1, got, stdout) == got);
}

static void read_and_write(char **arguments) {
  (void)arguments;
  char text[32] = "";
  int file = open("données d'été.txt", O_RDWR);
  CHECK(file == 3 && read(file, text, 5) == 5 && strcmp(text, "hello") == 0);
  int copy = dup(file);
  CHECK(lseek(copy, 0, SEEK_CUR) == 5 && lseek(copy, -5, SEEK_END) == 6);
  struct iovec pieces[] = {{"th", 2}, {"ere, you", 8}};
  CHECK(writev(file, pieces, 2) == 10 && pwrite(file, "J", 1, 0) == 1 && read(file, text, 1) == 0);
  CHECK(ftruncate(file, 11) == 0 && fsync(file) == 0 && close(file) == 0 && pread(copy, text, 31, 0) == 11);
  CHECK_FAILS(close(file), EBADF);
  CHECK_FAILS(lseek(copy, -1, SEEK_SET), EINVAL);
  CHECK_FAILS(lseek(STDIN_FILENO, 0, SEEK_SET), ESPIPE);

  FILE *appending = fopen("données d'été.txt", "a");
  CHECK(appending && fputs("!", appending) >= 0 && fflush(appending) == 0 && ftell(appending) == 12);
  CHECK_FAILS(read(fileno(appending), text, 1), EBADF);
  CHECK_FAILS(open("missing", O_RDONLY), ENOENT);
  CHECK_FAILS(open("données d'été.txt", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);

  CHECK(freopen("redirected", "w", stdout));
  printf("one ");
  CHECK(fflush(stdout) == 0 && write(open("/dev/stdout", O_WRONLY), "two ", 4) == 4);
  printf("three");
  CHECK(read(open("/dev/null", O_RDONLY), text, 1) == 0 && read(open("/dev/zero", O_RDONLY), text, 1) == 1 && !*text);
}

static void directories(char **arguments) {
  (void)arguments;
  CHECK(mkdir("a folder", 0777) == 0 && chdir("a folder") == 0);
  char path[PATH_MAX];
  CHECK(getcwd(path, sizeof path) && strcmp(strrchr(path, '/'), "/a folder") == 0);
  CHECK(close(creat("z", 0666)) == 0 && close(creat("b", 0666)) == 0 && close(creat("gone", 0666)) == 0);
  CHECK(rename("z", "é") == 0 && unlink("gone") == 0 && mkdir("c", 0777) == 0 && chdir("..") == 0);
  CHECK_FAILS(rmdir("a folder"), ENOTEMPTY);
  CHECK_FAILS(chdir("a folder/b"), ENOTDIR);

  DIR *folder = opendir("a folder");
  CHECK(folder);
  for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
    struct stat status;
    CHECK(fstatat(dirfd(folder), entry->d_name, &status, 0) == 0);
    printf("%s%s ", entry->d_name, S_ISDIR(status.st_mode) ? "/" : "");
  }
  closedir(folder);
}

// The file has three pages and ten bytes, all 'a'.
static void map_file(char **arguments) {
  (void)arguments;
  int file = open("mapped", O_RDWR);
  char *private = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 2 * PAGE);
  CHECK(private != MAP_FAILED && private[PAGE + 9] == 'a' && private[PAGE + 10] == 0);
  private[0] = 'p';
  char *shared = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), seen = 0;
  CHECK(shared != MAP_FAILED);
  shared[1] = 's';
  CHECK(msync(shared, PAGE, MS_SYNC) == 0 && pread(file, &seen, 1, 1) == 1 && seen == 's');
  shared[PAGE] = 'u';
  CHECK(munmap(shared, 2 * PAGE) == 0 && pread(file, &seen, 1, PAGE) == 1 && seen == 'u');
  // A page that was only read must not undo this write.
  CHECK(shared[2 * PAGE] == 'a' && pwrite(file, "w", 1, 2 * PAGE + 1) == 1 && close(file) == 0);
  shared[3 * PAGE] = shared[3 * PAGE + 100] = 'e';
  CHECK_FAILS(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, open("mapped", O_RDONLY), 0), EACCES);
}

static void bad_pointers(char **arguments) {
  (void)arguments;
  char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(pages, 'x', PAGE);
  CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
  int zero = open("/dev/zero", O_RDWR);
  // The third is where the firmware lies in RAM, and the last is a valid address but for its top bits.
  const long addresses[] = {8, (long)pages + PAGE, 0x80000000, 0x2000000000, -8, (long)pages + (1L << 39)};
  for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
    long bad = addresses[i];
    CHECK_FAILS(syscall(SYS_read, zero, bad, 16), EFAULT);
    CHECK_FAILS(syscall(SYS_write, STDOUT_FILENO, bad, 16), EFAULT);
    CHECK_FAILS(syscall(SYS_writev, zero, bad, 1), EFAULT);
    CHECK_FAILS(syscall(SYS_openat, AT_FDCWD, bad, O_RDONLY), EFAULT);
    CHECK_FAILS(syscall(SYS_fstat, zero, bad), EFAULT);
    CHECK_FAILS(syscall(SYS_clock_gettime, 0, bad), EFAULT);
    CHECK_FAILS(syscall(SYS_futex, bad, 0, 0, 0), EFAULT);
    CHECK_FAILS(syscall(SYS_getrandom, bad, 1, 0), EFAULT);
  }
  CHECK_FAILS(syscall(SYS_read, zero, "read-only", 1), EFAULT);
  CHECK_FAILS(syscall(SYS_openat, AT_FDCWD, pages + PAGE - 3, O_RDONLY), EFAULT);
  CHECK_FAILS(syscall(SYS_openat, AT_FDCWD, pages, O_RDONLY), ENAMETOOLONG);
  CHECK(syscall(SYS_read, zero, pages + PAGE - 3, 16) == 3);
  CHECK_FAILS(write(-1, "", 1), EBADF);
  CHECK_FAILS(write(100000, "", 1), EBADF);
}

const struct test_case file_cases[] = {
    {"copy_input", copy_input}, {"read_and_write", read_and_write}, {"directories", directories},
    {"map_file", map_file},     {"bad_pointers", bad_pointers},     {0},
};
