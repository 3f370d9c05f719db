// One draw of a posterior, read with its components in the lanes.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "cells.hpp"
#include "finetti/posterior.hpp"
#include "margin.hpp"

namespace finetti {

using simd::Doubles;

// The factor model's integrals are worked in single precision, like its stored parameters.
template <int factors>
using PackFor = std::conditional_t<factors == 0, Doubles, simd::Floats>;

inline Margin<float> margin_in(const Posterior& posterior, int draw, const Variate& variate) {
  const auto start =
      (static_cast<std::size_t>(draw) * posterior.model.cutpoints()) + variate.first_cutpoint;
  return {variate, posterior.cutpoints.subspan(start, variate.knots.size())};
}

template <int factors>
class DrawView {
 public:
  using Pack = PackFor<factors>;
  using Scalar = simd::Scalar<Pack>;
  static constexpr int lanes = simd::lanes<Pack>;

  // One latent coordinate in a pack of components.
  struct Terms {
    Pack mean, noise_variance;
    std::array<Pack, factors> loadings;
  };

  explicit DrawView(const Posterior& posterior)
      : posterior_(posterior),
        data_(std::get<std::span<const Scalar>>(posterior.components).data()),
        stride_(posterior.first.back()),
        copied_draws_(posterior.model.coordinates(), -1) {
    for (int v = 0; v < model().size(); ++v) {
      if (factors == 0 || model().variates()[v].kind == Kind::categorical)
        independent_.push_back(v);
    }
  }

  void select(int draw) {
    draw_ = draw;
    first_ = posterior_.first[draw];
    components_ = static_cast<int>(posterior_.first[draw + 1] - first_);
    terms_.resize(std::max(terms_.size(), packs() * copied_draws_.size()));
  }

  [[nodiscard]] const Model& model() const { return posterior_.model; }
  [[nodiscard]] int draw() const { return draw_; }
  [[nodiscard]] int packs() const { return simd::packs_for(components_, lanes); }

  [[nodiscard]] double value(int parameter, int component) const {
    return data_[(parameter * stride_) + first_ + component];
  }

  [[nodiscard]] const Terms& terms(int coordinate, int pack) const {
    if (copied_draws_[coordinate] != draw_) copy_terms(coordinate);
    return terms_[(pack * copied_draws_.size()) + coordinate];
  }

  [[nodiscard]] Margin<float> margin(const Variate& variate) const {
    return margin_in(posterior_, draw_, variate);
  }

  void get_log_weights(std::vector<Doubles>& logs) const {
    logs.clear();
    Doubles index{};
    for (int i = 0; i < simd::double_lanes; ++i) index[i] = i;
    for (int k = 0; k < packs() * lanes; k += simd::double_lanes) {
      const double left = components_ - k;
      logs.push_back(index < left ? doubles(Model::log_weight, k) : simd::all(-infinity));
    }
  }

  // Adds the log probabilities of a row's cells that are independent within a component.
  void add_independent_cells(const Events& events, int row, std::span<Doubles> logs) const {
    for (const int v : independent_) {
      const Variate& variate = model().variates()[v];
      const int code = events.columns[v].code(row);
      for (int k = 0; k < components_ && code != anything; k += simd::double_lanes) {
        logs[k / simd::double_lanes] += log_cell_probability(variate, events.columns[v].cell(code),
                                                             [&](int p) { return doubles(p, k); });
      }
    }
  }

 private:
  // From component k on. Spare lanes hold other components, so that their arithmetic stays finite.
  [[nodiscard, gnu::always_inline]] Pack pack(int parameter, int k) const {
    if (first_ + k + lanes > stride_) [[unlikely]]
      return last_pack(parameter, k);
    return simd::load(data_ + (parameter * stride_) + first_ + k);
  }

  [[nodiscard, gnu::cold, gnu::noinline]] Pack last_pack(int parameter, int k) const {
    Pack last{};
    for (int i = 0; i < lanes; ++i) {
      last[i] = static_cast<Scalar>(value(parameter, std::min(k + i, components_ - 1)));
    }
    return last;
  }

  [[nodiscard]] Doubles doubles(int parameter, int k) const {
    return simd::widened(pack(parameter, k))[0];
  }

  // The draw's parameters lie far apart, in lines that would evict one another from the cache.
  [[gnu::noinline]] void copy_terms(int c) const {
    copied_draws_[c] = draw_;
    const Pack limit = simd::all(static_cast<Scalar>(factors == 0 ? 1e150 : 1e6));
    for (int k = 0; k < components_; k += lanes) {
      const auto read = [&](int p) { return simd::clamp(pack(p, k), -limit, limit); };
      Terms& terms = terms_[(k / lanes * copied_draws_.size()) + c];
      terms.mean = read(model().mean(c));
      Pack least = 1 / (limit * limit);  // less noise would drown in the rounding of the factors
      for (int i = 0; i < factors; ++i) {
        terms.loadings[i] = read(model().loading(c, i));
        least += static_cast<Scalar>(2e-6) * terms.loadings[i] * terms.loadings[i];
      }
      const Pack deviation = read(model().deviation(c));
      terms.noise_variance = simd::max(deviation * deviation, least);
    }
  }

  const Posterior& posterior_;
  const Scalar* data_;
  std::int64_t stride_;
  std::vector<int> independent_;  // variates
  std::int64_t first_ = 0;
  int draw_ = -1;
  int components_ = 0;
  mutable std::vector<int> copied_draws_;  // per coordinate
  mutable std::vector<Terms> terms_;       // packs by coordinates
};

}  // namespace finetti
