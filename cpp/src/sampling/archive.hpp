// Moves a chain's fields into a State or back, so that each class lists its fields once.
#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "finetti/sampler.hpp"
#include "require.hpp"

namespace finetti {

struct Archive {
  State state;
  bool saving = true;

  template <class Values>
  void array(const std::string& name, Values& values) {
    const std::span field(values.data(), values.size());
    std::vector<double>& stored = state[name];
    if (saving) {
      stored.assign(field.begin(), field.end());
      return;
    }
    require(stored.size() == field.size(), "the state belongs to another chain");
    using Value = decltype(field)::value_type;
    std::ranges::transform(stored, field.begin(), [](double x) { return static_cast<Value>(x); });
  }

  template <class Value>
  void value(const std::string& name, Value& value) {
    std::span<Value> one(&value, 1);
    array(name, one);
  }
};

}  // namespace finetti
