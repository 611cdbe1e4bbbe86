// Preloaded into Slurm's daemons. They listen either on every address or on their host name's, so they are told that
// the host's name is that of the loopback address.
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t len) {
  snprintf(name, len, "localhost");
  return 0;
}
