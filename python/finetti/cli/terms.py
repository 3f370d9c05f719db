"""Events as they are typed: `species=Adelie`, `bill_len<=40`, `island={Biscoe,Dream}`."""

import math
import re
from collections.abc import Hashable, Sequence
from itertools import product
from typing import Any

import pandas as pd

from finetti import spelling
from finetti.errors import InputError
from finetti.intervals import at_least, at_most, between
from finetti.knowledge import Knowledge
from finetti.metadata import Metadata
from finetti.variates import Continuous, Variate

_RELATION = re.compile(r"<=|>=|==?|<|>")
_MOST_ROWS = 1_000_000


def events(knowledge: Knowledge, terms: Sequence[str]) -> pd.DataFrame | None:
    """A row for every combination of the terms' cells. A bare name stands for its grid."""
    columns: dict[Hashable, list[Any]] = {}
    for term in terms:
        name, relation, text = split(term, knowledge.metadata)
        if name in columns:
            raise InputError(
                f"{name!r} is named twice. Write a range as '{name}=2 to 5', "
                f"and several values as {name}=a,b."
            )
        if relation:
            columns[name] = _cells(term, knowledge.metadata[name], relation, text)
        else:
            columns[name] = knowledge.grid([name])[name].tolist()
    if (rows := math.prod(map(len, columns.values()))) > _MOST_ROWS:
        raise InputError(f"{' '.join(terms)} makes {rows:,} events. Give some variates a value.")
    return pd.DataFrame(product(*columns.values()), columns=list(columns)) if columns else None


def split(term: str, metadata: Metadata) -> tuple[Hashable, str, str]:
    """The name, the relation and the rest. Names and levels may hold such signs themselves."""
    names = set(map(str, metadata))
    splits = [
        (term[: found.start()].strip(), found[0], term[found.end() :].strip())
        for found in _RELATION.finditer(term)
    ]
    splits.append((term, "", ""))
    name, relation, text = next((each for each in splits[::-1] if each[0] in names), splits[0])
    return metadata.resolve(name), relation, text


def _cells(term: str, variate: Variate, relation: str, text: str) -> list[Any]:
    def value(item: str) -> Any:
        return _value(term, variate, item.strip())

    if not relation.startswith("="):
        if not variate.ordered:
            raise InputError(f"In {term}, the levels have no order. Write 'any of' as {{a,b}}.")
        return [_tail(variate, relation, value(item)) for item in _items(variate, text)]
    if text.startswith("{") and text.endswith("}") and not variate.has_level(text):
        return [frozenset(map(value, _items(variate, text[1:-1])))]
    return [
        between(*map(value, item.split(" to ", 1)))
        if " to " in item and not variate.has_level(item)
        else value(item)
        for item in _items(variate, text)
    ]


def _items(variate: Variate, text: str) -> list[str]:
    return [text] if variate.has_level(text) else [item.strip() for item in text.split(",")]


def _value(term: str, variate: Variate, text: str) -> Any:
    """The level or number. Anything else is left for the encoder to name."""
    if not text:
        raise InputError(f"A value is missing in {term}")
    if isinstance(variate, Continuous):
        if not spelling.NUMBER.fullmatch(text):
            raise InputError(f"In {term}, {text!r} is not a number.")
    elif (position := variate.position(text, loosely=True)) is not None:
        return variate.levels[position]
    return spelling.parse(text)


def _tail(variate: Variate, relation: str, end: Any) -> Any:
    if relation.endswith("="):
        return at_most(end) if relation == "<=" else at_least(end)
    if isinstance(variate, Continuous) or (position := variate.position(end)) is None:
        if isinstance(end, str):
            return end
        low, high = (-math.inf, end) if relation == "<" else (end, math.inf)
        return pd.Interval(low, high, "neither")
    return frozenset(
        variate.levels[:position] if relation == "<" else variate.levels[position + 1 :]
    )
