#include "tests/sc_main/sweep/sweep_fixture.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace gpuvp::test {
namespace {

std::vector<Words> parse_csv(const std::string &text) {
  std::vector<Words> lines{{""}};
  bool is_quoted = false;
  for (size_t at = text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0; at < text.size(); at++) {
    if (text[at] == '"' && !(is_quoted && text[at + 1] == '"')) {
      is_quoted = !is_quoted;
    } else if (!is_quoted && text[at] == ',') {
      lines.back().emplace_back();
    } else if (!is_quoted && text[at] == '\n') {
      lines.push_back({""});
    } else {
      lines.back().back() += text[at];
      if (text[at] == '"') at++;
    }
  }
  lines.pop_back();
  return lines;
}

}  // namespace

bool comes_true(const std::function<bool()> &condition) {
  for (int tries = 0; tries < 3000; tries++, usleep(20'000)) {
    if (condition()) return true;
  }
  return false;
}

SweepFixture::SweepFixture() {
  folder_.write("study/guest", read_file(build_path("tests/sc_main/sweep/guest.elf")));
  std::filesystem::create_directory(folder_.path("gate"));
}

void SweepFixture::write_study(std::string members) const {
  const size_t gate = members.find("GATE");
  if (gate != std::string::npos) members.replace(gate, 4, "\"guest gate '" + folder_.path("gate") + "'\"");
  folder_.write("study/s.json", '{' + members + '}');
}

bool SweepFixture::reaches_gate(size_t row) const {
  return comes_true([&] {
    return std::filesystem::exists(folder_.path(output_ + "/results.csv")) &&
           std::filesystem::exists(point_path(row, "stdout.txt")) &&
           read_file(point_path(row, "stdout.txt")) == "waiting\n";
  });
}

Words SweepFixture::sweep_words(const Words &options) const {
  Words words{gpuvp_path(), "sweep", "study/s.json", "-o", output_};
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

std::string SweepFixture::rows_run(const Words &options) const {
  namespace fs = std::filesystem;
  const std::string mark = "not run again";
  std::error_code none_yet;
  for (const fs::path &point : fs::directory_iterator(folder_.path(output_ + "/points"), none_yet)) {
    write_file(point / "stderr.txt", mark);
  }
  const Outcome outcome = sweep(options);
  EXPECT_LE(outcome.status, 1) << outcome;
  std::string rows;
  for (size_t row = 0; row < table().size(); row++) {
    if (read_file(point_path(row, "stderr.txt")) != mark) rows += (rows.empty() ? "" : " ") + std::to_string(row);
  }
  return rows;
}

std::vector<Row> SweepFixture::table() const {
  const std::vector<Words> lines = parse_csv(folder_.read(output_ + "/results.csv"));
  std::vector<Row> rows(lines.size() - 1);
  for (size_t row = 0; row < rows.size(); row++) {
    EXPECT_EQ(lines[row + 1].size(), lines[0].size());
    for (size_t cell = 0; cell < lines[0].size(); cell++) rows[row][lines[0][cell]] = lines[row + 1].at(cell);
  }
  return rows;
}

Words SweepFixture::column(const std::string &name) const {
  Words cells;
  for (const Row &row : table()) cells.push_back(row.at(name));
  return cells;
}

std::string SweepFixture::point_path(size_t row, const std::string &name) const {
  return folder_.path(output_ + '/' + table().at(row).at("folder") + '/' + name);
}

std::vector<pid_t> SweepFixture::processes_here() const {
  std::vector<pid_t> ids;
  for (const std::filesystem::path &process : std::filesystem::directory_iterator("/proc")) {
    std::string program;
    std::getline(std::ifstream(process / "cmdline"), program, '\0');
    if (contains(program, folder_.path())) ids.push_back(std::stoi(process.filename()));
  }
  return ids;
}

}  // namespace gpuvp::test
