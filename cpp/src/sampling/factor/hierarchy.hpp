// The components' regressions of each latent coordinate on the factors, and the shared values
// towards which they are shrunk. A regression's terms are its mean and then its loadings.
#pragma once

#include <vector>

#include "factor_counts.hpp"
#include "numerics/triangle.hpp"
#include "sampling/mixture_chain.hpp"

namespace finetti {

// Sums over each component's rows, of each term's regressor (1, then the factors) times...
struct RegressionSums {
  RegressionSums(const Model& model, int components);
  void clear(int components);
  [[nodiscard]] int line(int component, int term) const { return (component * (terms + 1)) + term; }

  int terms;
  Table<float> residuals;  // ...the residuals under the old terms; a last line has their squares
  Table<float> factors;    // ...the factors
};

class Hierarchy {
 public:
  Hierarchy(const Model& model, const FactorPrior& prior, int capacity);

  void update(const RegressionSums& sums, const Mixture& mixture, Table<double>& parameters,
              Random& random);
  void draw_from_prior(Random& random, Component component) const;
  void fields(Archive& archive);

  double floor = 0.005;

 private:
  using Terms = std::array<simd::Doubles, most_factors + 1>;
  // One component's regressions for a pack of coordinates.
  struct Regression {
    Triangle root;  // of the terms' covariance given the shared values
    Terms evidence, old_terms;
  };
  struct Context;

  void draw_shared_terms(const Context& context, int c);
  void draw_components(const Context& context, int c);
  void draw_spreads(const Context& context);
  void draw_noise_scale(const Context& context, int c);
  [[nodiscard]] int parameter(int coordinate, int term) const {
    return term == 0 ? model_.mean(coordinate) : model_.loading(coordinate, term - 1);
  }

  const Model& model_;
  const FactorPrior& prior_;
  int terms_;
  std::vector<bool> is_stick_;
  Table<double> shared_;            // terms by coordinates
  Table<double> spread_;            // likewise: the variance of components about them
  Eigen::ArrayXd shared_variance_;  // per term
  Eigen::ArrayXd noise_scale_;      // per coordinate
  std::vector<Regression> regressions_;
  Triangle shared_root_;
};

}  // namespace finetti
