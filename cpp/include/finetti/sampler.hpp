// Gibbs samplers for both models, as chains that can be advanced in slices, saved and resumed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "finetti/model.hpp"

namespace finetti {

using Seed = std::array<std::uint64_t, 3>;

// The weights are Dirichlet(a / components, ...), where a is one of `concentrations`.
struct WeightPrior {
  int components = 64;
  std::vector<double> concentrations{1.0};
  std::vector<double> log_probabilities{0.0};
};

// Means are N(0, mean_scale^2); standard deviations half-Cauchy(deviation_scale), truncated.
struct ProductPrior {
  double mean_scale = 3.0;
  double deviation_scale = 1.0;
  double least_deviation = 0.001;
};

// The scales of the factor model's hierarchy; docs/models.md gives their meaning.
struct FactorPrior {
  double mean_variance = 0.4;
  double mean_spread = 0.4;
  double loading_variance = 0.04;
  double loading_spread = 0.015;
  double freedom = 3.0;
  double noise_shape = 1.5;
  double stick_variance = 0.7;
  double least_deviation = 0.005;
  double roughness = 0.02;
};

// One complete candidate for the population.
struct Draw {
  std::int64_t sweep = 0;
  Table<double> components;  // parameters by components
  std::vector<double> cutpoints;
};

// All that a chain needs to go on, by name.
using State = std::map<std::string, std::vector<double>>;

class Chain {
 public:
  virtual ~Chain() = default;
  virtual void sweep() = 0;
  [[nodiscard]] virtual std::int64_t sweeps() const = 0;
  // The latest sweep's draw, until the chain rests. Taking it leaves the chain's course as it is.
  [[nodiscard]] virtual Draw draw() const = 0;
  // Leaves the working memory to other chains until the next sweep.
  virtual void rest() {}
  [[nodiscard]] virtual State save() = 0;
  virtual void restore(State state) = 0;
};

using Chains = std::vector<std::shared_ptr<Chain>>;

// One chain for each seed.
Chains start_chains(const Model& model, const Events& data, const WeightPrior& weights,
                    const ProductPrior& prior, std::span<const Seed> seeds);
Chains start_chains(const Model& model, const Events& data, const WeightPrior& weights,
                    const FactorPrior& prior, std::span<const Seed> seeds);

struct Stretch {
  std::int64_t until = 0;       // the sweep at which a chain stops
  std::int64_t keep_after = 0;  // draws are taken after this sweep,
  std::int64_t thinning = 1;    // at multiples of this
  double seconds = infinity;    // returns at about this time, and can be called again
};

// Advances the chains in parallel and returns each one's new draws. They rest afterwards.
std::vector<std::vector<Draw>> advance(const Chains& chains, const Stretch& stretch, int threads);

}  // namespace finetti
