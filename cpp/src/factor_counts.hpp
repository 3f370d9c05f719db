#pragma once

#include <type_traits>

namespace finetti {

inline constexpr int most_factors = 16;

// Calls `work` with the number of factors as a constant, so that loops over them unroll.
template <class Work>
auto with_factors(int factors, const Work& work) {
  switch (factors) {
    case 0:
      return work(std::integral_constant<int, 0>{});
    case 2:
      return work(std::integral_constant<int, 2>{});
    case 4:
      return work(std::integral_constant<int, 4>{});
    case 8:
      return work(std::integral_constant<int, 8>{});
    default:
      return work(std::integral_constant<int, most_factors>{});
  }
}

}  // namespace finetti
