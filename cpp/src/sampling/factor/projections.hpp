// What a row's latent values say of its component, with the factors integrated out, and then of
// its factors. By Woodbury's identity both cost only coordinates times factors.
#pragma once

#include <array>
#include <vector>

#include "finetti/model.hpp"
#include "numerics/triangle.hpp"

namespace finetti {

class Projections {
 public:
  // Only these coordinates are heard.
  Projections(const Model& model, std::vector<int> coordinates, int capacity);

  void prepare(const Table<double>& parameters, int components);

  // The log density of the latent values in components k, k + 1, ..., up to a constant.
  template <int factors>
  [[nodiscard]] simd::Floats score(const float* latent, int k) const {
    constexpr int lanes = simd::float_lanes;
    const float* entry = &scoring_(k / lanes, 0);
    const simd::Floats log_height = simd::load(entry);
    entry += lanes;
    simd::Floats squares{};
    std::array<simd::Floats, factors> explained{};
    for (const int c : coordinates_) {
      const simd::Floats residual = (latent[c] * simd::load(entry)) - simd::load(entry + lanes);
      squares += residual * residual;
#pragma GCC unroll 16
      for (int i = 0; i < factors; ++i)
        explained[i] += residual * simd::load(entry + ((i + 2) * lanes));
      entry += std::ptrdiff_t{factors + 2} * lanes;
    }
#pragma GCC unroll 16
    for (const simd::Floats part : explained) squares -= part * part;
    return log_height - (0.5F * squares);
  }

  // Turns standard normal `noise` into a draw of the factors. May write up to a pack beyond them.
  template <int factors>
  void draw_factors(const float* latent, int k, const float* noise, float* factor) const {
    constexpr auto stride = simd::padded(factors);
    for (int i = 0; i < factors; i += simd::float_lanes) {
      const float* entry = &drawing_(k, i);
      simd::Floats mean = simd::load(entry);
      simd::Floats scatter{};
      // Two chains, to hide latency.
      int c = 0;
      for (; c + 1 < width_; c += 2) {
        mean += latent[coordinates_[c]] * simd::load(entry += stride);
        scatter += latent[coordinates_[c + 1]] * simd::load(entry += stride);
      }
      if (c < width_) mean += latent[coordinates_[c]] * simd::load(entry += stride);
      for (int j = 0; j < factors; j += 2) {
        mean += noise[j] * simd::load(entry += stride);
        scatter += noise[j + 1] * simd::load(entry += stride);
      }
      simd::store(factor + i, mean + scatter);
    }
  }

  // The noise from which `draw_factors` would make these factors.
  template <int factors>
  [[nodiscard]] auto standard_scores(const float* latent, int k, const float* factor) const {
    std::array<float, factors + 1> scores{};
    std::array<float, factors + simd::float_lanes> reached;
    draw_factors<factors>(latent, k, scores.data(), reached.data());
    for (int j = factors - 1; j >= 0; --j) {
      const float* root = &drawing_(k, (1 + width_ + j) * simd::padded(factors));
      scores[j] = (factor[j] - reached[j]) / root[j];
      for (int i = 0; i < j; ++i) reached[i] += scores[j] * root[i];
    }
    return scores;
  }

 private:
  const Model& model_;
  std::vector<int> coordinates_;
  int width_;
  int factors_;
  Triangle root_;
  Table<float> scoring_;  // a row for each pack of components, in the order that `score` reads
  Table<float> drawing_;  // a row for each component, in the order that `draw_factors` reads
};

}  // namespace finetti
