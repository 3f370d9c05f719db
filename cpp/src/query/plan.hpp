// The order in which the factor model takes up a row's latent coordinates.
//
// Exhaustive outcomes sum to 1 because the treatment of a step never depends on the values that
// later steps of an outcome have, and that of a condition not on the outcome at all. Outcomes are
// taken in a fixed order of the variates, but points and fine cells before intervals.
#pragma once

#include <cstdint>
#include <vector>

#include "margin.hpp"

namespace finetti {

inline constexpr int no_step = -1;
inline constexpr int most_slices = 16;

// "This coordinate lies in this piece." An event is the union of the paths through its steps.
struct Step {
  int variate;
  int coordinate;
  Piece piece;          // before the margin, if the variate has one
  Segments segments{};  // of that margin
  int next;
  int alternative;  // another step that may be taken in place of this one
};

// The work is the product of the steps' slices, so many wide steps get few each.
struct Slicing {
  int most_in_a_step = 1;
  int most_in_all = 1;
  float least_log_weight = 0;  // of a component, for it to be worth slicing
  float most_variance = 1;     // an interval that leaves more than this is as good as no cut
  float width = 1;  // the deviation that a slice may keep, in units of its coordinate's noise
};

struct Plan {
  std::vector<Step> steps;
  int start = no_step;
  bool possible = true;
  bool one_variate = false;
  Slicing slicing{};
};

enum class Role : std::uint8_t { outcome, condition };

// A plan for each row; none for the product model.
std::vector<Plan> make_plans(const Model& model, const Events& events, Role role);

}  // namespace finetti
