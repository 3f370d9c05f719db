#include "finetti/posterior.hpp"

#include "bindings.hpp"

namespace finetti::bindings {
namespace {

// Keeps alive the arrays that a Posterior views.
struct Draws {
  Draws(Model model_, Array<std::int64_t> first_, const py::array& components_,
        Array<float> cutpoints_)
      : model(std::move(model_)),
        first(std::move(first_)),
        cutpoints(std::move(cutpoints_)),
        posterior{
            .model = model, .first = view(first), .components = {}, .cutpoints = view(cutpoints)} {
    if (model.factors() == 0) {
      keep(Array<double>(components_));
    } else {
      keep(Array<float>(components_));
    }
  }

  template <class T>
  void keep(const Array<T>& array) {
    components = array;
    posterior.components = view(array);
  }

  Model model;
  Array<std::int64_t> first;
  Array<float> cutpoints;
  py::object components;
  Posterior posterior;
};

}  // namespace

void bind_posterior(const py::module_& module) {
  py::class_<Draws>(module, "Draws", py::module_local())
      .def(py::init<Model, Array<std::int64_t>, const py::array&, Array<float>>())
      .def(
          "log_probability",
          [](const Draws& draws, const Events& y, const Events& x, bool paired, int threads) {
            return log_probability(draws.posterior, y, x, paired, threads);
          },
          WithoutGil())
      .def(
          "quantile",
          [](const Draws& draws, int variate, const Array<double>& p, const Events& x,
             int threads) { return quantile(draws.posterior, variate, view(p), x, threads); },
          WithoutGil())
      .def(
          "sample",
          [](const Draws& draws, const std::vector<int>& variates, const Events& x,
             const Array<std::int32_t>& from_draws, const Array<std::int32_t>& rows,
             std::uint64_t seed, int threads) {
            return sample(draws.posterior, variates, x,
                          {.draws = view(from_draws), .rows = view(rows), .seed = seed}, threads);
          },
          WithoutGil());
}

}  // namespace finetti::bindings
