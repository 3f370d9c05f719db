// The random numbers, so that tests can hold them against NumPy and SciPy.
#include "numerics/random.hpp"

#include "bindings.hpp"

namespace finetti::bindings {

void bind_random(const py::module_& module) {
  py::class_<Random>(module, "Random", py::module_local())
      .def(py::init<std::array<std::uint64_t, 3>>())
      .def("bits", &Random::bits)
      .def("normal", &Random::normal)
      .def("log_gamma", &Random::log_gamma)
      .def("gamma_below", &Random::gamma_below)
      .def("normal_between", &Random::normal_between);
}

}  // namespace finetti::bindings
