// One draw's mixture given one condition: what every operation on the posterior starts from.
// The product model is the case of no factors.
#pragma once

#include <vector>

#include "parallel.hpp"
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
  static constexpr int parts = simd::parts<PackFor<factors>>;

  Conditioned(const Posterior& posterior, const Planned& conditions)
      : view_(posterior), conditions_(conditions) {}

  [[nodiscard]] const DrawView<factors>& view() const { return view_; }
  [[nodiscard]] const std::vector<Belief<factors>>& beliefs() const { return beliefs_; }
  // Of all lanes of all beliefs. The weights sum to 1.
  [[nodiscard]] const std::vector<Doubles>& log_weights() const { return log_weights_; }

  // Returns whether anything changed.
  bool select(int draw, int row) {
    if (draw == view_.draw() && row == row_) return false;
    view_.select(draw);
    row_ = row;
    view_.get_log_weights(log_weights_);
    view_.add_independent_cells(conditions_.events, row, log_weights_);
    beliefs_.clear();
    if constexpr (factors == 0) {
      for (int pack = 0; pack < view_.packs(); ++pack) beliefs_.emplace_back(pack, Doubles{});
    } else {
      require(conditions_.plans[row].possible, "a condition is impossible");
      integrator_.prepare(view_, conditions_.plans[row]);
      integrator_.condition(log_weights_, beliefs_);
      log_weights_.clear();
      for (const auto& belief : beliefs_) {
        for (const Doubles part : simd::widened(belief.log_weight)) log_weights_.push_back(part);
      }
    }
    // In two steps, since a huge peak would swallow the rest.
    const double peak = simd::largest(simd::peaks_of(log_weights_));
    const double rest = std::log(simd::sum(simd::sum_exp(log_weights_, simd::all(peak))));
    require(std::isfinite(rest), "a condition is impossible");
    for (Doubles& log_weight : log_weights_) log_weight = (log_weight - peak) - rest;
    return true;
  }

  double log_probability(const Planned& outcomes, int row)
    requires(factors > 0)
  {
    if (!outcomes.plans[row].possible) return -infinity;
    independent_.assign(view_.packs() * parts, Doubles{});
    view_.add_independent_cells(outcomes.events, row, independent_);
    const double log_jacobian = integrator_.prepare(view_, outcomes.plans[row]);
    terms_.clear();
    for (std::size_t b = 0; b < beliefs_.size(); ++b) {
      const Doubles* log_weights = &log_weights_[b * parts];
      const Doubles* independent = &independent_[beliefs_[b].pack * parts];
      const std::size_t start = terms_.size();
      integrator_.integrate(beliefs_[b], simd::joined<simd::Floats>(log_weights), terms_);
      for (std::size_t i = start; i < terms_.size(); ++i) {
        terms_[i] += log_weights[i % parts] + independent[i % parts];
      }
    }
    return log_jacobian + simd::log_sum_exp(terms_);
  }

 private:
  DrawView<factors> view_;
  const Planned& conditions_;
  std::conditional_t<factors == 0, std::monostate, Integrator<factors>> integrator_;
  int row_ = -1;
  std::vector<Belief<factors>> beliefs_;
  std::vector<Doubles> log_weights_, independent_, terms_;
};

// Throws std::invalid_argument unless the arrays have the sizes that the model asks for.
void check(const Posterior& posterior);

// Each thread calls `make_worker()` once, then the worker with every `stride`-th draw of a task.
// A task has 16 draws, so that threads write to different cache lines, unless draws are too few to
// share out evenly that way.
template <class MakeWorker>
void for_each_draw(const Posterior& posterior, int stride, int threads,
                   const MakeWorker& make_worker) {
  const int share = posterior.draws() / stride / std::max(1, threads);
  const int draws_per_task = stride * std::clamp(share / 8, 1, 16 / stride);
  in_parallel(simd::packs_for(posterior.draws(), draws_per_task), threads, [&] {
    return [&, worker = make_worker()](int task) mutable {
      const int end = std::min(posterior.draws(), (task + 1) * draws_per_task);
      for (int draw = task * draws_per_task; draw < end; draw += stride) worker(draw);
    };
  });
}

}  // namespace finetti
