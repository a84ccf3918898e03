"""The file of a harvested suite. It holds prompts and points to the project, and has none of its modules."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from plumbing.digest import digest
from plumbing.errors import SpecrouteError
from plumbing.files import read_text, replace_file

SUITE_FILE = "suite.json"


class HarvestedTask(BaseModel):
    """Paths are from the suite's `folder`."""

    test: str
    module: str
    hidden: list[str]
    """The module, and the files and folders that may hold a copy of it."""
    digest: str
    """Of the test, which is read from the project when the suite runs."""
    prompt: str


class HarvestedSuite(BaseModel):
    format: Literal["specroute-suite"] = "specroute-suite"
    version: Literal[1] = 1
    name: str
    folder: str
    """From the suite's own folder, so that the two can move together."""
    pairs: list[HarvestedTask]


def digest_of(source: str) -> str:
    return digest(" ".join(source.split()), 16)


def write_suite(out: Path, folder: Path, pairs: list[HarvestedTask]) -> None:
    suite = HarvestedSuite(name=folder.name, folder=os.path.relpath(folder, out.resolve()), pairs=pairs)
    out.mkdir(parents=True, exist_ok=True)
    replace_file(out / SUITE_FILE, suite.model_dump_json(indent=2).encode() + b"\n")


def is_suite(file: Path) -> bool:
    try:
        return "format" in read_suite(file).model_fields_set
    except SpecrouteError:
        return False


def read_suite(file: Path) -> HarvestedSuite:
    try:
        return HarvestedSuite.model_validate_json(read_text(file))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"])))
        raise SpecrouteError(
            f"{file} is no suite that this version of `bench harvest` writes: {cause}"
        ) from None
