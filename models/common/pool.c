#include "models/common/pool.h"

#include <stdint.h>
#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"

enum { ALIGNMENT = 64, SLAB_BYTES = 16384 };

void pool_init(struct pool *pool, size_t object_bytes) {
  *pool = (struct pool){.object_bytes = round_up(object_bytes, ALIGNMENT)};
}

void pool_destroy(struct pool *pool) {
  while (pool->slabs) {
    void **slab = pool->slabs;
    pool->slabs = *slab;
    free((void *)slab);
  }
  pool->free_objects = NULL;
}

void pool_grow(struct pool *pool) {
  size_t count = divide_rounding_up(SLAB_BYTES, pool->object_bytes);
  void **slab = (void **)allocate(1, count * pool->object_bytes + ALIGNMENT);
  *slab = pool->slabs;
  pool->slabs = (void *)slab;
  char *first = (char *)slab + ALIGNMENT - (uintptr_t)slab % ALIGNMENT;
  while (count--) pool_give_back(pool, first + count * pool->object_bytes);
}
