"""The C++ benchmark, built with plain CMake for each CPU level that this machine runs."""

import io
import subprocess
import sys
import sysconfig
import tempfile
from argparse import Namespace
from pathlib import Path

import pandas as pd

from finetti import _core
from finetti.threads import thread_count
from timing import Tables

ROOT = Path(__file__).parents[2]


def _built(level: str, folder: Path) -> Path:
    eigen = f"-DCMAKE_PREFIX_PATH={sysconfig.get_path('platlib')}"  # where pip puts cmeel-eigen
    for step in (
        ["-S", ROOT, "-B", folder, f"-DFINETTI_CPU={level}", eigen, "--log-level=WARNING"],
        ["--build", folder, "--target", "finetti_bench", f"-j{thread_count(None)}"],
    ):
        subprocess.run(["cmake", *step], stdout=sys.stderr, check=True)
    return folder / "bench" / "cpp" / "finetti_bench"


def _from_markdown(text: str) -> pd.DataFrame:
    header, _, *rows = (line.strip("| ") for line in text.splitlines() if line.startswith("|"))
    return pd.read_csv(io.StringIO("\n".join([header, *rows])), sep=r"\s*\|\s*", engine="python")


def run(arguments: Namespace) -> Tables:
    results = {}
    with tempfile.TemporaryDirectory() as temporary:
        for level in _core.levels:
            program = _built(level, Path(arguments.build or temporary, level))
            results[level] = _from_markdown(subprocess.check_output([program], text=True))
            yield f"C++ kernels: {level}", results[level]
    best = _core.levels[-1]
    times = pd.DataFrame({level: table["microseconds"] for level, table in results.items()})
    times[f"baseline_over_{best}"] = times["baseline"] / times[best]
    yield "C++ kernels: microseconds at each level", results[best].iloc[:, :1].join(times)
