// The few operations on posterior draws from which all questions are answered.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "finetti/sampler.hpp"

namespace finetti {

// A view of draws that the caller owns. Parameters are doubles in the product model, and floats in
// the far larger factor model.
struct Posterior {
  const Model& model;
  std::span<const std::int64_t> first;  // draw d has the components first[d] up to first[d + 1]
  std::variant<std::span<const double>, std::span<const float>> components;  // as in Draw
  std::span<const float> cutpoints;                                          // draw after draw

  [[nodiscard]] int draws() const { return static_cast<int>(first.size()) - 1; }
};

// Joins the draws of some chains, and owns them. The model must outlive it.
class HeldPosterior {
 public:
  HeldPosterior(const Model& model, const std::vector<std::vector<Draw>>& chains);
  [[nodiscard]] Posterior view() const;

 private:
  const Model& model_;
  std::vector<std::int64_t> first_{0};
  Table<double> doubles_;
  Table<float> floats_;
  std::vector<float> cutpoints_;
};

// Each draw's log Pr(y | x): a row for each pair (y, x), or for each row if `paired`, and a column
// for each draw. Points count as densities. No variate may stand on both sides.
Table<double> log_probability(const Posterior& posterior, const Events& y, const Events& x,
                              bool paired, int threads);

// Each draw's quantiles of a `normal` variate: a row for each pair (p, x).
Table<double> quantile(const Posterior& posterior, int variate, std::span<const double> p,
                       const Events& x, int threads);

// Which units to make: unit i comes from draws[i], given row rows[i] of the conditions.
struct Order {
  std::span<const std::int32_t> draws;
  std::span<const std::int32_t> rows;
  std::uint64_t seed = 0;
};

// New units: a row for each of `variates`, a column for each unit.
Table<double> sample(const Posterior& posterior, std::span<const int> variates, const Events& x,
                     const Order& order, int threads);

}  // namespace finetti
