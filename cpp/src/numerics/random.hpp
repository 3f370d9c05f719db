// Random numbers that are the same on every platform, unlike the standard library's distributions.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "numerics/normal.hpp"

namespace finetti {

// Doty-Humphrey's SFC64 generator, on one word or on one in each lane.
template <class Word>
Word next_bits(std::array<Word, 4>& state) {
  auto& [a, b, c, counter] = state;
  const Word result = a + b + counter;
  counter += 1;
  a = b ^ (b >> 11U);
  b = c + (c << 3U);
  c = ((c << 24U) | (c >> 40U)) + result;
  return result;
}

// Seeded as NumPy seeds SFC64. Packs come from further generators, which the first one seeds.
class Random {
 public:
  explicit Random(const std::array<std::uint64_t, 3>& seed) : words{seed[0], seed[1], seed[2], 1} {
    for (int round = 0; round < 12; ++round) bits();
  }

  std::uint64_t bits() { return next_bits(words); }

  // Strictly between 0 and 1.
  double uniform() {
    return (static_cast<double>(static_cast<std::int64_t>(bits() >> 12U)) + 0.5) * 0x1p-52;
  }

  simd::Floats uniforms() {
    if (!lanes_seeded_) seed_lanes();
    return to_floats(next_bits(lanes_));
  }

  void fill_uniform(std::span<simd::Floats> packs);
  void fill_normal(std::span<simd::Floats> packs);

  double normal() {
    if (spare_count_ == 0) refill_spares();
    --spare_count_;
    return spare_[spare_count_ / simd::float_lanes][spare_count_ % simd::float_lanes];
  }

  simd::Doubles normals() {
    spare_count_ -= spare_count_ % simd::double_lanes;
    if (spare_count_ == 0) refill_spares();
    spare_count_ -= simd::double_lanes;
    return simd::load_doubles(reinterpret_cast<const float*>(spare_.data()) + spare_count_);
  }

  // After this, `words` is the whole state.
  void drop_spares() {
    spare_count_ = 0;
    lanes_seeded_ = false;
  }

  double gamma(double shape);  // with unit rate
  // Replaces shapes by the logarithms of gamma draws, which for small shapes would underflow.
  void to_log_gammas(std::span<simd::Doubles> packs);
  double log_gamma(double shape);
  // A gamma draw with this rate, given that it is at most `limit`.
  double gamma_below(double shape, double rate, double limit);
  // A standard normal draw, given that it lies between `low` and `high`.
  double normal_between(double low, double high);

  // Metropolis's test.
  bool accepts(double log_ratio) { return log_ratio >= 0 || uniform() < std::exp(log_ratio); }

  int below(int count) { return static_cast<int>(uniform() * count); }

  // An index with probability proportional to exp(log_weight(index)), in one pass.
  template <class LogWeight>
  int choose(int count, const LogWeight& log_weight) {
    int chosen = 0;
    double best = -infinity;
    for (int index = 0; index < count && count > 1; ++index) {
      const double perturbed = log_weight(index) - std::log(-std::log(uniform()));
      if (perturbed > best) {
        best = perturbed;
        chosen = index;
      }
    }
    return chosen;
  }

  std::array<std::uint64_t, 4> words;

 private:
  static simd::Floats to_floats(simd::DoubleBits raw) {
    const auto from_one_to_two = (std::bit_cast<simd::FloatBits>(raw) >> 9U) | 0x3f800000U;
    return std::bit_cast<simd::Floats>(from_one_to_two) - (1.0F - 0x1p-24F);
  }
  simd::Doubles fine_uniforms();
  void seed_lanes();
  void refill_spares();

  std::array<simd::DoubleBits, 4> lanes_{};
  bool lanes_seeded_ = false;
  std::array<simd::Floats, 64 / simd::float_lanes> spare_{};
  unsigned spare_count_ = 0;
};

}  // namespace finetti
