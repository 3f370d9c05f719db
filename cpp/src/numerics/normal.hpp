// The normal distribution on packs: tails, intervals, their moments and quantiles.
// A tail is kept as exp(-z^2 / 2) times a factor of moderate size, so that nothing underflows.
#pragma once

#include "finetti/events.hpp"
#include "numerics/simd.hpp"

namespace finetti::normal {

using simd::Doubles;
using simd::Floats;

inline constexpr double peak_density = 0.3989422804014327;
inline constexpr double log_peak_density = -0.9189385332046728;

// Pr(Z > z) exp(z^2 / 2) for z >= 0. The polynomials are least-squares fits to erfcx at Chebyshev
// nodes, with relative errors of 2e-14 and 8e-8.
[[gnu::always_inline]] inline Doubles scaled_tail(Doubles z) {
  static constexpr std::array fit{
      0.7552851304157403,      -0.6078966419720297,     0.387137400744339,
      -0.1865218579518598,     0.060396574816017644,    -0.007540189101135503,
      -0.0034796913409090814,  0.0016308195016431408,   0.0001333371753547246,
      -0.0002310992355398203,  -1.8796764554755025e-06, 3.515475801250761e-05,
      6.463861831375056e-07,   -5.933735342767332e-06,  -5.207737054337413e-07,
      1.0316483577475135e-06,  1.6591175076024193e-07,  -1.5912613818075957e-07,
      -2.3457617160128446e-08, 1.5414762052113497e-08};
  const Doubles inverse = 1.0 / (z + 4.0);
  return simd::polynomial(1.0 - (8.0 * inverse), fit) * inverse;
}

[[gnu::always_inline]] inline Floats scaled_tail(Floats z) {
  static constexpr std::array fit{0.755285144F,    -0.607896388F,   0.387137622F,    -0.186526924F,
                                  0.0603949577F,   -0.00751137501F, -0.00347560784F, 0.00156255206F,
                                  0.000129039428F, -0.00015674012F};
  const Floats inverse = 1.0F / (z + 4.0F);
  return simd::polynomial(1.0F - (8.0F * inverse), fit) * inverse;
}

// The z >= 0 whose upper tail is exp(-t^2 / 2). A rational fit, good to 1e-6 out to t = 6.
inline Floats tail_quantile(Floats t) {
  static constexpr std::array above{596.56929F, 1241.4740F, 250.62521F, 6.3047179F, 0.0036308640F};
  static constexpr std::array below{194.90044F, 837.89485F, 552.70284F, 62.743506F, 1.0F};
  const Floats bounded = simd::min(t, simd::all(1e3F));
  return t - (simd::polynomial(bounded, above) / simd::polynomial(bounded, below));
}

// The quantile at p times exp(-reference^2 / 2), counted from above.
[[gnu::always_inline]] inline Floats upper_quantile(Floats p, Floats reference = Floats{}) {
  const auto negative = p > 0.5F;
  const Floats tail = simd::max(negative ? 1.0F - p : p, simd::all(1e-30F));
  const Floats z = tail_quantile(simd::sqrt((reference * reference) - (2.0F * simd::log(tail))));
  return negative ? -z : z;
}

// Squares of standard scores up to this can be summed without overflow.
template <simd::Pack P>
[[gnu::always_inline]] inline P bounded(P z) {
  const P limit = simd::all(static_cast<simd::Scalar<P>>(simd::parts<P> == 2 ? 1e15 : 1e150));
  return simd::clamp(z, -limit, limit);
}

// A standard interval, mirrored if need be so that its middle is not negative.
// Densities and tails are in units of exp(-reference^2 / 2).
template <simd::Pack P>
struct Mirrored {
  using T = simd::Scalar<P>;
  P sign, near, far, reference;
  P near_density, far_density{};  // times sqrt(2 pi)
  P near_tail, far_tail{};

  // `one_sided` promises that one end is infinite, which halves the work.
  [[gnu::always_inline]] Mirrored(P low, P high, bool one_sided = false) {
    low = bounded(low);
    high = bounded(high);
    sign = low + high < 0 ? simd::all(T{-1}) : simd::all(T{1});
    near = simd::max(low, -high);
    far = simd::max(high, -low);
    reference = simd::max(near, P{});
    near_density = simd::exp(T{0.5} * (reference - near) * (reference + near));
    const P beyond = scaled_tail(simd::abs(near)) * near_density;
    near_tail = near < 0 ? T{1} - beyond : beyond;
    if (one_sided) return;
    far_density = simd::exp(T{0.5} * (reference - far) * (reference + far));
    far_tail = scaled_tail(far) * far_density;
  }
};

// The point that has the share `u` of a standard interval's mass between it and the far end.
// Finding it is left to `value`, so that a loop over many can be split into two short ones.
struct TruncatedQuantile {
  TruncatedQuantile() = default;
  [[gnu::always_inline]] TruncatedQuantile(Floats low, Floats high, Floats u) {
    const Mirrored<Floats> m(low, high);
    tail = m.far_tail + (u * (m.near_tail - m.far_tail));
    reference = m.reference;
    sign = m.sign;
  }
  [[nodiscard]] Floats value() const { return sign * upper_quantile(tail, reference); }

  Floats tail, reference, sign;
};

// A standard normal confined to a piece. For a point, the mass is the density.
template <simd::Pack P>
struct Truncated {
  P log_mass, mean, variance;
};

// The width comes on its own, since high - low has lost its digits where it is small.
template <simd::Pack P>
[[gnu::always_inline]] inline Truncated<P> truncate(P low, P high, P width,
                                                    bool one_sided = false) {
  using T = simd::Scalar<P>;
  constexpr bool single = std::is_same_v<T, float>;
  constexpr auto peak = static_cast<T>(peak_density);
  const P least = simd::all(std::numeric_limits<T>::min());

  // Where the two tails would cancel, series about the middle are exact to rounding.
  constexpr auto widest = static_cast<T>(single ? 0.35 : 0.02);
  const P middle = T{0.5} * (bounded(low) + bounded(high));
  const P reach = width * (1 + simd::abs(middle));
  const P a = width * width;
  const P b = a * middle * middle;
  const P series =
      peak * width *
      (1 + ((b - a) * (T{1} / 24)) + (((b * (b - (6 * a))) + (3 * a * a)) * (T{1} / 1920)));
  const P twelfth = a * (T{1} / 12);
  const P series_mean = middle * (1 - (twelfth * (1 - ((b + (2 * a)) * (T{1} / 60)))));
  const P series_variance = twelfth * (1 - (((3 * b) + (2 * a)) * (T{1} / 60)));
  if (!one_sided && simd::largest(reach) < widest) {
    return {simd::log(simd::max(series, least)) - (T{0.5} * middle * middle), series_mean,
            series_variance};
  }

  const auto narrow = reach < widest;
  const Mirrored<P> m(low, high, one_sided);
  const P mass = narrow ? series : m.near_tail - m.far_tail;
  const P pivot = narrow ? middle : m.reference;
  const P per_mass = peak / simd::max(mass, simd::all(static_cast<T>(single ? 1e-20 : 1e-155)));
  const P mean = simd::clamp((m.near_density - m.far_density) * per_mass, m.near, m.far);
  const P second = 1 + (((m.near * m.near_density) - (m.far * m.far_density)) * per_mass);
  // Far out, the variance loses its digits, but it cannot exceed this.
  const P most = simd::min((mean - m.near) * (mean - m.near), simd::all(T{1}));
  return {.log_mass = simd::log(simd::max(mass, least)) - (T{0.5} * pivot * pivot),
          .mean = narrow ? series_mean : m.sign * mean,
          .variance = narrow ? series_variance : simd::clamp(second - (mean * mean), P{}, most)};
}

// N(mean, 1 / precision^2) confined to a piece, with the moments in standard units.
template <simd::Pack P>
[[gnu::always_inline]] inline Truncated<P> truncate(Piece piece, P mean, P precision) {
  using T = simd::Scalar<P>;
  const P low = (static_cast<T>(piece.low) - mean) * precision;
  if (piece.is_point()) {
    const P z = bounded(low);
    return {.log_mass = static_cast<T>(log_peak_density) + simd::log(precision) - (T{0.5} * z * z),
            .mean = z,
            .variance = P{}};
  }
  const double width = piece.high - piece.low;
  return truncate(low, (static_cast<T>(piece.high) - mean) * precision,
                  static_cast<T>(width) * precision,
                  std::isinf(piece.low) || std::isinf(piece.high));
}

// A standard interval's mass is its width times the density at its middle, times a factor near 1.
// With v its half-width squared and u = v middle^2, this is the Taylor series of that factor's
// logarithm. It is good to 1e-11 where u + 5 v is under `narrow_limit`.
inline constexpr double narrow_limit = 0.3;
[[gnu::always_inline]] inline Doubles log_narrow_factor(Doubles u, Doubles v) {
  static constexpr std::array v0{1 / 6.,      -1 / 180.,   1 / 2835.,
                                 -1 / 37800., 1 / 467775., -691 / 3831077250.};
  static constexpr std::array v1{-1 / 6.,    -1 / 45.,   2 / 945.,
                                 -1 / 4725., 2 / 93555., -1382 / 638512875.};
  static constexpr std::array v2{1 / 90., 1 / 945., -1 / 3150., 1 / 18711., -691 / 91216125.};
  static constexpr std::array v3{-1 / 2835., 1 / 14175., 1 / 66825.};
  static constexpr std::array v4{-1 / 56700., -1 / 93555.};
  Doubles sum = simd::polynomial(u, v4) + (v * (1 / 467775.));
  sum = simd::polynomial(u, v3) + (v * sum);
  sum = simd::polynomial(u, v2) + (v * sum);
  sum = simd::polynomial(u, v1) + (v * sum);
  return (u * simd::polynomial(u, v0)) + (v * sum);
}

inline double log_mass(Piece piece, double mean, double deviation) {
  return truncate(piece, simd::all(mean), simd::all(1 / deviation)).log_mass[0];
}

}  // namespace finetti::normal
