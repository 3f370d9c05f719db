// Variates that enter a row's likelihood by a table look-up: the categorical ones, and in the
// product model those with few distinct cells.
#pragma once

#include <vector>

#include "sampling/mixture_chain.hpp"

namespace finetti {

// Which line of the table each row reads. Line 0 is for missing cells.
struct TableLines {
  TableLines(const Events& data, std::vector<int> tabulated);

  std::vector<int> variates;
  std::vector<int> first_line;  // per tabulated variate, and the total at the end
  std::vector<int> lines;       // rows by tabulated variates
};

class Tabulated {
 public:
  Tabulated(const Model& model, const Events& data, const TableLines& lines, int capacity);

  // Draws the level probabilities of the occupied components. The factor model learns their
  // Dirichlet prior too, so that components share what is known of each level.
  void update(const Mixture& mixture, Table<double>& parameters, Random& random);
  void draw_from_prior(Random& random, Components components) const;

  void fill_table(const Table<double>& parameters, int components);

  [[nodiscard]] simd::Floats score(int row, int k) const {
    const auto count = lines_.variates.size();
    simd::Floats sum{};
    for (const int line : std::span(lines_.lines).subspan(row * count, count)) {
      sum += simd::load(&table_(line, k));
    }
    return sum;
  }

  void fields(Archive& archive) { archive.array("level_shapes", shapes_); }

 private:
  void count_levels(const Mixture& mixture, const Table<double>& parameters, Random& random);
  void update_prior(const Mixture& mixture, Random& random);
  template <class Count>
  void draw_levels(Random& random, Components components, const Count& count) const;

  const Model& model_;
  const Events& data_;
  const TableLines& lines_;
  std::vector<double> shapes_;            // of the Dirichlet prior, indexed like the parameters
  Table<float> table_;                    // lines by components
  Table<int> cell_counts_;                // components by lines
  Table<int> level_counts_;               // components by parameters
  std::vector<std::vector<int>> levels_;  // per line: a categorical cell's levels, as parameters
  mutable std::vector<simd::Doubles> logs_, masses_;  // components by levels
};

}  // namespace finetti
