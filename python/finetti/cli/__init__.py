"""The command `finetti`. docs/command-line.md describes it."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from finetti.cli.console import say
from finetti.cli.output import check_output, choose_format
from finetti.cli.parser import build_parser
from finetti.errors import ConvergenceWarning, InputError

# What a shell reports for a program that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as the reader expects, whatever the locale
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options = build_parser().parse_args(arguments)
            if options.output is not None:
                check_output(options)
            if "format" in options:
                options.format = choose_format(options)
            options.run(options)
            sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (InputError, OSError, ImportError, MemoryError) as error:
        say(f"error: {str(error) or 'There is not enough memory.'}")
        return 1
    return 0


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    text = str(message)
    if issubclass(category, ConvergenceWarning):  # it names arguments, which are options here
        text = re.sub(r"\b(max|min|n)_([a-z]+)", r"--\1-\2", text)
    say(f"warning: {text}")
