// Times a sweep and the probability kernel of both models, on a generated table.
// Usage: finetti_bench [rows = 344] [rounded variates = 4] [three-level variates = 4]
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <random>
#include <string>
#include <vector>

#include "finetti/posterior.hpp"
#include "finetti/sampler.hpp"

namespace {

using namespace finetti;

struct Shape {
  int rows, rounded, levelled;
};

constexpr int cells = 120;  // of a rounded variate, from -6 to 6
constexpr int levels = 3;

Column column_of(int count, double first_edge, double step) {
  Column column;
  for (int cell = 0; cell < count; ++cell) {
    column.pieces.push_back(
        {.low = first_edge + (cell * step), .high = first_edge + ((cell + 1) * step)});
    column.first.push_back(cell + 1);
  }
  return column;
}

// Five clusters, which differ in every variate.
Events generated(Shape shape) {
  std::mt19937 random(1);  // NOLINT(*-msc51-cpp,*-random-generator-seed): the same table each time
  std::normal_distribution<double> noise(0, 0.6);
  Events events{.rows = shape.rows, .columns = {}};
  for (int v = 0; v < shape.rounded + shape.levelled; ++v) {
    const bool rounded = v < shape.rounded;
    Column column = rounded ? column_of(cells, -6, 0.1) : column_of(levels, -0.5, 1);
    for (int row = 0; row < shape.rows; ++row) {
      const double value = (2 * std::sin(((row % 5) + 1) * (v + 1))) + noise(random);
      const double cell = rounded ? 10 * (value + 6) : value + 1.5;
      column.codes.push_back(std::clamp(static_cast<int>(cell), 0, column.cells() - 1));
    }
    events.columns.push_back(column);
  }
  return events;
}

Model model_of(Shape shape, int factors) {
  Variate rounded;
  Variate levelled{.kind = Kind::categorical, .levels = levels};
  if (factors > 0) {
    for (int knot = -12; knot <= 12; ++knot) {
      rounded.knots.push_back(0.5 * knot);
      rounded.scores.push_back(0.3 * knot);
    }
    rounded.heaps.resize(rounded.knots.size() - 1);
    levelled = {.kind = Kind::sticks, .levels = levels, .scores = {-0.4, 0}, .order = {0, 1, 2}};
  }
  std::vector<Variate> variates(shape.rounded, rounded);
  variates.resize(shape.rounded + shape.levelled, levelled);
  return {variates, factors};
}

// The best of five runs, because other work on the machine only ever adds time.
template <class Work>
double seconds_of(const Work& work) {
  double best = infinity;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

template <class Prior>
void measure(const char* name, const Model& model, const Events& data, const WeightPrior& weights) {
  const Seed seed{1, 2, 3};
  const auto chain = start_chains(model, data, weights, Prior{}, {&seed, 1}).front();
  while (chain->sweeps() < 500) chain->sweep();
  const int sweeps = 1 + (200'000 / data.rows);
  const double sweep = seconds_of([&] {
    for (int i = 0; i < sweeps; ++i) chain->sweep();
  });

  const HeldPosterior draws(model, advance({chain}, {.until = chain->sweeps() + 64}, 1));
  const Posterior posterior = draws.view();
  const Events no_condition{.rows = 1, .columns = std::vector<Column>(model.size())};
  const double joint =
      seconds_of([&] { log_probability(posterior, data, no_condition, false, 1); });

  std::printf("| %s | %.1f | %.1f | %.2f |\n", name,
              static_cast<double>(posterior.first.back()) / posterior.draws(), 1e6 * sweep / sweeps,
              1e-6 * data.rows * posterior.draws() / joint);
}

}  // namespace

int main(int argc, char** argv) try {
  const auto argument = [&](int i, int otherwise) {
    return i < argc ? std::stoi(argv[i]) : otherwise;
  };
  const Shape shape{
      .rows = argument(1, 344), .rounded = argument(2, 4), .levelled = argument(3, 4)};
  if (shape.rows < 1 || shape.rounded < 0 || shape.levelled < 0)
    throw std::invalid_argument("bad shape");
  const Events data = generated(shape);
  std::puts("| model | components | microseconds a sweep | million rows x draws a second |");
  std::puts("| --- | --- | --- | --- |");
  measure<ProductPrior>("product", model_of(shape, 0), data, {});
  measure<FactorPrior>("factor", model_of(shape, 8), data,
                       {.components = shape.rows < 500 ? 16 : 32, .concentrations = {8}});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
