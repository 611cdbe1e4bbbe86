#include "sc_main/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "platform/common/error.hpp"

namespace gpuvp {
namespace {

// Where a path leads, even through a link to a file that does not exist yet.
std::filesystem::path follow_links(const std::string &path) {
  constexpr int MOST_LINKS = 40;
  std::error_code ignored;
  std::filesystem::path target = std::filesystem::absolute(path, ignored);
  for (int links = 0; links < MOST_LINKS && std::filesystem::is_symlink(target, ignored); links++) {
    target = target.parent_path() / std::filesystem::read_symlink(target, ignored);
  }
  return target;
}

mode_t new_file_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), stream_(fdopen(open_descriptor(), "w")) {
  if (!stream_) fail();
}

OutputFile::~OutputFile() {
  if (stream_) std::fclose(stream_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

int OutputFile::open_descriptor() {
  struct stat existing{};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (path_.empty() || (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT)) fail();

  // /dev/stdout may lead to a plain file, which others are writing too.
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open_file{};
    if (exists && fstat(standard, &open_file) == 0 && open_file.st_dev == existing.st_dev &&
        open_file.st_ino == existing.st_ino) {
      return fcntl(standard, F_DUPFD_CLOEXEC, 0);
    }
  }
  if (exists && (!S_ISREG(existing.st_mode) || path_.rfind("/dev/fd/", 0) == 0)) {
    const int descriptor = open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (descriptor < 0) fail();
    return descriptor;
  }

  const std::filesystem::path target = follow_links(path_);
  std::string draft = target.parent_path() / ".gpuvp-XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) fail();
  fchmod(descriptor, exists ? existing.st_mode & ACCESSPERMS : new_file_mode());
  draft_path_ = draft;
  final_path_ = target;
  return descriptor;
}

void OutputFile::write(const std::string &text) { std::fwrite(text.data(), 1, text.size(), stream_); }

void OutputFile::flush() {
  if (std::fflush(stream_) != 0) fail();
  if (std::ferror(stream_)) {
    // The cause of the earlier failure is gone, but another write will most likely meet it again.
    errno = EIO;
    std::fputc('\n', stream_);
    std::fflush(stream_);
    fail();
  }
}

void OutputFile::commit() {
  flush();
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (!draft_path_.empty() && std::rename(draft_path_.c_str(), final_path_.c_str()) != 0) fail();
  draft_path_.clear();
}

void OutputFile::fail() const { throw Error("cannot write '" + path_ + "': " + std::strerror(errno)); }

bool is_same_file(const std::string &a, const std::string &b) {
  std::error_code ignored;
  if (std::filesystem::is_other(a, ignored)) return false;
  const std::filesystem::path first = std::filesystem::weakly_canonical(follow_links(a), ignored);
  return !first.empty() && first == std::filesystem::weakly_canonical(follow_links(b), ignored);
}

}  // namespace gpuvp
