#include "sampling/factor/hierarchy.hpp"

#include <algorithm>
#include <unsupported/Eigen/SpecialFunctions>

namespace finetti {

using simd::Doubles;

// Of the noise scale's gamma prior, of mean 1. Less would let the factors soak up noise that the
// data do not rule out, which slows the chain.
constexpr double noise_scale_shape = 5;

struct Hierarchy::Context {
  const RegressionSums& sums;
  const Mixture& mixture;
  Table<double>& parameters;
  Random& random;

  // The sum of the product of two regressors, for i >= j. With fewer rows than terms the matrix is
  // singular, and its diagonal must outweigh the rounding of single precision.
  [[nodiscard]] double gram(int k, int i, int j) const {
    const double sum = i == 0 ? mixture.count(k) : double{sums.factors(sums.line(k, j), i - 1)};
    return i == j ? sum * (1 + 4e-6) : sum;
  }
  [[nodiscard]] Doubles residuals(int k, int term, int c) const {
    return simd::load_doubles(&sums.residuals(sums.line(k, term), c));
  }
};

Hierarchy::Hierarchy(const Model& model, const FactorPrior& prior, int capacity)
    : model_(model),
      prior_(prior),
      terms_(model.factors() + 1),
      shared_(Table<double>::Zero(terms_, simd::padded(model.coordinates()))),
      spread_(Table<double>::Constant(terms_, shared_.cols(), 0.01)),
      squares_(shared_),
      shared_variance_(Eigen::ArrayXd::Constant(terms_, 0.1)),
      noise_scale_(Eigen::ArrayXd::Ones(model.coordinates())),
      regressions_(capacity, {.root = Triangle(terms_)}),
      shared_root_(terms_) {
  set_least_deviation(prior.least_deviation);
  spread_.row(0) = 0.2;
  shared_variance_[0] = prior.mean_variance;
  for (const Variate& variate : model.variates()) {
    is_stick_.insert(is_stick_.end(), variate.coordinates(), variate.kind == Kind::sticks);
  }
}

void Hierarchy::update(const RegressionSums& sums, const Mixture& mixture,
                       Table<double>& parameters, Random& random) {
  const Context context{
      .sums = sums, .mixture = mixture, .parameters = parameters, .random = random};
  squares_.setZero();
  for (int c = 0; c < model_.coordinates(); c += simd::double_lanes) {
    draw_shared_terms(context, c);
    draw_components(context, c);
  }
  draw_spreads(context);
  for (int c = 0; c < model_.coordinates(); ++c) {
    if (!is_stick_[c]) draw_noise_scale(context, c);
  }
}

// A component's mean, and its loadings as a whole, are Student about the shared values: normal,
// with a precision of their own.
void Hierarchy::draw_shrinkage(const Context& context, int c, Regression& regression) const {
  for (const auto [first, end] : {std::array{0, 1}, std::array{1, terms_}}) {
    Doubles squares = simd::all(prior_.freedom);
    for (int i = first; i < end; ++i) {
      const Doubles distance = regression.old_terms[i] - simd::load(&shared_(i, c));
      regression.shrinkage[i] = 1.0 / simd::load(&spread_(i, c));
      squares += distance * distance * regression.shrinkage[i];
    }
    Doubles own = simd::all(1.0);
    for (int lane = 0; lane < simd::double_lanes && c + lane < model_.coordinates(); ++lane) {
      own[lane] = 2 * context.random.gamma(0.5 * (prior_.freedom + end - first)) / squares[lane];
    }
    for (int i = first; i < end; ++i) regression.shrinkage[i] *= own;
  }
}

// Turns the evidence into a draw of the terms, on the far side of their mean from where they were
// (Adler 1981). That about doubles the pace of a random walk that the latent values hold back.
void Hierarchy::relax(const Context& context, const Triangle& root, const Terms& old_terms,
                      const Terms& old_evidence, Terms& evidence) const {
  constexpr double carried = -0.9;
  Terms scores;
  Terms centre;
  std::copy_n(old_terms.begin(), terms_, scores.begin());
  std::copy_n(old_evidence.begin(), terms_, centre.begin());
  root.divide_transposed(scores.data());
  root.multiply(centre.data());
  root.multiply(evidence.data());
  for (int i = 0; i < terms_; ++i) {
    evidence[i] += (carried * (scores[i] - centre[i])) +
                   (std::sqrt(1 - (carried * carried)) * context.random.normals());
  }
  root.multiply_transposed(evidence.data());
}

// Component k's regressions for a pack of coordinates, given its noise.
void Hierarchy::regress(const Context& context, int k, int c) {
  auto& [root, evidence, old_terms, shrinkage] = regressions_[k];
  Doubles deviation{};
  for (int lane = 0; lane < simd::double_lanes; ++lane) {
    const int coordinate = std::min(c + lane, model_.coordinates() - 1);
    deviation[lane] = context.parameters(model_.deviation(coordinate), k);
    for (int i = 0; i < terms_; ++i) {
      old_terms[i][lane] = context.parameters(parameter(coordinate, i), k);
    }
  }
  const Doubles precision = 1.0 / (deviation * deviation);
  draw_shrinkage(context, c, regressions_[k]);
  for (int i = 0; i < terms_; ++i) {
    evidence[i] = precision * context.residuals(k, i, c);
    for (int j = 0; j <= i; ++j) {
      const Doubles entry = root.row(i)[j] = precision * context.gram(k, i, j);
      evidence[i] += entry * old_terms[j];
      if (j < i) evidence[j] += entry * old_terms[i];
    }
    root.row(i)[i] += shrinkage[i];
  }
  root.to_inverse_root();
}

// With the components' own terms integrated out, so that a small spread does not pin them.
void Hierarchy::draw_shared_terms(const Context& context, int c) {
  Terms shared_evidence{};
  shared_root_.clear();
  for (int i = 0; i < terms_; ++i) shared_root_.row(i)[i] = simd::all(1 / shared_variance_[i]);
  for (int k = 0; k < context.mixture.occupied(); ++k) {
    regress(context, k, c);
    const auto& [root, evidence, old_terms, shrinkage] = regressions_[k];
    for (int i = 0; i < terms_; ++i) shared_root_.row(i)[i] += shrinkage[i];
    Terms whitened;
    std::copy_n(evidence.begin(), terms_, whitened.begin());
    root.multiply(whitened.data());
    Terms scaled;
    for (int m = 0; m < terms_; ++m) {
      for (int i = 0; i <= m; ++i) {
        scaled[i] = root.row(m)[i] * shrinkage[i];
        shared_evidence[i] += scaled[i] * whitened[m];
        Doubles* row = shared_root_.row(i);
        for (int j = 0; j <= i; ++j) row[j] -= scaled[i] * scaled[j];
      }
    }
  }
  shared_root_.to_inverse_root();
  for (int i = 0; i < terms_; ++i) old_shared_[i] = simd::load(&shared_(i, c));
  relax(context, shared_root_, old_shared_, shared_evidence, shared_evidence);
  const int lanes = std::min(simd::double_lanes, model_.coordinates() - c);
  for (int i = 0; i < terms_; ++i) {
    for (int lane = 0; lane < lanes; ++lane) shared_(i, c + lane) = shared_evidence[i][lane];
  }
}

void Hierarchy::draw_components(const Context& context, int c) {
  for (int k = 0; k < context.mixture.occupied(); ++k) {
    auto& [root, terms, change, shrinkage] = regressions_[k];
    Terms old_evidence;
    for (int i = 0; i < terms_; ++i) {
      old_evidence[i] = terms[i] + (old_shared_[i] * shrinkage[i]);
      terms[i] += simd::load(&shared_(i, c)) * shrinkage[i];
    }
    relax(context, root, change, old_evidence, terms);

    Doubles squares = context.residuals(k, terms_, c);
    for (int i = 0; i < terms_; ++i) {
      const Doubles distance = terms[i] - simd::load(&shared_(i, c));
      simd::store(&squares_(i, c),
                  simd::load(&squares_(i, c)) + (distance * distance * shrinkage[i]));
      change[i] = terms[i] - change[i];
      Doubles cross = (0.5 * context.gram(k, i, i) * change[i]) - context.residuals(k, i, c);
      for (int j = 0; j < i; ++j) cross += context.gram(k, i, j) * change[j];
      squares += 2.0 * change[i] * cross;
    }
    for (int lane = 0; lane < simd::double_lanes && c + lane < model_.coordinates(); ++lane) {
      const int coordinate = c + lane;
      for (int i = 0; i < terms_; ++i)
        context.parameters(parameter(coordinate, i), k) = terms[i][lane];
      const double variance =
          is_stick_[coordinate]
              ? prior_.stick_variance
              : 1 / context.random.gamma_below(
                        prior_.noise_shape + (0.5 * context.mixture.count(k)),
                        noise_scale_[coordinate] + (0.5 * std::max(0.0, squares[lane])),
                        most_precision_);
      context.parameters(model_.deviation(coordinate), k) = std::sqrt(variance);
    }
  }
}

// All these variances are inverse-gamma with shape 1 a priori.
void Hierarchy::draw_spreads(const Context& context) {
  const auto variance = [&](double scale, double squares, int count) {
    return (scale + (0.5 * squares)) / context.random.gamma(1 + (0.5 * count));
  };
  const int components = context.mixture.occupied();
  for (int c = 0; c < model_.coordinates(); ++c) {
    spread_(0, c) = variance(prior_.mean_spread, squares_(0, c) * spread_(0, c), components);
    auto loadings = spread_.col(c).tail(terms_ - 1);
    loadings = variance(prior_.loading_spread, loadings[0] * squares_.col(c).tail(terms_ - 1).sum(),
                        components * (terms_ - 1));
  }
  for (int i = 1; i < terms_; ++i) {
    const double squares = shared_.row(i).head(model_.coordinates()).square().sum();
    shared_variance_[i] = variance(prior_.loading_variance, squares, model_.coordinates());
  }
}

// The conjugate draw, corrected by Metropolis's test for the floor under the deviations.
void Hierarchy::draw_noise_scale(const Context& context, int c) {
  const int components = context.mixture.occupied();
  const double precisions =
      context.parameters.row(model_.deviation(c)).head(components).square().inverse().sum();
  const double proposal =
      context.random.gamma(noise_scale_shape + (components * prior_.noise_shape)) /
      (noise_scale_shape + precisions);
  const auto log_kept = [&](double scale) {
    const double limit = scale * most_precision_;
    return std::log(Eigen::numext::igamma(prior_.noise_shape, limit));
  };
  if (context.random.accepts(components * (log_kept(noise_scale_[c]) - log_kept(proposal)))) {
    noise_scale_[c] = proposal;
  }
}

void Hierarchy::draw_from_prior(Random& random, Components components, int k) const {
  auto component = components.col(k);
  for (int c = 0; c < model_.coordinates(); ++c) {
    double own = 1;
    for (int i = 0; i < terms_; ++i) {
      if (i < 2) own = 2 * random.gamma(0.5 * prior_.freedom) / prior_.freedom;
      component[parameter(c, i)] =
          shared_(i, c) + (std::sqrt(spread_(i, c) / own) * random.normal());
    }
    component[model_.deviation(c)] =
        std::sqrt(is_stick_[c] ? prior_.stick_variance
                               : 1 / random.gamma_below(prior_.noise_shape, noise_scale_[c],
                                                        most_precision_));
  }
}

void Hierarchy::fields(Archive& archive) {
  archive.array("shared", shared_);
  archive.array("spread", spread_);
  archive.array("shared_variance", shared_variance_);
  archive.array("noise_scale", noise_scale_);
}

}  // namespace finetti
