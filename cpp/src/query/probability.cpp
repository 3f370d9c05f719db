#include <utility>

#include "factor_counts.hpp"
#include "query/conditioned.hpp"
#include "query/product_block.hpp"

namespace finetti {
namespace {

// The counterpart of ProductBlock. Its lanes hold components, so a block is one draw.
template <int factors>
class FactorBlock {
 public:
  static constexpr int draws = 1;

  FactorBlock(const Posterior& posterior, const Planned& outcomes, const Planned& conditions)
      : outcomes_(outcomes), mixture_(posterior, conditions) {}

  void select(int draw, int condition) { mixture_.select(draw, condition); }
  void write_log_probability(int outcome, double* to) {
    *to = mixture_.log_probability(outcomes_, outcome);
  }

 private:
  const Planned& outcomes_;
  Conditioned<factors> mixture_;
};

}  // namespace

void check(const Posterior& posterior) {
  const auto& first = posterior.first;
  require(first.size() > 1 && first.front() == 0 &&
              std::ranges::adjacent_find(first, std::greater_equal{}) == first.end(),
          "a posterior needs draws, each with a component");
  const Model& model = posterior.model;
  const auto size = std::visit([](auto values) { return values.size(); }, posterior.components);
  require(posterior.components.index() == (model.factors() == 0 ? 0U : 1U) &&
              std::cmp_equal(size, first.back() * model.parameters()) &&
              std::cmp_equal(posterior.cutpoints.size(),
                             std::int64_t{posterior.draws()} * model.cutpoints()),
          "the draws do not fit the model");
}

Table<double> log_probability(const Posterior& posterior, const Events& y, const Events& x,
                              bool paired, int threads) {
  check(posterior);
  require(!paired || y.rows == x.rows, "paired events need equally many rows");
  const Planned outcomes(posterior.model, y, Role::outcome);
  const Planned conditions(posterior.model, x, Role::condition);
  const Eigen::Index x_rows = paired ? 1 : x.rows;
  Table<double> answers(y.rows * x_rows, posterior.draws());

  with_factors(posterior.model.factors(), [&](auto factors) {
    using Block = std::conditional_t<factors() == 0, ProductBlock, FactorBlock<factors()>>;
    for_each_draw(posterior, Block::draws, threads, [&] {
      return [&, block = Block(posterior, outcomes, conditions)](int draw) mutable {
        for (int j = 0; j < x.rows; ++j) {
          block.select(draw, j);
          if (paired) block.write_log_probability(j, &answers(j, draw));
          for (int i = 0; i < y.rows && !paired; ++i) {
            block.write_log_probability(i, &answers((i * x_rows) + j, draw));
          }
        }
      };
    });
  });
  return answers;
}

}  // namespace finetti
