"""Time and peak memory of all that finetti does, beside Lace and NIMBLE.

Each part prints Markdown tables. Peak memory is that of a whole process, and needs Linux.
"""

import argparse
import importlib
import json
import sys
import time
from pathlib import Path

import tables
from finetti import _core
from finetti.threads import thread_count

PARTS = ["surface", "shapes", "lace", "nimble", "threads", "cpp", "million"]


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--out", type=Path, help="write the results to this JSON file, after each table")
    add("--picture", type=Path, help="shapes: draw the scaling plot in this file")
    add(
        "--tables",
        nargs="+",
        choices=tables.TASKS,
        default=[*tables.TASKS],
        help="lace: only these",
    )
    add("--rscript", default="Rscript", help="nimble: the command that runs R with nimble")
    add("--build", type=Path, help="cpp: keep the builds in this folder, and reuse them")
    add("--rows", type=int, default=1_000_000, help="million: the table's rows")
    add("--quick", action="store_true", help="tiny tables and runs, to check that the parts work")
    return parser


def main() -> None:
    arguments = command_line().parse_args()
    print(f"CPU level {_core.level}; default number of threads {thread_count(None)}.\n")
    results = {}
    for part in arguments.parts:
        start = time.perf_counter()
        # Imported only here, so that one part's libraries add nothing to another's memory.
        for title, table in importlib.import_module(f"timing.{part}").run(arguments):
            print(f"## {title}\n")
            tables.print_markdown(table)
            sys.stdout.flush()
            results.setdefault(part, {})[title] = json.loads(table.to_json(orient="records"))
            if arguments.out:
                arguments.out.write_text(json.dumps(results, indent=1))
        print(f"The part {part} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
