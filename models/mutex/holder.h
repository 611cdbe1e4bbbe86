// The part of an SM that performs atomics under a mutex, on its own real copy of the line.
//
// The first request for a line begins a tenure: acquire the mutex, fetch the line, perform the requests that wait,
// write back the bytes that changed, and release once the bank has acknowledged them. Requests that come meanwhile join
// in, up to gpu.atomics.tenure. A request has its old values as soon as it is performed, but is answered only when what
// it has seen or written is in memory. No tenure waits for another, so a warp that spans several lines cannot deadlock.
//
// Plain stores change memory behind the mutexes' back. A copy whose line has been stored to serves only the requests
// that are older than its fetch; the others wait for the next tenure.
//
// Not modelled: the messages that would tell a holder of such a store, and limits on its tenures beyond the L1's.
#pragma once

#include "models/common/pool.h"
#include "models/message/message.h"
#include "models/mutex/mutex.h"
#include "models/trace/trace.h"

enum { HOLDER_BUCKETS = 256, ALL_HOLDERS_BUCKETS = 4096 };

struct tenure;

// What the holders of one GPU share.
struct mutex_holders {
  struct gpu_parameters gpu;
  struct mutex_parameters parameters;
  bool speculates;
  uint64_t outside_changes;  // counts the times that a copy engine or the host may have written to memory
  struct mutex_counters counters;
  union {
    struct mutex_wait_counters counters;
    uint64_t by_bucket[sizeof(struct mutex_wait_counters) / sizeof(uint64_t)];
  } waits;
  struct pool tenure_pool, transfer_pool;
  struct tenure *tenures[ALL_HOLDERS_BUCKETS];  // by line
};

void mutex_holders_init(struct mutex_holders *all, const struct gpu_parameters *gpu,
                        const struct mutex_parameters *parameters, const struct mutex_protocol *protocol);
void mutex_holders_destroy(struct mutex_holders *all);
// A plain store, from any SM, has changed a line.
void mutex_holders_note_store(struct mutex_holders *all, uint64_t address);

struct mutex_holder_setup {
  struct mutex_holders *all;
  uint16_t endpoint;
  struct message_port ring;
  struct message_port results;  // shown each request when it is performed; its cycle is when the values are ready
  struct message_port answers;  // gets each request that did not go to its bank, and the holder's reminders
  struct trace_scope trace;
};

// What a holder counts for the waveform.
enum holder_gauge { GAUGE_AWAITED, GAUGE_HELD, GAUGE_FETCHES, GAUGE_WRITE_BACKS, HOLDER_GAUGES };

struct mutex_holder {
  struct mutex_holder_setup setup;
  uint64_t cycle;                 // of the call in progress
  uint64_t latest_request_cycle;  // keeps requests in order
  uint64_t unit_free_cycle;
  uint32_t gauges[HOLDER_GAUGES];
  trace_signal signals[HOLDER_GAUGES];
  struct tenure *tenures[HOLDER_BUCKETS];  // by line
};

void mutex_holder_init(struct mutex_holder *holder, const struct mutex_holder_setup *setup);

// Takes a MESSAGE_PERFORM in `cycle`. Nothing comes of it before `ready_cycle`, when it has passed the L1.
void mutex_holder_submit(struct mutex_holder *holder, struct message *request, uint64_t cycle, uint64_t ready_cycle);

// Takes a grant, the answer to a fetch or a write-back, or a reminder (a MESSAGE_RELEASE), in its cycle.
void mutex_holder_receive(struct mutex_holder *holder, struct message *reply);
