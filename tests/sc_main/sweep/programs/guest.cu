// Does what its first argument says. With no such word, it runs a kernel and prints its arguments.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void fill(int *values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 2; }

__global__ void await_flag(volatile int *flag) {
  while (*flag == 0) {
  }
}

// Prints each file, then adds to it.
static int append(int count, char **paths) {
  for (int i = 0; i < count; i++) {
    FILE *file = std::fopen(paths[i], "a+");
    if (!file) return 1;
    for (int letter; (letter = std::fgetc(file)) != EOF;) std::putchar(letter);
    std::fputs("+", file);
    std::fclose(file);
  }
  return 0;
}

// Goes on once the folder holds "open". It gives up after some minutes, in case the test has died.
static int wait_at_gate(const char *folder) {
  std::puts("waiting");
  std::fflush(stdout);
  if (chdir(folder) != 0) return 1;
  for (int tries = 0; tries < 30'000'000; tries++) {
    if (access("open", F_OK) == 0) return 0;
  }
  return 1;
}

int main(int argc, char **argv) {
  const auto asked = [&](const char *word) { return argc > 1 && std::strcmp(argv[1], word) == 0; };
  if (asked("exit")) return std::atoi(argv[2]);
  if (asked("append")) return append(argc - 2, argv + 2);
  if (asked("gate")) return wait_at_gate(argv[2]);
  if (asked("read")) {
    char text[64] = "";
    FILE *file = std::fopen("tables/fixed.txt", "r");
    return !file || !std::fgets(text, sizeof text, file) || std::puts(text) < 0;
  }

  int *values;
  cudaMalloc(&values, 2048 * sizeof(int));
  cudaMemset(values, 0, 2048 * sizeof(int));
  if (asked("deadlock")) await_flag<<<1, 32>>>(values);
  fill<<<16, 128>>>(values);
  cudaDeviceSynchronize();
  for (int i = 1; i < argc; i++) std::printf("[%s]", argv[i]);
  std::puts("");
  return 0;
}
