// How virtual ranges get frames of GPU memory: one policy for each value of `driver.pages`.
#pragma once

#include "sw/driver/state.h"

// The ranges are whole pages.
struct page_policy {
  uint64_t page_bytes;
  // Returns false if memory is short. The caller then releases the range, of which part may be mapped.
  bool (*back)(struct gpuvp_context *context, struct range range);
  // Waits for the context's work first, and returns false if its queue has stopped.
  bool (*release)(struct gpuvp_context *context, struct range range);
};

// NULL if there is no such policy.
const struct page_policy *driver_page_policy(uint32_t pages);
