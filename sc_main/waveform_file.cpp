#include "sc_main/waveform_file.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "platform/common/error.hpp"
#include "platform/config/text.hpp"
#include "sc_main/format.hpp"
#include "sc_main/simulation.hpp"

namespace gpuvp {
namespace {

// "gpu.sm12.warp3" is like "gpu.sm*.warp*".
std::string with_numbers_as_stars(const std::string &name) {
  std::string pattern;
  for (const std::string &part : split(name, '.')) {
    const size_t stem = part.find_last_not_of("0123456789") + 1;
    const bool is_instance = stem < part.size() && stem != 1;  // l1 and l2 are names, not instances
    pattern += (pattern.empty() ? "" : ".") + (is_instance ? part.substr(0, stem) + '*' : part);
  }
  return pattern;
}

std::string suggest_filters(const std::string &filter, const std::vector<std::string> &names) {
  std::set<std::string> candidates, blocks;
  for (const std::string &name : names) {
    candidates.insert(name);
    const size_t last_dot = name.rfind('.');
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      candidates.insert(name.substr(0, dot));
    }
    blocks.insert(with_numbers_as_stars(name.substr(0, std::min(last_dot, name.find('.', name.find('.') + 1)))));
  }
  return "the nearest name is " + nearest(filter, {candidates.begin(), candidates.end()}) +
         ", and every signal lies under " + list_alternatives({blocks.begin(), blocks.end()});
}

}  // namespace

WaveformFile::WaveformFile(WaveformRequest request) : request_(std::move(request)), file_(request_.path) {
  for (const std::string &filter : request_.filters) filters_.push_back(filter.c_str());
  const vcd_options options{file_.stream(),
                            filters_.data(),
                            filters_.size(),
                            request_.from_picoseconds,
                            request_.to_picoseconds,
                            [](void * /*context*/) { return simulated_picoseconds(); },
                            nullptr};
  writer_.reset(vcd_create(&options));
}

void WaveformFile::check_filters() const {
  std::vector<std::string> names;
  while (const char *name = vcd_offered_name(writer_.get(), names.size())) names.emplace_back(name);
  for (const std::string &filter : request_.filters) {
    const auto is_chosen = [&](const std::string &name) { return vcd_filter_chooses(filter.c_str(), name.c_str()); };
    if (std::none_of(names.begin(), names.end(), is_chosen)) {
      throw Error("--trace '" + filter + "' matches no signal; " + suggest_filters(filter, names));
    }
  }
}

void WaveformFile::end() {
  vcd_finish(writer_.get());
  if (simulated_picoseconds() < request_.from_picoseconds) {
    std::fprintf(stderr, "gpuvp: the run ended at %s, before --trace-from, so the waveform shows no change\n",
                 format_duration(static_cast<double>(simulated_picoseconds()) / 1000).c_str());
  }
}

}  // namespace gpuvp
