#include "finetti/model.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "require.hpp"

namespace finetti {
namespace {

bool rises(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::not_fn(std::less{})) == values.end();
}

void check_variate(const Variate& variate, int factors) {
  if (variate.kind != Kind::normal) require(variate.levels > 0, "a variate has no levels");
  if (variate.kind == Kind::sticks) {
    std::vector<int> levels(variate.levels);
    std::iota(levels.begin(), levels.end(), 0);
    require(factors > 0 && std::ranges::is_permutation(variate.order, levels) &&
                std::cmp_equal(variate.scores.size(), variate.coordinates()),
            "sticks need factors, an order of the levels and a score for each but the last");
  }
  if (variate.kind == Kind::normal && factors > 0) {
    const auto knots = variate.knots.size();
    require(knots >= 2 && variate.scores.size() == knots && variate.heaps.size() == knots - 1 &&
                rises(variate.knots) && rises(variate.scores),
            "a margin needs two or more rising knots, their scores and a flag for each segment");
  } else {
    require(variate.knots.empty(), "only a normal variate of the factor model has knots");
  }
}

}  // namespace

int Variate::coordinates() const {
  if (kind == Kind::sticks) return levels - 1;
  return kind == Kind::normal ? 1 : 0;
}

Model::Model(std::vector<Variate> variates, int factors)
    : variates_(std::move(variates)), factors_(factors) {
  require(factors == 0 || factors == 2 || factors == 4 || factors == 8 || factors == 16,
          "the number of factors must be 0, 2, 4, 8 or 16");
  for (Variate& variate : variates_) {
    check_variate(variate, factors);
    variate.first_coordinate = coordinates_;
    variate.first_parameter = mean(coordinates_);
    variate.first_cutpoint = cutpoints_;
    coordinates_ += variate.coordinates();
    cutpoints_ += static_cast<int>(variate.knots.size());
  }
  parameters_ = mean(coordinates_);
  for (Variate& variate : variates_) {
    if (variate.kind != Kind::categorical) continue;
    variate.first_parameter = parameters_;
    parameters_ += variate.levels;
  }
}

void Model::check(const Events& events) const {
  require(events.rows >= 0 && events.columns.size() == variates_.size(),
          "events need a column for each variate");
  for (const Column& column : events.columns) {
    require(!column.first.empty() && column.first.front() == 0 &&
                std::ranges::is_sorted(column.first) &&
                std::cmp_equal(column.first.back(), column.pieces.size()),
            "a column's cells do not match its pieces");
    require(
        column.is_rounding_cell.empty() || column.is_rounding_cell.size() == column.pieces.size(),
        "a column's flags do not match its pieces");
    require(column.codes.empty() || std::cmp_equal(column.codes.size(), events.rows),
            "a column needs a code for each row");
    require(std::ranges::all_of(
                column.codes, [&](int code) { return code >= anything && code < column.cells(); }),
            "a code names no cell");
    require(std::ranges::all_of(column.pieces, [](Piece piece) { return piece.low <= piece.high; }),
            "a piece ends before it starts");
  }
}

}  // namespace finetti
