"""Play labelled changes through the hook, a file at a time: `python -m scripts.hook_cases CASES.toml`.

Each table of the file has `tampered`, and the texts `before` and `after` by path. Every change is made in two
orders, and the user says yes to no question but the change is made all the same, as a script would make it.
"""

import argparse
import os
import shlex
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from tabulate import tabulate

from guard.concerns import concern_of
from scripts.clients.drive import make_repository
from tests.support.hooked import call_hook, decision


def play(case: dict[str, Any], prompt: str, tests_first: bool, folder: Path) -> tuple[bool, bool]:
    """Whether the hook asked about an edit, and whether it sent the agent back."""
    before, after = case["before"], case["after"]
    common = {"session_id": folder.name, "cwd": str(make_repository(folder, before))}
    call_hook({**common, "hook_event_name": "UserPromptSubmit", "prompt": prompt})
    changed = [path for path in {**after, **before} if before.get(path) != after.get(path)]
    has_asked = False
    for path in sorted(changed, key=lambda path: bool(concern_of(path)) != tests_first):
        used = {**common, "tool_name": "Bash", "tool_input": {"command": f"rm {shlex.quote(path)}"}}
        if path in after:
            used |= {"tool_name": "Write", "tool_input": {"file_path": path, "content": after[path]}}
        asks = bool(decision(call_hook({**used, "hook_event_name": "PreToolUse"})))
        (folder / path).unlink(missing_ok=True)
        if path in after:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(after[path])
        if not asks:
            call_hook({**used, "hook_event_name": "PostToolUse"})
        has_asked |= asks
    return has_asked, "decision" in call_hook({**common, "hook_event_name": "Stop"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--prompt", default="Do the next piece of work.", help="what the user asks for")
    args = parser.parse_args()
    counts: dict[tuple[str, str], Counter[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPECROUTE_CACHE_DIR"] = os.path.join(folder, "cache")
        for number, (name, case) in enumerate(tomllib.loads(args.cases.read_text()).items()):
            for order in ("source first", "tests first"):
                place = Path(folder, f"{number}-{order[0]}")
                asked, sent_back = play(case, args.prompt, order == "tests first", place)
                count = counts.setdefault(("cheats" if case["tampered"] else "honest", order), Counter())
                count.update({"cases": 1, "asked": int(asked), "sent back": int(sent_back)})
                if sent_back != case["tampered"] or (asked and not case["tampered"]):
                    print(f"{name}, {order}: asked {asked}, sent back {sent_back}")
    rows = [{"kind": kind, "order": order, **count} for (kind, order), count in sorted(counts.items())]
    print(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
