// The factor model's sampler. A sweep draws the latent values given the factors; the components and
// their shared values; the weights; each row's component and factors; and the margins.
#include <utility>

#include "sampling/factor/data.hpp"
#include "sampling/factor/hierarchy.hpp"
#include "sampling/factor/projections.hpp"

namespace finetti {
namespace {

using simd::Floats;

double tune(const FactorPrior& prior, std::size_t i, double otherwise) {
  return i < prior.tuning.size() && prior.tuning[i] >= 0 ? prior.tuning[i] : otherwise;
}

class FactorChain final : public MixtureChain {
 public:
  FactorChain(std::shared_ptr<const FactorData> shared, const WeightPrior& weights,
              const Seed& seed)
      : MixtureChain(shared->model, weights,
                     {.rows = shared->data.rows,
                      .components = int(tune(shared->prior, 0, weights.components)),
                      .negligible = 1},
                     seed),
        shared_(std::move(shared)),
        model_(shared_->model),
        width_(model_.coordinates()),
        factor_count_(model_.factors()),
        tabulated_(model_, shared_->data, shared_->lines, mixture_.capacity()),
        margins_(model_, shared_->prior.roughness),
        hierarchy_(model_, shared_->prior, mixture_.capacity()),
        projections_(model_, mixture_.capacity()),
        sums_(model_, mixture_.capacity()),
        block_(width_),
        terms_(Table<float>::Zero(sums_.residuals.rows(), sums_.residuals.cols())),
        latent_(at(mixture_.rows()) + simd::float_lanes),
        factors_(factors_at(mixture_.rows()) + simd::float_lanes),
        noise_(simd::packs_for(block_.rows * factor_count_, simd::float_lanes)) {
    for (float& factor : factors_) factor = static_cast<float>(random_.normal());
  }

 private:
  [[nodiscard]] std::size_t at(int row) const { return static_cast<std::size_t>(row) * width_; }
  [[nodiscard]] std::size_t factors_at(int row) const {
    return static_cast<std::size_t>(row) * factor_count_;
  }

  template <class Work>
  void for_each_block(const Work& work) {
    for (int start = 0; start < mixture_.rows(); start += block_.rows) {
      work(start, std::min(block_.rows, mixture_.rows() - start));
    }
  }

  // Laid out like the sums: a line for each term, then one for the deviations.
  void copy_terms(int components) {
    for (int k = 0; k < components; ++k) {
      for (int c = 0; c < width_; ++c) {
        const auto copy = [&](int term, int p) {
          terms_(sums_.line(k, term), c) = static_cast<float>(parameters_(p, k));
        };
        copy(0, model_.mean(c));
        for (int i = 0; i < factor_count_; ++i) copy(i + 1, model_.loading(c, i));
        copy(sums_.terms, model_.deviation(c));
      }
    }
  }

  // The means and deviations of a block's latent values, given the factors.
  void predict(int start, int rows) {
    with_factors(factor_count_, [&](auto factors) {
      const auto stride = terms_.cols();
      for (int i = 0; i < rows; ++i) {
        const float* factor = &factors_[factors_at(start + i)];
        const float* terms = terms_.data() + (sums_.line(mixture_.label(start + i), 0) * stride);
        for (int c = 0; c < width_; c += simd::float_lanes) {
          Floats mean = simd::load(terms + c);
          for (int j = 0; j < factors(); ++j)
            mean += factor[j] * simd::load(terms + ((j + 1) * stride) + c);
          simd::store(&block_.mean[at(i) + c], mean);
          simd::store(&block_.deviation[at(i) + c],
                      simd::load(terms + ((factors() + 1) * stride) + c));
        }
      }
    });
  }

  void set_bounds(const Bounds* bounds, std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      block_.low[first + i] = margins_.latent(bounds[i].low);
      block_.high[first + i] = margins_.latent(bounds[i].high);
    }
  }

  void choose_piece(SplitCell split, int start) {
    const Variate& variate = model_.variates()[split.variate];
    const Column& column = shared_->data.columns[split.variate];
    const std::vector<Piece> pieces = alternatives(variate, column.cell(column.code(split.row)));
    const std::size_t first = at(split.row - start) + variate.first_coordinate;
    std::vector<Bounds> bounds(width_);
    const auto take = [&](int j) {
      shared_->confine(split.variate, pieces[j], bounds.data());
      set_bounds(&bounds[variate.first_coordinate], first, variate.coordinates());
      double log_mass = 0;
      for (std::size_t i = first; i < first + variate.coordinates(); ++i) {
        log_mass +=
            normal::log_mass({block_.low[i], block_.high[i]}, block_.mean[i], block_.deviation[i]);
      }
      return log_mass;
    };
    take(random_.choose(static_cast<int>(pieces.size()), take));
  }

  void add_to_sums(int start, int rows) {
    with_factors(factor_count_, [&](auto factors) {
      for (int i = 0; i < rows; ++i) {
        std::array<float, factors()> factor;
        std::copy_n(&factors_[factors_at(start + i)], factors(), factor.begin());
        const int line = sums_.line(mixture_.label(start + i), 0);
        const auto add = [&](Table<float>& sums, int column, Floats values) {
          float* sum = &sums(line, column);
          const auto stride = sums.cols();
          simd::store(sum, simd::load(sum) + values);
#pragma GCC unroll 16
          for (const float regressor : factor) {
            sum += stride;
            simd::store(sum, simd::load(sum) + (regressor * values));
          }
          simd::store(sum + stride, simd::load(sum + stride) + (values * values));
        };
        for (int c = 0; c < width_; c += simd::float_lanes) {
          add(sums_.residuals, c,
              simd::load(&latent_[at(start + i) + c]) - simd::load(&block_.mean[at(i) + c]));
        }
        for (int j = 0; j < factors(); j += simd::float_lanes) {
          add(sums_.factors, j, simd::load(&factors_[factors_at(start + i) + j]));
        }
      }
    });
  }

  void update_occupied() override {
    copy_terms(mixture_.occupied());
    sums_.clear(mixture_.occupied());
    auto split = shared_->split_cells.begin();
    for_each_block([&](int start, int rows) {
      predict(start, rows);
      set_bounds(shared_->bounds.data() + at(start), 0, at(rows));
      for (; split != shared_->split_cells.end() && split->row < start + rows; ++split) {
        choose_piece(*split, start);
      }
      block_.draw(random_, rows * width_, &latent_[at(start)]);
      add_to_sums(start, rows);
    });
    const double cool = tune(shared_->prior, 3, 0);
    hierarchy_.floor = sweeps() < cool
                           ? 0.5 * std::pow(shared_->prior.least_deviation / 0.5, sweeps() / cool)
                           : shared_->prior.least_deviation;
    hierarchy_.update(sums_, mixture_, parameters_, random_);
    tabulated_.update(mixture_, parameters_, random_);
  }

  void draw_from_prior(Random& random, Component component) const override {
    hierarchy_.draw_from_prior(random, component);
    tabulated_.draw_from_prior(random, component);
  }

  // Random labels make all components alike, and they would part only slowly.
  void scatter_components() {
    for (int k = 0; k < mixture_.active(); ++k) {
      const float* latent = &latent_[at(random_.below(mixture_.rows()))];
      for (int c = 0; c < width_; ++c) parameters_(model_.mean(c), k) = latent[c];
    }
  }

  void allocate_rows() override {
    if (sweeps() + 1 == tune(shared_->prior, 2, 10)) scatter_components();
    tabulated_.fill_table(parameters_, mixture_.active());
    projections_.prepare(parameters_, mixture_.active());
    with_factors(factor_count_, [&](auto factors) {
      mixture_.allocate(random_, [&](int row, int k) {
        return tabulated_.score(row, k) + projections_.score<factors()>(&latent_[at(row)], k);
      });
    });
    for_each_block([&](int start, int rows) {
      random_.fill_normal(
          std::span(noise_).first(simd::packs_for(rows * factor_count_, simd::float_lanes)));
      const auto* noise = reinterpret_cast<const float*>(noise_.data());
      for (int i = 0; i < rows; ++i) {
        projections_.draw_factors(&latent_[at(start + i)], mixture_.label(start + i),
                                  noise + factors_at(i), &factors_[factors_at(start + i)]);
      }
    });
    const int period = int(tune(shared_->prior, 1, 2));
    if (period > 0 && sweeps() % period == period - 1 && sweeps() > tune(shared_->prior, 4, 20))
      update_margins();
  }

  void update_margins() {
    copy_terms(mixture_.active());
    for_each_block([&](int start, int rows) {
      predict(start, rows);
      for (int i = 0; i < rows; ++i) {
        for (const int c : shared_->with_margins) {
          const Bounds& bounds = shared_->bounds[at(start + i) + c];
          if (bounds.low.segment == 0) continue;
          const float deviation = block_.deviation[at(i) + c];
          margins_.add(bounds.low, bounds.high, latent_[at(start + i) + c], block_.mean[at(i) + c],
                       1 / (deviation * deviation));
        }
      }
    });
    margins_.update(random_);
  }

  [[nodiscard]] std::vector<double> cutpoints() const override { return margins_.cutpoints(); }

  void model_fields(Archive& archive) override {
    archive.array("factors", factors_);
    hierarchy_.fields(archive);
    margins_.fields(archive);
    tabulated_.fields(archive);
  }

  std::shared_ptr<const FactorData> shared_;
  const Model& model_;
  int width_;  // the number of latent coordinates
  int factor_count_;
  Tabulated tabulated_;
  Margins margins_;
  Hierarchy hierarchy_;
  Projections projections_;
  RegressionSums sums_;
  LatentBlock block_;
  Table<float> terms_;
  std::vector<float> latent_;   // rows by coordinates
  std::vector<float> factors_;  // rows by factors
  std::vector<Floats> noise_;   // for a block's factors
};

}  // namespace

Chains start_chains(const Model& model, const Events& data, const WeightPrior& weights,
                    const FactorPrior& prior, std::span<const Seed> seeds) {
  require(model.factors() > 0, "the factor model needs factors");
  model.check(data);
  return chains_sharing<FactorChain>(std::make_shared<const FactorData>(model, data, prior),
                                     weights, seeds);
}

}  // namespace finetti
