"""Prints what the project and these extras need, so that it can be installed without a build."""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]


def requirements(extras: list[str]) -> Iterator[str]:
    for extra in extras:
        for requirement in project["optional-dependencies"][extra]:
            if requirement.startswith("finetti["):
                yield from requirements(requirement.removeprefix("finetti[")[:-1].split(","))
            else:
                yield requirement


print(*project["dependencies"], *requirements(sys.argv[1:]), sep="\n")
