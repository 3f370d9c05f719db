#include "sampling/factor/data.hpp"

#include <utility>

#include "cells.hpp"
#include "sticks.hpp"

namespace finetti {
namespace {

std::vector<int> variates_of_kind(const Model& model, Kind kind) {
  std::vector<int> found;
  for (int v = 0; v < model.size(); ++v) {
    if (model.variates()[v].kind == kind) found.push_back(v);
  }
  return found;
}

}  // namespace

std::vector<Piece> alternatives(const Variate& variate, Cell cell) {
  if (variate.kind == Kind::normal) return {cell.begin(), cell.end()};
  std::vector<Piece> levels;
  for_each_level(cell, variate.levels, [&](double level) { levels.push_back({level, level}); });
  return levels;
}

FactorData::FactorData(Model model_, Events data_, FactorPrior prior_)
    : model(std::move(model_)),
      data(std::move(data_)),
      prior(prior_),
      lines(data, variates_of_kind(model, Kind::categorical)),
      bounds(static_cast<std::size_t>(data.rows) * model.coordinates()),
      with_margins(variates_of_kind(model, Kind::normal)) {
  for (int row = 0; row < data.rows; ++row) {
    Bounds* own = bounds.data() + (static_cast<std::size_t>(row) * model.coordinates());
    for (int v = 0; v < model.size(); ++v) {
      const Variate& variate = model.variates()[v];
      const int code = data.columns[v].code(row);
      if (code == anything || variate.kind == Kind::categorical) continue;
      const std::vector<Piece> pieces = alternatives(variate, data.columns[v].cell(code));
      require(!pieces.empty(), "a training cell is impossible");
      if (pieces.size() > 1) split_cells.push_back({.row = row, .variate = v});
      if (pieces.size() == 1 || variate.kind == Kind::normal) {
        confine(v, {.low = pieces.front().low, .high = pieces.back().high}, own);
      }
    }
  }
  find_coarse_cells();
}

void FactorData::find_coarse_cells() {
  constexpr int most_cells = 8;
  std::vector<bool> is_coarse;
  for (int v = 0; v < model.size(); ++v) {
    const Variate& variate = model.variates()[v];
    const Column& column = data.columns[v];
    const bool few =
        variate.kind == Kind::sticks ||
        (column.cells() <= most_cells && std::ranges::none_of(column.pieces, &Piece::is_point));
    const bool split = std::ranges::find(split_cells, v, &SplitCell::variate) != split_cells.end();
    is_coarse.insert(is_coarse.end(), variate.coordinates(), few && !split);
  }
  std::vector<std::vector<int>> known(model.coordinates());
  auto own = bounds.begin();
  for (int row = 0; row < data.rows; ++row) {
    for (int c = 0; c < model.coordinates(); ++c, ++own) {
      if (!is_coarse[c] || *own == Bounds{}) continue;
      auto cell = std::ranges::find(known[c], *own, [&](int i) { return coarse_cells[i].bounds; });
      if (cell == known[c].end()) {
        cell = known[c].insert(cell, static_cast<int>(coarse_cells.size()));
        coarse_cells.push_back({.coordinate = c, .bounds = *own});
      }
      row_cells_.push_back(*cell);
    }
    first_row_cell_.push_back(std::ssize(row_cells_));
  }
  for (int c = 0; c < model.coordinates(); ++c) {
    if (!is_coarse[c]) sharp.push_back(c);
  }
}

void FactorData::confine(int v, Piece piece, Bounds* row) const {
  const Variate& variate = model.variates()[v];
  if (variate.kind == Kind::normal) {
    Bounds& own = row[variate.first_coordinate];
    own = {.low = place_of(model, v, piece.low), .high = place_of(model, v, piece.high)};
    // An interval whose end is a knot, but for rounding, has no part in the segment beyond it.
    const int lowest = first_segment(model, v);
    if (own.low.segment >= lowest && own.low.segment < own.high.segment &&
        own.low.fraction > 0.99999F) {
      own.low = {.segment = own.low.segment + 1, .fraction = 0};
    }
    if (own.high.segment > own.low.segment && own.high.fraction < 1e-5F) {
      own.high = {.segment = own.high.segment - 1,
                  .fraction = own.high.segment > lowest ? 1.0F : 0.0F};
    }
    return;
  }
  std::fill_n(row + variate.first_coordinate, variate.coordinates(), Bounds{});
  for_each_stick(variate, static_cast<int>(piece.low), [&](int c, Piece stick) {
    row[c].low.fraction = latent_float(stick.low);
    row[c].high.fraction = latent_float(stick.high);
  });
}

}  // namespace finetti
