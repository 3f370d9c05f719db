#include "sampling/factor/coarse_move.hpp"

namespace finetti {
namespace {

using simd::Floats;

constexpr std::size_t cells_per_batch = 512;

Floats log_mass(Floats low, Floats high) {
  const normal::Mirrored<Floats> m(low, high);
  return simd::log(simd::max(m.near_tail - m.far_tail, simd::all(1e-30F))) -
         (0.5F * m.reference * m.reference);
}

}  // namespace

CoarseMove::CoarseMove(const FactorData& data, int capacity)
    : data_(data),
      sharp_(data.model, data.sharp, capacity),
      ends_(data.coarse_cells.size()),
      table_(Table<float>::Zero(std::ssize(data.coarse_cells), capacity)),
      means_(simd::padded(data.model.coordinates())),
      deviations_(means_.size()),
      low_(cells_per_batch + (2 * means_.size()) + simd::float_lanes),
      high_(low_.size()) {}

void CoarseMove::tabulate(const Scene& scene) {
  const Model& model = data_.model;
  for (int cell = 0; cell < table_.rows(); ++cell) {
    const auto [c, bounds] = data_.coarse_cells[cell];
    const auto [low, high] =
        ends_[cell] = {scene.margins.latent(bounds.low), scene.margins.latent(bounds.high)};
    for (int k = 0; k < scene.mixture.active(); k += simd::float_lanes) {
      const auto parameter = [&](int p) { return simd::load_floats(&scene.parameters(p, k)); };
      Floats variance{};
      for (int p = model.deviation(c); p < model.mean(c + 1); ++p)
        variance += parameter(p) * parameter(p);
      const Floats precision = 1.0F / simd::sqrt(variance);
      const Floats mean = parameter(model.mean(c));
      simd::store(&table_(cell, k), log_mass((low - mean) * precision, (high - mean) * precision));
    }
  }
}

void CoarseMove::apply(const Scene& scene) {
  tabulate(scene);
  sharp_.prepare(scene.parameters, scene.mixture.active());
  former_labels_ = scene.mixture.labels();
  const std::size_t width = data_.model.coordinates();
  with_factors(data_.model.factors(), [&](auto factors) {
    scene.mixture.allocate(scene.random, [&](int row, int k) {
      Floats score = scene.tabulated.score(row, k);
      for (const int cell : data_.coarse_cells_of(row)) score += simd::load(&table_(cell, k));
      return score + sharp_.score<factors()>(&scene.latent[row * width], k);
    });
    for (int row = 0; row < scene.mixture.rows(); ++row) {
      if (scene.mixture.label(row) == former_labels_[row]) continue;
      propose<factors()>(scene, row, former_labels_[row]);
      if (cells_ >= cells_per_batch || proposals_.size() >= cells_per_batch) decide(scene);
    }
  });
  decide(scene);
}

template <int factors>
void CoarseMove::propose(const Scene& scene, int row, int former_label) {
  const float* latent = &scene.latent[static_cast<std::size_t>(row) * data_.model.coordinates()];
  const float* former_factors = &scene.factors[static_cast<std::size_t>(row) * factors];
  Proposal& proposal = proposals_.emplace_back();
  proposal.row = row;
  proposal.former_label = former_label;
  proposal.first_cell = cells_;
  const auto scores = sharp_.standard_scores<factors>(latent, former_label, former_factors);
  sharp_.draw_factors<factors>(latent, scene.mixture.label(row), scores.data(),
                               proposal.factors.data());

  const auto add_cells = [&](int k, const float* factor) {
    scene.predictor.predict<factors>(k, factor, means_.data(), deviations_.data());
    for (const int cell : data_.coarse_cells_of(row)) {
      const int c = data_.coarse_cells[cell].coordinate;
      const float precision = 1 / deviations_[c];
      low_[cells_] = (ends_[cell][0] - means_[c]) * precision;
      high_[cells_++] = (ends_[cell][1] - means_[c]) * precision;
    }
  };
  add_cells(former_label, former_factors);
  add_cells(scene.mixture.label(row), proposal.factors.data());
}

void CoarseMove::decide(const Scene& scene) {
  std::vector<float>& log_masses = low_;
  for (std::size_t i = 0; i < cells_; i += simd::float_lanes) {
    simd::store(&log_masses[i], log_mass(simd::load(&low_[i]), simd::load(&high_[i])));
  }
  const std::size_t factors = data_.model.factors();
  for (const Proposal& proposal : proposals_) {
    const auto cells = data_.coarse_cells_of(proposal.row);
    const float* before = &log_masses[proposal.first_cell];
    const int label = scene.mixture.label(proposal.row);
    float gain = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      gain += (before[cells.size() + i] - table_(cells[i], label)) -
              (before[i] - table_(cells[i], proposal.former_label));
    }
    if (scene.random.accepts(gain)) {
      std::copy_n(proposal.factors.begin(), factors, &scene.factors[proposal.row * factors]);
    } else {
      scene.mixture.relabel(proposal.row, proposal.former_label);
    }
  }
  proposals_.clear();
  cells_ = 0;
}

}  // namespace finetti
