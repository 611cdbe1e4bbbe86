// The virtual addresses that every process leaves to the GPU. Host and GPU share one address space, so the host's
// memory must stay out of this range: that leaves it the first 64 GiB of Sv39's 256, and the last 32.
#pragma once

#define GPUVP_RESERVED_START 0x1000000000
#define GPUVP_RESERVED_END 0x3800000000

// A program's device code and variables are linked to lie here.
#define GPUVP_IMAGE_START 0x1000000000
#define GPUVP_IMAGE_END 0x1080000000

// The stacks of the threads that are resident.
#define GPUVP_STACK_POOL_START 0x1100000000
#define GPUVP_STACK_POOL_END 0x13c0000000

// What cudaMalloc hands out: 144 GiB.
#define GPUVP_HEAP_START 0x1400000000
#define GPUVP_HEAP_END 0x3800000000
