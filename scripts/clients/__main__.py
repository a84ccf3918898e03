"""Install six real coding assistants, and drive each through the proxy to scripted loopback models."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from plumbing.errors import SpecrouteError
from router.settings.paths import cache_dir
from scripts.clients.drive import CLIENTS, Stage, drive
from scripts.clients.install import check_programs, install
from scripts.clients.projects import PROJECTS
from scripts.clients.stories import STORIES

_UNSHARE = ["unshare", "--map-root-user", "--net"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m scripts.clients", description=__doc__)
    add = parser.add_argument
    add("clients", nargs="*", metavar="CLIENT", help=f"any of {', '.join(CLIENTS)} (default: all)")
    add("--stories", nargs="+", choices=STORIES, default=list(STORIES), help="what happens (default: all)")
    add("--runner", choices=PROJECTS, default="jest", help="the project's test runner (default: jest)")
    add("--noisy", action="store_true", help="have a test print so much that the clients cut the output")
    add(
        "--provider",
        nargs="+",
        choices=("openai", "anthropic"),
        default=["openai"],
        help="the loopback models' protocol, or the cheap one's and then the strong one's",
    )
    add("--rewrite", choices=("auto", "always"), default="auto", help="with always, `note` should fail")
    add("--no-ladder", action="store_true", help="turn the ladder off, so that `climb` should fail")
    add("--specroute", type=Path, metavar="PROGRAM", help="an installed `specroute` to use, not the checkout")
    add("--install-dir", type=Path, default=cache_dir() / "clients", help="where the clients are installed")
    add("--isolated", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.clients) - set(CLIENTS):
        parser.error(f"unknown client: {', '.join(sorted(unknown))}")
    args.install_dir = args.install_dir.absolute()
    return args


def run_here(args: argparse.Namespace) -> dict[str, bool]:
    client, story, folder = args.isolated
    tables = {"lint": {"rewrite": args.rewrite}, "routing": {"ladder": False} if args.no_ladder else {}}
    stage = Stage(args.install_dir, args.provider, tables, args.specroute and args.specroute.absolute())
    project = PROJECTS[args.runner].noisy() if args.noisy else PROJECTS[args.runner]
    return drive(CLIENTS[client], STORIES[story](project), stage, Path(folder))


def run_isolated(client: str, story: str, folder: Path) -> list[str]:
    """Run this program again, with a private loopback for model, proxy and client. Return what failed."""
    again = [sys.executable, "-m", "scripts.clients", *sys.argv[1:]]
    isolated = ["--isolated", client, story, str(folder / f"{client}-{story}")]
    run = subprocess.run([*_UNSHARE, *again, *isolated], stdout=subprocess.PIPE, text=True)
    if run.returncode:
        raise SpecrouteError(f"{client} could not be run in its network namespace")
    return [check for check, passed in json.loads(run.stdout).items() if not passed]


def main() -> int:
    args = parse_arguments()
    if args.isolated:
        print(json.dumps(run_here(args)))
        return 0
    check_programs()
    install(args.install_dir)
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=args.install_dir))
    print(f"Logs and requests are kept in {folder}", file=sys.stderr)
    rows = []
    for client in args.clients or CLIENTS:
        rows.append({"client": client})
        for story in args.stories:
            if story not in CLIENTS[client].without:
                failed = run_isolated(client, story, folder)
                detail = "; ".join(f"not so: {check}" for check in failed) or "passes"
                print(f"{client}, {story}: {detail}", file=sys.stderr)
                rows[-1][story] = "FAILS" if failed else "passes"
    print(tabulate(rows, headers="keys", tablefmt="github"))
    return int(any("FAILS" in row.values() for row in rows))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SpecrouteError as error:
        print(f"clients: {error}", file=sys.stderr)
        sys.exit(2)
