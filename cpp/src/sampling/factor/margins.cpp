#include "sampling/factor/margins.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "margin.hpp"
#include "sampling/latent_block.hpp"

namespace finetti {
namespace {

constexpr double width_precision = 1 / (1.5 * 1.5);  // of each log width about its start
constexpr double link_freedom = 4;                   // of the Student steps between log slopes
constexpr double roughness_shape = 2;

}  // namespace

int first_segment(const Model& model, int v) { return model.variates()[v].first_cutpoint + v + 2; }

Place place_of(const Model& model, int v, double value) {
  const Variate& variate = model.variates()[v];
  const std::vector<double>& knots = variate.knots;
  const int b = segment_of(knots, value);
  const bool upper = std::cmp_equal(b + 1, knots.size());
  const double fraction = b < 0 || upper
                              ? (value - knots[std::max(b, 0)]) * tail_slope(variate, upper)
                              : (value - knots[b]) / (knots[b + 1] - knots[b]);
  return {.segment = first_segment(model, v) + b, .fraction = latent_float(fraction)};
}

// Metropolis moves for one variate. Each shifts one cutpoint and stretches the segments on either
// side of it evenly, out to two fixed cutpoints; the spans range over all scales.
class Margins::Mover {
 public:
  explicit Mover(Random& random) : random_(random) {}

  void update(const Variate& variate, const Sums* sums, double* cutpoints, double& roughness,
              double prior_roughness) {
    variate_ = &variate;
    cutpoints_ = cutpoints;
    last_ = static_cast<int>(variate.knots.size()) - 1;
    gather(sums);
    link(roughness, prior_roughness);
    // Two cutpoints never move, which fixes the latent coordinate's origin and unit.
    const int lower = std::clamp(segment_of(variate.scores, -0.8), 0, last_ - 1);
    const int upper = std::clamp(segment_of(variate.scores, 0.8) + 1, lower + 1, last_);
    for (int pass = 0; pass < 2; ++pass) {
      if (lower > 0) move(0, 0, lower);
      if (upper < last_) move(upper, last_, last_);
      move_within(0, lower);
      move_within(lower, upper);
      move_within(upper, last_);
    }
  }

 private:
  struct Knot {                         // and the segment after it
    double slope, curvature, coupling;  // of minus the log likelihood, in this cutpoint
    double rows_below;
    double stretch;               // the log of the width over its start
    int previous;                 // the last segment before this that is no heap, or -1
    double step, step_precision;  // of the log slope, from that segment
    double share;                 // of the pivot's shift that this cutpoint follows
  };

  void gather(const Sums* sums) {
    knots_.assign(last_ + 1, {});
    for (const auto [b, tail] : {std::array{0, -1}, std::array{last_, last_}}) {
      knots_[b].slope += sums[tail].pull;
      knots_[b].curvature += sums[tail].precision;
    }
    const std::vector<double>& scores = variate_->scores;
    for (int b = 0; b < last_; ++b) {
      const Sums& s = sums[b];
      knots_[b].slope += s.pull - s.pull_along;
      knots_[b].curvature += s.precision - (2 * s.precision_along) + s.precision_along_squared;
      knots_[b].coupling = s.precision_along - s.precision_along_squared;
      knots_[b].stretch =
          std::log((cutpoints_[b + 1] - cutpoints_[b]) / (scores[b + 1] - scores[b]));
      knots_[b + 1].slope += s.pull_along;
      knots_[b + 1].curvature += s.precision_along_squared;
      knots_[b + 1].rows_below = knots_[b].rows_below + s.count;
    }
  }

  // Draws each step's own precision, which makes it Student, and then the roughness.
  void link(double& roughness, double prior_roughness) {
    const std::vector<double>& scores = variate_->scores;
    const auto slope = [&](int b) {
      return (cutpoints_[b + 1] - cutpoints_[b]) / (variate_->knots[b + 1] - variate_->knots[b]);
    };
    double shape = roughness_shape;
    double scale = prior_roughness;
    for (int b = 0, previous = -1; b < last_; ++b) {
      Knot& knot = knots_[b];
      knot.previous = variate_->heaps[b] ? -1 : std::exchange(previous, b);
      if (knot.previous < 0) continue;
      const int a = knot.previous;
      const double distance = 0.5 * (scores[b] + scores[b + 1] - scores[a] - scores[a + 1]);
      knot.step = std::log(slope(b) / slope(a));
      const double square = knot.step * knot.step;
      knot.step_precision = 2 * random_.gamma(0.5 * (link_freedom + 1)) /
                            ((link_freedom * distance) + (square / roughness));
      shape += 0.5;
      scale += 0.5 * knot.step_precision * square;
    }
    roughness = scale / random_.gamma(shape);
    for (Knot& knot : knots_) knot.step_precision /= roughness;
  }

  void move_within(int left, int right) {
    if (right - left < 2) return;
    const int pivot = left + 1 + random_.below(right - left - 1);
    move(left, pivot, right);
    move_within(left, pivot);
    move_within(pivot, right);
  }

  // A random walk on the log of the two sides' ratio. An end cutpoint has only one side.
  void move(int left, int pivot, int right) {
    const double below = cutpoints_[pivot] - cutpoints_[left];
    const double above = cutpoints_[right] - cutpoints_[pivot];
    double slope = 0;
    double curvature = 0;
    for (int b = left; b <= right; ++b) {
      Knot& knot = knots_[b];
      knot.share = 1;
      if (b < pivot) knot.share = (cutpoints_[b] - cutpoints_[left]) / below;
      if (b > pivot) knot.share = (cutpoints_[right] - cutpoints_[b]) / above;
      slope += knot.share * knot.slope;
      curvature += knot.share * knot.share * knot.curvature;
      if (b > left) curvature += 2 * knot.share * knots_[b - 1].share * knots_[b - 1].coupling;
    }
    const double rows_below = knots_[pivot].rows_below - knots_[left].rows_below;
    const double rows_above = knots_[right].rows_below - knots_[pivot].rows_below;

    // The stride uses nothing that the move changes, so the proposal is symmetric.
    const bool end = left == pivot || pivot == right;
    const auto in_series = [&](double a, double b) { return end ? a + b : a * b / (a + b); };
    const std::vector<double>& scores = variate_->scores;
    const double lever = in_series(scores[pivot] - scores[left], scores[right] - scores[pivot]);
    const double stiffness = in_series(rows_below + 1, rows_above + 1) +
                             (lever * lever * curvature) + knots_[pivot].step_precision;
    const double change = 2 * random_.normal() / std::sqrt(stiffness);
    const double factor = std::exp(change);
    const double rescale = end ? 1 : (below + above) / ((below * factor) + above);
    const double log_rescale = std::log(rescale);
    const std::array stretches{change + log_rescale, end ? change : log_rescale};
    const double shift = left == pivot ? above * (1 - factor) : below * ((factor * rescale) - 1);

    const auto stretch_of = [&](int b) {
      return b < left || b >= right ? 0 : stretches[b >= pivot];
    };
    int reach = right;  // one past the last segment whose step changes
    while (reach < last_ && variate_->heaps[reach]) ++reach;
    reach = std::min(reach + 1, last_);
    double gain = (rows_below * stretches[0]) + (rows_above * stretches[1]) -
                  (shift * (slope + (0.5 * shift * curvature)));
    for (int b = left; b < reach; ++b) {
      const Knot& knot = knots_[b];
      const double own = stretch_of(b);
      const double bend = own - stretch_of(knot.previous);
      gain -= (width_precision * own * (knot.stretch + (0.5 * own))) +
              (knot.step_precision * bend * (knot.step + (0.5 * bend)));
    }
    if (!random_.accepts(gain)) return;

    for (int b = left; b < reach; ++b) {
      knots_[b].stretch += stretch_of(b);
      knots_[b].step += stretch_of(b) - stretch_of(knots_[b].previous);
    }
    for (int b = left; b <= right; ++b) {
      const double moved = shift * knots_[b].share;
      cutpoints_[b] += moved;
      knots_[b].slope += moved * knots_[b].curvature;
      if (b > 0) knots_[b - 1].slope += moved * knots_[b - 1].coupling;
      if (b < last_) knots_[b + 1].slope += moved * knots_[b].coupling;
    }
  }

  Random& random_;
  const Variate* variate_ = nullptr;
  double* cutpoints_ = nullptr;
  int last_ = 0;
  std::vector<Knot> knots_;
};

Margins::Margins(const Model& model, double roughness)
    : model_(model),
      prior_roughness_(roughness),
      roughness_(model.size(), roughness),
      segments_(model.cutpoints() + model.size() + 1),
      sums_(segments_.size()) {
  for (const Variate& variate : model.variates()) {
    if (variate.kind != Kind::normal) continue;
    cutpoints_.insert(cutpoints_.end(), variate.scores.begin(), variate.scores.end());
  }
  lay_segments();
}

void Margins::lay_segments() {
  for (int v = 0; v < model_.size(); ++v) {
    const Variate& variate = model_.variates()[v];
    if (variate.kind != Kind::normal) continue;
    const auto cutpoints =
        std::span(cutpoints_).subspan(variate.first_cutpoint, variate.knots.size());
    Segment* segment = &segments_[first_segment(model_, v) - 1];
    segment->origin = static_cast<float>(cutpoints.front());
    for (std::size_t b = 0; b < cutpoints.size(); ++b) {
      (++segment)->origin = static_cast<float>(cutpoints[b]);
      if (b + 1 == cutpoints.size()) break;
      segment->width = static_cast<float>(std::max(cutpoints[b + 1] - cutpoints[b], 1e-20));
    }
  }
}

void Margins::update(Random& random) {
  Mover mover(random);
  for (int v = 0; v < model_.size(); ++v) {
    const Variate& variate = model_.variates()[v];
    if (variate.kind != Kind::normal) continue;
    mover.update(variate, &sums_[first_segment(model_, v)], &cutpoints_[variate.first_cutpoint],
                 roughness_[v], prior_roughness_);
  }
  std::ranges::fill(sums_, Sums{});
  lay_segments();
}

void Margins::fields(Archive& archive) {
  archive.array("cutpoints", cutpoints_);
  archive.array("roughness", roughness_);
  lay_segments();
}

}  // namespace finetti
