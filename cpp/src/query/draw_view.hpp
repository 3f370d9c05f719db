// One draw of a posterior, read with its components in the lanes.
#pragma once

#include <algorithm>
#include <vector>

#include "cells.hpp"
#include "finetti/posterior.hpp"
#include "margin.hpp"

namespace finetti {

using simd::Doubles;

template <class Scalar>
class DrawView {
 public:
  explicit DrawView(const Posterior& posterior)
      : posterior_(posterior),
        data_(std::get<std::span<const Scalar>>(posterior.components).data()),
        stride_(posterior.first.back()) {}

  void select(int draw) {
    draw_ = draw;
    first_ = posterior_.first[draw];
    components_ = static_cast<int>(posterior_.first[draw + 1] - first_);
  }

  [[nodiscard]] const Model& model() const { return posterior_.model; }
  [[nodiscard]] int draw() const { return draw_; }
  [[nodiscard]] int packs() const { return simd::packs_for(components_, simd::double_lanes); }

  [[nodiscard]] double value(int parameter, int component) const {
    return data_[(parameter * stride_) + first_ + component];
  }

  // Spare lanes hold other components, so that their arithmetic stays finite.
  [[nodiscard, gnu::always_inline]] Doubles pack(int parameter, int pack) const {
    const int k = pack * simd::double_lanes;
    if (first_ + k + simd::double_lanes <= stride_) [[likely]] {
      return simd::load_doubles(data_ + (parameter * stride_) + first_ + k);
    }
    return last_pack(parameter, k);
  }

  [[nodiscard]] Doubles log_weights(int pack) const {
    Doubles index{};
    for (int i = 0; i < simd::double_lanes; ++i) index[i] = i;
    const double left = components_ - (pack * simd::double_lanes);
    return index < left ? this->pack(Model::log_weight, pack) : simd::all(-infinity);
  }

  [[nodiscard]] Margin<float> margin(const Variate& variate) const {
    const auto start =
        (static_cast<std::size_t>(draw_) * model().cutpoints()) + variate.first_cutpoint;
    return {variate, posterior_.cutpoints.subspan(start, variate.knots.size())};
  }

 private:
  [[nodiscard, gnu::cold, gnu::noinline]] Doubles last_pack(int parameter, int k) const {
    Doubles last{};
    for (int i = 0; i < simd::double_lanes; ++i) {
      last[i] = value(parameter, std::min(k + i, components_ - 1));
    }
    return last;
  }

  const Posterior& posterior_;
  const Scalar* data_;
  std::int64_t stride_;
  std::int64_t first_ = 0;
  int draw_ = -1;
  int components_ = 0;
};

// The cells of the variates that are independent within a component.
// Each distinct cell is worked out once per draw, so a row costs only additions.
template <class Scalar>
class IndependentCells {
 public:
  IndependentCells(const Posterior& posterior, const Events& events) {
    for (int d = 0; d < posterior.draws(); ++d) {
      const auto components = static_cast<int>(posterior.first[d + 1] - posterior.first[d]);
      stride_ = std::max<std::size_t>(stride_, simd::packs_for(components, simd::double_lanes));
    }
    for (int v = 0; v < posterior.model.size(); ++v) {
      const Variate& variate = posterior.model.variates()[v];
      const Column& column = events.columns[v];
      const bool latent = posterior.model.factors() > 0 && variate.kind != Kind::categorical;
      if (latent || column.codes.empty()) continue;
      caches_.push_back({.variate = &variate, .column = &column, .first_slot = keys_.size()});
      keys_.resize(keys_.size() + std::min(column.cells(), most_slots), -1);
    }
    values_.resize(keys_.size() * stride_);
    found_.resize(caches_.size());
  }

  // sums = start + the row's log probability in each component.
  void add(const DrawView<Scalar>& view, int row, const Doubles* start, Doubles* sums) {
    int count = 0;
    for (const Cache& cache : caches_) {
      const int code = cache.column->codes[row];
      if (code == anything) continue;
      const std::size_t slot = cache.first_slot + (code & (most_slots - 1));
      const std::int64_t key = (std::int64_t{view.draw()} << 32) + code;
      if (keys_[slot] != key) {
        keys_[slot] = key;
        fill(view, cache, code, &values_[slot * stride_]);
      }
      found_[count++] = &values_[slot * stride_];
    }
    for (int pack = 0, packs = view.packs(); pack < packs; ++pack) {
      Doubles sum = start[pack];
      for (int i = 0; i < count; ++i) sum += found_[i][pack];
      sums[pack] = sum;
    }
  }

 private:
  struct Cache {
    const Variate* variate;
    const Column* column;
    std::size_t first_slot;
  };
  static constexpr int most_slots = 1024;

  static void fill(const DrawView<Scalar>& view, const Cache& cache, int code, Doubles* values) {
    for (int pack = 0; pack < view.packs(); ++pack) {
      values[pack] = log_cell_probability(*cache.variate, cache.column->cell(code),
                                          [&](int p) { return view.pack(p, pack); });
    }
  }

  std::size_t stride_ = 0;
  std::vector<Cache> caches_;
  std::vector<std::int64_t> keys_;
  std::vector<Doubles> values_;
  std::vector<const Doubles*> found_;
};

}  // namespace finetti
