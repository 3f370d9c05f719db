#include "finetti/sampler.hpp"

#include "bindings.hpp"

namespace finetti::bindings {
namespace {

py::list advance_chains(const Chains& chains, std::int64_t until, std::int64_t keep_after,
                        std::int64_t thinning, double seconds, int threads) {
  auto draws = [&] {
    const py::gil_scoped_release released;
    return advance(
        chains,
        {.until = until, .keep_after = keep_after, .thinning = thinning, .seconds = seconds},
        threads);
  }();
  py::list by_chain;
  for (std::vector<Draw>& chain : draws) {
    py::list tuples;
    for (Draw& draw : chain) {
      tuples.append(
          py::make_tuple(draw.sweep, std::move(draw.components), to_array(draw.cutpoints)));
    }
    by_chain.append(tuples);
  }
  return by_chain;
}

py::dict save(Chain& chain) {
  py::dict arrays;
  for (const auto& [name, values] : chain.save()) arrays[name.c_str()] = to_array(values);
  return arrays;
}

void restore(Chain& chain, const std::map<std::string, Array<double>>& arrays) {
  State state;
  for (const auto& [name, values] : arrays) state[name] = copy(values);
  chain.restore(std::move(state));
}

template <class Prior>
void bind_start(py::module_& module) {
  module.def(
      "start_chains",
      [](const Model& model, const Events& data, const WeightPrior& weights, const Prior& prior,
         const std::vector<Seed>& seeds) {
        return start_chains(model, data, weights, prior, seeds);
      },
      WithoutGil());
}

}  // namespace

void bind_sampler(py::module_& module) {
  py::class_<WeightPrior>(module, "WeightPrior", py::module_local())
      .def(py::init<int, std::vector<double>, std::vector<double>>());
  py::class_<ProductPrior>(module, "ProductPrior", py::module_local())
      .def(py::init<double, double, double>(), "mean_scale"_a, "deviation_scale"_a,
           "least_deviation"_a);
  py::class_<FactorPrior>(module, "FactorPrior", py::module_local())
      .def(py::init<double, double, double, double, double, double, double, double, double>(),
           "mean_variance"_a, "mean_spread"_a, "loading_variance"_a, "loading_spread"_a,
           "freedom"_a, "noise_shape"_a, "stick_variance"_a, "least_deviation"_a, "roughness"_a);

  py::class_<Chain, std::shared_ptr<Chain>>(module, "Chain", py::module_local())
      .def_property_readonly("sweeps", &Chain::sweeps)
      .def("save", &save)
      .def("restore", &restore);
  bind_start<ProductPrior>(module);
  bind_start<FactorPrior>(module);
  module.def("advance", &advance_chains, "chains"_a, py::kw_only(), "until"_a, "keep_after"_a,
             "thinning"_a, "seconds"_a, "threads"_a);
}

}  // namespace finetti::bindings
