// The factor model's sampler. A sweep draws the latent values given the factors; the components and
// their shared values; the weights; each row's component and factors; and the margins.
#include <numeric>
#include <utility>

#include "sampling/factor/coarse_move.hpp"
#include "sampling/factor/data.hpp"
#include "sampling/factor/hierarchy.hpp"
#include "sampling/factor/margin_check.hpp"
#include "sampling/factor/projections.hpp"

namespace finetti {
namespace {

using simd::Floats;

// A chain first settles, by steps that are not Gibbs's. It starts with too many components, since
// they die more easily than they take root: the rows are split by their coarse cells, and later by
// their latent values. The floor under the noise sinks slowly, so that broad structure is found
// before fine detail fixes it.
constexpr int settling_sweeps = 200;
constexpr int first_splitting_sweep = 20;  // the margins start to move then too
constexpr double first_least_deviation = 0.5;

std::vector<int> all_coordinates(const Model& model) {
  std::vector<int> all(model.coordinates());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

class FactorChain final : public MixtureChain {
 public:
  FactorChain(std::shared_ptr<const FactorData> shared, const WeightPrior& weights,
              const Seed& seed)
      : MixtureChain(shared->model, weights,
                     {.rows = shared->data.rows, .components = 1, .negligible = 1}, seed),
        shared_(std::move(shared)),
        model_(shared_->model),
        width_(model_.coordinates()),
        factor_count_(model_.factors()),
        tabulated_(model_, shared_->data, shared_->lines, mixture_.capacity()),
        margins_(model_, shared_->prior.roughness),
        hierarchy_(model_, shared_->prior, mixture_.capacity()),
        projections_(model_, all_coordinates(model_), mixture_.capacity()),
        predictor_(model_, mixture_.capacity()),
        coarse_move_(*shared_, mixture_.capacity()),
        sums_(model_, mixture_.capacity()),
        block_(width_),
        factors_(factors_at(mixture_.rows()) + simd::float_lanes),
        noise_(simd::packs_for(block_.rows * factor_count_, simd::float_lanes)) {
    for (float& factor : factors_) factor = static_cast<float>(random_.normal());
    split_by_cells();
  }

  void rest() override { shared_->spare.give_back(latent_); }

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

  void predict(int start, int rows) {
    with_factors(factor_count_, [&](auto factors) {
      for (int i = 0; i < rows; ++i) {
        predictor_.predict<factors()>(mixture_.label(start + i), &factors_[factors_at(start + i)],
                                      &block_.mean[at(i)], &block_.deviation[at(i)]);
      }
    });
  }

  void set_bounds(int start, int rows) {
    const Bounds* bounds = shared_->bounds.data() + at(start);
    for (std::size_t i = 0; i < at(rows); ++i) {  // as for sticks, which have no margin
      block_.low[i] = bounds[i].low.fraction;
      block_.high[i] = bounds[i].high.fraction;
    }
    for (const int v : shared_->with_margins) {
      for (std::size_t i = model_.variates()[v].first_coordinate; i < at(rows); i += width_) {
        set_bounds(i, bounds[i]);
      }
    }
  }

  void set_bounds(std::size_t cell, Bounds bounds) {
    block_.low[cell] = margins_.latent(bounds.low);
    block_.high[cell] = margins_.latent(bounds.high);
  }

  void choose_piece(SplitCell split, int start) {
    const Variate& variate = model_.variates()[split.variate];
    const Column& column = shared_->data.columns[split.variate];
    const std::vector<Piece> pieces = alternatives(variate, column.cell(column.code(split.row)));
    const std::size_t first = at(split.row - start) + variate.first_coordinate;
    std::vector<Bounds> bounds(width_);
    const auto take = [&](int j) {
      shared_->confine(split.variate, pieces[j], bounds.data());
      double log_mass = 0;
      for (std::size_t i = first; i < first + variate.coordinates(); ++i) {
        set_bounds(i, bounds[variate.first_coordinate + i - first]);
        log_mass +=
            normal::log_mass({block_.low[i], block_.high[i]}, block_.mean[i], block_.deviation[i]);
      }
      return log_mass;
    };
    take(random_.choose(static_cast<int>(pieces.size()), take));
  }

  [[nodiscard]] double least_deviation() const {
    const double least = shared_->prior.least_deviation;
    const double to_go = std::max(0.0, 1 - (static_cast<double>(sweeps()) / settling_sweeps));
    return least * std::pow(std::max(1.0, first_least_deviation / least), to_go);
  }

  void split_by_cells() {
    for (int round = 0; round < 200 && mixture_.rows() > 0; ++round) {
      const int chosen = random_.below(mixture_.rows());
      const auto cells = shared_->coarse_cells_of(chosen);
      if (cells.empty()) continue;
      const int cell = cells[random_.below(static_cast<int>(cells.size()))];
      mixture_.split(mixture_.label(chosen), parameters_, [&](int row) {
        return std::ranges::count(shared_->coarse_cells_of(row), cell) > 0;
      });
    }
  }

  void split_by_latent_values() {
    if (at(mixture_.rows()) == 0) return;
    mixture_.compact(parameters_);
    for (int round = 0; round < 4; ++round) {
      const int k = mixture_.label(random_.below(mixture_.rows()));
      const int c = random_.below(width_);
      const double mean = parameters_(model_.mean(c), k);
      mixture_.split(k, parameters_, [&](int row) { return latent_[at(row) + c] > mean; });
    }
  }

  void update_occupied() override {
    if (latent_.empty()) latent_ = shared_->spare.take(at(mixture_.rows()) + simd::float_lanes);
    predictor_.prepare(parameters_, mixture_.occupied());
    sums_.clear(mixture_.occupied());
    auto split = shared_->split_cells.begin();
    for_each_block([&](int start, int rows) {
      predict(start, rows);
      set_bounds(start, rows);
      for (; split != shared_->split_cells.end() && split->row < start + rows; ++split) {
        choose_piece(*split, start);
      }
      block_.draw(random_, rows * width_, &latent_[at(start)]);
      sums_.add({.labels = std::span(mixture_.labels()).subspan(start, rows),
                 .latent = &latent_[at(start)],
                 .means = block_.mean.data(),
                 .factors = &factors_[factors_at(start)]});
    });
    hierarchy_.set_least_deviation(least_deviation());
    hierarchy_.update(sums_, mixture_, parameters_, random_);
    tabulated_.update(mixture_, parameters_, random_);
  }

  void draw_from_prior(Random& random, Components components) const override {
    for (int k = 0; k < components.cols(); ++k) hierarchy_.draw_from_prior(random, components, k);
    tabulated_.draw_from_prior(random, components);
  }

  // Two ways of drawing labels take turns, since each is slow where the other is not.
  void allocate_rows() override {
    tabulated_.fill_table(parameters_, mixture_.active());
    projections_.prepare(parameters_, mixture_.active());
    predictor_.prepare(parameters_, mixture_.active());
    const bool even = sweeps() % 2 == 0;
    if (even || shared_->coarse_cells.empty()) {
      draw_labels();
      draw_factors();
      if (!even || sweeps() < first_splitting_sweep) return;
      update_margins();
      if (sweeps() < settling_sweeps && sweeps() % 8 == 0) split_by_latent_values();
    } else {
      draw_factors();
      coarse_move_.apply({.parameters = parameters_,
                          .margins = margins_,
                          .tabulated = tabulated_,
                          .predictor = predictor_,
                          .latent = latent_,
                          .factors = factors_,
                          .mixture = mixture_,
                          .random = random_});
    }
  }

  void draw_labels() {
    with_factors(factor_count_, [&](auto factors) {
      mixture_.allocate(random_, [&](int row, int k) {
        return tabulated_.score(row, k) + projections_.score<factors()>(&latent_[at(row)], k);
      });
    });
  }

  void draw_factors() {
    for_each_block([&](int start, int rows) {
      const int packs = simd::packs_for(rows * factor_count_, simd::float_lanes);
      random_.fill_normal(std::span(noise_).first(packs));
      const auto* noise = reinterpret_cast<const float*>(noise_.data());
      with_factors(factor_count_, [&](auto factors) {
        for (int i = 0; i < rows; ++i) {
          projections_.draw_factors<factors()>(&latent_[at(start + i)], mixture_.label(start + i),
                                               noise + factors_at(i),
                                               &factors_[factors_at(start + i)]);
        }
      });
    });
  }

  void update_margins() {
    for_each_block([&](int start, int rows) {
      predict(start, rows);
      for (int i = 0; i < rows; ++i) {
        for (const int v : shared_->with_margins) {
          const int c = model_.variates()[v].first_coordinate;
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

  void add_margins(Draw& draw, Random& random) const override {
    require(!latent_.empty(), "a draw must follow a sweep, before the chain rests");
    draw.cutpoints = margins_.cutpoints();
    hold_margins_to_data(*shared_, margins_, mixture_, latent_, random, draw);
  }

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
  Predictor predictor_;
  CoarseMove coarse_move_;
  RegressionSums sums_;
  LatentBlock block_;
  std::vector<float> latent_;   // rows by coordinates; empty while the chain rests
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
