"""Knowledge in a file. docs/file-format.md describes it."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finetti.diagnostics import Diagnostics
from finetti.errors import InputError
from finetti.files import as_path, path_to_write, read_arrays, write_arrays
from finetti.knowledge import Knowledge
from finetti.metadata import Metadata
from finetti.models import MODELS
from finetti.models.coordinates import COORDINATES, Coordinate, Line
from finetti.models.layout import Layout
from finetti.posterior import Posterior
from finetti.variates import Continuous

FORMAT = "finetti knowledge"
VERSION = 1


def save(knowledge: Knowledge, path: str | os.PathLike[str]) -> None:
    file = path_to_write(path)
    posterior, diagnostics = knowledge.posterior, asdict(knowledge.diagnostics)
    arrays = {name: getattr(posterior, name) for name in ("first", "components", "cutpoints")}
    arrays["traces"] = diagnostics.pop("traces")
    header = {
        "format": FORMAT,
        "version": VERSION,
        "metadata": knowledge.metadata.to_json(),
        "model": {"name": knowledge.model.name, **asdict(knowledge.model)},
        "coordinates": [
            {"kind": c.kind, **asdict(c)} for c in posterior.layout.coordinates.values()
        ],
        "factors": posterior.layout.factors,
        "n_chains": posterior.n_chains,
        "n_rows": knowledge.n_rows,
        "dtypes": [knowledge.dtypes.get(name) for name in knowledge.metadata],
        "diagnostics": diagnostics,
    }
    write_arrays(file, header, arrays.items())


def load(path: str | os.PathLike[str]) -> Knowledge:
    """Read knowledge from a file that `Knowledge.save` wrote, or a folder with one .npz file."""
    file = _find(as_path(path))
    try:
        header, arrays = read_arrays(file)
        _require(header["format"] == FORMAT, "it holds something else")
        if header["version"] == VERSION:
            return _knowledge(header, arrays)
        _require(header["version"] > VERSION, "its format version is unknown")
    except PermissionError:
        raise
    except Exception as error:  # damage shows as almost any error of zipfile, NumPy or JSON
        raise InputError(
            f"{file} is damaged, or is not saved knowledge ({error!s:.200}). "
            "Restore it from a copy, or learn again."
        ) from error
    raise InputError(
        f"{file} has format version {header['version']}, and this finetti reads up to version "
        f"{VERSION}. Upgrade finetti to open it."
    )


def _find(path: Path) -> Path:
    if not path.is_dir():
        if not path.exists():
            raise InputError(f"There is no file {path}.")
        return path
    found = sorted(path.glob("*.npz"))
    if len(found) != 1:
        raise InputError(f"The folder {path} holds {len(found)} .npz files. Name the one to load.")
    return found[0]


def _knowledge(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Knowledge:
    metadata = Metadata.from_json(header["metadata"])
    coordinates = dict(zip(metadata, map(_coordinate, header["coordinates"]), strict=True))
    for name, coordinate in coordinates.items():
        variate = metadata[name]
        if isinstance(coordinate, Line):
            _require(variate.ordered, f"{name!r} is nominal but has a scale")
            low, high = (
                (variate.min, variate.max) if isinstance(variate, Continuous) else (None, None)
            )
            fits = coordinate.floor in (None, low) and coordinate.ceiling in (None, high)
            _require(fits, f"the bounds of {name!r} do not match")
        else:
            levels = () if isinstance(variate, Continuous) else variate.levels
            _require(len(levels) == coordinate.levels, f"the levels of {name!r} do not match")
    posterior = Posterior(
        Layout(coordinates, header["factors"]),
        header["n_chains"],
        *(arrays[name] for name in ("first", "components", "cutpoints")),
    )
    _check(posterior)
    settings = _with_tuples(header["model"])
    diagnostics = Diagnostics(**header["diagnostics"], traces=arrays["traces"])
    _require(diagnostics.traces.ndim == 3 and bool(repr(diagnostics)), "the traces do not fit")
    _require(all(isinstance(name, str | None) for name in header["dtypes"]), "a dtype has no name")
    dtypes = zip(metadata, header["dtypes"], strict=True)
    return Knowledge(
        metadata,
        MODELS[settings.pop("name")](**settings),
        posterior,
        replace(diagnostics, labels=tuple(map(str, diagnostics.labels))),
        int(header["n_rows"]),
        {name: dtype for name, dtype in dtypes if dtype is not None},
    )


def _coordinate(fields: Mapping[str, Any]) -> Coordinate:
    values = _with_tuples(fields)
    return COORDINATES[values.pop("kind")](**values)


def _with_tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}


def _check(posterior: Posterior) -> None:
    """All that the core relies on: shapes, types, and values that cannot give a NaN."""
    layout, first, components = posterior.layout, posterior.first, posterior.components
    model, draws = layout.core, posterior.n_draws
    _require(first.dtype == np.int64 and first.ndim == 1 and draws > 0, "it has no draws")
    _require(first[0] == 0 and bool((first[1:] > first[:-1]).all()), "a draw has no component")
    chains = posterior.n_chains
    _require(type(chains) is int and chains > 0 and draws % chains == 0, "its chains are unequal")
    _require(
        components.shape == (model.parameters, first[-1])
        and components.dtype == (np.float32 if layout.factors else np.float64)
        and posterior.cutpoints.shape == (draws, model.cutpoints)
        and posterior.cutpoints.dtype == np.float32,
        "its arrays do not fit its model",
    )
    # A NaN fails every comparison.
    within = all(
        array.size == 0 or (array.min() > -1e30 and array.max() < 1e30)
        for array in (components, posterior.cutpoints)
    )
    _require(within, "a parameter is out of range")
    for coordinate in range(model.coordinates):
        _require(
            components[model.deviation(coordinate)].min() > 1e-30, "a deviation is not positive"
        )
    start = 0
    for line in layout.coordinates.values():
        if isinstance(line, Line):
            margin = posterior.cutpoints[:, start : (start := start + len(line.knots))]
            _require(bool((np.diff(margin) >= 0).all()), "a margin falls")


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)
