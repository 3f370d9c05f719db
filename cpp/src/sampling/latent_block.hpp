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
        high(mean.size()),
        uniforms_(mean.size() / simd::float_lanes),
        quantiles_(uniforms_.size()) {}

  // Fills `cells` values, and may write up to a pack beyond them.
  // Short loops let the processor overlap the long chains of one pack with the next.
  void draw(Random& random, int cells, float* values) {
    using simd::load;
    const int packs = simd::packs_for(cells, simd::float_lanes);
    random.fill_uniform(std::span(uniforms_).first(packs));
    for (int pack = 0, i = 0; pack < packs; ++pack, i += simd::float_lanes) {
      const simd::Floats precision = 1.0F / load(&deviation[i]);
      quantiles_[pack] = {(load(&low[i]) - load(&mean[i])) * precision,
                          (load(&high[i]) - load(&mean[i])) * precision, uniforms_[pack]};
    }
    for (int pack = 0, i = 0; pack < packs; ++pack, i += simd::float_lanes) {
      const simd::Floats value = load(&mean[i]) + (load(&deviation[i]) * quantiles_[pack].value());
      simd::store(values + i, simd::clamp(value, load(&low[i]), load(&high[i])));
    }
  }

  int rows;
  std::vector<float> mean, deviation, low, high;

 private:
  std::vector<simd::Floats> uniforms_;
  std::vector<normal::TruncatedQuantile> quantiles_;
};

// A training cell with several pieces, one of which is drawn in each sweep.
struct SplitCell {
  int row;
  int variate;
};

}  // namespace finetti
