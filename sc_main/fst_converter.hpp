// GTKWave's vcd2fst, at the far end of a pipe, so that the large VCD text never reaches a disk.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>

#include "sc_main/output_file.hpp"
#include "sc_main/temporary_folder.hpp"

namespace gpuvp {

class FstConverter {
 public:
  // Throws Error if the program cannot be started.
  FstConverter();
  FstConverter(const FstConverter &) = delete;
  FstConverter &operator=(const FstConverter &) = delete;
  ~FstConverter() { close_and_wait(); }

  FILE *vcd_stream() const { return stream_; }
  // Each throws Error if the conversion has failed.
  void flush();
  void finish_into(OutputFile &file);

 private:
  bool close_and_wait();

  TemporaryFolder folder_;
  std::string fst_path_ = folder_.file("waveform.fst");
  FILE *stream_ = nullptr;
  pid_t child_ = 0;
};

}  // namespace gpuvp
