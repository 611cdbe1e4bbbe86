// Thread-level speculation, after Wang, Dai, Yellajyosula, Zhai and Yew (LCPC 2005). When a program's main thread
// enters a chosen loop, its core and those that are asleep run the iterations side by side, each as a speculative
// thread.
//
// The plan only steers it. Every value that a thread used early is checked, so no plan can change a result.
#pragma once

#include "models/loops/code.h"
#include "models/tls/parameters.h"
#include "models/trace/trace.h"

struct hart;

#define TLS_MOST_CHANNELS 64

struct tls_span {
  uint64_t first, last;
};

// One loop of a plan. What it points to must outlive the unit.
struct tls_choice {
  uint32_t loop;

  // Registers that change by the same amount in each iteration, or seldom. The others that the loop writes are
  // forwarded.
  uint64_t predicted_registers;
  uint64_t strides[64];
  // A synchronised load waits until every earlier thread is past its channel's producers.
  const uint64_t *channel_loads;
  size_t channel_count;
  const struct producer *producers;
  size_t producer_count;

  // Only where these calls lead, outermost first.
  bool has_context;
  const uint64_t *calls;
  size_t call_count;
  // Only these, in rising order, if there are any. They are counted from 0, among those that no chosen one encloses.
  const struct tls_span *invocations;
  size_t invocation_count;
};

struct tls_setup {
  struct tls_parameters parameters;
  struct hart *const *cores;
  uint32_t core_count;
  struct code *code;  // must outlive the unit
  const struct tls_choice *choices;
  size_t choice_count;
  struct trace_scope trace;  // the host's
  // Optional: told of each chosen invocation as it ends.
  void (*on_invocation)(void *context, const struct tls_choice *choice, uint64_t cycles);
  void *context;
};

struct tls *tls_create(const struct tls_setup *setup);
void tls_destroy(struct tls *tls);
// For the end of a run: counts an invocation that is still under way.
void tls_finish(struct tls *tls);
const struct tls_counters *tls_get_counters(const struct tls *tls);
