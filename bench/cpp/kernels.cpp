// Times a sweep and the probability kernel of both models on a generated table, and the hottest
// inner kernels beside the processor's peak.
// Usage: finetti_bench [rows = 344] [rounded variates = 4] [three-level variates = 4]
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "finetti/posterior.hpp"
#include "finetti/sampler.hpp"
#include "query/belief.hpp"
#include "sampling/factor/projections.hpp"
#include "sampling/latent_block.hpp"

namespace {

using namespace finetti;

struct Shape {
  int rows, rounded, levelled;
};

constexpr int cells = 120;  // of a rounded variate, from -6 to 6
constexpr int levels = 3;
constexpr int factors = 8;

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

Model model_of(Shape shape, int factor_count) {
  Variate rounded;
  Variate levelled{.kind = Kind::categorical, .levels = levels};
  if (factor_count > 0) {
    for (int knot = -12; knot <= 12; ++knot) {
      rounded.knots.push_back(0.5 * knot);
      rounded.scores.push_back(0.3 * knot);
    }
    rounded.heaps.resize(rounded.knots.size() - 1);
    levelled = {.kind = Kind::sticks, .levels = levels, .scores = {-0.4, 0}, .order = {0, 1, 2}};
  }
  std::vector<Variate> variates(shape.rounded, rounded);
  variates.resize(shape.rounded + shape.levelled, levelled);
  return {variates, factor_count};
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

// Keeps the compiler from dropping the work that made a value.
template <class Value>
void keep(const Value& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

template <class Work>
double seconds_each(int repeats, const Work& work) {
  return seconds_of([&] {
           for (int i = 0; i < repeats; ++i) work();
         }) /
         repeats;
}

// The most multiplications and additions of packs in a second: twelve chains that never wait.
double peak_rate() {
  std::array<simd::Floats, 12> chains{};
  simd::Floats half = simd::all(0.5F);
  keep(chains);
  keep(half);
  constexpr int rounds = 1000;
  const double seconds = seconds_each(1000, [&] {
    auto sums = chains;
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (simd::Floats& sum : sums) sum = (sum * half) + half;
    }
    chains = sums;
    keep(chains);
  });
  return rounds * static_cast<double>(chains.size()) / seconds;
}

// `multiply_adds` counts those of single numbers, where the kernel is mostly made of them.
void print(const std::string& kernel, double seconds, double multiply_adds = 0) {
  static const double peak = peak_rate() * simd::float_lanes;
  std::printf("| %s | %.1f |", kernel.c_str(), 1e6 * seconds);
  if (multiply_adds > 0) {
    std::printf(" %.0f | %.2f |", 2e-9 * multiply_adds / seconds, multiply_adds / seconds / peak);
  }
  std::puts("");
}

void measure_inner_kernels() {
  constexpr int width = 20;
  constexpr int components = 32;
  constexpr int rows = 1000;
  const Model model = model_of({.rows = rows, .rounded = width, .levelled = 0}, factors);
  const Table<double> parameters =
      0.6 + (0.3 * Table<double>::Random(model.parameters(), components));
  const Table<float> latent = Table<float>::Random(rows, width);

  std::vector<int> coordinates(width);
  std::iota(coordinates.begin(), coordinates.end(), 0);
  Projections projections(model, coordinates, components);
  projections.prepare(parameters, components);
  const double scoring = seconds_each(20, [&] {
    for (int k = 0; k < components; k += simd::float_lanes) {
      for (int row = 0; row < rows; ++row) keep(projections.score<factors>(&latent(row, 0), k));
    }
  });
  print("scoring 1,000 rows x 20 in 32 components", scoring,
        rows * components * ((width * (factors + 2.0)) + factors));

  const HeldPosterior held(model, {{Draw{.components = parameters}}});
  const Posterior posterior = held.view();
  DrawView<factors> view(posterior);
  view.select(0);
  const double conditioning = seconds_each(3, [&] {
    for (int row = 0; row < rows; ++row) {
      for (int pack = 0; pack < view.packs(); ++pack) {
        Belief<factors> belief(pack, simd::Floats{});
        for (int c = 0; c < width; ++c) {
          const Forecast<factors> forecast(belief, view, c);
          const Piece point{.low = latent(row, c), .high = latent(row, c)};
          forecast.update(normal::truncate(point, forecast.mean, forecast.precision), belief,
                          belief);
        }
        keep(belief);
      }
    }
  });
  print("conditioning on them", conditioning,
        rows * components * width * factors * (factors + 4 + ((factors + 1) / 2.0)));

  LatentBlock block(width);
  std::ranges::fill(block.high, 1.0F);
  std::vector<float> values(block.high.size());
  Random random({1, 2, 3});
  const double drawing =
      seconds_each(1000, [&] { block.draw(random, block.rows * width, values.data()); });
  print("their latent values", drawing * rows / block.rows);
}

template <class Prior>
void measure(const std::string& name, const Model& model, const Events& data,
             const WeightPrior& weights) {
  const Seed seed{1, 2, 3};
  const auto chain = start_chains(model, data, weights, Prior{}, {&seed, 1}).front();
  while (chain->sweeps() < 500) chain->sweep();
  print(name + ", a sweep", seconds_each(1 + (200'000 / data.rows), [&] { chain->sweep(); }));

  const HeldPosterior draws(model, advance({chain}, {.until = chain->sweeps() + 64}, 1));
  const Posterior posterior = draws.view();
  const Events no_condition{.rows = 1, .columns = std::vector<Column>(model.size())};
  const double joint =
      seconds_of([&] { log_probability(posterior, data, no_condition, false, 1); });
  print(name + ", 1,000 rows x draws", 1000 * joint / data.rows / posterior.draws());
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
  std::puts("| kernel | microseconds | GFLOP/s | share of peak |");
  std::puts("| --- | --- | --- | --- |");
  measure<ProductPrior>("product", model_of(shape, 0), data, {});
  measure<FactorPrior>("factor", model_of(shape, factors), data,
                       {.components = shape.rows < 500 ? 16 : 32, .concentrations = {8}});
  measure_inner_kernels();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
