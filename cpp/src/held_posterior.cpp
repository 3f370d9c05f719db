#include "finetti/posterior.hpp"

namespace finetti {

HeldPosterior::HeldPosterior(const Model& model, const std::vector<std::vector<Draw>>& chains)
    : model_(model) {
  std::vector<const Draw*> draws;
  for (const std::vector<Draw>& chain : chains) {
    for (const Draw& draw : chain) {
      draws.push_back(&draw);
      first_.push_back(first_.back() + draw.components.cols());
      cutpoints_.insert(cutpoints_.end(), draw.cutpoints.begin(), draw.cutpoints.end());
    }
  }
  const auto fill = [&]<class Scalar>(Table<Scalar>& table) {
    table.resize(model.parameters(), first_.back());
    for (std::size_t d = 0; d < draws.size(); ++d) {
      table.middleCols(first_[d], first_[d + 1] - first_[d]) = draws[d]->components.cast<Scalar>();
    }
  };
  if (model.factors() == 0) {
    fill(doubles_);
  } else {
    fill(floats_);
  }
}

Posterior HeldPosterior::view() const {
  Posterior posterior{.model = model_, .first = first_, .components = {}, .cutpoints = cutpoints_};
  if (model_.factors() == 0) {
    posterior.components = std::span(doubles_.data(), doubles_.size());
  } else {
    posterior.components = std::span(floats_.data(), floats_.size());
  }
  return posterior;
}

}  // namespace finetti
