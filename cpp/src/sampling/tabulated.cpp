#include "sampling/tabulated.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cells.hpp"

namespace finetti {

TableLines::TableLines(const Events& data, std::vector<int> tabulated)
    : variates(std::move(tabulated)), first_line{1} {
  for (const int v : variates) first_line.push_back(first_line.back() + data.columns[v].cells());
  lines.reserve(data.rows * variates.size());
  for (int row = 0; row < data.rows; ++row) {
    for (std::size_t t = 0; t < variates.size(); ++t) {
      const int code = data.columns[variates[t]].code(row);
      lines.push_back(code == anything ? 0 : first_line[t] + code);
    }
  }
}

Tabulated::Tabulated(const Model& model, const Events& data, const TableLines& lines, int capacity)
    : model_(model),
      data_(data),
      lines_(lines),
      shapes_(model.parameters()),
      table_(Table<float>::Zero(lines.first_line.back(), capacity)),
      cell_counts_(capacity, lines.first_line.back()),
      level_counts_(capacity, model.parameters()),
      levels_(lines.first_line.back()) {
  for (std::size_t t = 0; t < lines.variates.size(); ++t) {
    const Variate& variate = model.variates()[lines.variates[t]];
    const Column& column = data.columns[lines.variates[t]];
    for (int code = 0; code < column.cells() && variate.kind == Kind::categorical; ++code) {
      std::vector<int>& levels = levels_[lines.first_line[t] + code];
      for_each_level(column.cell(code), variate.levels,
                     [&](int level) { levels.push_back(variate.first_parameter + level); });
      require(!levels.empty(), "a training cell is impossible");
    }
  }
  for (const Variate& variate : model.variates()) {
    if (variate.kind != Kind::categorical) continue;
    std::fill_n(&shapes_[variate.first_parameter], variate.levels,
                variate.levels == 2 ? 1.0 : 1.0 / variate.levels);
  }
}

void Tabulated::count_levels(const Mixture& mixture, const Table<double>& parameters,
                             Random& random) {
  cell_counts_.topRows(mixture.occupied()).setZero();
  level_counts_.topRows(mixture.occupied()).setZero();
  const auto tabulated = lines_.variates.size();
  for (int row = 0; row < mixture.rows(); ++row) {
    int* counts = &cell_counts_(mixture.label(row), 0);
    for (std::size_t t = 0; t < tabulated; ++t) ++counts[lines_.lines[(row * tabulated) + t]];
  }
  for (int k = 0; k < mixture.occupied(); ++k) {
    for (int line = 0; line < cell_counts_.cols(); ++line) {
      const std::vector<int>& levels = levels_[line];
      if (levels.size() == 1) level_counts_(k, levels[0]) += cell_counts_(k, line);
      for (int i = 0; levels.size() > 1 && i < cell_counts_(k, line); ++i) {
        const int chosen = random.choose(static_cast<int>(levels.size()),
                                         [&](int j) { return parameters(levels[j], k); });
        ++level_counts_(k, levels[chosen]);
      }
    }
  }
}

// Dirichlet draws, for all components and variates in one flat run of packs.
template <class Count>
void Tabulated::draw_levels(Random& random, Components components, const Count& count) const {
  const int first = model_.mean(model_.coordinates());
  const int width = model_.parameters() - first;
  const auto columns = static_cast<int>(components.cols());
  logs_.assign(simd::packs_for(width * columns, simd::double_lanes), simd::all(1e3));
  masses_.resize(logs_.size());
  auto* logs = reinterpret_cast<double*>(logs_.data());
  const auto* masses = reinterpret_cast<const double*>(masses_.data());
  const auto for_each_run = [&](const auto& work) {
    for (const int v : lines_.variates) {
      const Variate& variate = model_.variates()[v];
      for (int k = 0; k < columns && variate.kind == Kind::categorical; ++k) {
        work(k, variate.first_parameter, (k * width) + variate.first_parameter - first,
             variate.levels);
      }
    }
  };
  for_each_run([&](int k, int p, int place, int levels) {
    for (int j = 0; j < levels; ++j) logs[place + j] = shapes_[p + j] + count(k, p + j);
  });
  random.to_log_gammas(logs_);
  for_each_run([&](int, int, int place, int levels) {
    double peak = logs[place];
    for (int j = 1; j < levels; ++j) peak = std::max(peak, logs[place + j]);
    for (int j = 0; j < levels; ++j) logs[place + j] -= peak;
  });
  std::ranges::transform(logs_, masses_.begin(),
                         [](simd::Doubles pack) { return simd::exp(pack); });
  for_each_run([&](int k, int p, int place, int levels) {
    const double log_total =
        std::log(std::accumulate(masses + place, masses + place + levels, 0.0));
    for (int j = 0; j < levels; ++j) components(p + j, k) = logs[place + j] - log_total;
  });
}

void Tabulated::update(const Mixture& mixture, Table<double>& parameters, Random& random) {
  if (lines_.variates.empty()) return;
  count_levels(mixture, parameters, random);
  if (model_.factors() > 0) update_prior(mixture, random);
  draw_levels(random, parameters.leftCols(mixture.occupied()), level_counts_);
}

// Each shape is Gamma(1/2, rate 1/2) a priori. The auxiliary variables are those of the
// hierarchical Dirichlet process (Teh, Jordan, Beal and Blei 2006).
void Tabulated::update_prior(const Mixture& mixture, Random& random) {
  for (const int v : lines_.variates) {
    const int first = model_.variates()[v].first_parameter;
    const int levels = model_.variates()[v].levels;
    const double total = Eigen::Map<Eigen::ArrayXd>(&shapes_[first], levels).sum();
    double rate = 0.5;
    for (int k = 0; k < mixture.occupied(); ++k) {
      const int rows = level_counts_.row(k).segment(first, levels).sum();
      if (rows == 0) continue;
      const double log_share = random.log_gamma(total);
      rate += std::log(std::exp(log_share) + random.gamma(rows)) - log_share;
    }
    for (int p = first; p < first + levels; ++p) {
      int tables = 0;
      for (int k = 0; k < mixture.occupied(); ++k) {
        for (int i = 0; i < level_counts_(k, p); ++i) {
          tables += static_cast<int>(random.uniform() * (shapes_[p] + i) < shapes_[p]);
        }
      }
      shapes_[p] = std::max(random.gamma(0.5 + tables) / rate, 1e-12);
    }
  }
}

void Tabulated::draw_from_prior(Random& random, Components components) const {
  draw_levels(random, components, [](int, int) { return 0; });
}

void Tabulated::fill_table(const Table<double>& parameters, int components) {
  for (std::size_t t = 0; t < lines_.variates.size(); ++t) {
    const Variate& variate = model_.variates()[lines_.variates[t]];
    const Column& column = data_.columns[lines_.variates[t]];
    for (int code = 0; code < column.cells(); ++code) {
      const int line = lines_.first_line[t] + code;
      for (int k = 0; k < components; k += simd::double_lanes) {
        const auto parameter = [&](int p) { return simd::load(&parameters(p, k)); };
        simd::store_floats(&table_(line, k),
                           levels_[line].size() == 1
                               ? parameter(levels_[line][0])
                               : log_cell_probability(variate, column.cell(code), parameter));
      }
    }
  }
}

}  // namespace finetti
