#include "query/plan.hpp"

#include <algorithm>

#include "cells.hpp"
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

// Whether a cell of a finely rounded variate is one value. An end of its range counts as one, and
// so does all but an end, so that a grid, or an end and the rest, keeps one order throughout.
bool is_fine_cell(const Variate& variate, const Column& column, int code) {
  const Cell cell = column.cell(code);
  if (column.is_rounding_cell.empty() || variate.knots.size() <= 12 || cell.size() > 1)
    return false;
  const auto is_outermost = [&](double end) {
    return end < variate.knots.front() + 1e-9 || end > variate.knots.back() - 1e-9;
  };
  return column.is_rounding_cell[column.first[code]] ||
         (is_outermost(cell[0].low) && is_outermost(cell[0].high));
}

Entry make_entry(const Variate& variate, int v, const Column& column, int code, Role role) {
  const Cell cell = column.cell(code);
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
    const bool fine = is_fine_cell(variate, column, code);
    const double coarseness = (fine ? 0 : 1) + (1 / static_cast<double>(variate.knots.size()));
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
                           .segments = segments_of(variate, piece),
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

Slicing slicing_for(int wide_steps) {
  if (wide_steps <= 2) {
    return {.most_in_a_step = most_slices,
            .most_in_all = 256,
            .least_log_weight = std::log(1e-3F),
            .most_variance = 0.995F,
            .width = 0.26F};
  }
  if (wide_steps <= 4) {
    return {.most_in_a_step = 4,
            .most_in_all = 32,
            .least_log_weight = std::log(0.02F),
            .most_variance = 0.9F,
            .width = 0.7F};
  }
  return {.most_in_a_step = 3,
          .most_in_all = 9,
          .least_log_weight = std::log(0.1F),
          .most_variance = 0.8F,
          .width = 1.2F};
}

Plan make_plan(const Model& model, const Events& events, int row, Role role) {
  Plan plan;
  std::vector<Entry> entries;
  for (int v = 0; v < model.size(); ++v) {
    const int code = events.columns[v].code(row);
    if (code == anything || model.variates()[v].kind == Kind::categorical) continue;
    if (events.columns[v].cell(code).empty()) return {.steps = {}, .possible = false};
    entries.push_back(make_entry(model.variates()[v], v, events.columns[v], code, role));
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
  plan.slicing = slicing_for(sliced);
  plan.one_variate = entries.size() == 1;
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
