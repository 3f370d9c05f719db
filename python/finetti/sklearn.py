"""Estimators for scikit-learn that take mixed tables with gaps. docs/pipelines.md shows them."""

import warnings
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti import spelling
from finetti.encoding import encode_column
from finetti.errors import InputError
from finetti.extras import missing_extra
from finetti.guess import guess_metadata
from finetti.intervals import Interval
from finetti.knowledge import Knowledge
from finetti.learning.learn import learn
from finetti.metadata import Metadata, as_metadata
from finetti.models import Model
from finetti.pieces import Flags, Floats
from finetti.questions.dtypes import filled_column
from finetti.questions.prediction import level_probabilities, means, with_fewer_draws
from finetti.tables import distinct_cells, event_table
from finetti.threads import thread_count
from finetti.variates import Continuous, Nominal, Variate

try:
    from sklearn import base, utils
    from sklearn.utils import multiclass, validation
except ImportError as error:
    raise ImportError(missing_extra("finetti.sklearn", "scikit-learn", "sklearn")) from error

__all__ = ["Classifier", "Imputer", "Regressor"]


class _Estimator(base.BaseEstimator):  # type: ignore[misc]
    """What the estimators share: their parameters, reading X, and learning."""

    knowledge_: Knowledge

    def __init__(
        self,
        *,
        metadata: Any = None,
        model: str | Model = "factor",
        n_samples: int = 3600,
        n_chains: int = 8,
        min_ess: float | None = None,
        max_sweeps: int | None = None,
        n_draws: int = 32,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        """
        Args:
            metadata: Variates for some columns, or for the target. The others are guessed.
            model, n_samples, n_chains, min_ess, max_sweeps: As in `learn`.
            n_draws: How many of the draws a prediction uses. Its time is in proportion.
            random_state: A whole number makes a fit repeatable.
            n_jobs: How many threads; by default OMP_NUM_THREADS, or else all cores.
        """
        self.metadata = metadata
        self.model = model
        self.n_samples = n_samples
        self.n_chains = n_chains
        self.min_ess = min_ess
        self.max_sweeps = max_sweeps
        self.n_draws = n_draws
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "knowledge_")

    def _read(self, X: Any, *, fitting: bool) -> pd.DataFrame:
        """X as a frame. Columns without names of text are x0, x1 and so on."""
        if not fitting:
            validation.check_is_fitted(self)
        if hasattr(X, "columns"):
            X = event_table(X)
        else:
            cells = np.array(X, dtype=object) if isinstance(X, list) else X  # keeps mixed types
            X = utils.check_array(cells, dtype=None, ensure_all_finite=False, estimator=self)
        validation.validate_data(self, X, reset=fitting, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).infer_objects()
        return frame.set_axis(list(names), axis=1)

    def _variates(self, frame: pd.DataFrame) -> Metadata:
        declared = Metadata({}) if self.metadata is None else as_metadata(self.metadata)
        guess = guess_metadata(frame) | declared
        if not hasattr(self, "feature_names_in_"):  # 0, 1, 2, ... in an array is no identifier
            numbers = frame[list(guess.left_out)].select_dtypes("number")
            guess |= {name: Continuous() for name in numbers if numbers[name].nunique() > 1}
        return guess

    def _learn(self, frame: pd.DataFrame, variates: Metadata) -> Self:
        if len(frame) < 2:
            raise InputError(f"Fitting needs two rows or more, and X has {len(frame)} sample.")
        for name, why in variates.left_out.items():
            message = f"The column {name!r} is left out ({why}). To use it, declare it in metadata."
            warnings.warn(message, stacklevel=3)
        self.knowledge_ = learn(
            frame,
            variates,
            model=self.model,
            n_samples=self.n_samples,
            n_chains=self.n_chains,
            min_ess=self.min_ess,
            max_sweeps=self.max_sweeps,
            seed=int(utils.check_random_state(self.random_state).randint(2**31 - 1)),
            threads=self._threads(),
            progress=False,
        )
        return self

    def _conditions(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The variates' columns, with a gap for each value that the fit knows nothing of."""
        metadata = self.knowledge_.metadata
        columns = {n: _usable(frame[n], metadata[n]).array for n in frame if n in metadata}
        return pd.DataFrame(columns, index=frame.index)

    def _threads(self) -> int:
        if isinstance(self.n_jobs, int) and self.n_jobs < 0:  # -1 is all, -2 all but one
            return max(thread_count(None) + 1 + self.n_jobs, 1)
        return thread_count(self.n_jobs)


class _Predictor(_Estimator):
    """An estimator with a target, which it learns as one more variate."""

    target_: Hashable

    def _with_target(self, X: Any, y: Any) -> tuple[pd.DataFrame, NDArray[Any]]:
        """X with y as its last column, under its own name if it has one, and y as an array."""
        name = getattr(y, "name", None)
        values = validation.validate_data(self, y=y, y_numeric=base.is_regressor(self))
        frame = self._read(X, fitting=True)
        utils.check_consistent_length(frame, values)
        if pd.isna(values).any():
            raise InputError("y has gaps. Leave those rows out.")
        self.target_ = name if isinstance(name, str) else "y"
        while self.target_ in frame:
            self.target_ = f"{self.target_}_"
        frame[self.target_] = values
        return frame, values

    def _declares_target(self, variates: Metadata) -> bool:
        return self.target_ in variates and self.target_ not in variates.reasons


class Classifier(base.ClassifierMixin, _Predictor):  # type: ignore[misc]
    """Predicts a class by its probability given the row.

    After `fit`, `knowledge_` answers any other question, and `target_` is the class's name in it.
    """

    def fit(self, X: Any, y: Any) -> Self:
        frame, labels = self._with_target(X, y)
        multiclass.check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError("y has only one class. Give rows of two classes or more.")
        variates = self._variates(frame)
        if not self._declares_target(variates):
            variates |= {self.target_: Nominal(self.classes_)}
        elif isinstance(variates[self.target_], Continuous):
            raise InputError(f"Declare the target {self.target_!r} as Nominal or Ordinal.")
        return self._learn(frame, variates)

    def predict_proba(self, X: Any) -> Floats:
        """The probabilities, as rows by `classes_`."""
        x = self._conditions(self._read(X, fitting=False))
        few = with_fewer_draws(self.knowledge_, self.n_draws)
        places = few.metadata[self.target_].locate(self.classes_, loosely=True).astype(np.intp)
        shares = level_probabilities(few, self.target_, x, self._threads())[:, places]
        normalised: Floats = shares / shares.sum(axis=1, keepdims=True)
        return normalised

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class."""
        places = self.predict_proba(X).argmax(axis=1)
        likeliest: NDArray[Any] = self.classes_[places]
        return likeliest


class Regressor(base.RegressorMixin, _Predictor):  # type: ignore[misc]
    """Predicts a number by its mean given the row.

    After `fit`, `knowledge_` answers any other question, and `target_` is the number's name in it.
    """

    def fit(self, X: Any, y: Any) -> Self:
        frame, values = self._with_target(X, y)
        variates = self._variates(frame)
        if not isinstance(variates.get(self.target_), Continuous):
            if self._declares_target(variates):
                raise InputError(f"Declare the target {self.target_!r} as Continuous.")
            frame[self.target_] = numbers = values.astype(np.float64)
            codes = isinstance(variates.get(self.target_), Nominal) and not (numbers % 1).any()
            bounded = Continuous(min=numbers.min(), max=numbers.max(), step=1) if codes else None
            variates |= {self.target_: bounded or Continuous()}
        return self._learn(frame, variates)

    def predict(self, X: Any) -> Floats:
        """The predictive mean."""
        x = self._conditions(self._read(X, fitting=False))
        few = with_fewer_draws(self.knowledge_, self.n_draws)
        return means(few, self.target_, x, self._threads())


class Imputer(base.OneToOneFeatureMixin, base.TransformerMixin, _Estimator):  # type: ignore[misc]
    """Fills each gap with its median or likeliest level given the row, as `Knowledge.impute` does.

    A frame comes back as a pandas frame, and an array as an array.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read(X, fitting=True)
        variates = self._variates(frame)
        seen = {name: frame[name].dropna() for name in variates.left_out}
        self._constants = {n: c.iloc[0] for n, c in seen.items() if c.astype(str).nunique() == 1}
        return self._learn(frame, variates)

    def transform(self, X: Any) -> Any:
        frame = self._read(X, fitting=False)
        few = with_fewer_draws(self.knowledge_, self.n_draws)
        guesses = few.impute(self._conditions(frame), threads=self._threads(), progress=False)
        for name, guess in guesses.items():
            variate, gaps = few.metadata[name], distinct_cells(frame[name])[0] < 0
            if gaps.any():
                values = variate.locate(guess.to_numpy()[gaps])
                frame[name] = filled_column(frame[name], variate, gaps, values).array
        frame = frame.fillna(self._constants)
        if not hasattr(X, "columns"):
            return frame.to_numpy()
        named = all(isinstance(name, str) for name in X.columns)
        return frame if named else frame.set_axis(X.columns, axis=1)


def _usable(column: pd.Series[Any], variate: Variate) -> pd.Series[Any]:
    """The column with levels spelt as declared, and gaps for new levels and impossible numbers."""
    unknown: Flags
    if isinstance(variate, Continuous):
        cells = encode_column(column.name, column, variate, "outcome")
        unknown = np.append(np.diff(cells.first) == 0, False)[cells.codes]
        usable = column.astype(object).mask(unknown) if unknown.any() else column
    else:
        codes, found = distinct_cells(column)
        levels = np.fromiter([*(_level(cell, variate) for cell in found), None], dtype=object)
        usable = pd.Series(levels[codes], dtype=object)
        unknown = usable.isna().to_numpy() & (codes >= 0)
    if unknown.any():
        values = spelling.listing(distinct_cells(column[unknown])[1].tolist())
        warnings.warn(
            f"In column {column.name!r}, values outside the fitted domain ({variate.describe()}) "
            f"count as gaps: {values}. To use them, declare a wider domain in metadata.",
            stacklevel=2,
        )
    return usable


def _level(cell: Any, variate: Any) -> Any:
    if (position := variate.position(cell, loosely=True)) is not None:
        return variate.levels[position]
    return cell if isinstance(cell, frozenset | Interval | pd.Interval) else None
