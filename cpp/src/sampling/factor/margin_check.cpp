#include "sampling/factor/margin_check.hpp"

#include <algorithm>
#include <numeric>

#include "margin.hpp"
#include "numerics/normal.hpp"

namespace finetti {
namespace {

using simd::Floats;

constexpr int smoothing_passes = 16;
constexpr double leeway = 0.75;  // standard errors by which smoothing may move a cumulative share

// A latent coordinate's distribution in one draw.
class LatentMargin {
 public:
  LatentMargin(const Model& model, int c, const Table<double>& components) {
    const auto count = static_cast<int>(components.cols());
    packs_.resize(simd::packs_for(count, simd::float_lanes));
    for (int k = 0; k < count; ++k) {
      Normals& pack = packs_[k / simd::float_lanes];
      const int lane = k % simd::float_lanes;
      const auto scatter = components.col(k).segment(model.deviation(c), 1 + model.factors());
      pack.weight[lane] = static_cast<float>(std::exp(components(Model::log_weight, k)));
      pack.mean[lane] = static_cast<float>(components(model.mean(c), k));
      pack.precision[lane] = static_cast<float>(1 / scatter.matrix().norm());
    }
  }

  [[nodiscard]] double below(double z) const {
    Floats sum{};
    for (const auto& [weight, mean, precision] : packs_) {
      const Floats distance = (static_cast<float>(z) - mean) * precision;
      const Floats tail =
          normal::scaled_tail(simd::abs(distance)) * simd::exp(-0.5F * distance * distance);
      sum += weight * (distance < 0 ? tail : 1.0F - tail);
    }
    return simd::sum(sum);
  }

  // By the Illinois rule, between a point whose share is too low and one where it is not.
  [[nodiscard]] double quantile(double share, std::array<double, 2> ends,
                                std::array<double, 2> shares) const {
    std::array misses{shares[0] - share, shares[1] - share};
    double z = ends[0];
    for (int round = 0, last_side = -1; round < 20; ++round) {
      z = std::lerp(ends[0], ends[1], misses[0] / (misses[0] - misses[1]));
      const double miss = below(z) - share;
      if (std::abs(miss) < 1e-6 + (2e-3 * (shares[1] - shares[0]))) break;
      const int side = miss < 0 ? 0 : 1;
      if (side == last_side) misses[1 - side] /= 2;
      ends[side] = z;
      misses[side] = miss;
      last_side = side;
    }
    return z;
  }

 private:
  struct Normals {
    Floats weight, mean, precision;
  };
  std::vector<Normals> packs_;
};

// The rows in one segment of a margin, or in one tail.
struct Tally {
  double rows = 0;
  double weight = 0;  // their bootstrap weights, of mean 1
};

// Each component's rows share its weight in the draw, which is itself such a bootstrap. Were the
// two independent, a change in the weights would be undone by moving the cutpoints, at random.
std::vector<double> bootstrap_weights(const Mixture& mixture, Random& random) {
  std::vector<double> weights(mixture.rows());
  std::vector<double> sums(mixture.occupied());
  for (int row = 0; row < mixture.rows(); ++row) {
    sums[mixture.label(row)] += weights[row] = -std::log(random.uniform());
  }
  double occupied = 0;
  for (int k = 0; k < mixture.occupied(); ++k) occupied += mixture.weight(k);
  for (int row = 0; row < mixture.rows(); ++row) {
    const int k = mixture.label(row);
    weights[row] *= mixture.rows() * mixture.weight(k) / (occupied * sums[k]);
  }
  return weights;
}

std::vector<Tally> count_rows(const FactorData& data, const Margins& margins,
                              const std::vector<float>& latent, std::span<const double> weights) {
  std::vector<Tally> tallies(margins.segments());
  const std::size_t width = data.model.coordinates();
  for (std::size_t row = 0; row < weights.size(); ++row) {
    for (const int v : data.with_margins) {
      const Variate& variate = data.model.variates()[v];
      const std::size_t cell = (row * width) + variate.first_coordinate;
      int lowest = data.bounds[cell].low.segment;
      int highest = data.bounds[cell].high.segment;
      if (lowest == 0) {  // a gap
        lowest = first_segment(data.model, v) - 1;
        highest = lowest + static_cast<int>(variate.knots.size());
      }
      Tally& tally = tallies[margins.segment_holding(latent[cell], lowest, highest)];
      tally.rows += 1;
      tally.weight += weights[row];
    }
  }
  return tallies;
}

// For each knot, how many rows smoothing may carry across it. None leave a heap or a tail.
std::vector<double> room_at_knots(const Variate& variate, const std::vector<double>& rows) {
  std::vector<double> room(variate.knots.size());
  const auto is_open = [&](std::size_t b) {
    return b > 0 && b + 1 < room.size() && !variate.heaps[b - 1] && !variate.heaps[b];
  };
  for (std::size_t b = 0; b < room.size(); ++b) room[b] = is_open(b) ? room[b - 1] + rows[b] : 0;
  double above = 0;
  for (std::size_t b = room.size(); b-- > 0;) {
    above = is_open(b) ? above + rows[b + 1] : 0;
    room[b] = leeway * std::sqrt(room[b] * above / (room[b] + above + 1e-9));
  }
  return room;
}

// Evens out the ratio of wanted to expected rows. Only a smooth correction keeps densities smooth,
// and is the same for collinear variates, whose knots lie in different places.
void smooth(const std::vector<double>& expected, const std::vector<double>& room, int passes,
            std::vector<double>& wanted) {
  std::vector<double> carried(room.size());
  std::vector<double> flows(room.size());
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t b = 0; b < room.size(); ++b) {
      const double flow = 0.5 * ((wanted[b] * expected[b + 1]) - (wanted[b + 1] * expected[b])) /
                          (expected[b] + expected[b + 1] + 1e-9);
      flows[b] = std::clamp(flow, -room[b] - carried[b], room[b] - carried[b]);
      carried[b] += flows[b];
    }
    for (std::size_t b = 0; b < room.size(); ++b) wanted[b] -= flows[b];
    for (std::size_t b = 0; b < room.size(); ++b) wanted[b + 1] += flows[b];
  }
}

void hold_margin(const FactorData& data, const Variate& variate, std::span<const Tally> tallies,
                 Draw& draw) {
  const auto cutpoints =
      std::span(draw.cutpoints).subspan(variate.first_cutpoint, variate.knots.size());
  const LatentMargin latent(data.model, variate.first_coordinate, draw.components);

  // Each tail is a segment too, which ends far out.
  std::vector<double> edges{cutpoints.front() - 4};
  edges.insert(edges.end(), cutpoints.begin(), cutpoints.end());
  edges.push_back(cutpoints.back() + 4);
  std::vector<double> shares{0};
  std::vector<double> expected;
  for (std::size_t s = 0; s < tallies.size(); ++s) {
    const double share = s < cutpoints.size() ? latent.below(cutpoints[s]) : 1;
    shares.push_back(std::clamp(share, shares.back(), 1.0));
    expected.push_back(data.data.rows * (shares[s + 1] - shares[s]));
  }
  // The model counts as one more row in each segment, which keeps unseen values possible.
  std::vector<double> wanted(tallies.size());
  for (std::size_t s = 0; s < tallies.size(); ++s) {
    wanted[s] = expected[s] * (tallies[s].rows + 1) / (expected[s] + 1);
  }
  const std::vector<double> room = room_at_knots(variate, wanted);
  smooth(expected, room, smoothing_passes, wanted);
  // The bootstrap's own scatter leaves the mean as it is, and the bands need it: it gets one pass.
  for (std::size_t s = 0; s < tallies.size(); ++s) {
    // As in the bootstrap itself, a segment's variance is about its rows.
    const auto [rows, weight] = tallies[s];
    wanted[s] *= 1 + ((weight - rows) / std::sqrt((rows * std::max(rows, wanted[s])) + 0.01));
  }
  smooth(expected, room, 1, wanted);
  std::partial_sum(wanted.begin(), wanted.end(), wanted.begin());
  for (std::size_t b = 0; b < cutpoints.size(); ++b) {
    const double share = wanted[b] / wanted.back();
    const int s = std::clamp(segment_of(shares, share), 0, static_cast<int>(shares.size()) - 2);
    if (shares[s + 1] > shares[s]) {
      cutpoints[b] = latent.quantile(share, {edges[s], edges[s + 1]}, {shares[s], shares[s + 1]});
    }
    if (b > 0) cutpoints[b] = std::max(cutpoints[b], cutpoints[b - 1] + 1e-5);
  }
}

}  // namespace

void hold_margins_to_data(const FactorData& data, const Margins& margins, const Mixture& mixture,
                          const std::vector<float>& latent, Random& random, Draw& draw) {
  if (data.data.rows == 0) return;
  const std::vector<Tally> tallies =
      count_rows(data, margins, latent, bootstrap_weights(mixture, random));
  for (const int v : data.with_margins) {
    const Variate& variate = data.model.variates()[v];
    const auto own =
        std::span(tallies).subspan(first_segment(data.model, v) - 1, variate.knots.size() + 1);
    hold_margin(data, variate, own, draw);
  }
}

}  // namespace finetti
