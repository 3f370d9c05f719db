"""Files of named arrays with a JSON header: written atomically, and read without running code."""

import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finetti.errors import InputError


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give a file's path, not {path!r:.80}.")
    return Path(path).expanduser()


def path_to_write(path: Any) -> Path:
    file = as_path(path)
    if (file.exists() and not file.is_file()) or not file.parent.is_dir():
        raise InputError(f"Cannot save as {file}: give a file's name in a folder that exists.")
    return file.resolve()


def write_arrays(
    path: Path, header: Mapping[str, Any], arrays: Iterable[tuple[str, NDArray[Any]]]
) -> None:
    """An .npz file that appears whole or not at all. The arrays may be made one at a time."""
    partial = path.with_name(_partial_name(path, secrets.token_hex(6)))
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            with zipfile.ZipFile(file, "w") as archive:
                for name, array in chain([("header", text)], arrays):
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                        np.save(entry, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(path: Path) -> None:
    """Clear away what a process left that was killed while writing to this path."""
    for partial in path.parent.glob(_partial_name(path, "*")):
        partial.unlink(missing_ok=True)


def read_arrays(path: Path) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The header and the arrays. The archive's checksums catch a file that was altered."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.compress_type:
                raise ValueError("it is compressed")  # and so might unpack to any size
            with archive.open(member) as entry:
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(entry)
                # The checksum is compared only at the entry's end.
                if entry.read(1):
                    raise ValueError("an array is longer than its shape")
    return json.loads(arrays.pop("header").tobytes()), arrays


def _partial_name(path: Path, token: str) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}-{token}.partial"
