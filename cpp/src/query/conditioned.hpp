// One draw's mixture given one condition: what every operation on the posterior starts from.
// The product model is the case of no factors.
#pragma once

#include <type_traits>
#include <vector>

#include "query/integrator.hpp"
#include "require.hpp"

namespace finetti {

// Events with their plans, which all threads share.
struct Planned {
  Planned(const Model& model, const Events& events_, Role role) : events(events_) {
    model.check(events);
    plans = make_plans(model, events, role);
  }
  const Events& events;
  std::vector<Plan> plans;
};

template <int factors>
class Conditioned {
 public:
  using Scalar = std::conditional_t<factors == 0, double, float>;

  Conditioned(const Posterior& posterior, const Planned& conditions)
      : view_(posterior), conditions_(conditions), cells_(posterior, conditions.events) {}

  [[nodiscard]] const DrawView<Scalar>& view() const { return view_; }
  // Their weights sum to 1.
  [[nodiscard]] const std::vector<Belief<factors>>& beliefs() const { return beliefs_; }

  // Returns whether anything changed.
  bool select(int draw, int row) {
    if (draw == view_.draw() && row == row_) return false;
    view_.select(draw);
    row_ = row;
    const int packs = view_.packs();
    log_weights_.resize(packs);
    for (int pack = 0; pack < packs; ++pack) log_weights_[pack] = view_.log_weights(pack);
    cells_.add(view_, row, log_weights_.data(), log_weights_.data());

    beliefs_.clear();
    if constexpr (factors == 0) {
      for (int pack = 0; pack < packs; ++pack) {
        beliefs_.push_back(Belief<0>::prior(pack, log_weights_[pack]));
      }
    } else {
      require(conditions_.plans[row].possible, "a condition is impossible");
      integrator_.prepare(view_, conditions_.plans[row]);
      integrator_.condition(log_weights_, beliefs_);
      log_weights_.clear();
      for (const auto& belief : beliefs_) log_weights_.push_back(belief.log_weight);
    }
    const double log_total = simd::log_sum_exp(log_weights_);
    require(std::isfinite(log_total), "a condition is impossible");
    for (std::size_t i = 0; i < beliefs_.size(); ++i) {
      beliefs_[i].log_weight = log_weights_[i] -= log_total;
    }
    return true;
  }

  double log_probability(const Planned& outcomes, IndependentCells<Scalar>& cells, int row) {
    if constexpr (factors == 0) {
      terms_.resize(log_weights_.size());
      cells.add(view_, row, log_weights_.data(), terms_.data());
      return simd::log_sum_exp(terms_);
    } else {
      if (!outcomes.plans[row].possible) return -infinity;
      independent_.assign(view_.packs(), Doubles{});
      cells.add(view_, row, independent_.data(), independent_.data());
      const double log_jacobian = integrator_.prepare(view_, outcomes.plans[row]);
      terms_.clear();
      for (const auto& belief : beliefs_) {
        const std::size_t start = terms_.size();
        integrator_.integrate(belief, terms_);
        for (std::size_t i = start; i < terms_.size(); ++i) terms_[i] += independent_[belief.pack];
      }
      return log_jacobian + simd::log_sum_exp(terms_);
    }
  }

 private:
  DrawView<Scalar> view_;
  const Planned& conditions_;
  IndependentCells<Scalar> cells_;
  Integrator<factors> integrator_;
  int row_ = -1;
  std::vector<Belief<factors>> beliefs_;
  std::vector<Doubles> log_weights_, independent_, terms_;
};

// Throws std::invalid_argument unless the arrays have the sizes that the model asks for.
void check(const Posterior& posterior);

// Tasks of a few draws each, so that threads do not write to the same cache lines.
inline constexpr int draws_per_task = 16;

}  // namespace finetti
