#include <utility>

#include "factor_counts.hpp"
#include "query/conditioned.hpp"
#include "query/product_block.hpp"

namespace finetti {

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

  // Calls `condition_on(j)` for each condition, then `answer(i, row of the answers)` for its
  // outcomes.
  const auto for_each_pair = [&](const auto& condition_on, const auto& answer) {
    for (int j = 0; j < x.rows; ++j) {
      condition_on(j);
      if (paired) answer(j, j);
      for (int i = 0; i < y.rows && !paired; ++i) answer(i, (i * x_rows) + j);
    }
  };
  with_factors(posterior.model.factors(), [&](auto factors) {
    if constexpr (factors() == 0) {
      for_each_draw(posterior, simd::double_lanes, threads, [&] {
        return [&, block = ProductBlock(posterior, y, x)](int draw) mutable {
          const int lanes = std::min(simd::double_lanes, posterior.draws() - draw);
          block.select(draw);
          for_each_pair([&](int j) { block.condition_on(j); },
                        [&](int i, Eigen::Index row) {
                          const Doubles logs = block.log_probability(i);
                          if (lanes == simd::double_lanes) {
                            simd::store(&answers(row, draw), logs);
                          } else {
                            std::memcpy(&answers(row, draw), &logs, lanes * sizeof(double));
                          }
                        });
        };
      });
    } else {
      for_each_draw(posterior, 1, threads, [&] {
        return [&, mixture = Conditioned<factors()>(posterior, conditions)](int draw) mutable {
          for_each_pair([&](int j) { mixture.select(draw, j); },
                        [&](int i, Eigen::Index row) {
                          answers(row, draw) = mixture.log_probability(outcomes, i);
                        });
        };
      });
    }
  });
  return answers;
}

}  // namespace finetti
