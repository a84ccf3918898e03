import argparse
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from plumbing.config_file import CONFIG_NAME
from plumbing.errors import ConfigError
from plumbing.terminal import printable
from router.settings.defaults import KEY_VARIABLES, ROLES, candidates, default_pool
from router.settings.pool import Entry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=CONFIG_NAME, help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    path = args.path / CONFIG_NAME if args.path.is_dir() else args.path
    pool = default_pool()
    example = files("router.settings").joinpath("specroute.example.toml").read_text(encoding="utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(example.replace(_commented(candidates(role)[0] for role in ROLES), _commented(pool)))
    except FileExistsError:
        raise ConfigError(f"{path} exists and was left alone; name another path") from None
    available = ", ".join(f"{entry.name} ({entry.model})" for entry in pool if entry.has_key())
    advice = (
        f"Your keys give {available}. Now" if available else f"Set one of {', '.join(KEY_VARIABLES)}, then"
    )
    print(f"Wrote {printable(str(path))}. {advice} run `specroute doctor`.")
    return 0


def _commented(entries: Iterable[Entry]) -> str:
    return "\n".join(
        f'# [[models]]\n# name = "{entry.name}"\n# model = "{entry.model}"  # {entry.key_variable}\n'
        f'# reasoning_effort = "{entry.reasoning_effort}"\n'
        f'# prior = "{entry.prior}"\n# output_tokens = {entry.output_tokens}\n'
        for entry in entries
    )
