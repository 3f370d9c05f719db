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
        .log_weight = log_weight, .mean = {}, .covariance = {}, .pack = pack, .room = 150};
    for (int i = 0; i < factors; ++i) belief.covariance[at(i, i)] = simd::all(1.0);
    return belief;
  }

  Doubles log_weight;
  std::array<Doubles, factors> mean;
  std::array<Doubles, factors*(factors + 1) / 2> covariance;
  int pack;
  int room;  // into how many beliefs slicing may still turn this one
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

  // Appends the beliefs that the planned event leaves, weighted by its probability.
  void condition(const Belief<factors>& belief, std::vector<Belief<factors>>& beliefs) {
    beliefs_ = &beliefs;
    terms_ = nullptr;
    descend(belief, plan_->start);
  }

  // Appends log terms that sum to the belief's weight times the event's probability.
  void integrate(const Belief<factors>& belief, std::vector<Doubles>& terms) {
    terms_ = &terms;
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
    const int slices = slices_for(belief, forecast, whole);
    if (slices == 1) {
      descend(updated(belief, forecast, whole, slices), next);
      return;
    }
    // Equal slices over the bulk of the truncated normal; the outer two take in the rest.
    const Doubles low = (piece.low - forecast.mean) * forecast.precision;
    const Doubles high = (piece.high - forecast.mean) * forecast.precision;
    const Doubles reach = (1.6 + (0.1 * slices)) * simd::sqrt(whole.variance);
    const Doubles start = simd::max(low, whole.mean - reach);
    const Doubles width =
        (simd::min(high, whole.mean + reach) - start) / static_cast<double>(slices);
    Doubles from = low;
    for (int slice = 1; slice <= slices; ++slice) {
      const Doubles to = slice == slices ? high : start + (width * static_cast<double>(slice));
      descend(updated(belief, forecast, normal::truncate(from, to, to - from), slices), next);
      from = to;
    }
  }

  [[nodiscard]] int slices_for(const Belief<factors>& belief, const Forecast<factors>& forecast,
                               const normal::Truncated& whole) const {
    const int most = std::min(plan_->most_slices, belief.room);
    if (most < 2) return 1;
    const Doubles signal =
        whole.variance * forecast.shared_variance / (forecast.noise * forecast.noise);
    // A lane whose moments have lost their digits, far out in a tail, must stay whole.
    if (simd::largest(simd::abs(whole.mean)) > 1e4) return 1;
    const double strongest = simd::largest(belief.log_weight > -infinity ? signal : Doubles{});
    return static_cast<int>(
        std::clamp<double>(std::ceil(std::sqrt(strongest) / plan_->slice_width), 1, most));
  }

  static Belief<factors> updated(const Belief<factors>& belief, const Forecast<factors>& forecast,
                                 const normal::Truncated& part, int slices) {
    Belief<factors> result;
    result.log_weight = belief.log_weight + part.log_mass;
    result.pack = belief.pack;
    result.room = belief.room / slices;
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
  std::vector<Belief<factors>>* beliefs_ = nullptr;
  std::vector<Doubles>* terms_ = nullptr;
};

}  // namespace finetti
