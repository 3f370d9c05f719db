// The sweep that both models share. A model says how its components are drawn and scored.
#pragma once

#include "finetti/sampler.hpp"
#include "sampling/mixture.hpp"

namespace finetti {

// Some components' parameters: columns of a table.
using Components = Eigen::Ref<Table<double>>;

class MixtureChain : public Chain {
 public:
  void sweep() final;
  [[nodiscard]] std::int64_t sweeps() const final { return sweeps_; }
  [[nodiscard]] Draw draw() const final;
  [[nodiscard]] State save() final;
  void restore(State state) final;

 protected:
  struct Start {
    int rows;
    int components;     // how many the rows are spread over at first
    double negligible;  // see Mixture::all_weights
  };
  MixtureChain(const Model& model, const WeightPrior& weights, Start start, const Seed& seed);

  Random random_;
  Mixture mixture_;
  Table<double> parameters_;  // as in Draw, with a column for every possible component

 private:
  virtual void update_occupied() = 0;
  virtual void draw_from_prior(Random& random, Components components) const = 0;
  virtual void allocate_rows() = 0;
  virtual void add_margins(Draw& /*draw*/, Random& /*random*/) const {}
  virtual void model_fields(Archive& /*archive*/) {}

  void fields(Archive& archive);

  double negligible_;
  std::int64_t sweeps_ = 0;
};

// Chains of one type that share their prepared data.
template <class ModelChain, class Shared>
Chains chains_sharing(const std::shared_ptr<const Shared>& shared, const WeightPrior& weights,
                      std::span<const Seed> seeds) {
  Chains chains;
  for (const Seed& seed : seeds)
    chains.push_back(std::make_shared<ModelChain>(shared, weights, seed));
  return chains;
}

}  // namespace finetti
