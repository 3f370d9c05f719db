// Moves rows between components with the latent values of coarse coordinates integrated out.
//
// Two components may both say "yes" for certain, and yet lie far apart on that latent coordinate.
// Given the latent values, no row could pass between them. Here a component is proposed from the
// sharp coordinates and each coarse cell's own probability. The row keeps its factors' standard
// scores, and Metropolis's test corrects for the dependence among the coarse cells.
#pragma once

#include <vector>

#include "factor_counts.hpp"
#include "sampling/factor/data.hpp"
#include "sampling/factor/predictor.hpp"
#include "sampling/factor/projections.hpp"

namespace finetti {

class CoarseMove {
 public:
  CoarseMove(const FactorData& data, int capacity);

  struct Scene {
    const Table<double>& parameters;
    const Margins& margins;
    const Tabulated& tabulated;
    const Predictor& predictor;
    const std::vector<float>& latent;  // those of coarse coordinates are stale afterwards
    std::vector<float>& factors;
    Mixture& mixture;
    Random& random;
  };
  void apply(const Scene& scene);

 private:
  struct Proposal {
    int row;
    int former_label;
    std::size_t first_cell;  // the row's cells in its old component, then in the new one
    std::array<float, most_factors + simd::float_lanes> factors;
  };

  void tabulate(const Scene& scene);
  template <int factors>
  void propose(const Scene& scene, int row, int former_label);
  void decide(const Scene& scene);

  const FactorData& data_;
  Projections sharp_;
  std::vector<std::array<float, 2>> ends_;  // of each coarse cell
  Table<float> table_;                      // log probabilities: coarse cells by components
  std::vector<int> former_labels_;
  std::vector<Proposal> proposals_;
  std::vector<float> means_, deviations_;
  std::vector<float> low_, high_;  // the proposals' cells in standard units
  std::size_t cells_ = 0;
};

}  // namespace finetti
