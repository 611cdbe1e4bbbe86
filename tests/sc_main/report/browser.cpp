#include "tests/sc_main/report/browser.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <stdexcept>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace gpuvp::test {
namespace {

std::string decoded_title(const std::string &document) {
  const std::string tag = "<title>";
  std::string title;
  for (size_t at = document.find(tag) + tag.size(); document.at(at) != '<'; at += document[at] == '%' ? 3 : 1) {
    title += document[at] == '%' ? static_cast<char>(std::stoi(document.substr(at + 1, 2), nullptr, 16)) : document[at];
  }
  return title;
}

}  // namespace

Fields look_at_page(const std::string &path, const std::string &script) {
  const ScratchFolder folder;
  std::string page = read_file(path);
  page.insert(page.find("<style>"), "<script>" + read_file(source_path("tests/sc_main/report/probe.js")) +
                                        "probe(() => {" + script + "});</script>");
  std::vector<std::string> command{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--user-data-dir=" + folder.path("profile"),
                                   "--window-size=1280,900",
                                   "--virtual-time-budget=1000",
                                   "--dump-dom"};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  command.push_back("file://" + folder.write("page.html", page));
  const Outcome outcome = run_program(command);
  if (outcome.status != 0) throw std::runtime_error("chromium failed: " + outcome.err);
  Fields seen = flatten_json(decoded_title(outcome.out));
  EXPECT_EQ(seen.at("problems"), "");
  return seen;
}

}  // namespace gpuvp::test
