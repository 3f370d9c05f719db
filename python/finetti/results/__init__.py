"""Result objects: per-draw answers reduced to values, revisability and accuracy."""

from finetti.results.information import Associations, Information
from finetti.results.probability import Probability
from finetti.results.quantile import Quantile
from finetti.results.result import Contrast, Result
from finetti.results.utility import ExpectedUtility

__all__ = [
    "Associations",
    "Contrast",
    "ExpectedUtility",
    "Information",
    "Probability",
    "Quantile",
    "Result",
]
