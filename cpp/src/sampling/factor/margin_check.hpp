// Holds a draw's margins to the data.
//
// Where variates depend strongly on one another, the likelihood bends their margins to straighten
// the relation, and the chain can hardly move them. So each draw's margins are moved to those of a
// Bayesian bootstrap (Rubin 1981) of the rows, with gaps filled by the chain. All variates use the
// same bootstrap weights, so that collinear ones move together.
#pragma once

#include <vector>

#include "sampling/factor/data.hpp"

namespace finetti {

// `latent` is rows by coordinates; it places the rows whose cells span several segments.
void hold_margins_to_data(const FactorData& data, const Margins& margins, const Mixture& mixture,
                          const std::vector<float>& latent, Random& random, Draw& draw);

}  // namespace finetti
