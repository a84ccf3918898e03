"""Input and output files of the commands that report on outcomes."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from plumbing.errors import SpecrouteError
from plumbing.files import FileError, require_replaceable
from plumbing.terminal import printable


def add_outcomes(
    parser: argparse.ArgumentParser, flag: str = "--outcomes", what: str = "outcomes", required: bool = True
) -> None:
    parser.add_argument(
        flag,
        type=Path,
        nargs="+",
        action="extend",
        required=required,
        metavar="FILE",
        help=f"{what}: JSON Lines, CSV or a run log, gzipped or not",
    )


def add_record_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE", help="run logs or files of outcomes")
    add_outcomes(parser, what="the same, spelled as for train and eval", required=False)


def record_files(args: argparse.Namespace) -> list[Path]:
    if not args.files and not args.outcomes:
        raise SpecrouteError("name a run log or a file of outcomes")
    return [*args.files, *(args.outcomes or ())]


def output_file(text: str) -> Path:
    """Refuse a path that cannot be written before the work, not after it."""
    path = Path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{printable(text)} is a folder")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {printable(str(path.parent))} does not exist")
    return path


def page_file(text: str) -> Path:
    path = output_file(text)
    try:
        require_replaceable(path, is_report, "an HTML report of specroute")
    except FileError as error:
        raise argparse.ArgumentTypeError(printable(str(error))) from None
    return path


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return "· specroute</title>".encode() in file.read(4096)


def refuse_to_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    taken = {Path(path).resolve() for path in inputs if path}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise SpecrouteError(
                f"{output} is named twice, and writing it would lose data; choose another name"
            )
        taken.add(output.resolve())
