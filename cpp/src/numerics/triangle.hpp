// Small symmetric or lower-triangular matrices, a different one in each lane.
#pragma once

#include <vector>

#include "numerics/simd.hpp"

namespace finetti {

class Triangle {
 public:
  explicit Triangle(int size) : size_(size), entries_(size * (size + 1) / 2) {}

  simd::Doubles* row(int i) { return &entries_[i * (i + 1) / 2]; }
  [[nodiscard]] const simd::Doubles* row(int i) const { return &entries_[i * (i + 1) / 2]; }
  void clear() { std::ranges::fill(entries_, simd::Doubles{}); }

  // Replaces a precision matrix P by the inverse R of its Cholesky factor, so that R'R = 1 / P.
  void to_inverse_root() {
    for (int i = 0; i < size_; ++i) {
      simd::Doubles* own = row(i);
      for (int j = 0; j <= i; ++j) {
        const simd::Doubles* other = row(j);
        simd::Doubles sum = own[j];
        for (int m = 0; m < j; ++m) sum -= own[m] * other[m];
        own[j] = j < i ? sum * other[j] : 1.0 / simd::sqrt(simd::max(sum, 1e-14 * own[j]));
      }
    }
    for (int i = 1; i < size_; ++i) {
      simd::Doubles* own = row(i);
      for (int j = 0; j < i; ++j) {
        simd::Doubles sum{};
        for (int m = j; m < i; ++m) sum -= own[m] * row(m)[j];
        own[j] = sum * own[i];
      }
    }
  }

  void multiply(simd::Doubles* vector) const {
    for (int i = size_ - 1; i >= 0; --i) {
      simd::Doubles sum{};
      for (int j = 0; j <= i; ++j) sum += row(i)[j] * vector[j];
      vector[i] = sum;
    }
  }

  void multiply_transposed(simd::Doubles* vector) const {
    for (int j = 0; j < size_; ++j) {
      simd::Doubles sum{};
      for (int i = j; i < size_; ++i) sum += row(i)[j] * vector[i];
      vector[j] = sum;
    }
  }

  void divide_transposed(simd::Doubles* vector) const {
    for (int j = size_ - 1; j >= 0; --j) {
      vector[j] /= row(j)[j];
      for (int i = 0; i < j; ++i) vector[i] -= row(j)[i] * vector[j];
    }
  }

 private:
  int size_;
  std::vector<simd::Doubles> entries_;
};

}  // namespace finetti
