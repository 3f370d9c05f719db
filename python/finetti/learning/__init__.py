"""From a sample to knowledge: chains, their schedule, and the check that they have settled."""
