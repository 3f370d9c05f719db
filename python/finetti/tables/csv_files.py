"""Delimited text files."""

import os

import pandas as pd

FilePath = str | os.PathLike[str]


def write_csv(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a frame's columns."""
    frame.to_csv(path, index=False)
