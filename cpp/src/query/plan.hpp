// The order in which the factor model takes up a row's latent coordinates.
//
// Exhaustive outcomes sum to 1 because the treatment of a step never depends on the values that
// later steps of an outcome have, and that of a condition not on the outcome at all.
#pragma once

#include <cstdint>
#include <vector>

#include "finetti/model.hpp"

namespace finetti {

inline constexpr int no_step = -1;

// "This coordinate lies in this piece." An event is the union of the paths through its steps.
struct Step {
  int variate;
  int coordinate;
  Piece piece;  // before the margin, if the variate has one
  int next;
  int alternative;  // another step that may be taken in place of this one
};

struct Plan {
  std::vector<Step> steps;
  int start = no_step;
  bool possible = true;
  int most_slices = 1;     // into which one step may cut its interval
  double slice_width = 1;  // the deviation that a slice may keep, in units of its own noise
};

enum class Role : std::uint8_t { outcome, condition };

// A plan for each row; none for the product model.
std::vector<Plan> make_plans(const Model& model, const Events& events, Role role);

}  // namespace finetti
