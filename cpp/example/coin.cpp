// Learns from 70 heads in 100 tosses, and asks for the probability of heads.
#include <cmath>
#include <exception>
#include <finetti/posterior.hpp>
#include <finetti/sampler.hpp>
#include <iostream>
#include <vector>

int main() try {
  using namespace finetti;
  const Model model({{.kind = Kind::categorical, .levels = 2}}, /*factors=*/0);

  // Cell 0 is level 0, tails. Cell 1 is level 1, heads.
  Column tosses{.first = {0, 1, 2}, .pieces = {{-0.5, 0.5}, {0.5, 1.5}}};
  tosses.codes.assign(30, 0);
  tosses.codes.resize(100, 1);
  const Events data{.rows = 100, .columns = {tosses}};

  const std::vector<Seed> seeds{{1, 0, 0}, {2, 0, 0}};
  const Chains chains = start_chains(model, data, WeightPrior{}, ProductPrior{}, seeds);
  const Stretch stretch{.until = 3000, .keep_after = 1000, .thinning = 2};
  const HeldPosterior draws(model, advance(chains, stretch, /*threads=*/2));

  tosses.codes = {1};
  const Events heads{.rows = 1, .columns = {tosses}};
  const Events no_condition{.rows = 1, .columns = {Column{}}};
  const double probability =
      log_probability(draws.view(), heads, no_condition, /*paired=*/false, /*threads=*/2)
          .exp()
          .mean();
  std::cout << "Pr(heads) = " << probability << '\n';
  return std::abs(probability - 0.7) < 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
