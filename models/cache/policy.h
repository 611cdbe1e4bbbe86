// Replacement policies. A new one is a file that defines a `struct cache_policy`, and a line in policy.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cache;
struct cache_line;
struct cache_sharing;

// Who is asking.
struct cache_request {
  uint16_t requester;  // an endpoint of the rings, or a host core
  uint16_t program;
  uint8_t hint;         // enum cache_hint
  uint8_t application;  // see sharing.h
  bool lacks_sectors;   // some of those that it wants are not in the cache
};

#define CACHE_BYPASS UINT32_MAX

// The cache keeps every line's `last_use` whatever the policy. A hook left NULL does what LRU does.
struct cache_policy {
  const char *name;
  size_t state_bytes;  // of `cache->policy_state`, which starts zeroed and is shared by all the banks of a cache
  // Called before `last_use` is brought up to date.
  void (*on_hit)(struct cache *cache, uint32_t set, struct cache_line *line, const struct cache_request *request);
  // Only for a full set. Returns a way, or CACHE_BYPASS to leave the new line out.
  uint32_t (*choose_victim)(struct cache *cache, uint32_t set, const struct cache_request *request);
  void (*on_insert)(struct cache *cache, uint32_t set, struct cache_line *line, const struct cache_request *request);

  // The rest is for a policy that divides a cache among applications; see sharing.h.
  void (*start)(struct cache_sharing *sharing);
  void (*stop)(struct cache_sharing *sharing);
  // For every request, hit or miss, before the others.
  void (*on_access)(struct cache *cache, uint32_t set, uint32_t number, const struct cache_request *request);
  void (*partition)(struct cache_sharing *sharing);  // sets the quotas, once a period
  bool duels;                                        // keeps the PSELs
  bool is_tlp_aware;                                 // has TAP's measurements made
};

// Both return NULL past the last policy. The first is LRU.
const struct cache_policy *cache_policy_at(uint32_t index);
const char *cache_policy_name(uint32_t index);
