#include "models/sm/parameters.h"

#include "models/common/arithmetic.h"

static const char *check(const void *parameters) {
  const struct sm_parameters *sm = parameters;
  if (sm->max_shared_bytes + (uint64_t)sm->l1_ways * LINE_BYTES > sm->l1_bytes) {
    return "gpu.l1.size must exceed gpu.sm.shared.size by at least one set of gpu.l1.ways lines of 128 bytes";
  }
  if (sm->max_block_threads > sm->max_threads) return "gpu.sm.max_block_threads must not exceed gpu.sm.max_threads";
  if (sm->max_threads > sm->schedulers * SCHEDULER_MAX_WARPS * 32) {
    return "gpu.sm.max_threads must not exceed 2048 for each of gpu.sm.schedulers";
  }
  return NULL;
}

DEFINE_PARAMETER_TABLE(sm, SM_PARAMETERS, check);

struct sm_resources sm_capacity(const struct gpu_parameters *gpu, const struct sm_parameters *sm) {
  return (struct sm_resources){sm->max_blocks, sm->max_threads / gpu->warp_size, sm->registers, sm->max_shared_bytes};
}

struct sm_resources sm_block_needs(const struct gpu_parameters *gpu, const struct launch *launch) {
  uint64_t threads = (uint64_t)launch->block_size[0] * launch->block_size[1] * launch->block_size[2];
  uint64_t warps = round_up(threads, gpu->warp_size) / gpu->warp_size;
  return (struct sm_resources){
      .blocks = 1,
      .warps = warps,
      .registers = warps * round_up((uint64_t)launch->registers * gpu->warp_size, KERNEL_REGISTER_UNIT),
      .shared_bytes = round_up(launch->shared_bytes, KERNEL_SHARED_UNIT_BYTES),
  };
}

static uint64_t fit(uint64_t free, uint64_t need) { return need ? free / need : UINT64_MAX; }

uint64_t sm_blocks_that_fit(const struct sm_resources *free, const struct sm_resources *needs) {
  return lesser(lesser(fit(free->blocks, needs->blocks), fit(free->warps, needs->warps)),
                lesser(fit(free->registers, needs->registers), fit(free->shared_bytes, needs->shared_bytes)));
}
