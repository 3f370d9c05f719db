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
// nodes, with relative errors of 2e-14 and 8e-7.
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
  static constexpr std::array fit{0.75528472F,    -0.60789250F,  0.38715177F,
                                  -0.18658693F,   0.060320453F,  -0.0072744750F,
                                  -0.0033522356F, 0.0012259143F, 6.5835744e-05F};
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

// A standard interval, mirrored if need be so that its middle is not negative.
// Densities and tails are in units of exp(-reference^2 / 2).
template <simd::Pack P>
struct Mirrored {
  using T = simd::Scalar<P>;
  P sign, near, far, reference;
  P near_density, far_density;  // times sqrt(2 pi)
  P near_tail, far_tail;

  [[gnu::always_inline]] Mirrored(P low, P high) {
    const P limit = simd::all(static_cast<T>(std::is_same_v<T, float> ? 1e15 : 1e150));
    low = simd::clamp(low, -limit, limit);
    high = simd::clamp(high, -limit, limit);
    sign = low + high < 0 ? simd::all(T{-1}) : simd::all(T{1});
    near = simd::max(low, -high);
    far = simd::max(high, -low);
    reference = simd::max(near, P{});
    near_density = simd::exp(T{0.5} * (reference - near) * (reference + near));
    far_density = simd::exp(T{0.5} * (reference - far) * (reference + far));
    const P beyond = scaled_tail(simd::abs(near)) * near_density;
    near_tail = near < 0 ? T{1} - beyond : beyond;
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
struct Truncated {
  Doubles log_mass;
  Doubles mean;
  Doubles variance;
};

// The width comes on its own, since high - low has lost its digits where it is small.
[[gnu::always_inline]] inline Truncated truncate(Doubles low, Doubles high, Doubles width) {
  const Mirrored<Doubles> m(low, high);
  const Doubles middle = 0.5 * (m.near + m.far);
  // Where the two tails would cancel, the series about the middle is exact to rounding.
  const auto narrow = width * (1.0 + middle) < 2e-3;
  const Doubles twelfth = width * width * (1.0 / 12);
  const Doubles series = peak_density * width * (1.0 + (0.5 * twelfth * ((middle * middle) - 1.0)));
  const Doubles mass = simd::max(narrow ? series : m.near_tail - m.far_tail, simd::all(1e-300));
  const Doubles pivot = narrow ? middle : m.reference;
  const Doubles per_mass = peak_density / mass;
  const Doubles mean = simd::clamp((m.near_density - m.far_density) * per_mass, m.near, m.far);
  const Doubles second = 1.0 + (((m.near * m.near_density) - (m.far * m.far_density)) * per_mass);
  return {.log_mass = simd::log(mass) - (0.5 * pivot * pivot),
          .mean = m.sign * (narrow ? middle : mean),
          .variance =
              narrow ? twelfth : simd::clamp(second - (mean * mean), Doubles{}, simd::all(1.0))};
}

// N(mean, 1 / precision^2) confined to a piece, with the moments in standard units.
[[gnu::always_inline]] inline Truncated truncate(Piece piece, Doubles mean, Doubles precision) {
  const Doubles low = (piece.low - mean) * precision;
  if (piece.is_point()) {
    return {.log_mass = log_peak_density + simd::log(precision) - (0.5 * low * low),
            .mean = low,
            .variance = Doubles{}};
  }
  return truncate(low, (piece.high - mean) * precision, (piece.high - piece.low) * precision);
}

inline double log_mass(Piece piece, double mean, double deviation) {
  return truncate(piece, simd::all(mean), simd::all(1 / deviation)).log_mass[0];
}

}  // namespace finetti::normal
