#include "sampling/mixture.hpp"

#include <algorithm>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>
#include <utility>

namespace finetti {

using simd::Floats;

Mixture::Mixture(WeightPrior prior, int rows, int components, Random& random)
    : prior_(std::move(prior)),
      labels_(rows),
      concentration_(random.below(static_cast<int>(prior_.concentrations.size()))),
      active_(std::min(components, prior_.components)),
      slices_(simd::padded(rows)) {
  require(prior_.components > 0 && !prior_.concentrations.empty() &&
              prior_.concentrations.size() == prior_.log_probabilities.size() &&
              std::ranges::all_of(prior_.concentrations, [](double a) { return a > 0; }),
          "the weights need components, and positive concentrations with their probabilities");
  counts_.resize(capacity());
  weights_.resize(capacity(), 1.0 / active_);
  reach_.resize(capacity());
  slice_log_weights_.resize(capacity());
  scores_.resize(capacity());
  for (int& label : labels_) label = random.below(active_);
}

double Mixture::shape() const { return prior_.concentrations[concentration_] / prior_.components; }

// The probability of the counts with the weights integrated out, times the prior.
double Mixture::log_evidence(int concentration) const {
  using Eigen::numext::lgamma;  // std::lgamma writes to a global
  const double total = prior_.concentrations[concentration];
  const double each = total / prior_.components;
  double sum = prior_.log_probabilities[concentration] + lgamma(total) - lgamma(total + rows()) -
               (occupied_ * lgamma(each));
  for (int k = 0; k < occupied_; ++k) sum += lgamma(each + counts_[k]);
  return sum;
}

void Mixture::draw_concentration(Random& random) {
  const int step = 1 + random.below(3);
  const int proposal = concentration_ + (random.below(2) == 0 ? step : -step);
  if (proposal < 0 || std::cmp_greater_equal(proposal, prior_.concentrations.size())) return;
  if (random.accepts(log_evidence(proposal) - log_evidence(concentration_))) {
    concentration_ = proposal;
  }
}

// The next weight, in size-biased order, of `empty` components that share the remainder.
double Mixture::break_off(double& remainder, int empty, Random& random) const {
  const double taken = random.gamma(1 + shape());
  const double left = empty > 1 ? random.gamma((empty - 1) * shape()) : 0.0;
  const double unit = remainder / (taken + left);
  remainder = left * unit;
  return taken * unit;
}

void Mixture::draw_weights(Random& random) {
  draw_concentration(random);
  active_ = occupied_;
  if (rows() == 0) return;

  const int empty = prior_.components - occupied_;
  double remainder = empty > 0 ? random.gamma(empty * shape()) : 0.0;
  double total = remainder;
  for (int k = 0; k < occupied_; ++k) total += weights_[k] = random.gamma(shape() + counts_[k]);
  remainder /= total;

  const double threshold = 2.0 / rows();
  const auto open = [&](int k, double weight) {
    weights_[k] = weight;
    reach_[k] = static_cast<float>(std::min(weight, threshold));
    slice_log_weights_[k] = std::log(static_cast<float>(std::max(weight, threshold)));
  };
  std::ranges::fill(reach_, -1.0F);
  for (int k = 0; k < occupied_; ++k) open(k, weights_[k] / total);

  for (int row = 0; row < rows(); row += simd::float_lanes) {
    simd::store(&slices_[row], random.uniforms());
  }
  for (int row = 0; row < rows(); ++row) slices_[row] *= reach_[labels_[row]];
  const float lowest = Eigen::Map<Eigen::ArrayXf>(slices_.data(), rows()).minCoeff();
  while (remainder > lowest) {
    const double weight = break_off(remainder, prior_.components - active_, random);
    open(active_++, weight);
  }
}

// With rows in the lanes, the search for each row's label needs no branch.
void Mixture::choose_labels(Random& random, int start, int tile) {
  for (int k = 0; k < active_; k += simd::float_lanes) simd::transpose(&scores_[k]);
  Floats peak = simd::all(std::numeric_limits<float>::lowest());
  for (int k = 0; k < active_; ++k) peak = simd::max(peak, scores_[k]);
  Floats total{};
  for (int k = 0; k < active_; ++k) scores_[k] = total += simd::exp(scores_[k] - peak);
  const Floats target = total * random.uniforms();
  decltype(total < target) passed{};
  for (int k = 0; k < active_ - 1; ++k) passed -= scores_[k] < target;
  for (int i = 0; i < tile; ++i) labels_[start + i] = passed[i];
}

void Mixture::compact(Table<double>& parameters) {
  std::ranges::fill(counts_, 0);
  for (const int label : labels_) ++counts_[label];
  std::vector<int> destination(active_);
  bool moved = false;
  occupied_ = 0;
  for (int k = 0; k < active_; ++k) {
    if (counts_[k] == 0) continue;
    const int slot = destination[k] = occupied_++;
    if (slot == k) continue;
    moved = true;
    counts_[slot] = std::exchange(counts_[k], 0);
    weights_[slot] = weights_[k];
    parameters.col(slot) = parameters.col(k);
  }
  active_ = occupied_;
  if (!moved) return;
  for (int& label : labels_) label = destination[label];
}

std::vector<double> Mixture::all_weights(double negligible, Random& random) const {
  std::vector<double> weights(weights_.begin(), weights_.begin() + occupied_);
  double remainder = 1 - std::accumulate(weights.begin(), weights.end(), 0.0);
  for (int empty = prior_.components - occupied_; empty > 0 && remainder > 0; --empty) {
    const bool last = remainder * (rows() + 1) < negligible;
    weights.push_back(last ? std::exchange(remainder, 0) : break_off(remainder, empty, random));
  }
  return weights;
}

void Mixture::fields(Archive& archive) {
  archive.array("labels", labels_);
  archive.array("weights", weights_);
  archive.value("concentration", concentration_);
  if (archive.saving) return;
  active_ = prior_.components;
  require(std::ranges::all_of(labels_, [&](int label) { return label >= 0 && label < active_; }) &&
              concentration_ >= 0 && std::cmp_less(concentration_, prior_.concentrations.size()),
          "the state is damaged");
}

}  // namespace finetti
