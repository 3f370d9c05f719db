"""The command `finetti`. docs/command-line.md describes it."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence

from finetti.cli.console import say
from finetti.cli.parser import build_parser
from finetti.errors import InputError

# What a shell reports for a program that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"warning: {message}")  # type: ignore[assignment,misc]
            options = build_parser().parse_args(arguments)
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
