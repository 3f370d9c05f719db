// The factor model's probability integral, within a pack of components.
//
// Given the factors the coordinates are independent, so they are taken up one by one. Each gives
// its probability, then updates a normal belief about the factors by matching moments. That is
// exact for a point. A wide interval that says much about the factors is first cut into slices,
// each with a belief of its own, which makes a quadrature rule of high order.
#pragma once

#include <array>
#include <vector>

#include "query/belief.hpp"
#include "query/plan.hpp"

namespace finetti {

template <int factors>
class Integrator {
 public:
  using Floats = simd::Floats;
  using View = DrawView<factors>;

  // Maps the plan's pieces through this draw's margins, and returns the points' log Jacobian.
  double prepare(const View& view, const Plan& plan) {
    view_ = &view;
    plan_ = &plan;
    pieces_.resize(plan.steps.size());
    double log_jacobian = 0;
    for (std::size_t s = 0; s < pieces_.size(); ++s) {
      const Step& step = plan.steps[s];
      const Variate& variate = view.model().variates()[step.variate];
      pieces_[s] = step.piece;
      if (variate.kind == Kind::sticks) continue;
      const auto margin = view.margin(variate);
      pieces_[s] = margin.to_latent(step.piece, step.segments);
      if (!step.piece.is_point()) continue;
      log_jacobian += std::log(margin.slope(step.piece.low, step.segments.low));
    }
    return log_jacobian;
  }

  // The beliefs that the planned event leaves of each pack's prior, weighted by its probability.
  // A first pass without slices finds the components that matter, and only their packs are redone.
  void condition(std::span<const Doubles> log_weights, std::vector<Belief<factors>>& beliefs) {
    const int packs = view_->packs();
    const auto descend_from_prior = [&](int pack) {
      Belief<factors> belief(pack, simd::joined<Floats>(&log_weights[2 * pack]));
      descend(belief, plan_->start);
    };
    beliefs_ = &beliefs;
    terms_ = nullptr;
    heeded_ = Floats{};
    signals_.clear();
    rough_.assign(packs, simd::all(std::numeric_limits<float>::lowest()));
    for (int pack = 0; pack < packs; ++pack) {
      const std::size_t first = beliefs.size();
      strongest_ = Floats{};
      descend_from_prior(pack);
      signals_.push_back(strongest_);
      for (std::size_t i = first; i < beliefs.size(); ++i) {
        rough_[pack] = simd::max(rough_[pack], beliefs[i].log_weight);
      }
    }
    const float log_total = simd::log_sum_exp<Floats>(rough_);
    for (int pack = 0; pack < packs; ++pack) {
      heed(rough_[pack] - log_total);
      if (slices_for(signals_[pack], plan_->slicing.most_in_a_step) == 1) continue;
      for (Belief<factors>& belief : beliefs) {
        if (belief.pack == pack) belief.splits = 0;
      }
      descend_from_prior(pack);
    }
    std::erase_if(beliefs, [](const Belief<factors>& belief) { return belief.splits == 0; });
  }

  // Appends log terms, two packs at a time, that sum to the event's probability under the belief.
  void integrate(Belief<factors> belief, Floats log_weight, std::vector<Doubles>& terms) {
    terms_ = &terms;
    heed(log_weight, belief.splits);
    belief.log_weight = Floats{};
    if (plan_->start == no_step) terms.insert(terms.end(), 2, Doubles{});
    if (plan_->start != no_step) descend(belief, plan_->start);
  }

 private:
  using Truncated = normal::Truncated<Floats>;

  // Takes the belief along every path from step s.
  void descend(Belief<factors>& belief, int s) {
    while (s != no_step) {
      const Forecast<factors> forecast(belief, *view_, plan_->steps[s].coordinate);
      if (plan_->steps[s].alternative != no_step) s = branch(belief, forecast, s);
      if (!take(belief, forecast, s)) return;
      s = plan_->steps[s].next;
    }
    beliefs_->push_back(belief);
  }

  // Follows all of a step's alternatives but the last, which it returns.
  // The forecast is a copy, so that the caller's can stay in registers.
  [[gnu::noinline]] int branch(const Belief<factors>& belief, Forecast<factors> forecast, int s) {
    for (; plan_->steps[s].alternative != no_step; s = plan_->steps[s].alternative) {
      Belief<factors> other = belief;
      if (take(other, forecast, s)) descend(other, plan_->steps[s].next);
    }
    return s;
  }

  // Returns whether the belief is to go on, rather than ended or carried on by its slices.
  [[gnu::always_inline]] bool take(Belief<factors>& belief, const Forecast<factors>& forecast,
                                   int s) {
    if (plan_->steps[s].next == no_step && terms_ != nullptr) {
      add_terms(belief.log_weight, pieces_[s], forecast.mean, forecast.precision);
      return false;
    }
    const Truncated whole = normal::truncate(pieces_[s], forecast.mean, forecast.precision);
    // The variance that an interval leaves to the factors, over that of the noise.
    const Floats signal = whole.variance < plan_->slicing.most_variance
                              ? whole.variance * forecast.shared_variance / forecast.noise_variance
                              : Floats{};
    strongest_ = simd::max(strongest_, signal);
    const int slices = slices_for(signal, std::min(plan_->slicing.most_in_a_step,
                                                   plan_->slicing.most_in_all / belief.splits));
    if (slices > 1) {
      take_in_slices(belief, forecast, whole, s, slices);
      return false;
    }
    forecast.update(whole, belief, belief);
    return true;
  }

  // One variate's outcomes are worked in double precision, so that its CDF never falls.
  [[gnu::noinline]] void add_terms(Floats log_weight, Piece piece, Floats mean, Floats precision) {
    if (!plan_->one_variate) {
      const Truncated last = normal::truncate(piece, mean, precision);
      for (const Doubles part : simd::widened(log_weight + last.log_mass)) terms_->push_back(part);
      return;
    }
    for (int part = 0; part < 2; ++part) {
      const auto last =
          normal::truncate(piece, simd::widened(mean)[part], simd::widened(precision)[part]);
      terms_->push_back(simd::widened(log_weight)[part] + last.log_mass);
    }
  }

  // Slices are equal on a scale that draws the tails in to -1 and 1, so they widen outwards.
  [[gnu::noinline]] void take_in_slices(const Belief<factors>& belief, Forecast<factors> forecast,
                                        Truncated whole, int s, int slices) {
    const auto count = static_cast<float>(slices);
    const Floats unit = (1.6F + (0.04F * count)) * simd::sqrt(whole.variance + 1e-20F);
    const auto standard = [&](double end) {
      return normal::bounded((static_cast<float>(end) - forecast.mean) * forecast.precision);
    };
    const auto drawn_in = [&](Floats z) {
      const Floats y = simd::clamp((z - whole.mean) / unit, simd::all(-1e2F), simd::all(1e2F));
      return y / simd::sqrt(1 + (y * y));
    };
    Floats from = standard(pieces_[s].low);
    const Floats high = standard(pieces_[s].high);
    Floats place = drawn_in(from);
    const Floats stride = (drawn_in(high) - place) / count;
    std::array<Truncated, most_slices> parts;
    Floats peak = simd::all(std::numeric_limits<float>::lowest());
    for (int slice = 0; slice < slices; ++slice) {
      place += stride;
      const Floats to =
          slice + 1 == slices
              ? high
              : simd::clamp(whole.mean + (unit * place / simd::sqrt(1 - (place * place))), from,
                            high);
      parts[slice] = normal::truncate(from, to, to - from);
      peak = simd::max(peak, parts[slice].log_mass);
      from = to;
    }
    // They share out the whole exactly, whatever the rounding.
    Floats total{};
    for (int slice = 0; slice < slices; ++slice) total += simd::exp(parts[slice].log_mass -= peak);
    Belief<factors> sliced = belief;
    for (int slice = 0; slice < slices; ++slice) {
      parts[slice].log_mass += whole.log_mass - simd::log(total);
      forecast.update(parts[slice], belief, sliced);
      sliced.splits = belief.splits * slices;
      descend(sliced, plan_->steps[s].next);
    }
  }

  // A light component's error counts for little, so its slices go as the cube root of its weight.
  void heed(Floats log_weights, int splits = 1) {
    log_weights += std::log(static_cast<float>(splits));
    const Floats share = simd::exp(simd::min(log_weights + std::log(4.0F), Floats{}) * (2.0F / 3));
    heeded_ = log_weights > plan_->slicing.least_log_weight ? share : Floats{};
  }

  [[nodiscard]] int slices_for(Floats signal, int most) const {
    const float width = plan_->slicing.width;
    const float widest = width * static_cast<float>(most);
    const float strongest = simd::largest(simd::min(signal, simd::all(widest * widest)) * heeded_);
    if (most < 2 || !(strongest > width * width)) return 1;
    return std::min(static_cast<int>(std::ceil(std::sqrt(strongest) / width)), most);
  }

  const View* view_ = nullptr;
  const Plan* plan_ = nullptr;
  std::vector<Piece> pieces_;
  Floats heeded_{};  // how much each lane's signal counts, from 0 to 1
  Floats strongest_{};
  std::vector<Floats> signals_, rough_;  // per pack, from the first pass
  std::vector<Belief<factors>>* beliefs_ = nullptr;
  std::vector<Doubles>* terms_ = nullptr;
};

}  // namespace finetti
