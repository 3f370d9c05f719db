"""Messages on standard error."""

import sys


def say(message: str) -> None:
    """One line, which a log can be searched for."""
    line = " ".join(part.strip() for part in message.splitlines())
    print(f"finetti: {line}", file=sys.stderr)
