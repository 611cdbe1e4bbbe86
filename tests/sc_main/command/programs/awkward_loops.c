// Loops that print, allocate, leave by longjmp, take signals and page faults, and run beside another thread.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned table[256];
char *blocks[120];
static jmp_buf escape;
static volatile sig_atomic_t signals;

__attribute__((noinline)) static unsigned churn(unsigned value, int turns) {
  for (int turn = 0; turn < turns; turn++) value = value * 1103515245U + table[turn & 15] + 1;
  return value >> 8;
}

__attribute__((noinline)) static unsigned sum_of(unsigned seed, unsigned count) {
  unsigned sum = 0;
  for (unsigned i = 0; i < count; i++) sum += churn(seed + i, 12);  // chosen only where it is long
  return sum;
}

__attribute__((noinline)) static void leave_if(int condition) {
  if (condition) longjmp(escape, 1);
}

static void count_signal(int number) { signals += number == SIGUSR1; }

static void *other_thread(void *result) {
  *(unsigned *)result = sum_of(7, 300);
  return NULL;
}

static unsigned dispatch(unsigned kind, unsigned value) {
  switch (kind) {
  case 0: return churn(value, 9);
  case 1: return value ^ churn(3, 20);
  case 2: return value / 3;
  case 3: return churn(value, 15) + 5;
  case 4: return value * value;
  default: return churn(value + 1, 11) * 3;
  }
}

int main(void) {
  unsigned sum = 0, other_sum = 0;
  for (unsigned i = 0; i < 400; i++) table[16 + i / 64] += churn(table[16 + i / 80], 14);  // depends on its neighbours
  for (unsigned i = 0; i < 300; i++) sum += dispatch(churn(i, 2) % 6, i);                  // through a jump table
  for (unsigned i = 0; i < 300; i++) sum = sum * 3 + sum_of(sum, 1);
  sum += sum_of(1, 500);

  pthread_t thread;
  pthread_create(&thread, NULL, other_thread, &other_sum);
  signal(SIGUSR1, count_signal);
  for (unsigned i = 0; i < 120; i++) {
    char *block = blocks[i] = malloc(200000);
    if (block) block[churn(i, 30) % 200000] = 1;
    if (i % 40 == 7) printf("%u %u\n", i, churn(i, 50));
    if (i % 50 == 3) raise(SIGUSR1);
    if (i % 3) free(block);
  }
  pthread_join(thread, NULL);
  printf("%u\n", sum);

  if (!setjmp(escape)) {
    for (unsigned i = 0;; i++) leave_if((table[32 + i % 200] = churn(i, 25)) % 97 == 5);
  }
  for (unsigned i = 0; i < 256; i++) other_sum = other_sum * 31 + table[i];
  printf("%u %d\n", other_sum, signals);
  for (unsigned i = 0;; i++) {
    if (churn(i, 25) % 61 == 0) exit(40 + (int)(i % 7));
  }
}
