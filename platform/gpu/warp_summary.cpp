#include "platform/gpu/warp_summary.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

namespace gpuvp {

namespace {

auto place_in_grid(const warp_report &warp) {
  return std::make_tuple(warp.block_index[2], warp.block_index[1], warp.block_index[0], warp.warp, warp.sm);
}

std::string warps_in_words(size_t count) { return std::to_string(count) + (count == 1 ? " warp" : " warps"); }

std::string describe_warp_group(const std::vector<const warp_report *> &group) {
  const warp_report &first = **std::min_element(group.begin(), group.end(),
                                                [](auto *a, auto *b) { return place_in_grid(*a) < place_in_grid(*b); });
  std::ostringstream line;
  line << "  " << warps_in_words(group.size()) << ' ' << first.state << " at PC 0x" << std::hex << first.pc << std::dec
       << (group.size() > 1 ? ", first" : "") << ": block (" << first.block_index[0] << ',' << first.block_index[1]
       << ',' << first.block_index[2] << "), warp " << first.warp << ", lanes 0x" << std::hex << first.lanes << std::dec
       << ", on SM " << first.sm;
  return line.str();
}

}  // namespace

std::vector<std::string> summarise_warps(const std::vector<warp_report> &reports) {
  struct Kernel {
    std::set<decltype(place_in_grid(warp_report{}))> warps;
    std::map<std::pair<uint64_t, std::string>, std::vector<const warp_report *>> groups;
  };
  std::map<std::string, Kernel> kernels;
  for (const warp_report &report : reports) {
    Kernel &kernel = kernels[report.kernel];
    kernel.warps.insert(place_in_grid(report));
    kernel.groups[{report.pc, report.state}].push_back(&report);
  }

  std::vector<std::string> lines;
  for (auto &[name, kernel] : kernels) {
    lines.push_back("kernel " + name + " has " + warps_in_words(kernel.warps.size()) + " alive:");
    std::vector<std::vector<const warp_report *>> groups;
    for (auto &group : kernel.groups) groups.push_back(std::move(group.second));
    std::stable_sort(groups.begin(), groups.end(), [](const auto &a, const auto &b) { return a.size() > b.size(); });
    for (const auto &group : groups) lines.push_back(describe_warp_group(group));
  }
  return lines;
}

}  // namespace gpuvp
