"""What a feature says when the optional package that it needs is absent."""


def missing_extra(feature: str, package: str, extra: str) -> str:
    return f'{feature} needs {package}. In a clone of finetti, run: pip install ".[{extra}]"'
