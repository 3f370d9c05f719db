// Learns the margins' cutpoints.
//
// Given the latent values themselves a cutpoint could barely move. So each value is held at its
// fraction of the way along its segment, and moves with the cutpoints. The likelihood then needs
// only a few sums per segment.
#pragma once

#include <cstdint>
#include <vector>

#include "finetti/sampler.hpp"
#include "numerics/random.hpp"
#include "sampling/archive.hpp"

namespace finetti {

// A place on a latent coordinate that follows the cutpoints. Segment 0 never moves.
struct Place {
  std::int32_t segment;
  float fraction;

  bool operator==(const Place&) const = default;
};

// The segment that starts at a variate's first knot. Its lower tail comes just before.
int first_segment(const Model& model, int variate);

// Between knots the sampler's margins are straight.
Place place_of(const Model& model, int variate, double value);

class Margins {
 public:
  Margins(const Model& model, double roughness);

  [[nodiscard]] const std::vector<double>& cutpoints() const { return cutpoints_; }

  [[nodiscard]] float latent(Place place) const {
    const Segment& segment = segments_[place.segment];
    return segment.origin + (place.fraction * segment.width);
  }

  [[nodiscard]] int segments() const { return static_cast<int>(segments_.size()); }
  [[nodiscard]] int segment_holding(float value, int lowest, int highest) const {
    while (lowest < highest && value >= segments_[lowest + 1].origin) ++lowest;
    return lowest;
  }

  // Notes a latent value between two places, with its mean and precision given the factors.
  void add(Place low, Place high, float value, float mean, float precision) {
    const int s = segment_holding(value, low.segment, high.segment);
    const double along = (value - segments_[s].origin) / segments_[s].width;
    const double pull = precision * (value - mean);
    Sums& sums = sums_[s];
    sums.count += 1;
    sums.precision += precision;
    sums.precision_along += precision * along;
    sums.precision_along_squared += precision * along * along;
    sums.pull += pull;
    sums.pull_along += pull * along;
  }

  // Draws the cutpoints given what was added since the last call.
  void update(Random& random);
  void fields(Archive& archive);

 private:
  struct Segment {
    float origin = 0;
    float width = 1;
  };
  struct Sums {
    double count, precision, precision_along, precision_along_squared, pull, pull_along;
  };
  class Mover;

  void lay_segments();

  const Model& model_;
  double prior_roughness_;
  std::vector<double> cutpoints_;
  std::vector<double> roughness_;  // per variate: the variance of the log slope's random walk
  std::vector<Segment> segments_;  // per variate: the lower tail, then one from each knot on
  std::vector<Sums> sums_;
};

}  // namespace finetti
