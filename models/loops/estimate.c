#include "models/loops/estimate.h"

#include <math.h>

// Each is one iteration in so many.
enum { MOST_SURPRISES = 8, LEAST_SYNCHRONISED = 4 };

bool is_predicted(const struct loop_profile *profile, unsigned index) {
  const struct register_dependence *dependence = profile->registers ? &profile->registers[index] : NULL;
  return dependence && dependence->sums.iterations &&
         dependence->surprises * MOST_SURPRISES <= dependence->sums.iterations;
}

bool is_synchronised(const struct loop_profile *profile, const struct memory_dependence *load) {
  return load->producer_count && load->sums.iterations * LEAST_SYNCHRONISED >= profile->sampled_iterations;
}

static void add_synchronised(struct iteration_costs *costs, const struct dependence_sums *sums, double iterations) {
  double *cost = costs->synchronisation;
  cost[ESTIMATE_I] += 2 * (double)sums->iterations / iterations;  // one makes the value, and one uses it
  cost[ESTIMATE_II] = fmax(cost[ESTIMATE_II], (double)sums->stall / iterations);
  cost[ESTIMATE_III] = fmax(cost[ESTIMATE_III], (double)sums->chain / iterations);
}

struct iteration_costs estimate_costs(const struct loop_profile *profile) {
  double iterations = (double)profile->sampled_iterations;
  struct iteration_costs costs = {.work = (double)profile->sampled_instructions / iterations};
  for (unsigned index = 0; profile->registers && index < 64; index++) {
    if (is_predicted(profile, index)) {
      costs.misspeculation += costs.work * (double)profile->registers[index].surprises / iterations;
    } else {
      add_synchronised(&costs, &profile->registers[index].sums, iterations);
    }
  }
  for (size_t i = 0; i < profile->loads.count; i++) {
    const struct memory_dependence *load = &profile->loads.items[i];
    if (is_synchronised(profile, load)) {
      add_synchronised(&costs, &load->sums, iterations);
    } else {
      costs.misspeculation += (double)load->sums.waste / iterations;
    }
  }
  // However many squashes it meets, an iteration is done once more at worst, as the oldest.
  costs.misspeculation = fmin(costs.misspeculation, costs.work);
  for (double *cost = costs.synchronisation; cost != costs.synchronisation + ESTIMATE_COUNT; cost++) {
    *cost = fmax(*cost, (double)profile->serial_instructions / iterations);
  }
  return costs;
}

double estimate_speedup(const struct iteration_costs *costs, enum estimate estimate, struct speculation_shape shape,
                        double iterations, double work) {
  double scale = work / costs->work, shared_work = (work + shape.thread_overhead) / fmin(shape.cores, iterations);
  return work / (fmax(shared_work, scale * costs->synchronisation[estimate]) + scale * costs->misspeculation);
}
