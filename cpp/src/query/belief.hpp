// A normal belief about the factors, a different one for each component of a pack.
#pragma once

#include <array>

#include "query/draw_view.hpp"

namespace finetti {

template <int factors>
struct Belief {
  using Pack = PackFor<factors>;

  static constexpr int at(int i, int j) {
    return i > j ? (i * (i + 1) / 2) + j : (j * (j + 1) / 2) + i;
  }

  // The prior.
  Belief(int pack_, Pack log_weight_) : log_weight(log_weight_), pack(pack_) {
#pragma GCC unroll 16
    for (int i = 0; i < factors; ++i) covariance[at(i, i)] += 1;
  }

  Pack log_weight;
  std::array<Pack, factors> mean{};
  std::array<Pack, factors*(factors + 1) / 2> covariance{};
  int pack;
  int splits = 1;  // the product of the slices that led to it
};

// What a belief says about one coordinate.
template <int factors>
struct Forecast {
  using Pack = PackFor<factors>;

  [[gnu::always_inline]] Forecast(const Belief<factors>& belief, const DrawView<factors>& view,
                                  int coordinate) {
    const auto& terms = view.terms(coordinate, belief.pack);
    mean = terms.mean;
    noise_variance = terms.noise_variance;
    std::array<Pack, 2> halves{};  // two chains, to hide latency
#pragma GCC unroll 16
    for (int i = 0; i < factors; ++i) {
      Pack sum = belief.covariance[Belief<factors>::at(i, 0)] * terms.loadings[0];
#pragma GCC unroll 16
      for (int j = 1; j < factors; ++j) {
        sum += belief.covariance[Belief<factors>::at(i, j)] * terms.loadings[j];
      }
      covariance[i] = sum;
      mean += terms.loadings[i] * belief.mean[i];
      halves[i % 2] += terms.loadings[i] * sum;
    }
    shared_variance = simd::max(halves[0] + halves[1], Pack{});
    precision = 1 / simd::sqrt(shared_variance + noise_variance);
  }

  // Tells the belief that the coordinate lies in a piece, by matching moments.
  [[gnu::always_inline]] void update(const normal::Truncated<Pack>& piece,
                                     const Belief<factors>& before, Belief<factors>& after) const {
    after.log_weight = before.log_weight + piece.log_mass;
    const Pack shift = piece.mean * precision;
    const Pack shrink = (1 - piece.variance) * (precision * precision);
#pragma GCC unroll 16
    for (int i = 0; i < factors; ++i) {
      after.mean[i] = before.mean[i] + (shift * covariance[i]);
      const Pack scaled = shrink * covariance[i];
#pragma GCC unroll 16
      for (int j = 0; j <= i; ++j) {
        const int ij = Belief<factors>::at(i, j);
        after.covariance[ij] = before.covariance[ij] - (scaled * covariance[j]);
      }
    }
  }

  Pack mean, noise_variance, shared_variance, precision;
  std::array<Pack, factors> covariance;  // with the factors
};

}  // namespace finetti
