// Files for a test to work with. Failures throw, which fails the test.
#pragma once

#include <string>
#include <vector>

namespace gpuvp::test {

std::string read_file(const std::string &path);
void write_file(const std::string &path, const std::string &bytes);

inline bool contains(const std::string &text, const std::string &part) { return text.find(part) != std::string::npos; }

// An empty folder that goes away with the test. Its name has a space and an accent, as users' folders do.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder();

  const std::string &path() const { return path_; }
  std::string path(const std::string &name) const { return path_ + '/' + name; }
  // Makes any folders in the name, and returns the file's path.
  std::string write(const std::string &name, const std::string &bytes) const;
  std::string read(const std::string &name) const { return read_file(path(name)); }
  // What it holds, sorted.
  std::vector<std::string> names() const;

 private:
  std::string path_;
};

}  // namespace gpuvp::test
