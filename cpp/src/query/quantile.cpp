#include "factor_counts.hpp"
#include "query/conditioned.hpp"

namespace finetti {
namespace {

// A latent coordinate's distribution in one draw: a mixture of normals, confined to some pieces.
class LatentDistribution {
 public:
  template <int factors>
  void assign(const Conditioned<factors>& mixture, const Variate& variate, Cell within) {
    normals_.clear();
    Doubles means{};
    Doubles deviations{};
    for (const auto& belief : mixture.beliefs()) {
      const Forecast<factors> forecast(belief, mixture.view(), variate.first_coordinate);
      for (int part = 0; part < mixture.parts; ++part) {
        normals_.push_back({.log_weight = mixture.log_weights()[normals_.size()],
                            .mean = simd::widened(forecast.mean)[part],
                            .precision = simd::widened(forecast.precision)[part]});
        const Doubles weight = simd::exp(normals_.back().log_weight);
        means += weight * normals_.back().mean;
        deviations += weight / normals_.back().precision;
      }
    }
    centre_ = simd::sum(means);
    scale_ = simd::sum(deviations);
    pieces_.clear();
    for (const Piece piece : within)
      pieces_.push_back(mixture.view().margin(variate).to_latent(piece));
    log_total_ = log_mass_below(infinity);
  }

  // Newton's method, falling back on bisection, or on ever longer steps while a side is open.
  double quantile(double p) {
    double low = pieces_.front().low;
    double high = pieces_.back().high;
    double z = std::clamp(centre_, low, high);
    double stride = scale_;
    for (int round = 0; round < 200 && low < high; ++round) {
      const double excess = std::exp(log_mass_below(z) - log_total_) - p;
      if (std::abs(excess) < 1e-9 * std::min(p, 1 - p)) break;
      (excess < 0 ? low : high) = z;
      const double newton = z - (excess / std::exp(log_density(z) - log_total_));
      if (std::isinf(high - low)) {
        z = excess < 0 ? std::min(newton, z + stride) : std::max(newton, z - stride);
        stride *= 2;
      } else {
        const bool trusted = newton > low && newton < high && (round < 8 || round % 2 == 0);
        z = trusted ? newton : 0.5 * (low + high);
        if (high - low < 1e-12 * scale_) break;
      }
    }
    return z;
  }

 private:
  struct Normals {
    Doubles log_weight, mean, precision;
  };

  void add_terms(Piece piece) {
    for (const auto& [log_weight, mean, precision] : normals_) {
      terms_.push_back(log_weight + normal::truncate(piece, mean, precision).log_mass);
    }
  }

  double log_mass_below(double z) {
    terms_.clear();
    for (const Piece piece : pieces_) {
      if (piece.low < z) add_terms({.low = piece.low, .high = std::min(piece.high, z)});
    }
    return simd::log_sum_exp(terms_);
  }

  double log_density(double z) {
    terms_.clear();
    add_terms({.low = z, .high = z});
    return simd::log_sum_exp(terms_);
  }

  std::vector<Normals> normals_;
  std::vector<Piece> pieces_;
  std::vector<Doubles> terms_;
  double centre_ = 0;
  double scale_ = 1;
  double log_total_ = 0;
};

}  // namespace

Table<double> quantile(const Posterior& posterior, int v, std::span<const double> p,
                       const Events& x, int threads) {
  check(posterior);
  const Model& model = posterior.model;
  model.check(x);
  require(v >= 0 && v < model.size() && model.variates()[v].kind == Kind::normal,
          "only a normal variate has quantiles");
  const Variate& variate = model.variates()[v];
  // The variate's own cell confines its distribution exactly, so it is kept out of the condition.
  Events others = x;
  others.columns[v] = {};
  const Planned conditions(model, others, Role::condition);
  const Piece everything;
  const auto within = [&](int row) {
    const int code = x.columns[v].code(row);
    const Cell cell = code == anything ? Cell(&everything, 1) : x.columns[v].cell(code);
    require(!cell.empty(), "a condition is impossible");
    return cell;
  };
  const auto count = static_cast<Eigen::Index>(p.size());
  Table<double> answers(count * x.rows, posterior.draws());

  with_factors(model.factors(), [&](auto factors) {
    for_each_draw(posterior, 1, threads, [&] {
      return [&, mixture = Conditioned<factors()>(posterior, conditions),
              distribution = LatentDistribution()](int draw) mutable {
        for (int j = 0; j < x.rows; ++j) {
          mixture.select(draw, j);
          distribution.assign(mixture, variate, within(j));
          for (Eigen::Index i = 0; i < count; ++i) {
            answers((i * x.rows) + j, draw) =
                mixture.view().margin(variate).from_latent(distribution.quantile(p[i]));
          }
        }
      };
    });
  });
  return answers;
}

}  // namespace finetti
