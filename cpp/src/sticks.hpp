// A level as a run of yes/no coordinates: "no" on the sticks before its own, then "yes".
// The last level has no stick, and the sticks after a "yes" are unobserved.
#pragma once

#include <algorithm>

#include "finetti/model.hpp"

namespace finetti {

inline int stick_of(const Variate& variate, int level) {
  return static_cast<int>(std::ranges::find(variate.order, level) - variate.order.begin());
}

inline Piece stick_piece(const Variate& variate, int stick, bool yes) {
  if (yes) return {.low = -infinity, .high = variate.scores[stick]};
  return {.low = variate.scores[stick], .high = infinity};
}

// Calls `visit(coordinate, piece)` for each stick that the level observes.
template <class Visit>
void for_each_stick(const Variate& variate, int level, const Visit& visit) {
  const int own = stick_of(variate, level);
  for (int stick = 0; stick <= own && stick < variate.coordinates(); ++stick) {
    visit(variate.first_coordinate + stick, stick_piece(variate, stick, stick == own));
  }
}

// A level's log probability where the sticks are independent, with `log_mass(coordinate, piece)`.
template <class LogMass>
double log_stick_probability(const Variate& variate, int level, const LogMass& log_mass) {
  double sum = 0;
  for_each_stick(variate, level, [&](int c, Piece piece) { sum += log_mass(c, piece); });
  return sum;
}

}  // namespace finetti
