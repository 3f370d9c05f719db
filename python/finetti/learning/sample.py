"""The sample as the models take it."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from finetti import limits
from finetti.encoding import align, encode
from finetti.errors import InputError
from finetti.events import Events
from finetti.guess import guess_metadata
from finetti.metadata import Metadata, as_metadata
from finetti.models.scales import Seen
from finetti.tables import read_table

_NAMED_COLUMNS = 20


class LeftOutWarning(UserWarning):
    """`learn` guessed the metadata, and the guess left out some columns."""


@dataclass(frozen=True)
class Sample:
    metadata: Metadata
    events: Events
    seen: Mapping[Hashable, Seen]  # in the data and the auxiliary data
    dtypes: Mapping[Hashable, str]


def prepare_sample(data: Any, metadata: Any, aux_data: Any) -> Sample:
    if data is None and metadata is None:
        raise InputError("Give data to learn from, or metadata alone for the prior.")
    declared = None if metadata is None else as_metadata(metadata)
    frame = None if data is None else read_table(data, declared)
    rows, columns = (0, 0) if frame is None else frame.shape
    limits.check_shape(rows, columns if declared is None else len(declared))
    variates = guess_metadata(frame) if declared is None else declared
    limits.check_levels(variates)
    if not variates:
        raise InputError(f"There is no variate to learn about.\n{variates}")
    if declared is None and variates.left_out:
        warnings.warn(_left_out(variates), LeftOutWarning, stacklevel=3)
    if frame is None:
        frame = pd.DataFrame(columns=list(variates))
    variates = align(variates, frame)
    scaling = []
    if aux_data is not None:
        extra = read_table(aux_data, variates)
        limits.check_shape(len(extra), len(variates))
        labels = set(map(str, extra.columns))
        shared = align(Metadata({n: v for n, v in variates.items() if str(n) in labels}), extra)
        if not shared:
            raise InputError("aux_data has no column for any variate. Name its columns as in data.")
        variates = variates.updated(shared)
        scaling.append(encode(extra, shared, role="data"))
    events = encode(frame, variates, role="data")
    scaling.append(events)
    seen = {
        name: Seen.of(variate, [each.columns[name] for each in scaling if name in each.columns])
        for name, variate in variates.items()
    }
    for name, each in seen.items():
        limits.check_values(name, each.positions)
    found = {} if data is None else variates.find_columns(frame)
    return Sample(variates, events, seen, {n: str(frame[c].dtype) for n, c in found.items()})


def _left_out(guess: Metadata) -> str:
    lines = [f"  {name!r}: {why}" for name, why in guess.left_out.items()]
    if len(lines) > _NAMED_COLUMNS:
        lines[_NAMED_COLUMNS:] = [f"  and {len(lines) - _NAMED_COLUMNS:,} more"]
    mend = (
        "To use one, pass metadata=guess_metadata(data) | {name: variate}. "
        "To accept the guess without this warning, pass metadata=guess_metadata(data)."
    )
    return "\n".join(["These columns were left out:", *lines, mend])
