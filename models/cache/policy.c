#include "models/cache/policy.h"

// Each name stands for a `const struct cache_policy NAME_policy`.
#define CACHE_POLICIES(X) X(lru) X(drrip) X(ucp) X(tap_ucp) X(tap_rrip)

#define DECLARE_POLICY(name) extern const struct cache_policy name##_policy;
#define POLICY_ROW(name) &name##_policy,

CACHE_POLICIES(DECLARE_POLICY)
static const struct cache_policy *const policies[] = {CACHE_POLICIES(POLICY_ROW)};

const struct cache_policy *cache_policy_at(uint32_t index) {
  return index < sizeof policies / sizeof policies[0] ? policies[index] : NULL;
}

const char *cache_policy_name(uint32_t index) {
  const struct cache_policy *policy = cache_policy_at(index);
  return policy ? policy->name : NULL;
}
