#include "sc_main/fst_converter.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <utility>

namespace gpuvp {
namespace {

// vcd2fst ends with status 0 even on a full disk. A whole file is a chain of blocks, each a type and a big-endian
// length that counts itself, which ends where the file does and holds the hierarchy, the last thing written.
bool is_whole_fst(std::ifstream &file) {
  constexpr int HIERARCHY = 4, HIERARCHY_LZ4 = 6, HIERARCHY_LZ4_TWICE = 7;
  const auto size = static_cast<uint64_t>(file.seekg(0, std::ios::end).tellg());
  bool has_hierarchy = false;
  uint64_t offset = 0;
  while (file && offset < size) {
    const int type = file.seekg(static_cast<std::streamoff>(offset)).get();
    uint64_t length = 0;
    for (size_t byte = 0; byte < sizeof length; byte++) length = length << 8 | static_cast<uint8_t>(file.get());
    if (length >= size - offset) return false;
    has_hierarchy |= type == HIERARCHY || type == HIERARCHY_LZ4 || type == HIERARCHY_LZ4_TWICE;
    offset += 1 + length;
  }
  return file && has_hierarchy;
}

}  // namespace

FstConverter::FstConverter() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(std::string("cannot make a pipe: ") + std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // In a process group of its own, it outlives Ctrl-C and finishes the file.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::array<const char *, 6> words = {"vcd2fst", "-v", "-", "-f", fst_path_.c_str(), nullptr};
  const int error = posix_spawnp(&child_, words[0], &actions, &attributes, const_cast<char **>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  stream_ = error ? nullptr : fdopen(ends[1], "w");
  if (stream_) return;
  close(ends[1]);
  throw Error(std::string("a .fst waveform needs vcd2fst, from the package gtkwave: ") +
              std::strerror(error ? error : errno));
}

bool FstConverter::close_and_wait() {
  if (!stream_) return false;
  const bool written = !std::ferror(stream_);
  const bool closed = std::fclose(std::exchange(stream_, nullptr)) == 0;
  int status = -1;
  while (waitpid(child_, &status, 0) < 0 && errno == EINTR) {
  }
  return written && closed && status == 0;
}

void FstConverter::flush() {
  if (stream_ && std::fflush(stream_) != 0) throw Error("vcd2fst has stopped reading the waveform");
}

void FstConverter::finish_into(OutputFile &file) {
  const bool converted = close_and_wait();
  std::ifstream fst(fst_path_, std::ios::binary);
  if (!converted || !is_whole_fst(fst)) throw Error("vcd2fst could not write " + fst_path_ + "; is that disk full?");
  std::string block(BUFSIZ, '\0');
  for (fst.seekg(0); fst.read(block.data(), BUFSIZ).gcount() > 0;) {
    file.write(block.substr(0, static_cast<size_t>(fst.gcount())));
  }
}

}  // namespace gpuvp
