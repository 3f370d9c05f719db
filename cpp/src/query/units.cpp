// New units: a component and its factors given the condition, then each variate on its own.
#include <Eigen/Cholesky>
#include <optional>

#include "factor_counts.hpp"
#include "numerics/random.hpp"
#include "parallel.hpp"
#include "query/conditioned.hpp"
#include "sticks.hpp"

namespace finetti {
namespace {

template <int factors>
class UnitMaker {
 public:
  UnitMaker(const Posterior& posterior, const Planned& conditions)
      : model_(posterior.model), conditions_(conditions.events), mixture_(posterior, conditions) {}

  void begin_unit(int draw, int row, Random& random) {
    row_ = row;
    if (mixture_.select(draw, row)) {
      cumulative_.clear();
      double total = 0;
      for (const Doubles log_weights : mixture_.log_weights()) {
        const Doubles weights = simd::exp(log_weights);
        for (int i = 0; i < simd::double_lanes; ++i) cumulative_.push_back(total += weights[i]);
      }
      roots_.assign(factors > 0 ? cumulative_.size() : 0, {});
    }
    const int chosen = 1 + segment_of(cumulative_, random.uniform() * cumulative_.back());
    const auto& belief = mixture_.beliefs()[chosen / lanes];
    const int lane = lane_ = chosen % lanes;
    pack_ = belief.pack;
    if constexpr (factors > 0) {
      std::optional<Square>& root = roots_[chosen];
      if (!root) root = covariance_root(belief, lane);
      for (int i = 0; i < factors; ++i) factors_[i] = random.normal();
      factors_ = root->lazyProduct(factors_).eval();
      for (int i = 0; i < factors; ++i) factors_[i] += belief.mean[i][lane];
    }
  }

  // A number that the condition leaves free is still on its latent coordinate.
  double value(int v, Random& random) {
    const Variate& variate = model_.variates()[v];
    const int code = conditions_.columns[v].code(row_);
    if (code == anything) return free_value(variate, random);
    const Cell cell = conditions_.columns[v].cell(code);
    if (variate.kind == Kind::normal) return value_within(variate, cell, random);
    const std::vector<int> levels = levels_in(cell, variate.levels);
    return levels[random.choose(static_cast<int>(levels.size()),
                                [&](int i) { return log_level_probability(variate, levels[i]); })];
  }

 private:
  static constexpr int lanes = DrawView<factors>::lanes;
  using Square = Eigen::Matrix<double, factors, factors>;

  static Square covariance_root(const Belief<factors>& belief, int lane) {
    const Square covariance = Square::NullaryExpr([&](Eigen::Index i, Eigen::Index j) {
      const int at = Belief<factors>::at(static_cast<int>(i), static_cast<int>(j));
      return belief.covariance[at][lane] + (i == j ? 1e-6 : 0.0);
    });
    return covariance.llt().matrixL();
  }

  [[nodiscard]] double parameter(int p) const {
    return mixture_.view().value(p, (pack_ * lanes) + lane_);
  }
  [[nodiscard]] double deviation(int c) const {
    return std::sqrt(mixture_.view().terms(c, pack_).noise_variance[lane_]);
  }
  [[nodiscard]] double mean(int c) const {
    const auto& terms = mixture_.view().terms(c, pack_);
    double sum = terms.mean[lane_];
    for (int i = 0; i < factors; ++i) sum += terms.loadings[i][lane_] * factors_[i];
    return sum;
  }

  double free_value(const Variate& variate, Random& random) const {
    const auto latent = [&](int c) { return mean(c) + (deviation(c) * random.normal()); };
    if (variate.kind == Kind::normal) return latent(variate.first_coordinate);
    int j = 0;
    if (variate.kind == Kind::sticks) {
      while (j < variate.levels - 1 && latent(variate.first_coordinate + j) > variate.scores[j])
        ++j;
      return variate.order[j];
    }
    for (double left = random.uniform(); j < variate.levels - 1; ++j) {
      left -= std::exp(parameter(variate.first_parameter + j));
      if (left < 0) break;
    }
    return j;
  }

  double value_within(const Variate& variate, Cell cell, Random& random) const {
    const auto margin = mixture_.view().margin(variate);
    const double centre = mean(variate.first_coordinate);
    const double scale = deviation(variate.first_coordinate);
    const Piece piece = cell[random.choose(static_cast<int>(cell.size()), [&](int i) {
      return normal::log_mass(margin.to_latent(cell[i]), centre, scale);
    })];
    const Piece latent = margin.to_latent(piece);
    const double z =
        random.normal_between((latent.low - centre) / scale, (latent.high - centre) / scale);
    // An edge belongs to the next cell as much as to this one.
    const double inset = 1e-6 * std::min(1.0, piece.high - piece.low);
    return std::clamp(margin.from_latent(centre + (scale * z)), piece.low + inset,
                      piece.high - inset);
  }

  [[nodiscard]] double log_level_probability(const Variate& variate, int level) const {
    if (variate.kind == Kind::categorical) return parameter(variate.first_parameter + level);
    return log_stick_probability(variate, level, [&](int c, Piece piece) {
      return normal::log_mass(piece, mean(c), deviation(c));
    });
  }

  const Model& model_;
  const Events& conditions_;
  Conditioned<factors> mixture_;
  std::vector<double> cumulative_;
  std::vector<std::optional<Square>> roots_;
  Eigen::Matrix<double, factors, 1> factors_;
  int row_ = 0;
  int pack_ = 0;
  int lane_ = 0;
};

}  // namespace

Table<double> sample(const Posterior& posterior, std::span<const int> variates, const Events& x,
                     const Order& order, int threads) {
  check(posterior);
  const auto all_below = [](auto indices, int limit) {
    return std::ranges::all_of(indices, [&](int i) { return i >= 0 && i < limit; });
  };
  require(order.draws.size() == order.rows.size() && all_below(order.draws, posterior.draws()) &&
              all_below(order.rows, x.rows) && all_below(variates, posterior.model.size()),
          "an index of a draw, a row or a variate is out of range");
  const Planned conditions(posterior.model, x, Role::condition);
  const auto units = static_cast<int>(order.draws.size());
  Table<double> values(variates.size(), units);

  const auto is_free = [&](int v, int unit) {
    return x.columns[v].code(order.rows[unit]) == anything;
  };
  constexpr int units_per_task = 256;
  with_factors(posterior.model.factors(), [&](auto factors) {
    in_parallel(simd::packs_for(units, units_per_task), threads, [&] {
      return [&, maker = UnitMaker<factors()>(posterior, conditions)](int task) mutable {
        Random random({order.seed, static_cast<std::uint64_t>(task), 0x9e3779b97f4a7c15});
        const int end = std::min(units, (task + 1) * units_per_task);
        for (int unit = task * units_per_task; unit < end; ++unit) {
          maker.begin_unit(order.draws[unit], order.rows[unit], random);
          for (Eigen::Index i = 0; i < values.rows(); ++i) {
            values(i, unit) = maker.value(variates[i], random);
          }
        }
        // Margins are undone afterwards, for each run of units from one draw.
        for (Eigen::Index i = 0; i < values.rows(); ++i) {
          const int v = variates[i];
          const Variate& variate = posterior.model.variates()[v];
          for (int unit = task * units_per_task; unit < end && !variate.knots.empty();) {
            const int start = unit++;
            if (!is_free(v, start)) continue;
            while (unit < end && order.draws[unit] == order.draws[start] && is_free(v, unit))
              ++unit;
            margin_in(posterior, order.draws[start], variate)
                .from_latent(std::span(&values(i, start), unit - start));
          }
        }
      };
    });
  });
  return values;
}

}  // namespace finetti
