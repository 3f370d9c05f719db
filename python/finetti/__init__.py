"""Bayesian nonparametric population inference: learn from a table, then ask any Pr(Y | X)."""

from finetti import datasets
from finetti.diagnostics import Diagnostics
from finetti.errors import ConvergenceWarning, InputError
from finetti.guess import guess_metadata
from finetti.intervals import at_least, at_most, between
from finetti.knowledge import Knowledge
from finetti.learning.learn import learn
from finetti.learning.sample import LeftOutWarning
from finetti.metadata import Metadata
from finetti.models.factor import FactorModel
from finetti.models.product import ProductModel
from finetti.questions.probability import Pr
from finetti.results import (
    Associations,
    Contrast,
    ExpectedUtility,
    Information,
    Probability,
    Quantile,
)
from finetti.storage import load
from finetti.variates import Continuous, Nominal, Ordinal

__version__ = "0.1.0"

__all__ = [
    "Associations",
    "Continuous",
    "Contrast",
    "ConvergenceWarning",
    "Diagnostics",
    "ExpectedUtility",
    "FactorModel",
    "Information",
    "InputError",
    "Knowledge",
    "LeftOutWarning",
    "Metadata",
    "Nominal",
    "Ordinal",
    "Pr",
    "Probability",
    "ProductModel",
    "Quantile",
    "at_least",
    "at_most",
    "between",
    "datasets",
    "guess_metadata",
    "learn",
    "load",
]
