// A file that the command writes. An earlier file of that name stays whole until the new one is.
#pragma once

#include <cstdio>
#include <string>

namespace gpuvp {

class OutputFile {
 public:
  // Opens a draft beside the path, or a device or pipe in place. Throws Error, naming the path.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  // Discards a draft that was never committed.
  ~OutputFile();

  FILE *stream() const { return stream_; }
  void write(const std::string &text);

  // Each throws Error if any write has failed.
  void flush();
  void commit();

 private:
  int open_descriptor();
  [[noreturn]] void fail() const;

  std::string path_;                     // as the user gave it
  std::string draft_path_, final_path_;  // empty when writing in place
  FILE *stream_;
};

// Whether writing to one path would replace the file, present or future, that the other names.
bool is_same_file(const std::string &a, const std::string &b);

}  // namespace gpuvp
