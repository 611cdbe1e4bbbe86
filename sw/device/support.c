// What compiled C++ and the C library's libm refer to, in forms that need no operating system.

void __stack_chk_fail(void) { __builtin_trap(); }

void __cxa_pure_virtual(void) { __builtin_trap(); }

// For sw/include/cooperative_groups.h.
unsigned long long __gpuvp_grid_barrier;
