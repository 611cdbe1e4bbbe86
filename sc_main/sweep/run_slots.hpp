// Admits a number of runs at once, in order. With more threads than slots, the next point's folder is ready before a
// run ends and the last one's record is written after the next has begun, so a slow file system leaves no core idle.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace gpuvp {

class RunSlots {
 public:
  explicit RunSlots(size_t count) : free_(count) {}

  // Waits for a slot, and holds it while it lives. Every turn from 0 up must be taken, once.
  class Turn {
   public:
    Turn(RunSlots &slots, size_t turn) : slots_(slots) {
      std::unique_lock lock(slots.mutex_);
      slots.changed_.wait(lock, [&] { return slots.free_ > 0 && slots.next_turn_ == turn; });
      slots.free_--;
      slots.next_turn_++;
      slots.changed_.notify_all();
    }
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn() {
      const std::lock_guard lock(slots_.mutex_);
      slots_.free_++;
      slots_.changed_.notify_all();
    }

   private:
    RunSlots &slots_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t free_, next_turn_ = 0;
};

}  // namespace gpuvp
