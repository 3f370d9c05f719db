// Working memory that chains pass on as they take turns, so there is as much as threads need.
#pragma once

#include <mutex>
#include <utility>
#include <vector>

namespace finetti {

class SpareMemory {
 public:
  // The values are those that the last user left.
  std::vector<float> take(std::size_t size) {
    std::vector<float> memory;
    if (const std::scoped_lock lock(mutex_); !spares_.empty()) {
      memory = std::move(spares_.back());
      spares_.pop_back();
    }
    memory.resize(size);
    return memory;
  }

  void give_back(std::vector<float>& memory) {
    const std::scoped_lock lock(mutex_);
    if (!memory.empty()) spares_.push_back(std::exchange(memory, {}));
  }

 private:
  std::mutex mutex_;
  std::vector<std::vector<float>> spares_;
};

}  // namespace finetti
