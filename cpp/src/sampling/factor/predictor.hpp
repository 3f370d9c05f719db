// The means and deviations of a row's latent values, given its component and factors.
#pragma once

#include "finetti/model.hpp"
#include "numerics/simd.hpp"

namespace finetti {

class Predictor {
 public:
  Predictor(const Model& model, int capacity)
      : model_(model),
        lines_(model.factors() + 2),
        table_(Table<float>::Zero(Eigen::Index{capacity} * lines_,
                                  simd::padded(model.coordinates()))) {}

  // Copies the parameters with the coordinates in the lanes.
  void prepare(const Table<double>& parameters, int components) {
    for (int k = 0; k < components; ++k) {
      for (int c = 0; c < model_.coordinates(); ++c) {
        for (int line = 0; line < lines_; ++line) {
          table_((k * lines_) + line, c) = static_cast<float>(parameters(model_.mean(c) + line, k));
        }
      }
    }
  }

  // May write up to a pack beyond the coordinates.
  template <int factors>
  void predict(int k, const float* factor, float* means, float* deviations) const {
    const auto stride = table_.cols();
    const float* terms = table_.data() + (stride * k * lines_);
    for (int c = 0; c < stride; c += simd::float_lanes) {
      simd::Floats mean = simd::load(terms + c);
      for (int j = 0; j < factors; ++j)
        mean += factor[j] * simd::load(terms + ((j + 2) * stride) + c);
      simd::store(means + c, mean);
      simd::store(deviations + c, simd::load(terms + stride + c));
    }
  }

 private:
  const Model& model_;
  int lines_;
  Table<float> table_;
};

}  // namespace finetti
