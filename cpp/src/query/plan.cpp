#include "query/plan.hpp"

#include <algorithm>

#include "cells.hpp"
#include "margin.hpp"
#include "require.hpp"
#include "sticks.hpp"

namespace finetti {
namespace {

constexpr double most_paths = 1e4;

struct Entry {
  int variate;
  Cell cell;
  double breadth;  // narrow entries go first, because matching moments is exact for points
  int wide_steps;
};

// For an outcome, only the variate and whether the cell is a point may count.
Entry make_entry(const Variate& variate, int v, Cell cell, Role role) {
  if (variate.kind == Kind::sticks) {
    int steps = variate.coordinates();
    if (role == Role::condition) {
      int deepest = 0;
      for_each_level(cell, variate.levels,
                     [&](int level) { deepest = std::max(deepest, stick_of(variate, level)); });
      steps = std::min(steps, deepest + 1);
    }
    return {.variate = v, .cell = cell, .breadth = 2, .wide_steps = steps};
  }
  const Piece hull{.low = cell.front().low, .high = cell.back().high};
  if (hull.is_point()) return {.variate = v, .cell = cell, .breadth = 0, .wide_steps = 0};
  if (role == Role::outcome) {
    const double coarseness = 1 / static_cast<double>(variate.knots.size());
    return {.variate = v, .cell = cell, .breadth = coarseness, .wide_steps = 1};
  }
  const Piece scores = Margin<double>(variate, variate.scores).to_latent(hull);
  const double variance = normal::truncate(scores, simd::Doubles{}, simd::all(1.0)).variance[0];
  const bool wide = scores.high - scores.low > 0.3;
  return {.variate = v, .cell = cell, .breadth = variance, .wide_steps = wide ? 1 : 0};
}

int add_step(Plan& plan, Step step) {
  plan.steps.push_back(step);
  return static_cast<int>(plan.steps.size()) - 1;
}

// Puts the entry's steps before the plan's start, and returns the number of paths through them.
int prepend_pieces(Plan& plan, const Variate& variate, const Entry& entry) {
  int head = no_step;
  for (const Piece piece : entry.cell) {
    head = add_step(plan, {.variate = entry.variate,
                           .coordinate = variate.first_coordinate,
                           .piece = piece,
                           .next = plan.start,
                           .alternative = head});
  }
  plan.start = head;
  return static_cast<int>(entry.cell.size());
}

int prepend_sticks(Plan& plan, const Variate& variate, const Entry& entry) {
  const std::vector<int> levels = levels_in(entry.cell, variate.levels);
  const auto wanted = [&](int j) { return std::ranges::binary_search(levels, variate.order[j]); };
  // From the last stick back: where a path goes after "no", and what the later levels hold.
  int after_no = plan.start;
  bool any_later = wanted(variate.levels - 1);
  bool all_later = any_later;
  for (int j = variate.levels - 2; j >= 0; --j) {
    if (all_later && wanted(j)) continue;
    int head = no_step;
    for (const bool yes : {false, true}) {
      if (yes ? !wanted(j) : !any_later) continue;
      head = add_step(plan, {.variate = entry.variate,
                             .coordinate = variate.first_coordinate + j,
                             .piece = stick_piece(variate, j, yes),
                             .next = yes ? plan.start : after_no,
                             .alternative = head});
    }
    after_no = head;
    any_later = any_later || wanted(j);
    all_later = false;
  }
  plan.possible = plan.possible && any_later;
  plan.start = after_no;
  return static_cast<int>(levels.size());
}

Plan make_plan(const Model& model, const Events& events, int row, Role role) {
  Plan plan;
  std::vector<Entry> entries;
  for (int v = 0; v < model.size(); ++v) {
    const int code = events.columns[v].code(row);
    if (code == anything || model.variates()[v].kind == Kind::categorical) continue;
    const Cell cell = events.columns[v].cell(code);
    if (cell.empty()) return {.steps = {}, .possible = false};
    entries.push_back(make_entry(model.variates()[v], v, cell, role));
  }
  std::ranges::stable_sort(entries, std::greater{}, &Entry::breadth);

  int sliced = role == Role::outcome ? -1 : 0;  // an outcome's last step is exact as it is
  double paths = 1;
  for (const Entry& entry : entries) {
    const Variate& variate = model.variates()[entry.variate];
    paths *= variate.kind == Kind::sticks ? prepend_sticks(plan, variate, entry)
                                          : prepend_pieces(plan, variate, entry);
    sliced += entry.wide_steps;
  }
  require(paths <= most_paths,
          "the sets in one row have over 10,000 combinations; ask with fewer or smaller sets");
  // The work is the product of the steps' slices, so many wide steps get few each.
  if (sliced <= 4) {
    plan.most_slices = sliced <= 2 ? 12 : 7 - sliced;
    plan.slice_width = sliced <= 2 ? 0.3 : 0.6;
  }
  return plan;
}

}  // namespace

std::vector<Plan> make_plans(const Model& model, const Events& events, Role role) {
  std::vector<Plan> plans;
  for (int row = 0; row < events.rows && model.factors() > 0; ++row) {
    plans.push_back(make_plan(model, events, row, role));
  }
  return plans;
}

}  // namespace finetti
