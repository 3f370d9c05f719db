#pragma once

#include <stdexcept>

namespace finetti {

inline void require(bool condition, const char* complaint) {
  if (!condition) throw std::invalid_argument(complaint);
}

}  // namespace finetti
