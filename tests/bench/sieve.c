// Work for a host core alone: counts the primes below a million, ten times over.
#include <stdio.h>
#include <string.h>

enum { LIMIT = 1000000, PRIMES_BELOW_LIMIT = 78498, ROUNDS = 10 };

static char composite[LIMIT];

static long count_primes(void) {
  memset(composite, 0, sizeof composite);
  long primes = 0;
  for (long number = 2; number < LIMIT; number++) {
    if (composite[number]) continue;
    primes++;
    for (long multiple = number * number; multiple < LIMIT; multiple += number) composite[multiple] = 1;
  }
  return primes;
}

int main(void) {
  int wrong = 0;
  for (int round = 0; round < ROUNDS; round++) wrong |= count_primes() != PRIMES_BELOW_LIMIT;
  printf("sieve %s\n", wrong ? "FAIL" : "PASS");
  return wrong;
}
