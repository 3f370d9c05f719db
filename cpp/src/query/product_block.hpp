// The product model's probabilities, for a block of draws with one in each lane. Nothing is summed
// across lanes, and each distinct cell is worked out once, so a row costs little but its
// exponentials.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "cells.hpp"
#include "query/conditioned.hpp"

namespace finetti {

class ProductBlock {
 public:
  static constexpr int draws = simd::double_lanes;

  ProductBlock(const Posterior& posterior, const Planned& outcomes, const Planned& conditions)
      : posterior_(posterior),
        outcomes_(posterior.model, outcomes.events),
        conditions_(posterior.model, conditions.events),
        parameters_(posterior.model.parameters()) {}

  void select(int first_draw, int condition) {
    if (first_draw != block_) select_draws(first_draw);
    add_cells(conditions_, condition, prior_, log_weights_);
    const Doubles peaks = simd::peaks_of(log_weights_);
    const Doubles totals = simd::sum_exp(log_weights_, peaks);
    require(simd::largest(-totals) < 0, "a condition is impossible");
    const Doubles rest = simd::log(totals);
    for (Doubles& log_weight : log_weights_) log_weight = (log_weight - peaks) - rest;
  }

  void write_log_probability(int outcome, double* to) {
    add_cells(outcomes_, outcome, log_weights_, terms_);
    const Doubles peaks = simd::peaks_of(terms_);
    const Doubles totals = simd::sum_exp(terms_, peaks);
    const Doubles logs = totals > 0 ? peaks + simd::log(totals) : simd::all(-infinity);
    if (const int left = posterior_.draws() - block_; left < draws) {
      std::memcpy(to, &logs, left * sizeof(double));
    } else {
      simd::store(to, logs);
    }
  }

 private:
  // A value for each component, and the block and cell that they are of.
  struct Line {
    std::int64_t key = -1;
    std::vector<Doubles> values;
  };
  struct Cells {
    const Variate* variate;
    const Column* column;
    std::vector<Line> lines;  // a cell's place is its code modulo their number, a power of 2
    Line precisions, log_heights;
  };
  struct Side {
    Side(const Model& model, const Events& events) {
      const auto most_lines = std::max(16, 16'384 / std::max(1, model.size()));
      for (int v = 0; v < model.size(); ++v) {
        const Column& column = events.columns[v];
        if (column.codes.empty()) continue;
        const auto lines = std::bit_ceil<unsigned>(std::min(column.cells(), most_lines));
        variates.push_back({&model.variates()[v], &column, std::vector<Line>(lines), {}, {}});
      }
    }
    std::vector<Cells> variates;
  };

  // The last draw fills any spare lanes.
  void select_draws(int first_draw) {
    block_ = first_draw;
    components_ = 0;
    for (int lane = 0; lane < simd::double_lanes; ++lane) {
      const int draw = std::min(first_draw + lane, posterior_.draws() - 1);
      first_[lane] = posterior_.first[draw];
      last_[lane] = posterior_.first[draw + 1] - 1;
      components_ = std::max(components_, static_cast<int>(last_[lane] - first_[lane] + 1));
    }
    const Doubles* log_weights = parameter(Model::log_weight);
    prior_.assign(log_weights, log_weights + components_);
    for (int lane = 0; lane < simd::double_lanes; ++lane) {
      for (auto k = last_[lane] - first_[lane] + 1; k < components_; ++k)
        prior_[k][lane] = -infinity;
    }
  }

  [[nodiscard]] std::int64_t key_of(int code) const { return (std::int64_t{block_} << 32) + code; }

  template <class Value>
  const Doubles* filled(Line& line, int code, const Value& value) const {
    if (line.key != key_of(code)) {
      line.key = key_of(code);
      line.values.resize(components_);
      for (int k = 0; k < components_; ++k) line.values[k] = value(k);
    }
    return line.values.data();
  }

  // A draw with fewer components repeats its last, so that its arithmetic stays finite.
  const Doubles* parameter(int p) {
    return filled(parameters_[p], 0, [&](int k) {
      const double* values =
          std::get<0>(posterior_.components).data() + (p * posterior_.first.back());
      Doubles pack{};
      for (int lane = 0; lane < simd::double_lanes; ++lane) {
        pack[lane] = values[std::min(first_[lane] + k, last_[lane])];
      }
      return pack;
    });
  }

  const Doubles* look_up(Cells& cells, int code) {
    Line& line = cells.lines[code & (cells.lines.size() - 1)];
    return line.key == key_of(code) ? line.values.data() : work_out(cells, code, line);
  }

  [[gnu::noinline, gnu::flatten]] const Doubles* work_out(Cells& cells, int code, Line& line) {
    const Cell cell = cells.column->cell(code);
    if (cells.variate->kind == Kind::categorical || cell.size() != 1) {
      return filled(line, code, [&](int k) {
        return log_cell_probability(*cells.variate, cell, [&](int i) { return parameter(i)[k]; });
      });
    }
    const int p = cells.variate->first_parameter;
    const Doubles* means = parameter(p);
    const Doubles* precisions =
        filled(cells.precisions, 0, [&](int k) { return 1 / parameter(p + 1)[k]; });
    const Doubles* log_heights = filled(cells.log_heights, 0, [&](int k) {
      return normal::log_peak_density + simd::log(precisions[k]);
    });
    const Piece piece = cell[0];
    if (piece.is_point()) {
      // Points seldom repeat and cost little, so they share one line, which stays in the cache.
      return filled(cells.lines[0], code, [&](int k) {
        const Doubles z = normal::bounded((piece.low - means[k]) * precisions[k]);
        return log_heights[k] - (0.5 * z * z);
      });
    }
    const double half = 0.5 * (piece.high - piece.low);
    const double log_width = std::log(piece.high - piece.low);
    return filled(line, code, [&](int k) {
      if (half < infinity) {
        const Doubles z = normal::bounded((piece.low + half - means[k]) * precisions[k]);
        const Doubles v = (half * precisions[k]) * (half * precisions[k]);
        if (simd::largest(v * ((z * z) + 5)) < normal::narrow_limit) {
          return log_width + log_heights[k] - (0.5 * z * z) +
                 normal::log_narrow_factor(v * z * z, v);
        }
      }
      return normal::truncate(piece, means[k], precisions[k]).log_mass;
    });
  }

  void add_cells(Side& side, int row, const std::vector<Doubles>& start,
                 std::vector<Doubles>& sums) {
    found_.clear();
    for (Cells& cells : side.variates) {
      const int code = cells.column->codes[row];
      if (code != anything) found_.push_back(look_up(cells, code));
    }
    sums.resize(components_);
    for (int k = 0; k < components_; ++k) {
      Doubles sum = start[k];
      for (const Doubles* values : found_) sum += values[k];
      sums[k] = sum;
    }
  }

  const Posterior& posterior_;
  Side outcomes_, conditions_;
  std::vector<Line> parameters_;
  int block_ = -1;      // its first draw
  int components_ = 0;  // the most in any of the draws
  std::array<std::int64_t, simd::double_lanes> first_{}, last_{};
  std::vector<Doubles> prior_, log_weights_, terms_;
  std::vector<const Doubles*> found_;
};

}  // namespace finetti
