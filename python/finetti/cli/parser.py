"""The commands and their options."""

from __future__ import annotations

import argparse

from finetti import __version__
from finetti.cli.demo import demo


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="finetti", description="Learn from a table, then ask any Pr(Y | X)."
    )
    parser.add_argument("--version", action="version", version=f"finetti {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands.add_parser("demo", help="learn from the penguins").set_defaults(run=demo)
    return parser
