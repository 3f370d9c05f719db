// Bindings convert arguments and release the GIL, and do no more.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <vector>

namespace finetti::bindings {

namespace py = pybind11;
using namespace py::literals;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::vector<T> copy(const Array<T>& array) {
  return std::vector<T>(array.data(), array.data() + array.size());
}

template <class T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

void bind_model(const py::module_& module);
void bind_sampler(py::module_& module);
void bind_posterior(const py::module_& module);
void bind_random(const py::module_& module);

}  // namespace finetti::bindings
