// The training cells as bounds on latent coordinates, which all chains share.
#pragma once

#include <vector>

#include "sampling/factor/margins.hpp"
#include "sampling/latent_block.hpp"
#include "sampling/spare_memory.hpp"
#include "sampling/tabulated.hpp"

namespace finetti {

struct Bounds {
  Place low{.segment = 0, .fraction = -std::numeric_limits<float>::infinity()};
  Place high{.segment = 0, .fraction = std::numeric_limits<float>::infinity()};

  bool operator==(const Bounds&) const = default;
};

struct FactorData {
  FactorData(Model model, Events data, FactorPrior prior);

  // The bounds of a variate's coordinates, given one piece of a normal or one level of sticks.
  void confine(int variate, Piece piece, Bounds* row) const;

  Model model;
  Events data;
  FactorPrior prior;
  TableLines lines;
  std::vector<Bounds> bounds;  // rows by coordinates; a split cell has the hull of its pieces
  std::vector<SplitCell> split_cells;
  std::vector<int> with_margins;  // variates
  mutable SpareMemory spare;      // for latent values, which every sweep draws anew

  // A coarse coordinate has only a few distinct cells, all wide. The others are sharp.
  struct CoarseCell {
    int coordinate;
    Bounds bounds;
  };
  std::vector<int> sharp;
  std::vector<CoarseCell> coarse_cells;
  [[nodiscard]] std::span<const int> coarse_cells_of(int row) const {
    return {row_cells_.begin() + first_row_cell_[row],
            row_cells_.begin() + first_row_cell_[row + 1]};
  }

 private:
  void find_coarse_cells();

  std::vector<int> row_cells_;
  std::vector<std::int64_t> first_row_cell_{0};
};

// The pieces of a cell among which the sampler must choose: for sticks, its single levels.
std::vector<Piece> alternatives(const Variate& variate, Cell cell);

}  // namespace finetti
