// What compiled C++ and the C library's libm refer to, in forms that need no operating system.

void __stack_chk_fail(void) { __builtin_trap(); }

void __cxa_pure_virtual(void) { __builtin_trap(); }

// Every virtual destructor refers to it. There is no device heap, so the only pointer that may be freed is NULL.
void free(void *pointer) {
  if (pointer) __builtin_trap();
}
