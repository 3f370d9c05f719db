"""Files of named arrays with a JSON header: written atomically, and read without running code."""

from __future__ import annotations

import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def write_arrays(path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """The file appears whole or not at all."""
    path = path.resolve()
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            np.savez(file, header=text, **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_arrays(path: Path) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The header and the arrays. The archive's checksums catch a file that was altered."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        if any(entry.compress_type for entry in archive.zip.infolist()):
            raise ValueError("it is compressed")  # and so might unpack to any size
        arrays = {name: archive[name] for name in archive.files}
    return json.loads(arrays.pop("header").tobytes()), arrays
