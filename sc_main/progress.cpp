#include "sc_main/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gpuvp {
namespace {

constexpr const char *SAVE_CURSOR = "\0337", *RESTORE_CURSOR = "\0338";
// Down and up again, which scrolls if the cursor was in the last row.
constexpr const char *LEAVE_LAST_ROW = "\033D\033[A";

winsize terminal_size() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 3 || size.ws_col == 0) return {24, 80, 0, 0};
  return size;
}

}  // namespace

bool stderr_is_terminal() {
  const char *kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(kind && std::strcmp(kind, "dumb") == 0);
}

Progress::~Progress() {
  if (shown_) std::fprintf(stderr, "%s\033[r\033[%d;1H\033[2K%s", SAVE_CURSOR, terminal_size().ws_row, RESTORE_CURSOR);
}

std::chrono::seconds Progress::elapsed() const {
  return std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
}

bool Progress::is_wanted() const {
  if (elapsed().count() == 0 || !stderr_is_terminal()) return false;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

void Progress::show(const std::string &text) {
  const winsize size = terminal_size();
  const std::string line = "gpuvp: " + std::to_string(elapsed().count()) + " s so far; " + text;
  std::fprintf(stderr, "%s%s\033[1;%dr\033[%d;1H%.*s\033[K%s", shown_ ? "" : LEAVE_LAST_ROW, SAVE_CURSOR,
               size.ws_row - 1, size.ws_row, size.ws_col - 1, line.c_str(), RESTORE_CURSOR);
  shown_ = true;
}

}  // namespace gpuvp
