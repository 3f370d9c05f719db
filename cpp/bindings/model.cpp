#include "finetti/model.hpp"

#include <optional>

#include "bindings.hpp"

namespace finetti::bindings {
namespace {

// Each column is (codes, first, low, high) and perhaps is_rounding_cell, or None.
Events make_events(int rows, const std::vector<std::optional<py::tuple>>& columns) {
  Events events{.rows = rows, .columns = {}};
  for (const auto& given : columns) {
    Column& column = events.columns.emplace_back();
    if (!given) continue;
    const py::tuple& arrays = *given;
    column.codes = copy(Array<std::int32_t>(arrays[0]));
    column.first = copy(Array<std::int64_t>(arrays[1]));
    const std::vector<double> high = copy(Array<double>(arrays[3]));
    for (const double low : copy(Array<double>(arrays[2]))) {
      column.pieces.push_back({.low = low, .high = high.at(column.pieces.size())});
    }
    if (arrays.size() > 4) column.is_rounding_cell = copy(Array<bool>(arrays[4]));
  }
  return events;
}

}  // namespace

void bind_model(const py::module_& module) {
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
