// Packs of numbers as wide as the processor's registers, so that each kernel is written once.
// They are Eigen's packets, with the arithmetic operators that GCC and Clang give vector types.
#pragma once

#include <Eigen/Core>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <span>
#include <type_traits>
#include <utility>

namespace finetti::simd {

inline constexpr int float_lanes = Eigen::internal::packet_traits<float>::size;
inline constexpr int double_lanes = Eigen::internal::packet_traits<double>::size;

using Floats = float __attribute__((vector_size(float_lanes * sizeof(float))));
using Doubles = double __attribute__((vector_size(double_lanes * sizeof(double))));

template <class T>
concept Pack = std::is_same_v<T, Floats> || std::is_same_v<T, Doubles>;

template <Pack P>
using Scalar = std::conditional_t<std::is_same_v<P, Floats>, float, double>;

using FloatBits = std::uint32_t __attribute__((vector_size(sizeof(Floats))));
using DoubleBits = std::uint64_t __attribute__((vector_size(sizeof(Doubles))));
template <Pack P>
using BitsOf = std::conditional_t<std::is_same_v<P, Floats>, FloatBits, DoubleBits>;

template <Pack P>
inline constexpr int lanes = sizeof(P) / sizeof(Scalar<P>);
// How many packs of doubles hold one pack.
template <Pack P>
inline constexpr int parts = lanes<P> / double_lanes;

constexpr int packs_for(int count, int lanes) { return (count + lanes - 1) / lanes; }
constexpr int padded(int count) { return packs_for(count, float_lanes) * float_lanes; }

inline Floats all(float value) { return value - Floats{}; }
inline Doubles all(double value) { return value - Doubles{}; }

inline Floats load(const float* from) {
  Floats pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

inline Doubles load(const double* from) {
  Doubles pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

template <Pack P>
void store(Scalar<P>* to, P pack) {
  std::memcpy(to, &pack, sizeof pack);
}

using HalfFloats = float __attribute__((vector_size(double_lanes * sizeof(float))));

inline Doubles load_doubles(const double* from) { return load(from); }
inline Doubles load_doubles(const float* from) {
  HalfFloats half;
  std::memcpy(&half, from, sizeof half);
  return __builtin_convertvector(half, Doubles);
}

inline HalfFloats rounded(Doubles pack) { return __builtin_convertvector(pack, HalfFloats); }

inline void store_floats(float* to, Doubles pack) {
  const HalfFloats half = rounded(pack);
  std::memcpy(to, &half, sizeof half);
}

// One pack from `parts<P>` packs of doubles.
template <Pack P>
P joined(const Doubles* from) {
  if constexpr (std::is_same_v<P, Doubles>) {
    return *from;
  } else {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) {
      return __builtin_shufflevector(rounded(from[0]), rounded(from[1]), lane...);
    }(std::make_integer_sequence<int, float_lanes>{});
  }
}

inline std::array<Doubles, 1> widened(Doubles pack) { return {pack}; }
inline std::array<Doubles, 2> widened(Floats pack) {
  const auto halves = std::bit_cast<std::array<HalfFloats, 2>>(pack);
  return {__builtin_convertvector(halves[0], Doubles), __builtin_convertvector(halves[1], Doubles)};
}

inline Floats load_floats(const double* from) {
  return joined<Floats>(std::array{load(from), load(from + double_lanes)}.data());
}

template <Pack P>
auto packet(P pack) {
  return std::bit_cast<typename Eigen::internal::packet_traits<Scalar<P>>::type>(pack);
}

template <Pack P>
P min(P a, P b) {
  return std::bit_cast<P>(Eigen::internal::pmin(packet(a), packet(b)));
}
template <Pack P>
P max(P a, P b) {
  return std::bit_cast<P>(Eigen::internal::pmax(packet(a), packet(b)));
}
template <Pack P>
P clamp(P x, P low, P high) {
  return min(max(x, low), high);
}
template <Pack P>
P abs(P x) {
  return std::bit_cast<P>(Eigen::internal::pabs(packet(x)));
}
template <Pack P>
P sqrt(P x) {
  return std::bit_cast<P>(Eigen::internal::psqrt(packet(x)));
}
template <Pack P>
Scalar<P> sum(P x) {
  return Eigen::internal::predux(packet(x));
}
template <Pack P>
Scalar<P> largest(P x) {
  return Eigen::internal::predux_max(packet(x));
}

// Coefficients are in rising order. Even and odd powers form two chains, to hide latency.
template <Pack P, std::size_t terms>
[[gnu::always_inline]] inline P polynomial(P x, const std::array<Scalar<P>, terms>& coefficients) {
  const P square = x * x;
  std::array<P, 2> chains{};
  chains[(terms - 1) % 2] = all(coefficients[terms - 1]);
  chains[terms % 2] = all(coefficients[terms - 2]);
#pragma GCC unroll 32
  for (int power = static_cast<int>(terms) - 3; power >= 0; --power) {
    chains[power % 2] = (chains[power % 2] * square) + coefficients[power];
  }
  return chains[0] + (x * chains[1]);
}

// Half the cost of Eigen's, and exactly 0 on underflow at every CPU level. x must not overflow.
template <Pack P>
[[gnu::always_inline]] inline P exp(P x) {
  using T = Scalar<P>;
  using Bits = BitsOf<P>;
  constexpr bool single = std::is_same_v<T, float>;
  constexpr int mantissa = std::numeric_limits<T>::digits - 1;
  constexpr auto taylor = [] {
    std::array<T, single ? 7 : 13> terms{1};
    for (std::size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<T>(n);
    return terms;
  }();
  // Adding this rounds to an integer, and leaves the biased exponent in the lowest bits.
  constexpr T rounder = static_cast<T>(3LL << (mantissa - 1)) + (single ? 127 : 1023);
  // log(2) in two parts, the first so short that its product is exact.
  constexpr T log_two_head = 22713 / T{32768};
  constexpr auto log_two_tail = static_cast<T>(1.4286068203094172e-6);
  const P shifted = (x * std::numbers::log2e_v<T>)+rounder;
  const P doublings = shifted - rounder;
  const P rest = (x - (doublings * log_two_head)) - (doublings * log_two_tail);
  const P scale = std::bit_cast<P>(std::bit_cast<Bits>(shifted) << mantissa);
  return x < static_cast<T>(single ? -80 : -700) ? P{} : scale * polynomial(rest, taylor);
}

// For a positive, finite, normal number, which spares the cases that Eigen's must test for.
template <Pack P>
[[gnu::always_inline]] inline P log(P x) {
  using T = Scalar<P>;
  using Bits = BitsOf<P>;
  constexpr bool single = std::is_same_v<T, float>;
  constexpr int mantissa = std::numeric_limits<T>::digits - 1;
  constexpr auto atanh_series = [] {
    std::array<T, single ? 5 : 10> terms{};
    for (std::size_t n = 0; n < terms.size(); ++n) terms[n] = T{2} / static_cast<T>((2 * n) + 1);
    return terms;
  }();
  // x is 2^doublings times a rest between sqrt(1/2) and sqrt(2).
  const auto bits_of = [](T value) { return std::bit_cast<Bits>(all(value)); };
  const Bits one = bits_of(1);
  const Bits moved = std::bit_cast<Bits>(x) + (one - bits_of(static_cast<T>(0.7071067811865476)));
  const Bits biased = moved >> mantissa;
  const P rest = std::bit_cast<P>(std::bit_cast<Bits>(x) - (biased << mantissa) + one);
  constexpr auto whole = static_cast<T>(1LL << mantissa);
  const P doublings = std::bit_cast<P>(biased | bits_of(whole)) - (whole + (single ? 127 : 1023));
  const P ratio = (rest - T{1}) / (rest + T{1});
  return (doublings * std::numbers::ln2_v<T>)+(ratio * polynomial(ratio * ratio, atanh_series));
}

template <Pack P = Doubles>
P peaks_of(std::type_identity_t<std::span<const P>> packs) {
  P peaks = all(std::numeric_limits<Scalar<P>>::lowest());
  for (const P pack : packs) peaks = max(peaks, pack);
  return peaks;
}

template <Pack P>
P sum_exp(std::type_identity_t<std::span<const P>> packs, P peaks) {
  P total{};
  for (const P pack : packs) total += exp(pack - peaks);
  return total;
}

// log(sum(exp(x))) over all lanes of all packs.
template <Pack P = Doubles>
Scalar<P> log_sum_exp(std::type_identity_t<std::span<const P>> packs) {
  const Scalar<P> peak = largest(peaks_of<P>(packs));
  return peak + std::log(sum(sum_exp(packs, all(peak))));
}

// log(exp(a) + exp(b)), lane by lane.
inline Doubles log_add_exp(Doubles a, Doubles b) {
  const Doubles peak = max(a, b);
  return peak + log(1.0 + exp(min(a, b) - max(peak, all(std::numeric_limits<double>::lowest()))));
}

// Transposes the square of float_lanes packs that starts here.
inline void transpose(Floats* square) {
  Eigen::internal::PacketBlock<decltype(packet(Floats{})), float_lanes> block;
  for (int i = 0; i < float_lanes; ++i) block.packet[i] = packet(square[i]);
  Eigen::internal::ptranspose(block);
  for (int i = 0; i < float_lanes; ++i) square[i] = std::bit_cast<Floats>(block.packet[i]);
}

}  // namespace finetti::simd
