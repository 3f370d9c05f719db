// A margin: the rising map from a variate's coordinate to its latent coordinate, in one draw.
// Between knots it is the rational quadratic of Gregory and Delbourgo (1982), which has a
// continuous slope and a closed inverse. Beyond them it is a line. Without knots it is the
// identity.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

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
  // Without branches, which the processor could not predict.
  std::size_t last = 0;
  for (std::size_t left = edges.size(); left > 1; left -= left / 2) {
    last += (left / 2) * (edges[last + (left / 2)] <= value);
  }
  return static_cast<int>(last) - (value < edges[0]);
}

// Where a piece ends, which is the same in all draws.
struct Segments {
  int low = 0;
  int high = 0;
};

inline Segments segments_of(const Variate& variate, Piece piece) {
  return {segment_of(variate.knots, piece.low), segment_of(variate.knots, piece.high)};
}

template <class Scalar>
class Margin {
 public:
  Margin(const Variate& variate, std::span<const Scalar> cutpoints)
      : variate_(variate),
        knots_(variate.knots),
        cutpoints_(cutpoints),
        last_(static_cast<int>(knots_.size()) - 1) {}

  [[nodiscard]] Piece to_latent(Piece piece) const {
    return knots_.empty() ? piece : to_latent(piece, segments_of(variate_, piece));
  }

  [[nodiscard, gnu::flatten]] Piece to_latent(Piece piece, Segments segments) const {
    const Curve lower = curve(segments.low);
    const double low = lower.at(piece.low);
    if (piece.is_point()) return {.low = low, .high = low};
    const double high =
        (segments.high == segments.low ? lower : curve(segments.high)).at(piece.high);
    return {.low = low, .high = high > low ? high : std::nextafter(low, infinity)};
  }

  [[nodiscard]] double slope(double value, int segment) const {
    return curve(segment).slope(value);
  }

  [[nodiscard, gnu::flatten]] double from_latent(double z) const {
    return knots_.empty() ? z : curve(segment_of(cutpoints_, z)).inverse(z);
  }

  // For many values, the searches overlap in a loop of their own, and each curve is made once.
  [[gnu::flatten]] void from_latent(std::span<double> values) const {
    if (values.size() <= knots_.size()) {
      for (double& value : values) value = from_latent(value);
      return;
    }
    std::vector<Curve> curves(knots_.size() + 1);
    for (int b = -1; b <= last_; ++b) curves[b + 1] = curve(b);
    std::vector<int> segments(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) segments[i] = segment_of(cutpoints_, values[i]);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = curves[segments[i] + 1].inverse(values[i]);
    }
  }

 private:
  // The map on one segment, with its mean slope and those at its ends. A tail has no width.
  struct Curve {
    double knot, cutpoint, width, secant, left, right;

    [[nodiscard]] double at(double value) const {
      const double x = value - knot;
      if (width == 0) return cutpoint + (x * secant);
      const double rest = width - x;
      return cutpoint + (width * secant * x * ((secant * x) + (left * rest)) / divisor(x, rest));
    }

    [[nodiscard]] double slope(double value) const {
      if (width == 0) return secant;
      const double x = value - knot;
      const double rest = width - x;
      const double ratio = secant * width / divisor(x, rest);
      return ratio * ratio * ((right * x * x) + (2 * secant * x * rest) + (left * rest * rest));
    }

    [[nodiscard]] double inverse(double z) const {
      const double x = (z - cutpoint) / secant;
      if (width == 0) return knot + x;
      const double bend = x * (left + right - (2 * secant));
      const double linear = (left * width) - bend;
      const double discriminant =
          (linear * linear) + (4 * ((secant * width) - linear) * secant * x);
      return knot + (2 * secant * x * width / (linear + std::sqrt(std::max(0.0, discriminant))));
    }

    [[nodiscard]] double divisor(double x, double rest) const {
      return (secant * ((x * x) + (rest * rest))) + ((left + right) * x * rest);
    }
  };

  [[nodiscard]] bool is_tail(int b) const { return b < 0 || b == last_; }
  [[nodiscard]] double secant(int b) const {
    if (is_tail(b)) return tail_slope(variate_, b == last_);
    const double rise = static_cast<double>(cutpoints_[b + 1]) - cutpoints_[b];
    return std::max(1e-30, rise) / (knots_[b + 1] - knots_[b]);
  }

  [[nodiscard]] Curve curve(int b) const {
    const double own = secant(b);
    const int start = std::max(b, 0);
    if (is_tail(b)) return {knots_[start], cutpoints_[start], 0, own, own, own};
    const auto towards = [&](int neighbour) {
      const double other = secant(neighbour);
      if (is_tail(neighbour)) return other;
      // A heap says nothing about the density beside it, so the slope may jump there.
      if (variate_.heaps[b] || variate_.heaps[neighbour]) return own;
      // The plain mean leaves no dips at the knots on average; the limit serves the edge of a gap.
      return std::min(0.5 * (own + other), 2 * std::min(own, other));
    };
    return {knots_[b], cutpoints_[b],  knots_[b + 1] - knots_[b],
            own,       towards(b - 1), towards(b + 1)};
  }

  const Variate& variate_;
  std::span<const double> knots_;
  std::span<const Scalar> cutpoints_;
  int last_;
};

}  // namespace finetti
