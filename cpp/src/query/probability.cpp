#include <utility>

#include "factor_counts.hpp"
#include "parallel.hpp"
#include "query/conditioned.hpp"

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

  with_factors(posterior.model.factors(), [&](auto factors) {
    using Mixture = Conditioned<factors()>;
    in_parallel(simd::packs_for(posterior.draws(), draws_per_task), threads, [&] {
      return [&, mixture = Mixture(posterior, conditions),
              cells = IndependentCells<typename Mixture::Scalar>(posterior, y)](int task) mutable {
        const int end = std::min(posterior.draws(), (task + 1) * draws_per_task);
        for (int draw = task * draws_per_task; draw < end; ++draw) {
          for (int j = 0; j < x.rows; ++j) {
            mixture.select(draw, j);
            if (paired) answers(j, draw) = mixture.log_probability(outcomes, cells, j);
            for (int i = 0; i < y.rows && !paired; ++i) {
              answers((i * x_rows) + j, draw) = mixture.log_probability(outcomes, cells, i);
            }
          }
        }
      };
    });
  });
  return answers;
}

}  // namespace finetti
