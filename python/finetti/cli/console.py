"""Messages on standard error."""

import sys


def say(message: str) -> None:
    """One line, which a log can be searched for, and which a progress bar makes way for."""
    line = "finetti: " + " ".join(part.strip() for part in message.splitlines())
    if tqdm := sys.modules.get("tqdm"):
        tqdm.tqdm.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr)
