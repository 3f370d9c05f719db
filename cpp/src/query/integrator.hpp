// The factor model's probability integral, within a pack of components.
//
// Given the factors the coordinates are independent, so they are taken up one by one. Each gives
// its probability, then updates a normal belief about the factors by matching moments. That is
// exact for a point. A wide interval that says much about the factors is first cut into slices,
// each with a belief of its own, which makes a quadrature rule of high order.
#pragma once

#include <array>
#include <vector>

#include "query/draw_view.hpp"
#include "query/plan.hpp"

namespace finetti {

template <int factors>
struct Belief {
  static constexpr int at(int i, int j) {
    return i > j ? (i * (i + 1) / 2) + j : (j * (j + 1) / 2) + i;
  }

  static Belief prior(int pack, Doubles log_weight) {
    Belief belief{
        .log_weight = log_weight, .mean = {}, .covariance = {}, .pack = pack, .splits = 1};
    for (int i = 0; i < factors; ++i) belief.covariance[at(i, i)] = simd::all(1.0);
    return belief;
  }

  Doubles log_weight;
  std::array<Doubles, factors> mean;
  std::array<Doubles, factors*(factors + 1) / 2> covariance;
  int pack;
  int splits;  // the product of the slices that led to it
};

// What a belief says about one coordinate.
template <int factors>
struct Forecast {
  template <class View>
  Forecast(const Belief<factors>& belief, const View& view, int coordinate)
      : mean(view.pack(view.model().mean(coordinate), belief.pack)),
        noise(view.pack(view.model().deviation(coordinate), belief.pack)) {
    std::array<Doubles, factors> loadings;
    for (int i = 0; i < factors; ++i) {
      loadings[i] = view.pack(view.model().loading(coordinate, i), belief.pack);
    }
#pragma GCC unroll 16
    for (int i = 0; i < factors; ++i) {
      Doubles sum{};
#pragma GCC unroll 16
      for (int j = 0; j < factors; ++j) {
        sum += belief.covariance[Belief<factors>::at(i, j)] * loadings[j];
      }
      covariance[i] = sum;
      mean += loadings[i] * belief.mean[i];
      shared_variance += loadings[i] * sum;
    }
    shared_variance = simd::max(shared_variance, Doubles{});
    precision = 1.0 / simd::sqrt(shared_variance + (noise * noise));
  }

  Doubles mean;
  Doubles noise;
  Doubles shared_variance{};
  Doubles precision;
  std::array<Doubles, factors> covariance;  // with the factors
};

template <int factors>
class Integrator {
 public:
  using View = DrawView<float>;

  // Maps the plan's pieces through this draw's margins, and returns the points' log Jacobian.
  double prepare(const View& view, const Plan& plan) {
    view_ = &view;
    plan_ = &plan;
    pieces_.clear();
    double log_jacobian = 0;
    for (const Step& step : plan.steps) {
      const auto margin = view.margin(view.model().variates()[step.variate]);
      pieces_.push_back(margin.to_latent(step.piece));
      if (step.piece.is_point()) log_jacobian += std::log(margin.slope(step.piece.low));
    }
    return log_jacobian;
  }

  // The beliefs that the planned event leaves of each pack's prior, weighted by its probability.
  // A first pass without slices finds the components that matter, and only their packs are redone.
  void condition(std::span<const Doubles> log_weights, std::vector<Belief<factors>>& beliefs) {
    const auto packs = static_cast<int>(log_weights.size());
    beliefs_ = &beliefs;
    terms_ = nullptr;
    heeded_ = Doubles{};
    signals_.clear();
    rough_.assign(packs, simd::all(-infinity));
    for (int pack = 0; pack < packs; ++pack) {
      const std::size_t first = beliefs.size();
      strongest_ = Doubles{};
      descend(Belief<factors>::prior(pack, log_weights[pack]), plan_->start);
      signals_.push_back(strongest_);
      for (std::size_t i = first; i < beliefs.size(); ++i) {
        rough_[pack] = simd::max(rough_[pack], beliefs[i].log_weight);
      }
    }
    const double log_total = simd::log_sum_exp(rough_);
    for (int pack = 0; pack < packs; ++pack) {
      heed(rough_[pack] - log_total);
      if (slices_for(signals_[pack], plan_->slicing.most_in_a_step) == 1) continue;
      for (Belief<factors>& belief : beliefs) {
        if (belief.pack == pack) belief.splits = 0;
      }
      descend(Belief<factors>::prior(pack, log_weights[pack]), plan_->start);
    }
    std::erase_if(beliefs, [](const Belief<factors>& belief) { return belief.splits == 0; });
  }

  // Appends log terms that sum to the belief's weight times the event's probability.
  void integrate(const Belief<factors>& belief, std::vector<Doubles>& terms) {
    terms_ = &terms;
    heed(belief.log_weight, belief.splits);
    if (plan_->start == no_step) terms.push_back(belief.log_weight);
    if (plan_->start != no_step) descend(belief, plan_->start);
  }

 private:
  void descend(const Belief<factors>& belief, int first) {
    if (first == no_step) {
      beliefs_->push_back(belief);
      return;
    }
    const Forecast<factors> forecast(belief, *view_, plan_->steps[first].coordinate);
    for (int s = first; s != no_step; s = plan_->steps[s].alternative) {
      const int next = plan_->steps[s].next;
      if (next == no_step && terms_ != nullptr) {
        terms_->push_back(belief.log_weight +
                          normal::truncate(pieces_[s], forecast.mean, forecast.precision).log_mass);
      } else {
        take(belief, forecast, pieces_[s], next);
      }
    }
  }

  void take(const Belief<factors>& belief, const Forecast<factors>& forecast, Piece piece,
            int next) {
    const normal::Truncated whole = normal::truncate(piece, forecast.mean, forecast.precision);
    const Doubles signal = signal_of(forecast, whole);
    strongest_ = simd::max(strongest_, signal);
    const int slices = slices_for(signal, std::min(plan_->slicing.most_in_a_step,
                                                   plan_->slicing.most_in_all / belief.splits));
    if (slices == 1) {
      descend(updated(belief, forecast, whole, slices), next);
      return;
    }
    // Slices are equal on a scale that draws the tails in to -1 and 1, so they widen outwards.
    const Doubles unit = (1.6 + (0.04 * slices)) * simd::sqrt(whole.variance + 1e-30);
    const auto drawn_in = [&](Doubles z) {
      const Doubles y = simd::clamp((z - whole.mean) / unit, simd::all(-1e3), simd::all(1e3));
      return y / simd::sqrt(1.0 + (y * y));
    };
    Doubles from = (piece.low - forecast.mean) * forecast.precision;
    const Doubles high = (piece.high - forecast.mean) * forecast.precision;
    Doubles place = drawn_in(from);
    const Doubles stride = (drawn_in(high) - place) / static_cast<double>(slices);
    for (int slice = 1; slice <= slices; ++slice) {
      place += stride;
      const Doubles to =
          slice == slices
              ? high
              : simd::clamp(whole.mean + (unit * place / simd::sqrt(1.0 - (place * place))), from,
                            high);
      descend(updated(belief, forecast, normal::truncate(from, to, to - from), slices), next);
      from = to;
    }
  }

  void heed(Doubles log_weights, int splits = 1) {
    const Doubles weights = simd::exp(log_weights) * static_cast<double>(splits);
    heeded_ = weights > plan_->slicing.least_weight ? simd::all(1.0) : Doubles{};
  }

  // The variance that an interval leaves to the factors, over that of the noise.
  [[nodiscard]] Doubles signal_of(const Forecast<factors>& forecast,
                                  const normal::Truncated& whole) const {
    const Doubles signal =
        whole.variance * forecast.shared_variance / (forecast.noise * forecast.noise);
    // Very far out in a tail the variance has lost its digits.
    const auto counts =
        (whole.variance < plan_->slicing.most_variance) & (simd::abs(whole.mean) < 1e4);
    return counts ? signal : Doubles{};
  }

  [[nodiscard]] int slices_for(Doubles signal, int most) const {
    const double strongest = simd::largest(signal * heeded_);
    const double width = plan_->slicing.width;
    if (most < 2 || !(strongest > width * width)) return 1;
    return static_cast<int>(std::min<double>(std::ceil(std::sqrt(strongest) / width), most));
  }

  static Belief<factors> updated(const Belief<factors>& belief, const Forecast<factors>& forecast,
                                 const normal::Truncated& part, int slices) {
    Belief<factors> result;
    result.log_weight = belief.log_weight + part.log_mass;
    result.pack = belief.pack;
    result.splits = belief.splits * slices;
    const Doubles shift = part.mean * forecast.precision;
    const Doubles shrink = (1.0 - part.variance) * forecast.precision * forecast.precision;
#pragma GCC unroll 16
    for (int i = 0; i < factors; ++i) {
      result.mean[i] = belief.mean[i] + (shift * forecast.covariance[i]);
      const Doubles scaled = shrink * forecast.covariance[i];
#pragma GCC unroll 16
      for (int j = 0; j <= i; ++j) {
        const int ij = Belief<factors>::at(i, j);
        result.covariance[ij] = belief.covariance[ij] - (scaled * forecast.covariance[j]);
      }
    }
    return result;
  }

  const View* view_ = nullptr;
  const Plan* plan_ = nullptr;
  std::vector<Piece> pieces_;
  Doubles heeded_{};  // 1 in the lanes that decide the slicing, and 0 in the others
  Doubles strongest_{};
  std::vector<Doubles> signals_, rough_;  // per pack, from the first pass
  std::vector<Belief<factors>>* beliefs_ = nullptr;
  std::vector<Doubles>* terms_ = nullptr;
};

}  // namespace finetti
