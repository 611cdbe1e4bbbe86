#include "tests/sc_main/sweep/private_slurm.hpp"

#include <netinet/in.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/sc_main/sweep/sweep_fixture.hpp"

namespace gpuvp::test {
namespace {

// A port that has had a connection lingers, reserved, for a minute. Only a server that asks for it by number can have
// it.
int reserve_port() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t bytes = sizeof address;
  auto *name = reinterpret_cast<sockaddr *>(&address);
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (bind(listener, name, bytes) || listen(listener, 1) || getsockname(listener, name, &bytes) ||
      connect(client, name, bytes)) {
    throw std::runtime_error("there is no free port on loopback");
  }
  for (const int descriptor : {accept(listener, nullptr, nullptr), client, listener}) close(descriptor);
  return ntohs(address.sin_port);
}

std::vector<uint32_t> listening_addresses(int port) {
  constexpr unsigned LISTENING = 10;
  std::vector<uint32_t> addresses;
  std::ifstream sockets("/proc/net/tcp");
  for (std::string line; std::getline(sockets, line);) {
    unsigned address = 0, local_port = 0, state = 0;
    std::sscanf(line.c_str(), "%*u: %x:%x %*x:%*x %x", &address, &local_port, &state);
    if (state == LISTENING && local_port == static_cast<unsigned>(port)) addresses.push_back(address);
  }
  return addresses;
}

// So that nothing from a real cluster's login or job reaches this one.
void forget_other_clusters() {
  Words names;
  for (char **entry = environ; *entry; entry++)
    names.push_back(std::string(*entry).substr(0, std::string(*entry).find('=')));
  for (const std::string &name : names) {
    for (const char *prefix : {"SLURM", "SBATCH_", "SQUEUE_", "SINFO_", "SCANCEL_", "SCONTROL_"}) {
      if (name.rfind(prefix, 0) == 0) unsetenv(name.c_str());
    }
  }
}

}  // namespace

PrivateSlurm::PrivateSlurm() : ports_{reserve_port(), reserve_port()} {
  if (!mkdtemp(folder_.data())) throw std::runtime_error("cannot make " + folder_);
  std::string key(128, '\0');
  if (getrandom(key.data(), key.size(), 0) < 0) throw std::runtime_error("cannot make a key");
  write_file(folder_ + "/munge.key", key);
  chmod((folder_ + "/munge.key").c_str(), S_IRUSR);
  write_configuration();
  forget_other_clusters();
  setenv("SLURM_CONF", (folder_ + "/slurm.conf").c_str(), 1);
}

PrivateSlurm::~PrivateSlurm() {
  if (is_up_ && !queue("%i").empty()) {
    run_program({"scancel", "--me"});
    comes_true([] { return queue("%i").empty(); });
  }
  daemons_.clear();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void PrivateSlurm::write_configuration() const {
  const passwd *user = getpwuid(getuid());
  if (!user) throw std::runtime_error("Slurm needs a user with a name");
  std::ofstream(folder_ + "/slurm.conf")
      << "ClusterName=private\nSlurmctldHost=localhost(127.0.0.1)\n"
      << "SlurmctldPort=" << ports_[0] << "\nSlurmdPort=" << ports_[1] << '\n'
      << "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n"
      << "SlurmUser=" << user->pw_name << "\nSlurmdUser=" << user->pw_name << '\n'
      << "AuthInfo=socket=" << folder_ << "/munge.socket\n"
      << "StateSaveLocation=" << folder_ << "/state\nSlurmdSpoolDir=" << folder_ << "/spool\n"
      << "SlurmctldPidFile=" << folder_ << "/slurmctld.pid\nSlurmdPidFile=" << folder_ << "/slurmd.pid\n"
      << "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true\n"
      << "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\n"
      << "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0\n"
      << "MaxArraySize=" << MAX_ARRAY_SIZE << "\nReturnToService=2\n"
      << "NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 State=UNKNOWN\n"
      << "PartitionName=main Nodes=localhost Default=YES\nPartitionName=other Nodes=localhost\n";
}

// It dies with the test, however that ends.
void PrivateSlurm::start_daemon(std::vector<std::string> command) {
  if (access(command[0].c_str(), X_OK) != 0)
    throw std::runtime_error(command[0] + " is missing; ./dev test installs it");
  command.insert(command.begin(), {"setpriv", "--pdeathsig", "KILL", "env", "LD_PRELOAD=" + folder_ + "/host_name.so"});
  daemons_.emplace_back(command, "", folder_);
}

void PrivateSlurm::start() {
  // Copied, since LD_PRELOAD cannot hold a path with a space.
  std::filesystem::copy_file(build_path("tests/sc_main/sweep/libloopback_host_name.so"), folder_ + "/host_name.so");
  start_daemon({"/usr/sbin/munged", "--foreground", "--force", "--socket=" + folder_ + "/munge.socket",
                "--key-file=" + folder_ + "/munge.key", "--pid-file=" + folder_ + "/munged.pid",
                "--seed-file=" + folder_ + "/munged.seed", "--origin=127.0.0.1"});
  is_up_ = comes_true([&] { return std::filesystem::exists(folder_ + "/munged.pid"); });
  start_daemon({"/usr/sbin/slurmctld", "-D", "-c"});
  is_up_ = is_up_ && comes_true([&] { return !listening_addresses(ports_[0]).empty(); });
  start_daemon({"/usr/sbin/slurmd", "-D", "-N", "localhost"});
  is_up_ = is_up_ && comes_true([] { return run_program({"sinfo", "-h", "-p", "main", "-o", "%t"}).out == "idle\n"; });
  if (!is_up_) {
    std::string logs;
    for (Process &daemon : daemons_) {
      daemon.send_signal(SIGKILL);
      logs += daemon.finish().err;
    }
    throw std::runtime_error("Slurm did not come up:\n" + logs);
  }
  for (const int port : ports_) {
    if (listening_addresses(port) != std::vector{htonl(INADDR_LOOPBACK)})
      throw std::runtime_error("Slurm listens beyond loopback");
  }
}

std::vector<std::string> PrivateSlurm::queue(const std::string &format, const std::string &states) {
  std::istringstream lines(
      run_program({"squeue", "--noheader", "--array", "--states=" + states, "--format=" + format}).out);
  Words tasks;
  for (std::string line; std::getline(lines, line);) tasks.push_back(line);
  return tasks;
}

}  // namespace gpuvp::test
