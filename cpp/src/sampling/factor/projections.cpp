#include "sampling/factor/projections.hpp"

#include "factor_counts.hpp"

namespace finetti {

using simd::Doubles;

Projections::Projections(const Model& model, std::vector<int> coordinates, int capacity)
    : model_(model),
      coordinates_(std::move(coordinates)),
      width_(static_cast<int>(coordinates_.size())),
      factors_(model.factors()),
      root_(factors_),
      scoring_(Table<float>::Zero(capacity / simd::float_lanes,
                                  (1L + (width_ * (factors_ + 2L))) * simd::float_lanes)),
      drawing_(Table<float>::Zero(capacity, (1L + width_ + factors_) * simd::padded(factors_))) {}

void Projections::prepare(const Table<double>& parameters, int components) {
  for (int k = 0; k < components; k += simd::double_lanes) {
    const auto parameter = [&](int p) { return simd::load(&parameters(p, k)); };
    const auto to_scoring = [&](int place, Doubles values) {
      const int column = (place * simd::float_lanes) + (k % simd::float_lanes);
      simd::store_floats(&scoring_(k / simd::float_lanes, column), values);
    };
    const auto to_drawing = [&](int place, int i, Doubles values) {
      for (int lane = 0; lane < simd::double_lanes; ++lane) {
        drawing_(k + lane, (place * simd::padded(factors_)) + i) = static_cast<float>(values[lane]);
      }
    };
    std::array<Doubles, most_factors> loadings;  // over the deviation
    const auto standardise = [&](int c) {
      const Doubles precision = 1.0 / parameter(model_.deviation(coordinates_[c]));
      for (int i = 0; i < factors_; ++i)
        loadings[i] = precision * parameter(model_.loading(coordinates_[c], i));
      return precision;
    };

    root_.clear();
    Doubles log_height{};
    for (int c = 0; c < width_; ++c) {
      log_height += simd::log(standardise(c));
      for (int i = 0; i < factors_; ++i) {
        for (int j = 0; j <= i; ++j) root_.row(i)[j] += loadings[i] * loadings[j];
      }
    }
    for (int i = 0; i < factors_; ++i) root_.row(i)[i] += 1.0;
    root_.to_inverse_root();
    Doubles determinant = simd::all(1.0);
    for (int i = 0; i < factors_; ++i) {
      determinant *= root_.row(i)[i];
      for (int j = 0; j <= i; ++j) to_drawing(1 + width_ + i, j, root_.row(i)[j]);
    }
    to_scoring(0, log_height + simd::log(determinant));

    std::array<Doubles, most_factors> offset{};
    for (int c = 0; c < width_; ++c) {
      const Doubles precision = standardise(c);
      const Doubles mean = precision * parameter(model_.mean(coordinates_[c]));
      const int place = 1 + (c * (factors_ + 2));
      to_scoring(place, precision);
      to_scoring(place + 1, mean);
      root_.multiply(loadings.data());
      for (int i = 0; i < factors_; ++i) to_scoring(place + 2 + i, loadings[i]);
      root_.multiply_transposed(loadings.data());
      for (int i = 0; i < factors_; ++i) {
        to_drawing(1 + c, i, precision * loadings[i]);
        offset[i] -= mean * loadings[i];
      }
    }
    for (int i = 0; i < factors_; ++i) to_drawing(0, i, offset[i]);
  }
}

}  // namespace finetti
