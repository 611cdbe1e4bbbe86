// Streams. Each is one of the driver's, which keeps the order within and between them (sw/driver/streams.h).
#pragma once

#include "sw/runtime/context.h"

// Enters the context, checks the stream, and gives the number by which requests name it.
cudaError_t gpuvp_enter_stream(cudaStream_t stream, uint32_t *number);

// For the runtime's own copies, which should neither wait for the program's streams nor hold them up.
uint32_t gpuvp_own_stream(void);
// Says that the default stream may from now on be waiting for another stream, or for the host.
void gpuvp_expect_concurrency(void);

// For when the context has been closed.
void gpuvp_forget_streams(void);
