#include "sc_main/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "platform/common/error.hpp"

namespace gpuvp {
namespace {

constexpr size_t SPOOL_BLOCK_BYTES = 65536;

int open_nameless_file() {
  std::error_code ignored;
  std::string name = std::filesystem::temp_directory_path(ignored) / "gpuvp-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

}  // namespace

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Spool::write(const std::string &text) {
  const size_t blocks = recent_.size() / SPOOL_BLOCK_BYTES;
  recent_ += text;
  if (recent_.size() / SPOOL_BLOCK_BYTES > blocks) spill();
}

// What the temporary file does not take stays in memory, so nothing is lost.
void Spool::spill() {
  if (descriptor_ < 0) descriptor_ = open_nameless_file();
  const ssize_t written = descriptor_ < 0 ? 0 : ::write(descriptor_, recent_.data(), recent_.size());
  if (written > 0) recent_.erase(0, static_cast<size_t>(written));
}

void Spool::pour_into(OutputFile &file) {
  std::string block(SPOOL_BLOCK_BYTES, '\0');
  for (off_t offset = 0; descriptor_ >= 0;) {
    const ssize_t bytes = pread(descriptor_, block.data(), block.size(), offset);
    if (bytes < 0) throw Error(std::string("cannot read a temporary file back: ") + std::strerror(errno));
    if (bytes == 0) break;
    file.write(block.substr(0, static_cast<size_t>(bytes)));
    offset += bytes;
  }
  file.write(recent_);
}

}  // namespace gpuvp
