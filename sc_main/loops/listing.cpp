#include "sc_main/loops/listing.hpp"

#include <algorithm>
#include <array>

#include "platform/config/text.hpp"
#include "sc_main/format.hpp"
#include "sc_main/loops/helper_program.hpp"

namespace gpuvp {
namespace {

// The jump back mostly has the line of the loop's own statement. The compiler gives some instructions none.
using Addresses = std::array<uint64_t, 4>;
Addresses addresses_to_ask(const Candidate &loop) {
  return {loop.latch, loop.latch - 4, loop.plan.header, loop.plan.header + 4};
}

void find_sources(std::vector<Candidate> &candidates, const std::string &elf_path) {
  if (candidates.empty()) return;
  Arguments command = {"riscv64-linux-gnu-addr2line", "--functions", "--demangle", "--basenames", "--exe=" + elf_path};
  for (const Candidate &candidate : candidates) {
    for (const uint64_t address : addresses_to_ask(candidate)) command.push_back(address_text(address));
  }
  const std::vector<std::string> lines = split(run_helper(command), '\n');
  for (size_t answer = 0; answer < candidates.size() * std::tuple_size_v<Addresses> && 2 * answer + 1 < lines.size();
       answer++) {
    PlannedLoop &plan = candidates[answer / std::tuple_size_v<Addresses>].plan;
    const std::string source = lines[2 * answer + 1].substr(0, lines[2 * answer + 1].find(" (discriminator"));
    const std::string number = source.substr(source.rfind(':') + 1);
    if (!plan.source.empty() || number == "?" || number == "0") continue;
    plan.function = lines[2 * answer].substr(0, lines[2 * answer].find('('));
    plan.source = source;
  }
}

std::string fixed(double value, const char *format) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), format, value);
  return text.data();
}

std::string percent_text(double share) { return fixed(100 * share, "%.1f%%"); }
std::string speedup_text(const Candidate &candidate) {
  return candidate.speedup ? fixed(*candidate.speedup, "%.2f") : "-";
}

using Row = std::vector<std::string>;

void add_rows(const LoopChoice &choice, uint32_t index, size_t depth, std::vector<bool> &is_listed,
              std::vector<Row> &rows) {
  if (is_listed[index]) return;
  is_listed[index] = true;
  const Candidate &each = choice.candidates[index];
  rows.push_back({each.plan.speculate ? "*" : "", address_text(each.plan.header),
                  std::string(depth, ' ') + printable(each.plan.function), printable(each.plan.source),
                  percent_text(each.coverage), format_count(each.invocations),
                  format_count(each.iterations / each.invocations), format_count(each.instructions / each.iterations),
                  speedup_text(each), percent_text(each.benefit), each.plan.note});
  for (const nesting &edge : choice.nestings) {
    if (edge.outer == index) add_rows(choice, edge.inner, depth + 1, is_listed, rows);
  }
}

std::string aligned(const std::vector<Row> &rows) {
  constexpr size_t FIRST_FIGURE = 4;
  std::vector<size_t> widths(rows.front().size() - 1);
  for (const Row &row : rows) {
    for (size_t column = 0; column < widths.size(); column++)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row &row : rows) {
    for (size_t column = 0; column < widths.size(); column++) {
      const std::string padding(widths[column] - row[column].size(), ' ');
      text += (column < FIRST_FIGURE ? row[column] + padding : padding + row[column]) + (column ? "  " : " ");
    }
    text += row.back() + '\n';
  }
  return text;
}

std::string dot_escaped(const std::string &text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    escaped += letter == '&'                     ? "&amp;"
               : letter == '"' || letter == '\\' ? std::string{'\\', letter}
                                                 : std::string{letter};
  }
  return escaped;
}

}  // namespace

void prepare_listing(LoopChoice &choice, const std::string &elf_path) {
  LoopChoice kept;
  std::map<uint32_t, uint32_t> new_indices;
  for (uint32_t index = 0; index < choice.candidates.size(); index++) {
    const Candidate &candidate = choice.candidates[index];
    const bool matters = candidate.coverage >= LEAST_COVERAGE && candidate.iterations > candidate.invocations;
    if (!candidate.plan.speculate && !matters) continue;
    new_indices[index] = static_cast<uint32_t>(kept.candidates.size());
    kept.candidates.push_back(candidate);
  }
  for (const nesting &edge : choice.nestings) {
    if (new_indices.count(edge.outer) && new_indices.count(edge.inner)) {
      kept.nestings.push_back({new_indices[edge.outer], new_indices[edge.inner]});
    }
  }
  find_sources(kept.candidates, elf_path);
  choice = std::move(kept);
}

std::string loop_table(const LoopChoice &choice) {
  std::vector<Row> rows = {
      {"", "loop", "function", "source", "coverage", "entered", "turns", "size", "speedup", "benefit", "reason"}};
  std::vector<bool> is_listed(choice.candidates.size());
  double coverage = 0, benefit = 0;
  uint64_t chosen = 0;
  for (uint32_t index = 0; index < choice.candidates.size(); index++) {
    add_rows(choice, index, 0, is_listed, rows);
    const Candidate &candidate = choice.candidates[index];
    if (!candidate.plan.speculate) continue;
    chosen++;
    coverage += candidate.chosen_coverage;
    benefit += candidate.benefit;
  }
  return aligned(rows) + count_of(chosen, "loop", "loops") + " chosen, covering " + percent_text(coverage) +
         " of the run; estimated speedup " + fixed(program_speedup(benefit), "%.2f") + '\n';
}

std::string loop_graphviz(const LoopChoice &choice) {
  std::string text = "digraph loops {\n  node [shape=box];\n";
  for (size_t index = 0; index < choice.candidates.size(); index++) {
    const Candidate &each = choice.candidates[index];
    text += "  loop" + std::to_string(index) + " [label=\"" + dot_escaped(each.plan.function + ' ' + each.plan.source) +
            "\\n" + address_text(each.plan.header) + "\\ncoverage " + percent_text(each.coverage) + ", speedup " +
            speedup_text(each) + ", benefit " + percent_text(each.benefit) + '"' +
            (each.plan.speculate ? ", style=filled, fillcolor=palegreen" : "") + "];\n";
  }
  for (const nesting &edge : choice.nestings) {
    text += "  loop" + std::to_string(edge.outer) + " -> loop" + std::to_string(edge.inner) + ";\n";
  }
  return text + "}\n";
}

}  // namespace gpuvp
