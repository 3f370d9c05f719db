#include "sampling/mixture_chain.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "parallel.hpp"

namespace finetti {

MixtureChain::MixtureChain(const Model& model, const WeightPrior& weights, Start start,
                           const Seed& seed)
    : random_(seed),
      mixture_(weights, start.rows, start.components, random_),
      parameters_(Table<double>::Zero(model.parameters(), mixture_.capacity())),
      negligible_(start.negligible) {
  for (int c = 0; c < model.coordinates(); ++c) parameters_.row(model.deviation(c)) = 1;
  mixture_.compact(parameters_);
}

void MixtureChain::sweep() {
  random_.drop_spares();
  update_occupied();
  mixture_.draw_weights(random_);
  const int empty = mixture_.active() - mixture_.occupied();
  if (empty > 0) draw_from_prior(random_, parameters_.middleCols(mixture_.occupied(), empty));
  allocate_rows();
  mixture_.compact(parameters_);
  ++sweeps_;
}

Draw MixtureChain::draw() const {
  Random aside({random_.words[2], random_.words[0], random_.words[1]});
  const std::vector<double> weights = mixture_.all_weights(negligible_, aside);
  const int count = static_cast<int>(weights.size());
  // Heaviest first, so that queries find the components that matter in few packs.
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int k) { return weights[k]; });
  Table<double> components = parameters_.leftCols(count);
  draw_from_prior(aside, components.rightCols(count - mixture_.occupied()));
  for (int k = 0; k < count; ++k) components(Model::log_weight, k) = std::log(weights[k]);
  Draw draw{.sweep = sweeps_, .components = components(Eigen::all, order), .cutpoints = {}};
  add_margins(draw, aside);
  return draw;
}

void MixtureChain::fields(Archive& archive) {
  auto halves = std::bit_cast<std::array<std::uint32_t, 8>>(random_.words);  // exact as doubles
  archive.array("random", halves);
  random_.words = std::bit_cast<decltype(random_.words)>(halves);
  archive.value("sweeps", sweeps_);
  archive.array("parameters", parameters_);
  mixture_.fields(archive);
  model_fields(archive);
}

State MixtureChain::save() {
  Archive archive;
  fields(archive);
  return std::move(archive.state);
}

void MixtureChain::restore(State state) {
  Archive archive{.state = std::move(state), .saving = false};
  fields(archive);
  mixture_.compact(parameters_);
}

std::vector<std::vector<Draw>> advance(const Chains& chains, const Stretch& stretch, int threads) {
  require(stretch.thinning > 0 && threads > 0, "thinning and threads must be positive");
  const auto started = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  };
  // Chains share the time, those that lag first, so that all threads are busy to the end.
  std::vector<int> queue;
  for (int c = 0; std::cmp_less(c, chains.size()); ++c) {
    if (chains[c]->sweeps() < stretch.until) queue.push_back(c);
  }
  std::ranges::stable_sort(queue, {}, [&](int c) { return chains[c]->sweeps(); });
  const int waiting = static_cast<int>(queue.size());
  const double share = stretch.seconds / std::max(1, simd::packs_for(waiting, threads));

  std::vector<std::vector<Draw>> draws(chains.size());
  in_parallel(waiting, threads, [&] {
    return [&](int place) {
      const double now = elapsed();
      if (place >= threads && now > stretch.seconds) return;
      Chain& chain = *chains[queue[place]];
      do {
        chain.sweep();
        if (chain.sweeps() > stretch.keep_after && chain.sweeps() % stretch.thinning == 0) {
          draws[queue[place]].push_back(chain.draw());
        }
      } while (chain.sweeps() < stretch.until && elapsed() < now + share);
      chain.rest();
    };
  });
  return draws;
}

}  // namespace finetti
