// A line of progress during a long run, if stderr is a terminal. The line takes the terminal's last row out of the
// scrolling region, so that it and the guest's output never overwrite one another.
#pragma once

#include <chrono>
#include <string>

namespace gpuvp {

class Progress {
 public:
  Progress() = default;
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  // Gives the row back.
  ~Progress();

  // False during a run's first second, and whenever nobody could see the line.
  bool is_wanted() const;
  void show(const std::string &text);

 private:
  std::chrono::seconds elapsed() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

// Whether stderr is a terminal that knows escape sequences.
bool stderr_is_terminal();

}  // namespace gpuvp
