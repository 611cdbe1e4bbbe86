// The arithmetic beyond plain integers and floats: halves, special functions, exact quotients and roots, and matrices.
#pragma once

#include "models/isa/isa.h"
#include "models/sm/operation.h"

struct sm;
struct warp;

// Completes an operation of CLASS_HALF, CLASS_SPECIAL or CLASS_TENSOR.
void decode_special_arithmetic(struct operation *operation, enum isa_opcode opcode);

// Runs an OPERATION_REFINED. NVIDIA's compiler writes its steps out as instructions. Here they are one instruction,
// which holds the single-precision unit for each step and has the latency of them all.
void execute_refined(struct sm *sm, struct warp *warp, const struct operation *operation);
