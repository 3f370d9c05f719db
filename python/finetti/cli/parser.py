"""The commands and their options."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from finetti import __version__
from finetti.cli import commands
from finetti.cli.console import say
from finetti.cli.demo import demo
from finetti.cli.output import FORMATS
from finetti.cli.predict import predict
from finetti.models import MODELS

_EVENTS = """\
events (the quotes keep the shell from reading them):
  species=Adelie            a level or a number
  species=Adelie,Gentoo     a row for each
  species                   a row for every level, or for a range of numbers
  'bill_len<=40'            also >=, < and >
  'bill_len=40 to 45'       an interval with its ends
  'island={Biscoe,Dream}'   any of these"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"error: {message}. See {self.prog} --help.")
        raise SystemExit(2)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="finetti", description="Learn from a table, then ask any Pr(Y | X).")
    parser.add_argument("--version", action="version", version=f"finetti {__version__}")
    parser.set_defaults(run=lambda _: parser.print_help(), output=None)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(
        run: Callable[[argparse.Namespace], None], summary: str, epilog: str | None = None
    ) -> argparse.ArgumentParser:
        added = subparsers.add_parser(
            run.__name__,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.set_defaults(run=run)
        return added

    command(demo, "learn from the Palmer penguins, show some answers and save a plot")

    p = command(commands.metadata, "guess each column's kind and domain")
    _add_shared(p, "data")
    _add_output(p, "table")

    p = command(commands.learn, "learn from a table, and save the knowledge")
    _add_shared(p, "data")
    p.add_argument("-o", "--output", required=True, metavar="FILE", help="such as k.npz")
    p.add_argument("--metadata", metavar="FILE", help="a CSV file of variates (default: a guess)")
    p.add_argument("--model", choices=list(MODELS), help="default: factor")
    p.add_argument("--n-samples", type=int, metavar="N", help="how many draws to keep")
    p.add_argument("--n-chains", type=int, metavar="N", help="how many chains to run")
    p.add_argument("--min-ess", type=float, metavar="N", help="the effective sample size to reach")
    p.add_argument("--max-sweeps", type=int, metavar="N", help="a cap for all chains together")
    p.add_argument("--max-seconds", type=float, metavar="S", help="a cap on the time")
    p.add_argument("--aux-data", metavar="FILE", help="more rows, used only to set scales")
    p.add_argument("--checkpoint", metavar="FILE", help="the same command resumes from this file")
    _add_shared(p, "--force", "--seed", "--threads", "--progress")

    p = command(commands.pr, "the probability of any event given any other", _EVENTS)
    _add_shared(p, "knowledge")
    p.add_argument("outcome", nargs="+", help="events that all happen")
    _add_shared(p, "--given", "--threads", "--progress")
    _add_output(p, "table")

    p = command(predict, "add predictions to every row of a file of any size", _EVENTS)
    _add_shared(p, "knowledge", "data")
    p.add_argument("outcome", help="a variate's name, or an event")
    p.add_argument("--n-draws", type=int, default=64, metavar="N", help="default: %(default)s")
    _add_shared(p, "--threads", "--progress")
    _add_output(p, "csv")

    p = command(commands.sample, "draw new units", _EVENTS)
    _add_shared(p, "knowledge")
    p.add_argument("n", type=int, help="how many units, for each condition")
    p.add_argument("names", nargs="*", default=[], help="the variates to draw (default: all)")
    _add_shared(p, "--given", "--seed", "--threads")
    _add_output(p, "csv")

    p = command(commands.impute, "fill the gaps of a table")
    _add_shared(p, "knowledge", "data")
    p.add_argument("-n", type=int, help="draw N copies for multiple imputation, not one best guess")
    _add_shared(p, "--seed", "--threads", "--progress")
    _add_output(p, "csv")

    p = command(commands.info, "describe saved knowledge")
    _add_shared(p, "knowledge")
    _add_output(p, "table")
    return parser


_SHARED: dict[str, dict[str, Any]] = {
    "data": {"help": "a CSV, TSV or Parquet file"},
    "knowledge": {"help": "a file that learn saved"},
    "--given": {
        "nargs": "+",
        "action": "extend",
        "default": [],
        "metavar": "EVENT",
        "help": "the conditions",
    },
    "--force": {"action": "store_true", "help": "replace the output file if it exists"},
    "--seed": {"type": int, "metavar": "N", "help": "the same seed gives the same result"},
    "--threads": {"type": int, "metavar": "N", "help": "default: all cores"},
    "--progress": {"action": argparse.BooleanOptionalAction, "help": "default: in a terminal"},
}


def _add_shared(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def _add_output(parser: argparse.ArgumentParser, usual_format: str) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--format", choices=FORMATS, help=f"default: as the file's name says, else {usual_format}"
    )
    _add_shared(parser, "--force")
    parser.set_defaults(usual_format=usual_format)
