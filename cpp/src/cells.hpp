// The probability of a cell of a variate that is independent of the others within a component.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "finetti/model.hpp"
#include "numerics/normal.hpp"

namespace finetti {

template <class Visit>
void for_each_level(Cell cell, int levels, const Visit& visit) {
  for (const Piece piece : cell) {
    const int first = static_cast<int>(std::ceil(std::clamp<double>(piece.low, 0, levels)));
    const int last = static_cast<int>(std::floor(std::clamp<double>(piece.high, -1, levels - 1)));
    for (int level = first; level <= last; ++level) visit(level);
  }
}

inline std::vector<int> levels_in(Cell cell, int levels) {
  std::vector<int> found;
  for_each_level(cell, levels, [&](int level) { found.push_back(level); });
  return found;
}

// For a pack of components, whose parameter i is `parameter(i)`.
template <class Parameter>
simd::Doubles log_cell_probability(const Variate& variate, Cell cell, const Parameter& parameter) {
  simd::Doubles total = simd::all(-infinity);
  bool first = true;
  const auto add = [&](simd::Doubles term) {
    total = first ? term : simd::log_add_exp(total, term);
    first = false;
  };
  const int start = variate.first_parameter;
  if (variate.kind == Kind::categorical) {
    for_each_level(cell, variate.levels, [&](int level) { add(parameter(start + level)); });
  } else {
    for (const Piece piece : cell) {
      add(normal::truncate(piece, parameter(start), 1.0 / parameter(start + 1)).log_mass);
    }
  }
  return total;
}

}  // namespace finetti
