// Holds a draw's margins to the data.
//
// Where variates are nearly collinear, the likelihood bends their margins to straighten the
// relation, and leaves the margins themselves wrong. So each draw's segments are compared with the
// rows in them. The misfit beyond chance is removed, by moving part of the way to a
// Bayesian bootstrap (Rubin 1981). A margin that fits is left as it is. All variates use the same
// bootstrap weights, so that collinear ones move together.
#pragma once

#include <vector>

#include "sampling/factor/data.hpp"

namespace finetti {

// `latent` is rows by coordinates; it places the rows whose cells span several segments.
void hold_margins_to_data(const FactorData& data, const Margins& margins,
                          const std::vector<float>& latent, Random& random, Draw& draw);

}  // namespace finetti
