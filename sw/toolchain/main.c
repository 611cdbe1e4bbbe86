// gpuvp-cc: `gpuvp cc` without the simulator, for builds and for Makefiles that want one word in place of nvcc.
#include "sw/toolchain/compiler.h"

int main(int argc, char **argv) { return compiler_main(argc - 1, (const char *const *)argv + 1); }
