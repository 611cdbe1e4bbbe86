#include "sc_main/sweep/sweep_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cctype>
#include <cerrno>

#include "platform/common/error.hpp"
#include "sc_main/sweep/manifest.hpp"

namespace gpuvp {
namespace {

// It also marks the folder as a sweep's, from before anything else is written.
constexpr const char *LOCK_FILE = ".gpuvp-sweep";

bool is_taken(const Path &path) { return std::filesystem::exists(std::filesystem::symlink_status(path)); }

bool is_a_sweeps(const Path &folder) {
  if (is_taken(folder / LOCK_FILE)) return true;
  try {
    return !load_sweep(folder).points.empty();  // a copy may lack its hidden files
  } catch (const Error &) {
    return false;
  }
}

// Safe on any file system, and needs no quotes in a shell.
std::string plain_name(const std::string &label) {
  constexpr size_t LONGEST = 100;
  std::string name;
  for (const char letter : label) {
    if (name.size() == LONGEST) break;
    if (std::isalnum(static_cast<unsigned char>(letter)) || (!name.empty() && (letter == '.' || letter == '='))) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  return name.empty() || name.back() == '_' ? name : name + '_';
}

}  // namespace

SweepFolder::SweepFolder(const std::string &path) {
  make_folders(path);
  path_ = std::filesystem::canonical(path);
  if (!is_a_sweeps(path_)) {
    for (const char *name : {TABLE_FILE, MANIFEST_FILE, "points", "snapshot"}) {
      if (!is_taken(path_ / name)) continue;
      throw Error((Path(path) / name).string() + " was not written by a sweep; move it, or give -o another folder");
    }
  }
  lock(path);
  make_folders(path_ / "points");
  for (const Path &folder : std::filesystem::directory_iterator(path_ / "points")) {
    const std::string name = folder.filename();
    if (name.size() >= Digest::DIGITS) earlier_names_[name.substr(name.size() - Digest::DIGITS)] = name;
  }
}

void SweepFolder::lock(const std::string &shown_path) {
  lock_.emplace(path_ / LOCK_FILE, O_RDWR | O_CREAT);
  // Some cluster file systems have no locks, which is no reason to refuse them.
  if (flock(lock_->number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another sweep is running in " + shown_path);
  }
}

std::string SweepFolder::point_folder(const std::string &label, const std::string &identity) {
  const auto [entry, is_new] = names_.emplace(identity, "points/" + plain_name(label) + identity);
  const auto earlier = earlier_names_.find(identity);
  if (is_new && earlier != earlier_names_.end() && !is_taken(path_ / entry->second)) {
    std::filesystem::rename(path_ / "points" / earlier->second, path_ / entry->second);
  }
  return entry->second;
}

}  // namespace gpuvp
