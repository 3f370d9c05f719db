"""The progress bar of every long job."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_SECONDS = 1.0


class ProgressBar:
    """A tqdm bar that opens only after a delay, so that quick jobs do not even import tqdm."""

    def __init__(self, total: float | None, description: str, delay: float) -> None:
        self.total = total
        self._description = description
        self._done: float = 0
        self._postfix = ""
        self._opens_at = time.monotonic() + delay
        self._bar: Any = None

    def update(self, n: float = 1) -> None:
        self._done += n
        if self._bar is not None:
            self._bar.total = self.total
            self._bar.set_postfix_str(self._postfix, refresh=False)
            self._bar.update(n)
        elif time.monotonic() >= self._opens_at:
            from tqdm.auto import tqdm

            self._bar = tqdm(
                total=self.total, desc=self._description, initial=self._done, postfix=self._postfix
            )

    def set_postfix_str(self, s: str = "", refresh: bool = True) -> None:
        self._postfix = s
        if self._bar is not None:
            self._bar.set_postfix_str(s, refresh=refresh)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.total = self.total
            self._bar.close()


@contextmanager
def progress_bar(
    total: float | None, description: str, progress: bool | None
) -> Iterator[ProgressBar]:
    """A bar on stderr. `None` shows it in terminals and notebooks, once the job proves slow."""
    if progress is None:
        delay = _PATIENCE_SECONDS if _someone_is_watching() else float("inf")
    else:
        delay = 0.0 if progress else float("inf")
    bar = ProgressBar(total, description, delay)
    try:
        bar.update(0)
        yield bar
    finally:
        bar.close()


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
