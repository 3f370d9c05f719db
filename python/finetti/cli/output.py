"""Where a command's tables go, and in which format."""

import argparse
import json
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pandas as pd

from finetti.errors import InputError
from finetti.files import path_to_write
from finetti.results.side import cell_text
from finetti.tables import write_csv

FORMATS = ("table", "csv", "json")
_SUFFIXES = {".txt": "table", ".csv": "csv", ".json": "json"}
_INFINITE = {math.inf: math.nan, -math.inf: math.nan}  # JSON has no such numbers


def check_output(options: argparse.Namespace) -> Path:
    """The file to write, unless it cannot or must not be written."""
    path = path_to_write(options.output)
    if path.exists() and not options.force:
        raise InputError(f"{options.output} exists. Choose another name, or add --force.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot save as {options.output}: its folder is not writable.")
    return path


def choose_format(options: argparse.Namespace) -> str:
    """The format asked for; else that of the file's name; else the command's own."""
    if options.format or options.output is None:
        return str(options.format or options.usual_format)
    if (suffix := Path(options.output).suffix.lower()) not in _SUFFIXES:
        raise InputError(
            f"Cannot tell the format of {options.output}. "
            f"End its name in one of {', '.join(_SUFFIXES)}, or give --format."
        )
    return _SUFFIXES[suffix]


def write_tables(
    options: argparse.Namespace, parts: Iterable[pd.DataFrame], readable: str | None = None
) -> None:
    """Write the parts of one table as they come. `readable` stands in for the format "table"."""
    with _opened(options) as file:
        if options.format == "json":
            _write_json(map(_tidy, parts), file)
        elif options.format == "csv":
            for place, part in enumerate(parts):
                write_csv(_tidy(part), file, header=place == 0)
                file.flush()
        else:
            for text in map(_aligned, parts) if readable is None else [readable]:
                print(text, file=file)


@contextmanager
def _opened(options: argparse.Namespace) -> Iterator[TextIO]:
    """Standard output, or a file that appears whole or not at all."""
    if options.output is None:
        yield sys.stdout
        return
    with tempfile.TemporaryDirectory(
        prefix=".finetti-", dir=check_output(options).parent
    ) as folder:
        partial = Path(folder, "partial")
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        if (path := check_output(options)).exists():
            shutil.copymode(path, partial)
        partial.replace(path)


def _tidy(part: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers stay whole in a column that has, or had, gaps."""
    whole = [
        name
        for name, column in part.items()
        if column.dtype.kind == "f"
        and ((column.abs() < 2**53) & (column == column.round()) | column.isna()).all()
    ]
    return part.astype(dict.fromkeys(whole, "Int64"))


def _plain(part: pd.DataFrame, gap: str | None) -> pd.DataFrame:
    return part.astype(object).where(part.notna(), gap)


def _aligned(part: pd.DataFrame) -> str:
    if part.empty:
        return "  ".join(map(str, part.columns))
    texts = _plain(part, "").map(cell_text)
    return texts.to_string(index=False)


def _write_json(parts: Iterable[pd.DataFrame], file: TextIO) -> None:
    """A list of objects, one a line."""
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    lead = "["
    for part in parts:
        finite = part.replace({name: _INFINITE for name in part if part[name].dtype.kind == "f"})
        for record in _plain(finite, None).to_dict("records"):
            file.write(f"{lead}\n{encode(record)}")
            lead = ","
    file.write("[]\n" if lead == "[" else "\n]\n")
