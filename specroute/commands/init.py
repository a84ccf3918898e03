import argparse
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from plumbing.config_file import CONFIG_NAME
from plumbing.errors import ConfigError
from plumbing.terminal import printable
from router.planning.pool_words import model_words
from router.settings.defaults import KEY_VARIABLES, ROLES, candidates, default_pool
from router.settings.pool import Entry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "You need no such file to start: the defaults use whichever providers' keys are set."
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=CONFIG_NAME,
        metavar="PATH",
        help="the file to write, or its folder (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    path = args.path / CONFIG_NAME if args.path.is_dir() else args.path
    pool = default_pool()
    example = files("router.settings").joinpath("specroute.example.toml").read_text(encoding="utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(example.replace(_commented(candidates(role)[0] for role in ROLES), _commented(pool)))
    except FileExistsError:
        raise ConfigError(
            f"{path} already exists, and was left as it is. Edit it, or name another path."
        ) from None
    print(f"Wrote {printable(str(path))}. The defaults hold until you uncomment a setting in it.")
    if available := [model_words(entry) for entry in pool if entry.has_key()]:
        print("Your keys give these entries:", *available, sep="\n  ")
    else:
        print(f"To call models, set one of {', '.join(KEY_VARIABLES)}.")
    print("Then check the set-up with `specroute doctor`.")
    return 0


def _commented(entries: Iterable[Entry]) -> str:
    return "\n".join(
        f'# [[models]]\n# name = "{entry.name}"\n# model = "{entry.model}"  # {entry.key_variable}\n'
        f'# reasoning_effort = "{entry.reasoning_effort}"\n'
        f'# prior = "{entry.prior}"\n# output_tokens = {entry.output_tokens}\n'
        for entry in entries
    )
