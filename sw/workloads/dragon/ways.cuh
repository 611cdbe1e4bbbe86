// The four ways in which a program can bring files to the GPU and back, behind one class. Kernels are the same in all.
//
//   PROGRAM MIB WAY [OPTIONS]
//
// MIB is the size of all the program's arrays together. WAY is one of:
//   memcpy      cudaMalloc and cudaMemcpy, with fread and fwrite
//   registered  mmap and cudaHostRegister, so that kernels reach the host's memory over the link
//   unified     cudaMallocManaged, with fread and fwrite
//   dragon      dragon_map. The options --no-read-only, --no-write-only and --no-volatile each withhold that flag.
//
// Arrays are files in the working folder. An input that is missing is made as a file of zeros, which costs no time to
// make and as much as any other to read. A program that cannot have its memory says so, and exits with status 2.
#pragma once

#include <dragon.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum class Way { memcpy, registered, unified, dragon };
enum class Role { input, output, scratch };

constexpr size_t MIB = 1 << 20;
constexpr unsigned BLOCK_THREADS = 256;

[[noreturn]] inline void fail(const char *what, const char *why, int status = 1) {
  std::fprintf(stderr, "%s: %s\n", what, why);
  std::exit(status);
}

inline void require(bool succeeded, const char *what) {
  if (!succeeded) fail(what, std::strerror(errno), errno == ENOMEM ? 2 : 1);
}

inline void require(cudaError_t error, const char *what) {
  if (error) fail(what, cudaGetErrorString(error), error == cudaErrorMemoryAllocation ? 2 : 1);
}

inline void require(dragonError_t error, const char *what) {
  if (error) fail(what, error == D_ERR_FILE ? "DRAGON cannot use the file" : "DRAGON failed");
}

struct Request {
  size_t bytes = 0;
  Way way = Way::dragon;
  bool withholds[3] = {};  // by Role
  long host_threads = 0;   // from --threads=N

  Request(int count, char **words) {
    const char *const usage = "MIB memcpy|registered|unified|dragon [OPTIONS]";
    static const char *const ways[] = {"memcpy", "registered", "unified", "dragon"};
    static const char *const options[] = {"--no-read-only", "--no-write-only", "--no-volatile"};
    if (count < 3 || std::atol(words[1]) < 1) fail("expected", usage);
    bytes = static_cast<size_t>(std::atol(words[1])) * MIB;
    way = static_cast<Way>(place_among(ways, words[2]));
    for (int word = 3; word < count; word++) {
      if (std::sscanf(words[word], "--threads=%ld", &host_threads) != 1)
        withholds[place_among(options, words[word])] = true;
    }
  }

 private:
  template <size_t Count>
  static size_t place_among(const char *const (&names)[Count], const char *word) {
    for (size_t place = 0; place < Count; place++) {
      if (std::strcmp(names[place], word) == 0) return place;
    }
    fail(word, "no such way or option");
  }
};

// A file as an array that kernels can use. An output is on the disk once its array has gone.
template <class Element>
class Array {
 public:
  Array(const Request &request, Role role, const char *path, size_t count)
      : way_(request.way), role_(role), path_(path), bytes_(count * sizeof(Element)) {
    if (role == Role::input && access(path, F_OK) != 0) make_file();
    switch (way_) {
    case Way::memcpy: open_by_memcpy(); break;
    case Way::registered: open_registered(); break;
    case Way::unified: open_unified(); break;
    case Way::dragon: open_dragon(request.withholds[static_cast<int>(role)]); break;
    }
  }
  Array(const Array &) = delete;
  Array &operator=(const Array &) = delete;

  ~Array() {
    require(cudaDeviceSynchronize(), "a kernel");
    switch (way_) {
    case Way::memcpy: close_by_memcpy(); break;
    case Way::registered: close_registered(); break;
    case Way::unified: close_unified(); break;
    case Way::dragon: require(dragon_unmap(data_), path_); break;
    }
    if (role_ == Role::scratch) unlink(path_);
  }

  Element *data() const { return static_cast<Element *>(data_); }

 private:
  void make_file() const {
    const int descriptor = creat(path_, 0644);
    require(descriptor >= 0 && ftruncate(descriptor, static_cast<off_t>(bytes_)) == 0 && close(descriptor) == 0, path_);
  }

  void read_file(void *destination) const {
    FILE *file = std::fopen(path_, "rb");
    require(file != nullptr, path_);
    errno = ENODATA;
    require(std::fread(destination, 1, bytes_, file) == bytes_ && std::fclose(file) == 0, path_);
  }

  void write_file(const void *source) const {
    FILE *file = std::fopen(path_, "wb");
    require(file && std::fwrite(source, 1, bytes_, file) == bytes_ && std::fflush(file) == 0 &&
                fsync(fileno(file)) == 0 && std::fclose(file) == 0,
            path_);
  }

  void *host_buffer() const {
    void *buffer = std::malloc(bytes_);
    require(buffer != nullptr, "malloc");
    return buffer;
  }

  void open_by_memcpy() {
    require(cudaMalloc(&data_, bytes_), "cudaMalloc");
    if (role_ != Role::input) return;
    void *buffer = host_buffer();
    read_file(buffer);
    require(cudaMemcpy(data_, buffer, bytes_, cudaMemcpyHostToDevice), "cudaMemcpy");
    std::free(buffer);
  }

  void close_by_memcpy() {
    if (role_ == Role::output) {
      void *buffer = host_buffer();
      require(cudaMemcpy(buffer, data_, bytes_, cudaMemcpyDeviceToHost), "cudaMemcpy");
      write_file(buffer);
      std::free(buffer);
    }
    require(cudaFree(data_), "cudaFree");
  }

  void open_registered() {
    if (role_ == Role::output) make_file();
    if (role_ != Role::scratch) descriptor_ = open(path_, role_ == Role::input ? O_RDONLY : O_RDWR);
    const int kind = role_ == Role::output  ? MAP_SHARED
                     : role_ == Role::input ? MAP_PRIVATE
                                            : MAP_PRIVATE | MAP_ANONYMOUS;
    data_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, kind, descriptor_, 0);
    require(data_ != MAP_FAILED, path_);
    require(cudaHostRegister(data_, bytes_, cudaHostRegisterMapped), "cudaHostRegister");
  }

  void close_registered() {
    require(cudaHostUnregister(data_), "cudaHostUnregister");
    require(munmap(data_, bytes_) == 0 && (role_ != Role::output || fsync(descriptor_) == 0), path_);
    if (descriptor_ >= 0) close(descriptor_);
  }

  void open_unified() {
    require(cudaMallocManaged(&data_, bytes_), "cudaMallocManaged");
    if (role_ == Role::input) read_file(data_);
  }

  void close_unified() {
    if (role_ == Role::output) write_file(data_);
    require(cudaFree(data_), "cudaFree");
  }

  void open_dragon(bool withholds_flag) {
    static const unsigned short flags[] = {D_F_READ, D_F_WRITE | D_F_CREATE, D_F_VOLATILE | D_F_CREATE};
    static const unsigned short plain_flags[] = {D_F_READ | D_F_WRITE, D_F_READ | D_F_WRITE,
                                                 D_F_READ | D_F_WRITE | D_F_CREATE};
    if (withholds_flag && role_ == Role::output) make_file();
    require(dragon_map(path_, bytes_, (withholds_flag ? plain_flags : flags)[static_cast<int>(role_)], &data_), path_);
  }

  Way way_;
  Role role_;
  const char *path_;
  size_t bytes_;
  void *data_ = nullptr;
  int descriptor_ = -1;
};
