#include "sampling/factor/data.hpp"

#include <utility>

#include "cells.hpp"
#include "sticks.hpp"

namespace finetti {
namespace {

std::vector<int> categorical_variates(const Model& model) {
  std::vector<int> found;
  for (int v = 0; v < model.size(); ++v) {
    if (model.variates()[v].kind == Kind::categorical) found.push_back(v);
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
      prior(std::move(prior_)),
      lines(data, categorical_variates(model)),
      bounds(static_cast<std::size_t>(data.rows) * model.coordinates()) {
  for (const Variate& variate : model.variates()) {
    if (variate.kind == Kind::normal) with_margins.push_back(variate.first_coordinate);
  }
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
}

void FactorData::confine(int v, Piece piece, Bounds* row) const {
  const Variate& variate = model.variates()[v];
  if (variate.kind == Kind::normal) {
    row[variate.first_coordinate] = {.low = place_of(model, v, piece.low),
                                     .high = place_of(model, v, piece.high)};
    return;
  }
  std::fill_n(row + variate.first_coordinate, variate.coordinates(), Bounds{});
  for_each_stick(variate, static_cast<int>(piece.low), [&](int c, Piece stick) {
    row[c].low.fraction = latent_float(stick.low);
    row[c].high.fraction = latent_float(stick.high);
  });
}

}  // namespace finetti
