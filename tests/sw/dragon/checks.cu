// The guest of dragon_test.cpp. Its first argument names a case, and the rest are that case's.
#include <dragon.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <initializer_list>

#include "../runtime/check.cuh"

typedef unsigned char Byte;
constexpr size_t PAGE = 4096, MIB = 1 << 20, GIB = 1 << 30;
constexpr unsigned BLOCK = 256;

// to = from + amount, in each byte, and eight bytes a thread.
__global__ void add(Byte *to, const Byte *from, size_t bytes, Byte amount) {
  const size_t start = (static_cast<size_t>(blockIdx.x) * BLOCK + threadIdx.x) * 8;
  if (start + 8 > bytes) {
    for (size_t at = start; at < bytes; at++) to[at] = (from ? from[at] : 0) + amount;
    return;
  }
  const uint64_t ones = 0x0101010101010101, high = 0x80 * ones;
  const uint64_t word = from ? *reinterpret_cast<const uint64_t *>(from + start) : 0;
  *reinterpret_cast<uint64_t *>(to + start) = ((word & ~high) + (amount & 0x7f) * ones) ^ (word & high);
}

static void launch(Byte *to, const Byte *from, size_t bytes, Byte amount) {
  add<<<static_cast<unsigned>((bytes - 1) / 8 / BLOCK + 1), BLOCK>>>(to, from, bytes, amount);
}

static void run(Byte *to, const Byte *from, size_t bytes, Byte amount) {
  launch(to, from, bytes, amount);
  WORKS(cudaDeviceSynchronize());
}

static Byte *map(const char *path, size_t bytes, unsigned short flags) {
  void *address = nullptr;
  const dragonError_t error = dragon_map(path, bytes, flags, &address);
  if (error) {
    printf("map %d\n", error);
    exit(0);
  }
  return static_cast<Byte *>(address);
}

static Byte *device_buffer(size_t bytes) {
  Byte *buffer = nullptr;
  WORKS(cudaMalloc(&buffer, bytes));
  return buffer;
}

static int byte_of(const char *path, size_t offset) {
  Byte byte = 0;
  const int descriptor = open(path, O_RDONLY);
  const ssize_t count = pread(descriptor, &byte, 1, static_cast<off_t>(offset));
  close(descriptor);
  return count == 1 ? byte : -1;
}

static size_t number(const char *text) { return strtoull(text, nullptr, 0); }

// BYTES FLAGS ENDING: out = in + 1.
static void copy(char **words) {
  const size_t bytes = number(words[0]);
  Byte *in = map("in", bytes, D_F_READ), *out = map("out", bytes, static_cast<unsigned short>(number(words[1])));
  launch(out, in, bytes, 1);
  const auto ends_by = [&](const char *word) { return strcmp(words[2], word) == 0; };
  if (ends_by("return")) return;
  printf("kernel %s\n", cudaDeviceSynchronize() ? "failed" : "ran");
  if (ends_by("unmap")) printf("unmap %d\n", dragon_unmap(out));
  if (ends_by("reset")) cudaDeviceReset();
  if (ends_by("abort")) abort();
  if (ends_by("hang")) {
    printf("sync %d\n", dragon_sync(out));
    for (Byte *sink = device_buffer(1);;) run(sink, in, 1, 0);
  }
}

// "in" holds three pages of 'a'.
static void interface(char **) {
  void *address = nullptr;
  CHECK(dragon_map("missing", PAGE, D_READ, &address) == D_ERR_FILE);
  CHECK(dragon_map("missing", PAGE, D_WRITE, &address) == D_ERR_FILE);
  CHECK(dragon_map("missing/new", PAGE, D_WRITE | D_CREATE, &address) == D_ERR_FILE);
  CHECK(dragon_map(".", PAGE, D_READ, &address) == D_ERR_FILE);
  CHECK(dragon_map("/dev/zero", PAGE, D_READ, &address) == D_ERR_FILE);
  CHECK(dragon_map("in", 0, D_READ, &address) == D_ERR_INTVAL);
  CHECK(dragon_map("in", PAGE, D_CREATE, &address) == D_ERR_INTVAL);
  CHECK(dragon_map("in", PAGE, D_READ | 0x100, &address) == D_ERR_INTVAL);
  CHECK(dragon_map("in", SIZE_MAX, D_WRITE | D_CREATE, &address) == D_ERR_UVM);
  CHECK(!address && dragon_unmap(nullptr) == D_ERR_INTVAL && dragon_flush(device_buffer(1)) == D_ERR_INTVAL);
  CHECK(dragon_trash_set_num_blocks(1) == D_ERR_NOT_IMPLEMENTED);

  // Past the end of the file, and then made writable.
  Byte *data = map("in", 5 * PAGE, D_F_READ | D_F_DONTTRASH), copied[2] = {};
  CHECK(data[3 * PAGE - 1] == 'a' && data[3 * PAGE] == 0 && dragon_unmap(data + PAGE) == D_ERR_INTVAL);
  FAILS(cudaErrorInvalidValue, cudaFree(data));
  CHECK(dragon_remap(data, D_F_READ | D_F_WRITE) == D_OK);
  run(data, data, 5 * PAGE, 1);
  data[1] = 'h';
  WORKS(cudaMemcpy(copied, data, 2, cudaMemcpyDefault));
  CHECK(copied[0] == 'b' && copied[1] == 'h' && byte_of("in", 1) == 'a');
  CHECK(dragon_flush(data) == D_OK && byte_of("in", 1) == 'h' && byte_of("in", 5 * PAGE - 1) == 1);
  run(data, data, 8, 1);
  CHECK(dragon_remap(data, D_VOLATILE) == D_OK && byte_of("in", 1) == 'i' && data[1] == 0);
  run(data, nullptr, 5 * PAGE, 'v');
  CHECK(data[7] == 'v' && dragon_flush(data) == D_OK && dragon_remap(data, D_READ) == D_OK && data[7] == 'c');

  // The file calls take a mapping as their buffer.
  FILE *file = fopen("copy", "w+");
  CHECK(fwrite(data, 1, 5 * PAGE, file) == 5 * PAGE && fflush(file) == 0);
  Byte *other = map("other", 5 * PAGE, D_WRITE | D_CREATE | D_F_USEHOSTBUF);
  CHECK(fseek(file, 0, SEEK_SET) == 0);
  CHECK(fread(other, 1, 5 * PAGE, file) == 5 * PAGE && memcmp(other, data, 5 * PAGE) == 0);
  CHECK(dragon_unmap(other) == D_OK);
  CHECK(dragon_unmap(other) == D_ERR_INTVAL && byte_of("other", 1) == 'i');

  // Namespaces come back, and run out with an error.
  for (int round = 0; round < 130; round++) CHECK(dragon_unmap(map("in", 1, D_READ)) == D_OK);
  int count = 0;
  while (dragon_map("in", 1, D_READ, &address) == D_OK) count++;
  CHECK(count == 127);
  cudaDeviceReset();
  CHECK(dragon_unmap(data) == D_ERR_INTVAL && *map("in", 1, D_READ) == 'c');
}

// SIDE: stores to a read-only mapping.
static void scribble(char **words) {
  Byte *data = map("in", PAGE, D_READ);
  if (strcmp(words[0], "host") == 0) *data += 1;
  if (strcmp(words[0], "fill") == 0) cudaMemset(data, 1, 8);
  if (strcmp(words[0], "gpu") == 0) launch(data, data, 8, 1);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

// OFFSET: reads a byte on the host, by each way in turn.
static void peek(char **words) {
  const size_t offset = number(words[0]);
  printf("%d", byte_of("in", offset));
  printf(" %s\n", strerror(errno));
  printf("%d\n", map("in", offset + 1, D_READ)[offset]);
}

// BYTES: writes "out" by the ordinary calls.
static void save(char **words) {
  const size_t bytes = number(words[0]);
  const int descriptor = creat("out", 0600);
  const void *zeros = calloc(bytes, 1);
  while (lseek(descriptor, 0, SEEK_CUR) < static_cast<off_t>(bytes) && write(descriptor, zeros, bytes) > 0) continue;
  if (!errno) fsync(descriptor);
  puts(strerror(errno));
}

// "in" is a sparse file of 5 GiB and 3 bytes.
static void far(char **) {
  const size_t bytes = 5 * GIB + 3;
  Byte *data = map("in", bytes, D_READ | D_WRITE);
  run(data + 4 * GIB - 8, data + 4 * GIB - 8, 16, 1);
  run(data + 5 * GIB, data + 5 * GIB, 3, 2);
  data[4 * GIB + MIB] += 3;
  CHECK(dragon_unmap(data) == D_OK);
}

// BYTES FLAGS: out = in + 3, by way of a scratch file.
static void scratch(char **words) {
  const size_t bytes = number(words[0]);
  Byte *in = map("in", bytes, D_READ), *out = map("out", bytes, D_WRITE | D_CREATE);
  Byte *between = map("scratch", bytes, static_cast<unsigned short>(number(words[1])));
  run(between, in, bytes, 1);
  run(out, between, bytes, 2);
  CHECK(dragon_unmap(between) == D_OK && dragon_unmap(out) == D_OK);
}

// STRIDE COUNT: the GPU reads a word here and there, one after another.
static void stride(char **words) {
  const size_t step = number(words[0]), count = number(words[1]);
  const Byte *data = map("in", step * count, D_READ);
  Byte *sink = device_buffer(8);
  for (size_t index = 0; index < count; index++) launch(sink, data + index * step, 8, 0);
}

// BYTES: scans a file, and comes back to its first block between the others.
static void revisit(char **words) {
  const size_t bytes = number(words[0]);
  const Byte *data = map("in", bytes, D_READ);
  Byte *sink = device_buffer(8);
  for (size_t offset = 2 * MIB; offset < bytes; offset += 2 * MIB) {
    launch(sink, data, 8, 0);
    launch(sink, data + offset, 8, 0);
  }
}

// BYTES: host and GPU take turns at random pages, and a count for each page says what it must hold.
static void mix(char **words) {
  const size_t pages = number(words[0]) / PAGE;
  Byte *counts = static_cast<Byte *>(calloc(pages, 1));
  for (const int kind : {D_READ | D_WRITE, D_WRITE, D_VOLATILE}) {
    Byte *data = map("out", pages * PAGE, static_cast<unsigned short>(kind | D_CREATE));
    memset(counts, 0, pages);
    for (int step = 0; step < 150 && !failures; step++) {
      const size_t count = 1 + rand() % (step % 4 ? 8 : 700), first = rand() % (pages - count + 1);
      const int action = rand() % 8;
      if (action < 3) run(data + first * PAGE, data + first * PAGE, count * PAGE, 1);
      if (action == 7) CHECK(dragon_flush(data) == D_OK);
      for (size_t page = first; page < first + count && action < 7; page++) {
        counts[page] += action < 5;
        if (action == 3 || action == 4) data[page * PAGE + 9]++;
        if (action > 4) CHECK(data[page * PAGE + 9] == counts[page]);
      }
    }
    if (kind != D_VOLATILE) CHECK(dragon_unmap(data) == D_OK && (data = map("out", pages * PAGE, D_READ)));
    for (size_t page = 0; page < pages && !failures; page++) CHECK(data[page * PAGE + 9] == counts[page]);
    CHECK(dragon_unmap(data) == D_OK);
  }
}

static void *write_records(void *descriptor) {
  static Byte next_letter = 'a';
  Byte record[5000];
  memset(record, __atomic_fetch_add(&next_letter, 1, __ATOMIC_RELAXED), sizeof record);
  for (int count = 0; count < 300; count++)
    CHECK(write(*static_cast<int *>(descriptor), record, sizeof record) == sizeof record);
  return nullptr;
}

// The ordinary calls, at random, against an image of the file in memory.
static void files(char **) {
  constexpr size_t MOST = 3 * MIB, PIECE = 100000;
  static Byte image[MOST + PIECE], buffer[PIECE];
  int descriptor = open("out", O_RDWR | O_CREAT | O_TRUNC, 0600);
  size_t size = 0;
  for (int step = 0; step < 600 && !failures; step++) {
    const size_t offset = rand() % MOST, bytes = 1 + rand() % (step % 2 ? PIECE : 300);
    const int action = rand() % 32;
    if (action < 14) {
      memset(image + offset, step, bytes);
      CHECK(pwrite(descriptor, image + offset, bytes, offset) == static_cast<ssize_t>(bytes));
      size = max(size, offset + bytes);
    } else if (action < 29) {
      const size_t expected = offset < size ? min(bytes, size - offset) : 0;
      CHECK(pread(descriptor, buffer, bytes, offset) == static_cast<ssize_t>(expected));
      CHECK(memcmp(buffer, image + offset, expected) == 0);
    } else if (action == 29) {
      CHECK(ftruncate(descriptor, offset) == 0);
      if (offset < size) memset(image + offset, 0, size - offset);
      size = offset;
    } else if (size < MOST) {
      const int appender = open("out", O_WRONLY | O_APPEND);
      image[size] = 'z';
      CHECK(write(appender, image + size++, 1) == 1 && close(appender) == 0);
    }
  }
  const void *mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  CHECK(fsync(descriptor) == 0 && memcmp(mapped, image, size) == 0);

  // More files than there are namespaces.
  int many[140];
  char name[16];
  for (int index = 0; index < 140; index++) {
    snprintf(name, sizeof name, "many%d", index);
    many[index] = open(name, O_RDWR | O_CREAT, 0600);
    CHECK(write(many[index], &index, sizeof index) == sizeof index);
  }
  for (int index = 0, found = 0; index < 140; index++) {
    CHECK(pread(many[index], &found, sizeof found, 0) == sizeof found && found == index);
  }

  descriptor = creat("records", 0600);
  pthread_t threads[3];
  for (pthread_t &thread : threads) pthread_create(&thread, nullptr, write_records, &descriptor);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

int main(int, char **words) {
  static const struct {
    const char *name;
    void (*run)(char **);
  } cases[] = {{"copy", copy},  {"interface", interface}, {"scribble", scribble}, {"peek", peek},       {"far", far},
               {"save", save},  {"scratch", scratch},     {"stride", stride},     {"revisit", revisit}, {"mix", mix},
               {"files", files}};
  for (const auto &each : cases) {
    if (strcmp(each.name, words[1]) != 0) continue;
    each.run(words + 2);
    return failures != 0;
  }
  return 2;
}
