#include "sc_main/loops/candidates.hpp"

#include <algorithm>
#include <set>

namespace gpuvp {
namespace {

// The paper's rules of pruning, for an average invocation.
constexpr uint64_t LEAST_INSTRUCTIONS = 100, TOO_FEW_ITERATIONS = 2;

double share(uint64_t part, uint64_t whole) {
  return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

const char *why_too_small(uint64_t invocations, uint64_t iterations, uint64_t instructions) {
  if (iterations <= TOO_FEW_ITERATIONS * invocations) return "pruned: two iterations or fewer";
  return instructions < LEAST_INSTRUCTIONS * invocations ? "pruned: under 100 instructions" : nullptr;
}

void plan_dependences(const loop_profile &figures, PlannedLoop &plan) {
  for (unsigned index = 0; index < 64; index++) {
    if (is_predicted(&figures, index)) plan.strides[index] = figures.registers[index].stride;
  }
  for (const memory_dependence *load = figures.loads.items; load != figures.loads.items + figures.loads.count; load++) {
    if (!is_synchronised(&figures, load) || plan.synchronised.size() == TLS_MOST_CHANNELS) continue;
    plan.synchronised[load->load_pc].assign(load->producers, load->producers + load->producer_count);
  }
}

class Chooser {
 public:
  Chooser(const profile &run, const ProgramCode &code, const ChoiceOptions &options)
      : run_(run), code_(code), options_(options), saved_in_node_(run.loops.count), is_tried_(run.loops.count) {
    merge_contexts();
    const loop_graph graph = {merged_.size(), nullptr, nestings_.data(), nestings_.size()};
    conflicts_ = find_conflicts(&graph);
    if (!options.formula) try_loops();
  }
  Chooser(const Chooser &) = delete;
  Chooser &operator=(const Chooser &) = delete;
  ~Chooser() {
    for (loop_profile &figures : merged_) loop_profile_destroy(&figures);
    std::free(conflicts_.bits);
  }

  LoopChoice choose() const {
    if (options_.context == LoopContext::calling) return choose_in_tree();
    LoopChoice choice{{}, nestings_};
    std::vector<double> saved(merged_.size());
    for (size_t node = 1; node < run_.loops.count; node++) saved[merged_of_[node]] += saved_in_node_[node];
    for (size_t index = 0; index < merged_.size(); index++) {
      choice.candidates.push_back(rate(merged_[index], index, saved[index]));
    }
    if (options_.context == LoopContext::oracle) {
      choose_invocations(choice.candidates);
    } else if (options_.policy == LoopPolicy::best) {
      choose_in_graph(choice.candidates);
    } else {
      choose_by_depth(choice.candidates);
    }
    return choice;
  }

 private:
  void merge_contexts() {
    std::map<uint32_t, uint32_t> index_of_loop;
    std::set<std::pair<uint32_t, uint32_t>> edges;
    merged_of_.resize(run_.loops.count);
    for (size_t node = 1; node < run_.loops.count; node++) {
      const loop_profile &part = run_.loops.items[node];
      const auto [entry, is_new] = index_of_loop.emplace(part.loop, merged_.size());
      if (is_new) merged_.emplace_back().loop = part.loop;
      loop_profile_add(&merged_[merged_of_[node] = entry->second], &part);
    }
    for (uint32_t node = 1; node < run_.loops.count; node++) {
      if (parent_of(node)) edges.emplace(merged_of_[parent_of(node)], merged_of_[node]);
    }
    for (const auto &[outer, inner] : edges) nestings_.push_back({outer, inner});
  }

  // Code that falls through a call of exit looks like a loop, but never goes round.
  uint32_t parent_of(uint32_t node) const {
    do {
      node = run_.loops.items[node].parent;
    } while (node && merged_[merged_of_[node]].iterations == merged_[merged_of_[node]].invocations);
    return node;
  }

  double coverage_of(uint64_t cycles) const { return share(cycles, run_.loops.items[0].cycles); }

  bool matters(const loop_profile &figures) const {
    return coverage_of(figures.cycles) >= LEAST_COVERAGE && figures.iterations > figures.invocations;
  }

  PlannedLoop plan_for(const loop_profile &figures) const {
    PlannedLoop plan;
    plan.header = code_.loop_at(figures.loop).header;
    plan.function = code_.loop_at(figures.loop).function->name;
    plan_dependences(figures, plan);
    return plan;
  }

  // Loops that never meet are tried in one run.
  void try_loops() {
    std::vector<std::vector<size_t>> rounds;
    for (size_t index = 0; index < merged_.size(); index++) {
      if (!matters(merged_[index])) continue;
      const auto meets = [&](size_t other) { return in_conflict(&conflicts_, index, other); };
      auto round = std::find_if(rounds.begin(), rounds.end(),
                                [&](auto &each) { return std::none_of(each.begin(), each.end(), meets); });
      (round == rounds.end() ? rounds.emplace_back() : *round).push_back(index);
    }
    saved_in_invocation_.resize(run_.invocations.count);
    for (const std::vector<size_t> &round : rounds) try_round(round);
  }

  void try_round(const std::vector<size_t> &round) {
    std::vector<PlannedLoop> plans(round.size());
    std::transform(round.begin(), round.end(), plans.begin(), [&](size_t index) { return plan_for(merged_[index]); });
    std::map<uint64_t, std::vector<uint64_t>> cycles = options_.trial(plans);
    std::vector<const uint64_t *> next(merged_.size());
    for (size_t i = 0; i < round.size(); i++) {
      // Its invocations cannot be matched if the program reads a clock, its stdin, or what another thread is doing.
      if (cycles[plans[i].header].size() != merged_[round[i]].invocations) continue;
      next[round[i]] = cycles[plans[i].header].data();
      is_tried_[round[i]] = true;
    }
    for (size_t index = 1; index < run_.invocations.count; index++) {
      const invocation &each = run_.invocations.items[index];
      const uint64_t *&tried = next[merged_of_[each.profile]];
      if (!tried) continue;
      saved_in_invocation_[index] = static_cast<double>(each.cycles) - static_cast<double>(*tried++);
      saved_in_node_[each.profile] += saved_in_invocation_[index];
    }
  }

  // Cycles. The firmware's time, and waits for the GPU, stay as they are.
  double estimate_saving(const iteration_costs &costs, uint64_t invocations, uint64_t iterations,
                         uint64_t instructions) const {
    const double speedup = estimate_speedup(&costs, options_.formula.value_or(ESTIMATE_II), options_.shape,
                                            share(iterations, invocations), share(instructions, iterations));
    return benefit_of(static_cast<double>(instructions), speedup);
  }

  // Leaves the note empty for a loop that is worth choosing.
  Candidate rate(const loop_profile &figures, size_t merged_index, double tried_saving) const {
    Candidate candidate{plan_for(options_.formula ? figures : merged_[merged_index]),
                        code_.loop_at(figures.loop).latch,
                        figures.invocations,
                        figures.iterations,
                        figures.instructions,
                        coverage_of(figures.cycles),
                        std::nullopt};
    candidate.plan.speculate = false;
    if (options_.formula ? figures.sampled_iterations != 0 : is_tried_[merged_index]) {
      const double saving = !options_.formula ? tried_saving
                                              : estimate_saving(estimate_costs(&figures), figures.invocations,
                                                                figures.iterations, figures.instructions);
      candidate.speedup = 1 / (1 - saving / static_cast<double>(figures.cycles));
      candidate.benefit = benefit_of(candidate.coverage, *candidate.speedup);
    }
    const char *reason = why_too_small(figures.invocations, figures.iterations, figures.instructions);
    if (!reason && !matters(merged_[merged_index])) reason = "pruned: too rare";
    if (!reason && !candidate.speedup)
      reason = options_.formula ? "pruned: no two iterations were sampled" : "pruned: its trial ran differently";
    if (!reason && candidate.benefit <= 0) reason = "pruned: it would be no faster";
    candidate.plan.note = reason ? reason : "";
    return candidate;
  }

  static std::vector<double> benefits_of(const std::vector<Candidate> &candidates) {
    std::vector<double> benefits(candidates.size());
    std::transform(candidates.begin(), candidates.end(), benefits.begin(),
                   [](const Candidate &each) { return each.plan.note.empty() ? each.benefit : 0; });
    return benefits;
  }

  static void select(Candidate &candidate, const std::string &reason) {
    candidate.plan.speculate = true;
    candidate.plan.note = "chosen: " + reason;
    candidate.chosen_coverage = candidate.coverage;
  }

  // Names the best of the chosen loops that each of the rest is nested with.
  template <class Conflict>
  static void explain_the_rest(std::vector<Candidate> &candidates, Conflict is_nested) {
    for (size_t index = 0; index < candidates.size(); index++) {
      if (!candidates[index].plan.note.empty()) continue;
      const Candidate *rival = nullptr;
      for (size_t other = 0; other < candidates.size(); other++) {
        const Candidate &each = candidates[other];
        if (each.plan.speculate && is_nested(index, other) && (!rival || each.benefit > rival->benefit)) rival = &each;
      }
      candidates[index].plan.note = rival ? "nested with " + address_text(rival->plan.header) : "not chosen";
    }
  }

  void choose_in_graph(std::vector<Candidate> &candidates) const {
    const std::vector<double> benefits = benefits_of(candidates);
    const loop_graph graph = {benefits.size(), benefits.data(), nestings_.data(), nestings_.size()};
    std::vector<selection> selections(benefits.size());
    select_in_graph(&graph, &conflicts_, selections.data());
    for (size_t index = 0; index < candidates.size(); index++) {
      if (selections[index] == SELECTED_BY_SEARCH) select(candidates[index], "in the best set");
      if (selections[index] == SELECTED_GREEDILY) select(candidates[index], "greedily, in a group of over 50");
    }
    explain_the_rest(candidates, [&](size_t one, size_t other) { return in_conflict(&conflicts_, one, other); });
  }

  // Blindly, as a compiler with no estimate would.
  void choose_by_depth(std::vector<Candidate> &candidates) const {
    const bool outermost = options_.policy == LoopPolicy::outermost;
    std::vector<bool> is_passed_over(candidates.size());
    for (const nesting &edge : nestings_) {
      if (matters(merged_[edge.inner])) is_passed_over[outermost ? edge.inner : edge.outer] = true;
    }
    for (size_t index = 0; index < candidates.size(); index++) {
      const std::string depth = outermost ? "outermost" : "innermost";
      candidates[index].plan.note = "not " + depth;
      if (!is_passed_over[index] && matters(merged_[index])) select(candidates[index], depth);
    }
  }

  std::vector<uint64_t> calls_to(uint32_t context) const {
    std::vector<uint64_t> calls;
    for (; context; context = run_.contexts[context].parent)
      calls.insert(calls.begin(), run_.contexts[context].call_pc);
    return calls;
  }

  // Takes the root's benefit too.
  static std::unique_ptr<bool[]> solve_tree(const std::vector<uint32_t> &parents, const std::vector<double> &benefits) {
    auto selected = std::make_unique<bool[]>(parents.size());
    select_in_tree(parents.size(), parents.data(), benefits.data(), selected.get());
    return selected;
  }

  LoopChoice choose_in_tree() const {
    LoopChoice choice;
    std::vector<uint32_t> parents(run_.loops.count);
    for (uint32_t node = 1; node < run_.loops.count; node++) {
      const loop_profile &figures = run_.loops.items[node];
      choice.candidates.push_back(rate(figures, merged_of_[node], saved_in_node_[node]));
      choice.candidates.back().plan.calls = calls_to(figures.context);
      parents[node] = parent_of(node);
      if (parents[node]) choice.nestings.push_back({parents[node] - 1, node - 1});
    }
    std::vector<double> benefits = benefits_of(choice.candidates);
    benefits.insert(benefits.begin(), 0);
    const std::unique_ptr<bool[]> selected = solve_tree(parents, benefits);
    for (size_t node = 1; node < parents.size(); node++) {
      if (selected[node]) select(choice.candidates[node - 1], "in the best set, in this context");
    }
    explain_the_rest(choice.candidates, [&](size_t one, size_t other) {
      size_t node = std::max(one, other) + 1;
      while (node > std::min(one, other) + 1) node = parents[node];
      return node == std::min(one, other) + 1;
    });
    return choice;
  }

  std::vector<double> savings_of_invocations() const {
    if (!options_.formula) return saved_in_invocation_;
    std::vector<std::optional<iteration_costs>> costs(run_.loops.count);
    for (size_t node = 1; node < costs.size(); node++) {
      if (run_.loops.items[node].sampled_iterations) costs[node] = estimate_costs(&run_.loops.items[node]);
    }
    std::vector<double> savings(run_.invocations.count);
    for (size_t index = 1; index < savings.size(); index++) {
      const invocation &each = run_.invocations.items[index];
      const std::optional<iteration_costs> &cost = costs[each.profile];
      if (cost && matters(merged_[merged_of_[each.profile]]) && !why_too_small(1, each.iterations, each.instructions)) {
        savings[index] = estimate_saving(*cost, 1, each.iterations, each.instructions);
      }
    }
    return savings;
  }

  void choose_invocations(std::vector<Candidate> &candidates) const {
    const std::vector<double> savings = savings_of_invocations();
    std::vector<uint32_t> parents(savings.size());
    for (size_t index = 1; index < parents.size(); index++) parents[index] = run_.invocations.items[index].parent;
    const std::unique_ptr<bool[]> selected = solve_tree(parents, savings);

    std::vector<bool> is_within_choice(parents.size());
    std::vector<uint64_t> seen(candidates.size()), chosen(candidates.size());
    for (Candidate &candidate : candidates) candidate.benefit = 0;
    for (size_t index = 1; index < parents.size(); index++) {
      is_within_choice[index] = selected[index] || is_within_choice[parents[index]];
      if (is_within_choice[parents[index]]) continue;
      const invocation &each = run_.invocations.items[index];
      const size_t loop = merged_of_[each.profile];
      const uint64_t number = seen[loop]++;
      if (!selected[index]) continue;
      std::vector<tls_span> &spans = candidates[loop].plan.invocations;
      if (spans.empty() || spans.back().last + 1 != number) spans.push_back({number, number});
      spans.back().last = number;
      chosen[loop]++;
      candidates[loop].benefit += savings[index] * coverage_of(1);
      candidates[loop].chosen_coverage += coverage_of(each.cycles);
    }
    for (size_t loop = 0; loop < candidates.size(); loop++) {
      PlannedLoop &plan = candidates[loop].plan;
      plan.speculate = chosen[loop] != 0;
      plan.note = plan.speculate ? "chosen: for " + std::to_string(chosen[loop]) + " of its invocations"
                                 : "never the best for an invocation";
    }
  }

  const profile &run_;
  const ProgramCode &code_;
  const ChoiceOptions &options_;
  std::vector<loop_profile> merged_;  // one for each loop, over all its contexts
  std::vector<uint32_t> merged_of_;   // by node of the loop tree
  std::vector<nesting> nestings_;
  conflicts conflicts_{};
  // What the trials saved, in cycles.
  std::vector<double> saved_in_invocation_, saved_in_node_;
  std::vector<bool> is_tried_;
};

}  // namespace

LoopChoice choose_loops(const profile &run, const ProgramCode &code, const ChoiceOptions &options) {
  return Chooser(run, code, options).choose();
}

}  // namespace gpuvp
