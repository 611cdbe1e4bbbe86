// With no argument this is the empty C++ program. With one, it uses the parts of libstdc++ that need the firmware.
#include <future>
#include <iostream>
#include <stdexcept>

int main(int count, char **) {
  if (count == 1) return 0;
  auto result = std::async(std::launch::async, [] { throw std::runtime_error("thrown in a thread"); });
  try {
    result.get();
  } catch (const std::exception &error) {
    std::cout << error.what() << '\n';
  }
}
