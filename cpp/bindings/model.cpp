#include "finetti/model.hpp"

#include <tuple>

#include "bindings.hpp"

namespace finetti::bindings {
namespace {

using ColumnArrays =
    std::tuple<Array<std::int32_t>, Array<std::int64_t>, Array<double>, Array<double>>;

Events make_events(int rows, const std::vector<std::optional<ColumnArrays>>& columns) {
  Events events{.rows = rows, .columns = {}};
  for (const auto& arrays : columns) {
    Column& column = events.columns.emplace_back();
    if (!arrays) continue;
    const auto& [codes, first, low, high] = *arrays;
    column.codes = copy(codes);
    column.first = copy(first);
    for (py::ssize_t i = 0; i < low.size(); ++i) {
      column.pieces.push_back({.low = low.at(i), .high = high.at(i)});
    }
  }
  return events;
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<Events>(module, "Events", py::module_local()).def(py::init(&make_events));

  py::class_<Variate>(module, "Variate", py::module_local())
      .def_static("categorical",
                  [](int levels) { return Variate{.kind = Kind::categorical, .levels = levels}; })
      .def_static(
          "normal",
          [](const Array<double>& knots, const Array<double>& scores, const Array<bool>& heaps) {
            return Variate{.knots = copy(knots), .scores = copy(scores), .heaps = copy(heaps)};
          })
      .def_static("sticks", [](const Array<int>& order, const Array<double>& scores) {
        return Variate{.kind = Kind::sticks,
                       .levels = static_cast<int>(order.size()),
                       .scores = copy(scores),
                       .order = copy(order)};
      });

  py::class_<Model>(module, "Model", py::module_local())
      .def(py::init<std::vector<Variate>, int>())
      .def_property_readonly("coordinates", &Model::coordinates)
      .def_property_readonly("parameters", &Model::parameters)
      .def_property_readonly("cutpoints", &Model::cutpoints)
      .def("deviation", &Model::deviation);
}

}  // namespace finetti::bindings
