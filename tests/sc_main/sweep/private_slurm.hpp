// A real Slurm of one node, with its own configuration, key, state and ports, on loopback. It runs as whoever runs the
// test. While it lives, Slurm's commands in this process and its children reach it and no other cluster.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "tests/support/process.hpp"

namespace gpuvp::test {

class PrivateSlurm {
 public:
  static constexpr int MAX_ARRAY_SIZE = 3;

  // Its partitions are "main", the default, and "other".
  PrivateSlurm();
  PrivateSlurm(const PrivateSlurm &) = delete;
  PrivateSlurm &operator=(const PrivateSlurm &) = delete;
  ~PrivateSlurm();

  // Throws, with the daemons' logs, unless its node comes up.
  void start();
  // A line of squeue for each task.
  static std::vector<std::string> queue(const std::string &format,
                                        const std::string &states = "pending,running,completing");

 private:
  void write_configuration() const;
  void start_daemon(std::vector<std::string> command);

  std::string folder_ = "/tmp/gpuvp-slurm-XXXXXX";  // short and plain, for a socket's path and slurm.conf
  std::vector<int> ports_;
  std::list<Process> daemons_;
  bool is_up_ = false;
};

}  // namespace gpuvp::test
