// The part of both samplers that knows only weights and labels.
//
// Empty components cost almost nothing. Each row has a slice variable (Kalli, Griffin and Walker
// 2011) under min(weight, threshold), so only components above the lowest slice need parameters.
// Heavier components than the threshold are open to every row, as in plain Gibbs sampling.
#pragma once

#include <vector>

#include "finetti/sampler.hpp"
#include "numerics/random.hpp"
#include "sampling/archive.hpp"

namespace finetti {

class Mixture {
 public:
  // Spreads the rows at random over this many components. Call `compact` next.
  Mixture(WeightPrior prior, int rows, int components, Random& random);

  [[nodiscard]] int rows() const { return static_cast<int>(labels_.size()); }
  [[nodiscard]] int capacity() const { return simd::padded(prior_.components); }
  [[nodiscard]] int occupied() const { return occupied_; }  // these come first,
  [[nodiscard]] int active() const { return active_; }      // then the empty ones above a slice
  [[nodiscard]] int label(int row) const { return labels_[row]; }
  [[nodiscard]] const std::vector<int>& labels() const { return labels_; }
  void relabel(int row, int label) { labels_[row] = label; }
  [[nodiscard]] double weight(int component) const { return weights_[component]; }
  [[nodiscard]] int count(int component) const { return counts_[component]; }

  // Moves the rows of a component for which `leaves(row)` into a new one, if there is room.
  template <class Leaves>
  void split(int component, Table<double>& parameters, const Leaves& leaves) {
    if (occupied_ == prior_.components) return;
    for (int row = 0; row < rows(); ++row) {
      if (labels_[row] == component && leaves(row)) labels_[row] = occupied_;
    }
    parameters.col(occupied_) = parameters.col(component);
    weights_[occupied_] = weights_[component] /= 2;
    active_ = occupied_ + 1;
    compact(parameters);
  }

  void draw_weights(Random& random);

  // Draws each row's component. `score(row, k)` is its log likelihood in components k, k + 1, ...
  template <class Score>
  void allocate(Random& random, const Score& score) {
    constexpr int lanes = simd::float_lanes;
    for (int start = 0; start < rows(); start += lanes) {
      const int tile = std::min(lanes, rows() - start);
      for (int k = 0; k < active_; k += lanes) {
        const simd::Floats reach = simd::load(&reach_[k]);
        const simd::Floats log_weight = simd::load(&slice_log_weights_[k]);
        const simd::Floats closed = simd::all(-std::numeric_limits<float>::infinity());
        const float highest = simd::largest(reach);
        for (int i = 0; i < tile; ++i) {
          const float slice = slices_[start + i];
          scores_[k + i] = closed;
          if (slice > highest) continue;
          scores_[k + i] = reach >= slice ? score(start + i, k) + log_weight : closed;
        }
      }
      choose_labels(random, start, tile);
    }
  }

  // Moves the occupied components to the front, and their columns of `parameters` with them.
  void compact(Table<double>& parameters);

  // The weights of the occupied components, then of new ones. The last of those takes all that is
  // left once that is under `negligible` rows' worth, which keeps the mean of every probability.
  [[nodiscard]] std::vector<double> all_weights(double negligible, Random& random) const;

  void fields(Archive& archive);

 private:
  void draw_concentration(Random& random);
  [[nodiscard]] double log_evidence(int concentration) const;
  [[nodiscard]] double shape() const;
  double break_off(double& remainder, int empty, Random& random) const;
  void choose_labels(Random& random, int start, int tile);

  WeightPrior prior_;
  std::vector<int> labels_;
  std::vector<int> counts_;
  std::vector<double> weights_;
  int concentration_;
  int occupied_ = 0;
  int active_;

  std::vector<float> slices_;
  std::vector<float> reach_;  // a component is open to rows whose slice is not above this
  std::vector<float> slice_log_weights_;
  std::vector<simd::Floats> scores_;
};

}  // namespace finetti
