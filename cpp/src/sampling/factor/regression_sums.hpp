// Sums over each component's rows, from which its regressions on the factors are drawn.
// They are of residuals under the old terms, so single precision loses nothing to cancellation.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "factor_counts.hpp"
#include "finetti/model.hpp"
#include "numerics/simd.hpp"

namespace finetti {

struct RegressionSums {
  RegressionSums(const Model& model, int components)
      : width(model.coordinates()),
        terms(model.factors() + 1),
        residuals(line(components, 0), simd::padded(width)),
        factors(line(components, 0), simd::padded(model.factors())) {}

  // A line for each term's regressor (1, then the factors), and a last one for squares.
  [[nodiscard]] int line(int component, int term) const { return (component * (terms + 1)) + term; }

  void clear(int components) {
    residuals.topRows(line(components, 0)).setZero();
    factors.topRows(line(components, 0)).setZero();
  }

  // Values lie row after row, and may be read up to a pack beyond the last.
  struct Rows {
    std::span<const int> labels;
    const float* latent;
    const float* means;
    const float* factors;
  };

  void add(Rows rows) {
    with_factors(terms - 1, [&](auto count) {
      for (const int label : rows.labels) {
        std::array<float, count()> regressors;
        std::copy_n(rows.factors, count(), regressors.begin());
        const auto add_times_regressors = [&](Table<float>& sums, int column, simd::Floats values) {
          float* sum = &sums(line(label, 0), column);
          const auto stride = sums.cols();
          simd::store(sum, simd::load(sum) + values);
#pragma GCC unroll 16
          for (const float regressor : regressors) {
            sum += stride;
            simd::store(sum, simd::load(sum) + (regressor * values));
          }
          simd::store(sum + stride, simd::load(sum + stride) + (values * values));
        };
        for (int c = 0; c < width; c += simd::float_lanes) {
          add_times_regressors(residuals, c,
                               simd::load(rows.latent + c) - simd::load(rows.means + c));
        }
        for (int j = 0; j < count(); j += simd::float_lanes) {
          add_times_regressors(factors, j, simd::load(rows.factors + j));
        }
        rows.latent += width;
        rows.means += width;
        rows.factors += count();
      }
    });
  }

  int width;
  int terms;
  Table<float> residuals;  // by coordinates
  Table<float> factors;    // by factors
};

}  // namespace finetti
