// Puts large arrays on huge pages. The SystemC library clears one of 3 MiB as it loads, and the 768 page faults that
// this otherwise takes are a quarter of the time that the command needs to start.
#include <sys/mman.h>

#include <cstdlib>
#include <new>

void *operator new[](size_t bytes) {
  constexpr size_t HUGE_PAGE_BYTES = size_t{2} << 20;
  const bool is_large = bytes >= HUGE_PAGE_BYTES;
  const size_t rounded = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
  if (rounded < bytes) throw std::bad_alloc();
  void *array = is_large ? std::aligned_alloc(HUGE_PAGE_BYTES, rounded) : std::malloc(bytes ? bytes : 1);
  if (!array) throw std::bad_alloc();
  if (is_large) madvise(array, rounded, MADV_HUGEPAGE);
  return array;
}

void operator delete[](void *array) noexcept { std::free(array); }
void operator delete[](void *array, size_t /*bytes*/) noexcept { std::free(array); }
