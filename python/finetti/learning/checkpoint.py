"""A run's progress in a file, from which the same call goes on."""

import hashlib
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import finetti
from finetti.errors import InputError
from finetti.files import read_arrays, remove_partial_files, write_arrays
from finetti.learning.chains import Chains
from finetti.learning.held import as_posterior, split
from finetti.learning.sample import Sample
from finetti.learning.schedule import Stage, up_to
from finetti.posterior import Posterior

_FORMAT = "finetti checkpoint"
_LEAST_INTERVAL = 2.0  # seconds between saves
_WORK_PER_SAVE = 40
_DRAW_ARRAYS = ("first", "components", "cutpoints")


class Checkpoint:
    """Opening one reads the file if there is one, and refuses that of any other run."""

    def __init__(self, path: Path, sample: Sample, seed: int | None, **settings: Any) -> None:
        self.path = path
        self.seconds = 0.0  # that the last save took
        self._saved_at = time.monotonic()
        self._identity = {
            "version of finetti": finetti.__version__,
            **{name: repr(value) for name, value in settings.items()},
            **_digests(sample),
        }
        self._header: dict[str, Any] = {}
        self._arrays: dict[str, NDArray[Any]] = {}
        if path.exists():
            self._read(seed)
        remove_partial_files(path)

    @property
    def entropy(self) -> int | None:
        """That of the stored run, if there is one."""
        return self._header.get("entropy")

    def resume(self, chains: Chains, plan: list[Stage], cap: int) -> list[Stage]:
        """Put the chains where they were, and give the stages that remain."""
        if not self._header:
            self._write(chains, plan)  # a path that cannot be written fails now, not hours later
            return plan
        try:
            stored = [Stage(*stage) for stage in self._header["plan"]]
            for chain, sweeps in enumerate(self._header["sweeps"]):
                self._restore(chains, chain, sweeps)
        except (ValueError, TypeError, KeyError) as error:
            raise self._refusal(f"is damaged ({error!s:.200})") from error
        if not (remaining := up_to(stored, cap)):
            needed = stored[0].until * chains.problem.n_chains
            raise self._refusal(
                f"is too far on for this cap, and needs max_sweeps={needed} or more"
            )
        return remaining

    def save_if_due(self, chains: Chains, plan: list[Stage]) -> None:
        interval = max(_LEAST_INTERVAL, _WORK_PER_SAVE * self.seconds)
        if time.monotonic() >= self._saved_at + interval:
            self.save(chains, plan)

    def save(self, chains: Chains, plan: list[Stage]) -> None:
        """A full disk must not end a run that can still finish in memory."""
        try:
            self._write(chains, plan)
        except OSError as error:
            message = (
                f"The checkpoint {self.path} keeps its earlier state, as saving failed: {error}"
            )
            warnings.warn(message, stacklevel=1)

    def _write(self, chains: Chains, plan: list[Stage]) -> None:
        started = time.monotonic()
        header = {
            "format": _FORMAT,
            "identity": self._identity,
            "entropy": chains.problem.entropy,
            "plan": [astuple(stage) for stage in plan],
            "sweeps": chains.sweeps,
        }
        try:
            write_arrays(self.path, header, _arrays(chains))
        finally:
            self._saved_at = time.monotonic()
            self.seconds = self._saved_at - started

    def _read(self, seed: int | None) -> None:
        try:
            header, self._arrays = read_arrays(self.path)
            if header["format"] != _FORMAT:
                raise ValueError("it holds something else")
            changed = [k for k, v in self._identity.items() if header["identity"].get(k) != v]
            changed += [] if seed in (None, header["entropy"]) else ["seed"]
        except PermissionError:
            raise
        except Exception as error:  # damage shows as almost any error of zipfile, NumPy or JSON
            raise self._refusal(f"is damaged, or is not a checkpoint ({error!s:.200})") from error
        if changed:
            raise self._refusal(f"is of a run that differs in its {', '.join(changed)}")
        self._header = header

    def _restore(self, chains: Chains, chain: int, sweeps: int) -> None:
        def take(part: str) -> dict[str, NDArray[Any]]:
            prefix = f"{chain}/{part}/"
            names = [name for name in self._arrays if name.startswith(prefix)]
            return {name.removeprefix(prefix): self._arrays.pop(name) for name in names}

        if sweeps:
            chains.restore(chain, take("state"), sweeps)
        if draws := take("draws"):
            joined = Posterior(chains.problem.layout, 1, *(draws[name] for name in _DRAW_ARRAYS))
            chains.draws[chain] = split(joined, draws["sweeps"].tolist())

    def _refusal(self, complaint: str) -> InputError:
        return InputError(
            f"The checkpoint {self.path} {complaint}. It was left as it is. "
            "To start afresh, delete it or give another path."
        )


def _arrays(chains: Chains) -> Iterator[tuple[str, NDArray[Any]]]:
    """Chain by chain, so that only one chain's draws are copied at a time."""
    for chain, (sweeps, draws) in enumerate(zip(chains.sweeps, chains.draws, strict=True)):
        if sweeps:
            yield from ((f"{chain}/state/{k}", v) for k, v in chains.state(chain).items())
        if draws:
            joined = as_posterior(chains.problem.layout, [draws])
            yield from ((f"{chain}/draws/{name}", getattr(joined, name)) for name in _DRAW_ARRAYS)
            yield f"{chain}/draws/sweeps", np.array([draw.sweep for draw in draws])


def _digests(sample: Sample) -> Mapping[str, str]:
    data = hashlib.sha256()
    for name, cells in sample.events.columns.items():
        for array in (
            *(getattr(cells, f.name) for f in fields(cells)),
            sample.seen[name].positions,
        ):
            data.update(f"{len(array)}:".encode() + array.tobytes())
    metadata = hashlib.sha256(ascii(dict(sample.metadata)).encode())
    return {"data or aux_data": data.hexdigest(), "metadata": metadata.hexdigest()}
