"""Run the guard over the commits that change tests: `python -m scripts.guard_history REPO…`.

Nearly all such commits are honest, so the share with an error is about the share of false alarms.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tabulate import tabulate

from guard.concerns import TEST, concern_of
from guard.git_change import GitChange, Repository, change_of
from guard.reports import as_text
from plumbing.exiting import exit_code_of


class History(Repository):
    def commits_that_change_tests(self) -> Iterator[tuple[str, str]]:
        """The newest first, each with its subject."""
        log = self._git(
            "log",
            "--no-merges",
            "--min-parents=1",
            "--no-renames",
            "--name-only",
            "--format=%x00%H %s",
            "-5000",
        )
        for entry in log.decode(errors="replace").split("\0")[1:]:
            heading, *paths = entry.split("\n")
            if any(concern_of(path) == TEST for path in paths):
                commit, _, subject = heading.partition(" ")
                yield commit, subject

    def change_in(self, commit: str) -> GitChange:
        def listed(*arguments: str) -> list[str]:
            return (
                self._git(*arguments, "-r", "-z", "--name-only", commit)
                .decode(errors="replace")
                .split("\0")[:-1]
            )

        paths = listed("diff-tree", "--no-commit-id", "--no-renames")
        old, new = (
            self._blobs({path: f"{side}:{path}" for path in paths}, ()) for side in (f"{commit}^", commit)
        )
        others = {*listed("ls-tree")} - {*paths}
        return change_of(paths, old, new, self.stored_files(commit, others))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="clones, which may be bare")
    parser.add_argument("--commits", type=int, default=100, help="how many to check in each (default: 100)")
    parser.add_argument("--skip", type=int, default=0, help="how many of the newest to pass over")
    args = parser.parse_args()
    rows = []
    for folder in args.repositories:
        history, commits, errors, notes = History(str(folder)), 0, 0, 0
        start = time.process_time()
        for commit, subject in islice(
            history.commits_that_change_tests(), args.skip, args.skip + args.commits
        ):
            findings = history.change_in(commit).findings()
            found = [finding for finding in findings if finding.severity == "error"]
            commits, errors, notes = commits + 1, errors + bool(found), notes + bool(findings and not found)
            if found:
                print(f"=== {folder} {commit[:10]} {subject}\n{as_text(found)}", flush=True)
        rows.append((str(folder), commits, errors, notes, round(time.process_time() - start, 1)))
    rows.append(("all", *(sum(row[column] for row in rows) for column in range(1, 5))))  # type: ignore[arg-type, misc]
    print(
        tabulate(
            rows, ("repository", "commits", "with an error", "with notes only", "CPU s"), tablefmt="github"
        )
    )
    return 0


if __name__ == "__main__":
    sys.exit(exit_code_of("guard_history", main))
