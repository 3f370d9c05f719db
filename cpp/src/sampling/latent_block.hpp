// Draws latent values for a block of rows at once. The cells lie flat, row after row, so that all
// lanes are busy whatever the number of coordinates.
#pragma once

#include <algorithm>
#include <vector>

#include "numerics/random.hpp"

namespace finetti {

// Keeps squares of latent values within a float's range.
inline float latent_float(double value) {
  return static_cast<float>(std::isinf(value) ? value : std::clamp(value, -1e12, 1e12));
}

struct LatentBlock {
  explicit LatentBlock(int coordinates)
      : rows(std::max(1, 512 / std::max(1, coordinates))),
        mean((rows * coordinates) + simd::float_lanes),
        deviation(mean.size(), 1),
        low(mean.size()),
        high(mean.size()) {}

  // Fills `cells` values, and may write up to a pack beyond them.
  void draw(Random& random, int cells, float* values) const {
    for (int i = 0; i < cells; i += simd::float_lanes) {
      const simd::Floats from = simd::load(&low[i]);
      const simd::Floats to = simd::load(&high[i]);
      const simd::Floats centre = simd::load(&mean[i]);
      const simd::Floats scale = simd::load(&deviation[i]);
      const simd::Floats precision = 1.0F / scale;
      const simd::Floats z = normal::truncated_quantile(
          (from - centre) * precision, (to - centre) * precision, random.uniforms());
      simd::store(values + i, simd::clamp(centre + (scale * z), from, to));
    }
  }

  int rows;
  std::vector<float> mean, deviation, low, high;
};

// A training cell with several pieces, one of which is drawn in each sweep.
struct SplitCell {
  int row;
  int variate;
};

}  // namespace finetti
