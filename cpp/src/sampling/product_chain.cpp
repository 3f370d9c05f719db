// The product model's sampler: within a component, all variates are independent.
#include <numbers>
#include <utility>

#include "sampling/latent_block.hpp"
#include "sampling/tabulated.hpp"

namespace finetti {
namespace {

using simd::Floats;

// Latent values mix slowly in wide cells, so where a variate has few, labels are drawn from the
// cells' own probabilities.
bool is_tabulated(const Variate& variate, const Column& column) {
  return variate.kind == Kind::categorical || column.cells() <= 24;
}

std::vector<int> tabulated_variates(const Model& model, const Events& data) {
  std::vector<int> found;
  for (int v = 0; v < model.size(); ++v) {
    if (is_tabulated(model.variates()[v], data.columns[v])) found.push_back(v);
  }
  return found;
}

struct ProductData {
  ProductData(Model model_, Events data_, ProductPrior prior_)
      : model(std::move(model_)),
        data(std::move(data_)),
        prior(prior_),
        lines(data, tabulated_variates(model, data)),
        low(data.rows, model.coordinates()),
        high(data.rows, model.coordinates()),
        observed(low.size() + simd::float_lanes) {
    for (int v = 0; v < model.size(); ++v) {
      const Variate& variate = model.variates()[v];
      if (variate.kind == Kind::normal && !is_tabulated(variate, data.columns[v])) {
        scored.push_back(variate.first_coordinate);
      }
    }
    for (int row = 0; row < data.rows; ++row) {
      for (int v = 0; v < model.size(); ++v) {
        if (model.variates()[v].kind == Kind::normal) add_cell(row, v);
      }
    }
  }

  void add_cell(int row, int v) {
    const int c = model.variates()[v].first_coordinate;
    const int code = data.columns[v].code(row);
    Piece piece{.low = 0, .high = 0};
    if (code != anything) {
      const Cell cell = data.columns[v].cell(code);
      require(!cell.empty(), "a training cell is impossible");
      if (cell.size() > 1) split_cells.push_back({.row = row, .variate = v});
      piece = cell.front();
    }
    low(row, c) = latent_float(piece.low);
    high(row, c) = latent_float(piece.high);
    observed[(row * low.cols()) + c] = code == anything ? 0 : 1;
    has_intervals |= !piece.is_point();
  }

  Model model;
  Events data;
  ProductPrior prior;
  TableLines lines;
  Table<float> low, high;       // rows by coordinates
  std::vector<float> observed;  // likewise: 1 or 0
  std::vector<int> scored;      // the coordinates that are not tabulated
  std::vector<SplitCell> split_cells;
  bool has_intervals = false;
};

class ProductChain final : public MixtureChain {
 public:
  ProductChain(std::shared_ptr<const ProductData> shared, const WeightPrior& weights,
               const Seed& seed)
      : MixtureChain(shared->model, weights,
                     {.rows = shared->data.rows, .components = 16, .negligible = 1e-2}, seed),
        shared_(std::move(shared)),
        model_(shared_->model),
        width_(model_.coordinates()),
        least_angle_(std::atan(shared_->prior.least_deviation / shared_->prior.deviation_scale)),
        tabulated_(model_, shared_->data, shared_->lines, mixture_.capacity()),
        block_(width_),
        latent_(shared_->low.size() + simd::float_lanes),
        means_(Table<float>::Zero(mixture_.capacity(), simd::padded(width_))),
        deviations_(Table<float>::Ones(mixture_.capacity(), simd::padded(width_))),
        moments_(mixture_.capacity() * packs()),
        normals_(mixture_.capacity() / simd::float_lanes * shared_->scored.size()) {
    std::copy_n(shared_->low.data(), shared_->low.size(), latent_.begin());
  }

 private:
  struct Moments {  // of a pack of coordinates' latent values, about the component's old mean
    simd::Doubles count, sum, squares;
  };
  struct Normals {  // one coordinate of a pack of components
    Floats mean, steepness, log_height;
  };

  [[nodiscard]] std::size_t at(int row) const { return static_cast<std::size_t>(row) * width_; }

  [[nodiscard]] std::size_t packs() const { return simd::packs_for(width_, simd::double_lanes); }

  void update_occupied() override {
    for (int k = 0; k < mixture_.occupied(); ++k) {
      for (int c = 0; c < width_; ++c) {
        means_(k, c) = static_cast<float>(parameters_(model_.mean(c), k));
        deviations_(k, c) = static_cast<float>(parameters_(model_.deviation(c), k));
      }
    }
    if (shared_->has_intervals) draw_latent_values();
    sum_moments();
    for (int k = 0; k < mixture_.occupied(); ++k) {
      for (int c = 0; c < width_; ++c) update_normal(k, c);
    }
    tabulated_.update(mixture_, parameters_, random_);
  }

  void draw_latent_values() {
    auto split = shared_->split_cells.begin();
    for (int start = 0; start < mixture_.rows(); start += block_.rows) {
      const int rows = std::min(block_.rows, mixture_.rows() - start);
      for (int i = 0; i < rows; ++i) {
        const int k = mixture_.label(start + i);
        for (int c = 0; c < width_; c += simd::float_lanes) {
          simd::store(&block_.mean[at(i) + c], simd::load(&means_(k, c)));
          simd::store(&block_.deviation[at(i) + c], simd::load(&deviations_(k, c)));
        }
      }
      std::copy_n(&shared_->low(start, 0), at(rows), block_.low.begin());
      std::copy_n(&shared_->high(start, 0), at(rows), block_.high.begin());
      for (; split != shared_->split_cells.end() && split->row < start + rows; ++split) {
        const Column& column = shared_->data.columns[split->variate];
        const Cell cell = column.cell(column.code(split->row));
        const auto i = at(split->row - start) + model_.variates()[split->variate].first_coordinate;
        const Piece piece = cell[random_.choose(static_cast<int>(cell.size()), [&](int j) {
          return normal::log_mass(cell[j], block_.mean[i], block_.deviation[i]);
        })];
        block_.low[i] = latent_float(piece.low);
        block_.high[i] = latent_float(piece.high);
      }
      block_.draw(random_, rows * width_, &latent_[at(start)]);
    }
  }

  void sum_moments() {
    std::fill_n(moments_.begin(), mixture_.occupied() * packs(), Moments{});
    for (int c = 0; c < width_; c += simd::double_lanes) {
      for (int row = 0; row < mixture_.rows(); ++row) {
        const int k = mixture_.label(row);
        const simd::Doubles observed = simd::load_doubles(&shared_->observed[at(row) + c]);
        const simd::Doubles offset = observed * (simd::load_doubles(&latent_[at(row) + c]) -
                                                 simd::load_doubles(&means_(k, c)));
        Moments& moments = moments_[(k * packs()) + (c / simd::double_lanes)];
        moments.count += observed;
        moments.sum += offset;
        moments.squares += offset * offset;
      }
    }
  }

  // A half-Cauchy deviation has an inverse-gamma variance with a gamma scale, so all is conjugate.
  void update_normal(int k, int c) {
    const ProductPrior& prior = shared_->prior;
    const Moments& moments = moments_[(k * packs()) + (c / simd::double_lanes)];
    const int lane = c % simd::double_lanes;
    const auto [count, sum, squares] =
        std::array{moments.count[lane], moments.sum[lane], moments.squares[lane]};
    double& mean = parameters_(model_.mean(c), k);
    double& deviation = parameters_(model_.deviation(c), k);
    const auto inverse_square = [](double x) { return 1 / (x * x); };

    const double precision = inverse_square(deviation);
    const double variance = 1 / (inverse_square(prior.mean_scale) + (count * precision));
    mean = (variance * precision * (sum + (count * means_(k, c)))) +
           (std::sqrt(variance) * random_.normal());
    const double shift = mean - means_(k, c);
    const double residual = std::max(0.0, squares - (2 * shift * sum) + (count * shift * shift));
    const double scale =
        -std::log(random_.uniform()) / (precision + inverse_square(prior.deviation_scale));
    deviation = 1 / std::sqrt(random_.gamma_below(0.5 * (1 + count), scale + (0.5 * residual),
                                                  inverse_square(prior.least_deviation)));
  }

  void draw_from_prior(Random& random, Components components) const override {
    const ProductPrior& prior = shared_->prior;
    for (int k = 0; k < components.cols(); ++k) {
      for (int c = 0; c < width_; ++c) {
        components(model_.mean(c), k) = prior.mean_scale * random.normal();
        components(model_.deviation(c), k) =
            prior.deviation_scale *
            std::tan(std::lerp(least_angle_, std::numbers::pi / 2, random.uniform()));
      }
    }
    tabulated_.draw_from_prior(random, components);
  }

  void allocate_rows() override {
    tabulated_.fill_table(parameters_, mixture_.active());
    const std::vector<int>& scored = shared_->scored;
    auto next = normals_.begin();
    for (int k = 0; k < mixture_.active(); k += simd::float_lanes) {
      for (const int c : scored) {
        const Floats deviation = simd::load_floats(&parameters_(model_.deviation(c), k));
        *next++ = {.mean = simd::load_floats(&parameters_(model_.mean(c), k)),
                   .steepness = (0.5F * std::numbers::sqrt2_v<float>) / deviation,
                   .log_height = -simd::log(deviation)};
      }
    }
    mixture_.allocate(random_, [&](int row, int k) {
      Floats score = tabulated_.score(row, k);
      const Normals* normals = normals_.data() + (k / simd::float_lanes * scored.size());
      for (const int c : scored) {
        const Floats distance = (latent_[at(row) + c] - normals->mean) * normals->steepness;
        score += shared_->observed[at(row) + c] * (normals->log_height - (distance * distance));
        ++normals;
      }
      return score;
    });
  }

  std::shared_ptr<const ProductData> shared_;
  const Model& model_;
  int width_;           // the number of latent coordinates
  double least_angle_;  // whose tangent is the floor under a standard Cauchy deviation
  Tabulated tabulated_;
  LatentBlock block_;
  std::vector<float> latent_;        // rows by coordinates
  Table<float> means_, deviations_;  // components by coordinates
  std::vector<Moments> moments_;     // components by packs of coordinates
  std::vector<Normals> normals_;     // packs of components by scored coordinates
};

}  // namespace

Chains start_chains(const Model& model, const Events& data, const WeightPrior& weights,
                    const ProductPrior& prior, std::span<const Seed> seeds) {
  require(model.factors() == 0, "the product model has no factors");
  model.check(data);
  return chains_sharing<ProductChain>(std::make_shared<const ProductData>(model, data, prior),
                                      weights, seeds);
}

}  // namespace finetti
