// The components' regressions of each latent coordinate on the factors, and the shared values
// towards which they are shrunk. A regression's terms are its mean and then its loadings.
#pragma once

#include <vector>

#include "factor_counts.hpp"
#include "numerics/triangle.hpp"
#include "sampling/factor/regression_sums.hpp"
#include "sampling/mixture_chain.hpp"

namespace finetti {

class Hierarchy {
 public:
  Hierarchy(const Model& model, const FactorPrior& prior, int capacity);

  void update(const RegressionSums& sums, const Mixture& mixture, Table<double>& parameters,
              Random& random);
  // The floor under the deviations, which the start of a chain lowers step by step.
  void set_least_deviation(double least) { most_precision_ = 1 / (least * least); }
  void draw_from_prior(Random& random, Components components, int k) const;
  void fields(Archive& archive);

 private:
  using Terms = std::array<simd::Doubles, most_factors + 1>;
  // One component's regressions for a pack of coordinates.
  struct Regression {
    Triangle root;  // of the terms' covariance given the shared values
    Terms evidence, old_terms, shrinkage;
  };
  struct Context;

  void draw_shrinkage(const Context& context, int c, Regression& regression) const;
  void relax(const Context& context, const Triangle& root, const Terms& old_terms,
             const Terms& old_evidence, Terms& evidence) const;
  void regress(const Context& context, int k, int c);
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
  double most_precision_ = 0;
  std::vector<bool> is_stick_;
  Table<double> shared_;   // terms by coordinates
  Table<double> spread_;   // likewise: the variance of components about them
  Table<double> squares_;  // likewise: the components' weighted squared distances from them
  Eigen::ArrayXd shared_variance_;  // per term
  Eigen::ArrayXd noise_scale_;      // per coordinate
  std::vector<Regression> regressions_;
  Triangle shared_root_;
  Terms old_shared_{};
};

}  // namespace finetti
