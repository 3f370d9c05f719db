// A model: how each variate is described within a component, and where its parameters lie.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "finetti/events.hpp"

namespace finetti {

template <class Scalar>
using Table = Eigen::Array<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

enum class Kind : std::uint8_t {
  categorical,  // a log probability for each level
  normal,       // one latent coordinate
  sticks,       // a latent yes/no coordinate for each level but the last (factor model only)
};

struct Variate {
  Kind kind = Kind::normal;
  int levels = 0;  // 0 for `normal`

  // Factor model, `normal`: the margin maps `knots` to cutpoints on the latent coordinate, which
  // start at `scores`. The segment after knot b is a heap, unlike its neighbours, if heaps[b].
  // Factor model, `sticks`: coordinate j says "level order[j]" where it is below scores[j].
  std::vector<double> knots;
  std::vector<double> scores;
  std::vector<bool> heaps;
  std::vector<int> order;

  // Set by Model.
  int first_parameter = 0;
  int first_coordinate = 0;
  int first_cutpoint = 0;

  [[nodiscard]] int coordinates() const;
};

// A component's parameters are its log weight; then, for each latent coordinate, its mean, its
// standard deviation given the factors, and its loadings; then the levels' log probabilities.
// With no factors this is the product model, whose latent coordinates need no margins.
class Model {
 public:
  Model(std::vector<Variate> variates, int factors);

  [[nodiscard]] const std::vector<Variate>& variates() const { return variates_; }
  [[nodiscard]] int size() const { return static_cast<int>(variates_.size()); }
  [[nodiscard]] int factors() const { return factors_; }
  [[nodiscard]] int coordinates() const { return coordinates_; }
  [[nodiscard]] int parameters() const { return parameters_; }
  [[nodiscard]] int cutpoints() const { return cutpoints_; }

  static constexpr int log_weight = 0;
  [[nodiscard]] int mean(int coordinate) const { return 1 + (coordinate * (2 + factors_)); }
  [[nodiscard]] int deviation(int coordinate) const { return mean(coordinate) + 1; }
  [[nodiscard]] int loading(int coordinate, int factor) const {
    return mean(coordinate) + 2 + factor;
  }

  // Throws std::invalid_argument unless the events are well formed for these variates.
  void check(const Events& events) const;

 private:
  std::vector<Variate> variates_;
  int factors_;
  int coordinates_ = 0;
  int parameters_ = 0;
  int cutpoints_ = 0;
};

}  // namespace finetti
