// Threads of the firmware's own, for work that an interrupt starts and that has to sleep. They go ahead of programs.
#pragma once

#include <stdbool.h>

// A thread is kept for the next call once its function has returned. False if none is free and memory is short.
bool background_run(void (*function)(void *argument), void *argument);
