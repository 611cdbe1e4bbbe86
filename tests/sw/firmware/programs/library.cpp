// With no argument this is the empty C++ program. With two, it copies a file and throws in a thread.
#include <filesystem>
#include <future>
#include <iostream>
#include <stdexcept>

int main(int count, char **arguments) {
  if (count == 1) return 0;
  std::filesystem::copy_file(arguments[1], arguments[2]);
  auto result = std::async(std::launch::async, [] { throw std::runtime_error("thrown in a thread"); });
  try {
    result.get();
  } catch (const std::exception &error) {
    std::cout << error.what() << '\n';
  }
}
