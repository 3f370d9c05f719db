// One module is built for each CPU level, so every class is local to its module.
#include "bindings.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace finetti::bindings {
namespace {

// How many of x86-64-v3 and x86-64-v4 this processor runs. Only the baseline module may be asked.
int levels_above_baseline() {
#ifdef __x86_64__
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd");
  if (v3) return v4 ? 2 : 1;
#endif
  return 0;
}

void bind_machine(py::module_& module) {
  module.def("levels_above_baseline", &levels_above_baseline);
#ifdef _OPENMP
  module.attr("has_threads") = true;
  module.def("release_threads", [] { omp_pause_resource_all(omp_pause_soft); });
#else
  module.attr("has_threads") = false;
  module.def("release_threads", [] {});
#endif
}

}  // namespace
}  // namespace finetti::bindings

PYBIND11_MODULE(FINETTI_MODULE, module) {
  finetti::bindings::bind_machine(module);
  finetti::bindings::bind_model(module);
  finetti::bindings::bind_sampler(module);
  finetti::bindings::bind_posterior(module);
  finetti::bindings::bind_random(module);
}
