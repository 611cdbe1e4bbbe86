// Least recently used. It is what the cache does unprompted, so it needs no hook and pays for no call.
#include "models/cache/policy.h"

const struct cache_policy lru_policy = {.name = "lru"};
