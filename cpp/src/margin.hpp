// A margin: the rising map from a variate's coordinate to its latent coordinate, in one draw.
// Between knots it is the rational quadratic of Gregory and Delbourgo (1982), which has a
// continuous slope and a closed inverse. Beyond them it is a line. Without knots it is the
// identity.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "finetti/model.hpp"

namespace finetti {

// The slope beyond the first knot or the last one, the same in all draws.
inline double tail_slope(const Variate& variate, bool upper) {
  const std::size_t b = upper ? variate.knots.size() - 2 : 0;
  return (variate.scores[b + 1] - variate.scores[b]) / (variate.knots[b + 1] - variate.knots[b]);
}

// The segment that holds a value: -1 before the first edge, and the last edge's index after it.
template <class Edges>
int segment_of(const Edges& edges, double value) {
  return static_cast<int>(std::ranges::upper_bound(edges, value) - edges.begin()) - 1;
}

template <class Scalar>
class Margin {
 public:
  Margin(const Variate& variate, std::span<const Scalar> cutpoints)
      : variate_(variate),
        knots_(variate.knots),
        cutpoints_(cutpoints),
        last_(static_cast<int>(knots_.size()) - 1) {}

  [[nodiscard]] double to_latent(double value) const {
    if (knots_.empty() || std::isinf(value)) return value;
    const int b = segment_of(knots_, value);
    if (is_tail(b)) return cutpoints_[end(b)] + ((value - knots_[end(b)]) * secant(b));
    if (value == knots_[b]) return cutpoints_[b];
    const auto [s, left, right] = slopes(b);
    const double t = fraction(b, value);
    return cutpoints_[b] + (rise(b) * t * ((s * t) + (left * (1 - t))) /
                            (s + ((left + right - (2 * s)) * t * (1 - t))));
  }

  [[nodiscard]] Piece to_latent(Piece piece) const {
    const double low = to_latent(piece.low);
    if (piece.is_point()) return {.low = low, .high = low};
    const double high = to_latent(piece.high);
    return {.low = low, .high = high > low ? high : std::nextafter(low, infinity)};
  }

  [[nodiscard]] double slope(double value) const {
    const int b = segment_of(knots_, value);
    if (is_tail(b)) return secant(b);
    const auto [s, left, right] = slopes(b);
    const double t = fraction(b, value);
    const double ratio = s / (s + ((left + right - (2 * s)) * t * (1 - t)));
    return ratio * ratio * ((right * t * t) + (2 * s * t * (1 - t)) + (left * (1 - t) * (1 - t)));
  }

  [[nodiscard]] double from_latent(double z) const {
    if (knots_.empty()) return z;
    const int b = segment_of(cutpoints_, z);
    if (is_tail(b)) return knots_[end(b)] + ((z - cutpoints_[end(b)]) / secant(b));
    const auto [s, left, right] = slopes(b);
    const double share = (z - cutpoints_[b]) / rise(b);
    const double bend = share * (left + right - (2 * s));
    const double linear = left - bend;
    const double discriminant = (linear * linear) + (4 * (s - left + bend) * s * share);
    const double t = 2 * s * share / (linear + std::sqrt(std::max(0.0, discriminant)));
    return knots_[b] + (t * (knots_[b + 1] - knots_[b]));
  }

 private:
  struct Slopes {
    double secant, left, right;
  };

  [[nodiscard]] bool is_tail(int b) const { return b < 0 || b == last_; }
  [[nodiscard]] int end(int tail) const { return tail < 0 ? 0 : last_; }
  [[nodiscard]] double rise(int b) const {
    return std::max(1e-30, static_cast<double>(cutpoints_[b + 1]) - cutpoints_[b]);
  }
  [[nodiscard]] double fraction(int b, double value) const {
    return (value - knots_[b]) / (knots_[b + 1] - knots_[b]);
  }
  [[nodiscard]] double secant(int b) const {
    return is_tail(b) ? tail_slope(variate_, b == last_) : rise(b) / (knots_[b + 1] - knots_[b]);
  }

  // A heap says nothing about the density beside it, so the slope may jump there.
  [[nodiscard]] Slopes slopes(int b) const {
    const double own = secant(b);
    const auto towards = [&](int neighbour) {
      if (is_tail(neighbour)) return secant(neighbour);
      if (variate_.heaps[b] || variate_.heaps[neighbour]) return own;
      // The plain mean leaves no dips at the knots on average; the limit serves the edge of a gap.
      const double other = secant(neighbour);
      return std::min(0.5 * (own + other), 2 * std::min(own, other));
    };
    return {.secant = own, .left = towards(b - 1), .right = towards(b + 1)};
  }

  const Variate& variate_;
  std::span<const double> knots_;
  std::span<const Scalar> cutpoints_;
  int last_;
};

}  // namespace finetti
