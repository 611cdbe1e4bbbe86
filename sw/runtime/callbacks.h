// Host functions in streams. The stream is held on the GPU, and a thread of the runtime's waits until it gets there,
// calls the function and releases it. Each stream that has any pending has a thread, so none waits for another's.
#pragma once

#include <stdbool.h>

// Whether this thread is in one, where CUDA permits none of its calls.
bool gpuvp_is_in_callback(void);
// Waits until all have been called.
void gpuvp_finish_callbacks(void);
