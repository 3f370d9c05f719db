// Events: what each row says about each variate, in training data and in questions alike.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace finetti {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

// An interval on a variate's coordinate. Level j reaches from j - 1/2 to j + 1/2.
struct Piece {
  double low = -infinity;
  double high = infinity;

  [[nodiscard]] bool is_point() const { return low == high; }
};

// A union of disjoint pieces in rising order. Without any it is impossible.
using Cell = std::span<const Piece>;

inline constexpr int anything = -1;

// One variate's column, with each distinct cell held once.
struct Column {
  std::vector<std::int32_t> codes;     // per row a cell or `anything`; empty if all are `anything`
  std::vector<std::int64_t> first{0};  // cell c has the pieces from first[c] up to first[c + 1]
  std::vector<Piece> pieces;
  // Optional. Per piece, whether it is one rounding cell; those are integrated first, like points.
  std::vector<bool> is_rounding_cell;

  [[nodiscard]] int cells() const { return static_cast<int>(first.size()) - 1; }
  [[nodiscard]] int code(int row) const { return codes.empty() ? anything : codes[row]; }
  [[nodiscard]] Cell cell(int code) const {
    return {pieces.begin() + first[code], pieces.begin() + first[code + 1]};
  }
};

struct Events {
  int rows = 0;
  std::vector<Column> columns;  // one per variate
};

}  // namespace finetti
