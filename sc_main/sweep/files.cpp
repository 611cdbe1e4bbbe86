#include "sc_main/sweep/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "platform/common/error.hpp"

namespace gpuvp {
namespace {

template <class Take>
bool read_pieces(const Descriptor &file, Take take) {
  char piece[1 << 16];
  for (off_t offset = 0;;) {
    const ssize_t bytes = pread(file.number(), piece, sizeof piece, offset);
    if (bytes <= 0) return bytes == 0;
    take(std::string_view(piece, static_cast<size_t>(bytes)));
    offset += bytes;
  }
}

}  // namespace

Descriptor::Descriptor(const Path &path, int open_flags)
    : number_(open(path.c_str(), open_flags | O_CLOEXEC, DEFFILEMODE)) {
  if (number_ < 0) fail_to((open_flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path);
}

std::string Descriptor::contents() const {
  std::string text;
  read_pieces(*this, [&](std::string_view piece) { text += piece; });
  return text;
}

void fail_to(const char *action, const Path &path) {
  const std::string cause = std::strerror(errno);
  throw Error(std::string("cannot ") + action + " '" + path.string() + "': " + cause);
}

std::optional<std::string> read_if_present(const Path &path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.number() < 0 ? std::nullopt : std::optional(file.contents());
}

void replace_file(const Path &path, const std::string &contents) {
  if (read_if_present(path) == contents) return;
  // One sweep at a time has the folder. So the draft's name can be fixed, and what a kill leaves is used again.
  const Path draft = path.parent_path() / (".gpuvp-" + path.filename().string());
  FILE *file = std::fopen(draft.c_str(), "we");
  if (!file) fail_to("write", path);
  const bool is_whole = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (std::fclose(file) == 0 && is_whole && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  fail_to("write", path);
}

void make_folders(const Path &path) {
  std::error_code code;
  std::filesystem::create_directories(path, code);
  errno = code.value();
  if (code) fail_to("make the folder", path);
}

void Digest::mix(std::string_view bytes) {
  constexpr uint64_t PRIME = 0x100000001b3;
  uint64_t state = state_;
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * PRIME;
  state_ = state;
}

Digest &Digest::add(std::string_view text) {
  mix(std::to_string(text.size()) + ':');
  mix(text);
  return *this;
}

Digest &Digest::add_file(const Path &path) {
  Digest contents;
  if (!read_pieces({path, O_RDONLY}, [&](std::string_view piece) { contents.mix(piece); })) fail_to("read", path);
  return add(contents.text());
}

std::string Digest::text() const {
  char digits[DIGITS + 1];
  std::snprintf(digits, sizeof digits, "%016" PRIx64, state_);
  return digits;
}

}  // namespace gpuvp
