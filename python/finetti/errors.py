"""The library's one exception and one warning."""


class InputError(ValueError):
    """Data, metadata, a question or a file that cannot be used. The message says why."""


class ConvergenceWarning(UserWarning):
    """A run ended short of its target. Its answers still state their true accuracy."""
