"""Which variates a population has, and what values each can take."""

import json
import os
from collections.abc import Hashable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import pandas as pd

from finetti import metadata_table, spelling
from finetti.errors import InputError
from finetti.tables.csv_files import FilePath, write_csv
from finetti.variates import Variate, variate_from_dict


class Metadata(Mapping[Hashable, Variate]):
    """An immutable mapping from name to `Nominal`, `Ordinal` or `Continuous`.

    A guess also has the `reasons` for its variates and the columns it `left_out`. Printing shows
    them and comparisons ignore them. `metadata | {name: variate}` corrects or adds a variate.
    """

    def __init__(
        self,
        variates: Mapping[Any, Variate],
        *,
        reasons: Mapping[Any, str] | None = None,
        left_out: Mapping[Any, str] | None = None,
    ) -> None:
        if not isinstance(variates, Mapping):
            raise InputError(f"Metadata takes a dict from name to variate, not {variates!r:.80}.")
        self._variates: dict[Hashable, Variate] = {}
        for label, variate in variates.items():
            name = spelling.plain(label)
            if not (isinstance(name, str) or (isinstance(name, int) and abs(name) < 2**63)):
                raise InputError(
                    f"The name {name!r:.80} is not a text or an integer of 64 bits. Rename it."
                )
            if not isinstance(variate, Variate):
                raise InputError(
                    f"The metadata of {name!r} is {variate!r:.80}. "
                    "Use Nominal([...]), Ordinal([...]) or Continuous(...)."
                )
            self._variates[name] = variate
        self._reasons = {k: v for k, v in (reasons or {}).items() if k in self._variates}
        self._left_out = {k: v for k, v in (left_out or {}).items() if k not in self._variates}

    @property
    def reasons(self) -> Mapping[Hashable, str]:
        """Why each guessed variate was given its kind and domain."""
        return MappingProxyType(self._reasons)

    @property
    def left_out(self) -> Mapping[Hashable, str]:
        """The columns that the guess left out, each with the reason."""
        return MappingProxyType(self._left_out)

    def __getitem__(self, name: Hashable) -> Variate:
        return self._variates[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._variates)

    def __len__(self) -> int:
        return len(self._variates)

    def __or__(self, other: Mapping[Any, Variate]) -> Metadata:
        if not isinstance(other, Mapping):
            return NotImplemented
        right = other if isinstance(other, Metadata) else Metadata(other)
        reasons = {name: why for name, why in self._reasons.items() if name not in right}
        return Metadata(
            self._variates | right._variates,
            reasons=reasons | right._reasons,
            left_out=self._left_out | right._left_out,
        )

    def __ror__(self, other: Mapping[Any, Variate]) -> Metadata:
        return Metadata(other) | self if isinstance(other, Mapping) else NotImplemented

    def __repr__(self) -> str:
        width = max((len(str(name)) for name in (*self, *self._left_out)), default=0)
        lines = [f"Metadata of {len(self)} variate{'' if len(self) == 1 else 's'}"]
        for name, variate in self.items():
            why = f"  ({self._reasons[name]})" if name in self._reasons else ""
            lines.append(f"  {name!s:{width}}  {variate.kind:10}  {variate.describe()}{why}")
        if self._left_out:
            lines.append("Left out")
            lines += [f"  {name!s:{width}}  {why}" for name, why in self._left_out.items()]
        return "\n".join(lines)

    def updated(self, variates: Mapping[Hashable, Variate]) -> Metadata:
        """Like `|`, for a refinement that leaves the reasons true."""
        return Metadata({**self, **variates}, reasons=self._reasons, left_out=self._left_out)

    def resolve(self, label: Any) -> Hashable:
        """The name that a label stands for. Files carry no types, so "0" finds the name 0."""
        if isinstance(label, Hashable) and label in self._variates:
            return spelling.plain(label)  # type: ignore[no-any-return]
        for name in self:
            if str(name) == str(label):
                return name
        if isinstance(label, Hashable) and label in self._left_out:
            raise InputError(
                f"The column {label!r} was left out: {self._left_out[label]}. "
                "Declare it in the metadata and learn again."
            )
        hint = f" The nearest is {spelling.nearest(label, self)!r}." if self else ""
        raise InputError(
            f"There is no variate {label!r}.{hint} The variates are {spelling.listing(list(self))}."
        )

    def find_columns(self, frame: pd.DataFrame) -> dict[Hashable, Hashable]:
        """The label of each variate's column in a frame of data."""
        spelt = {str(label): label for label in frame.columns}
        labels = {}
        for name in self:
            if name not in frame.columns and str(name) not in spelt:
                hint = f" The nearest is {spelling.nearest(name, spelt)!r}." if spelt else ""
                raise InputError(
                    f"The data have no column {name!r}.{hint} "
                    "Correct the name, or drop it from the metadata."
                )
            labels[name] = name if name in frame.columns else spelt[str(name)]
        return labels

    @classmethod
    def read_csv(cls, path: FilePath) -> Metadata:
        """Read a metadata file in Prova's format."""
        return cls(metadata_table.read(path))

    def to_csv(self, path: FilePath) -> None:
        """Write a metadata file in Prova's format."""
        if any(not str(name).strip() for name in self):
            raise InputError("A metadata file cannot hold a blank name. Rename that variate.")
        write_csv(self.to_frame(), path)

    def to_frame(self) -> pd.DataFrame:
        """The metadata as a table in Prova's format."""
        return metadata_table.to_frame(self)

    def to_json(self) -> str:
        """Everything, reasons included, as text that `from_json` reads."""
        variates = [[name, v.to_dict(), self._reasons.get(name)] for name, v in self.items()]
        left_out = [[k if type(k) is int else str(k), why] for k, why in self._left_out.items()]
        return json.dumps({"variates": variates, "left_out": left_out}, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Metadata:
        """Read what `to_json` wrote."""
        try:
            stored = json.loads(text)
            rows = stored["variates"]
            variates = {name: variate_from_dict(fields) for name, fields, _ in rows}
            reasons = {name: str(why) for name, _, why in rows if why is not None}
            left_out = {name: str(why) for name, why in stored["left_out"]}
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"The stored metadata are damaged: {error}") from error
        if len(variates) < len(rows):
            raise InputError("The stored metadata are damaged: a name occurs twice.")
        return cls(variates, reasons=reasons, left_out=left_out)


def as_metadata(source: Any) -> Metadata:
    """What a `metadata=` argument takes: `Metadata`, a dict of variates, a frame or a CSV path."""
    if isinstance(source, Metadata):
        return source
    if isinstance(source, Mapping):
        return Metadata(source)
    if isinstance(source, str | os.PathLike):
        return Metadata.read_csv(source)
    return Metadata(metadata_table.from_frame(source))
