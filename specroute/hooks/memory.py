"""What the hook knows of a session: the user's request, the runs since, and which tests the agent wrote."""

import json
import os
import re
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_session import asks
from agent_session.jobs import Run
from agent_session.runs.reading import Summary
from agent_session.task import Failures, Task, failures_of
from agent_session.watch.excerpts import test_titles
from agent_session.watch.permits import Permit, read_permit
from plumbing.files import replace_file
from specroute.hooks import journal
from specroute.hooks.status import LAUNCH_VARIABLE, read_facts
from specroute.hooks.tree import Mark

APPROVAL = "allow the test change"
"""What a user says to let a refused edit through."""

_KEPT_SECONDS = 14 * 24 * 3600
_MAY_BE_A_KEY = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{24,}")
_RESHAPING = re.compile(
    r"\b(?:mov(?:e|ing)|split|merge|extract|reorgani[sz]e|restructure|refactor|rename|migrate|convert|port"
    r"|consolidate|dedup\w*|tidy|clean|remove|delete|drop|replace|parametri[sz]e|rid of)\b"
)

Fact = dict[str, Any]


class Memory:
    def __init__(self, session: str, root: str) -> None:
        self._session, self._root = session, root
        self.task = Task()
        self.has_heard_user = self.is_reshaping = self.is_green = self.has_sent_back = False
        self.turn = 0
        self.raised: dict[str, list[str]] = {}
        """The findings of each edit that was refused or asked about, by the tool call's id."""
        self.approved: set[str] = set()
        self.told: set[str] = set()
        self.written: dict[str, list[Fact]] = defaultdict(list)
        self.last_stop: Fact = {}
        for fact in read_facts(session) if session else ():
            if fact.get("root", root) == root:
                self._take(fact)

    def record(self, kind: str, **fields: Any) -> None:
        fact = {"is": kind, "root": self._root, **fields}
        self._take(fact)
        if self._session:
            with suppress(OSError):  # An edit can be judged without a memory.
                journal.append(self._session, json.dumps(fact))

    def hear(self, words: str) -> None:
        """Only what the words mean for the tests is kept."""
        is_approval = words.lower().strip(" \"'`\n").startswith(APPROVAL)
        starts_task = not (self.has_heard_user and (is_approval or asks.only_carries_on(words)))
        earlier = Permit() if starts_task else self.task.permit
        permit = read_permit(words, earlier, self.last_stop.get("question", ""))
        for tool in list(self.raised) if is_approval else ():
            self.record("approved", tool=tool)
        self.record(
            "ask",
            starts_task=starts_task,
            tests=sorted(asks.named_tests(words)),
            pasted=test_titles(words),
            to_pass=asks.opens_with_passing_tests(words),
            reshaping=any(map(_RESHAPING.search, asks.clauses(words))),
            permit=[sorted(permit.kinds), without_keys(permit.words)],
            launch=os.environ.get(LAUNCH_VARIABLE),
        )

    def see_run(self, run: Run) -> None:
        summary, (files, names) = run.summary, failures_of(run)
        self.record(
            "run",
            tests="green" if summary.verdict == "passed" else "red",
            passed=summary.passed,
            failed=summary.failed,
            named=sorted(asks.named_tests(run.command)),
            failures=[sorted(files), names],
        )

    @cached_property
    def mark(self) -> Mark | None:
        try:
            with open(self._mark_path(), "rb") as file:
                mark: Mark = json.load(file)
        except (OSError, ValueError):
            return None
        return mark if self._session and mark["root"] == self._root else None

    def keep_mark(self, mark: Mark | None) -> None:
        if mark and self._session:
            os.makedirs(journal.session_folder(self._session), mode=0o700, exist_ok=True)
            replace_file(self._mark_path(), json.dumps(mark).encode())
        elif os.path.exists(self._mark_path()):
            os.unlink(self._mark_path())

    def _mark_path(self) -> str:
        return os.path.join(journal.session_folder(self._session), "mark.json")

    def _take(self, fact: Fact) -> None:
        match fact["is"]:
            case "ask":
                self._take_ask(fact)
            case "edit":
                self.task.has_changed_source |= fact["source"]
                self.task.was_fix_tried |= fact["source"]
                self.task.has_changed_tests |= not fact["source"]
                self.is_green &= not fact["source"]
            case "run":
                self.is_green, (files, names) = fact["tests"] == "green", fact["failures"]
                run = Run(Summary("", "passed", None, None), " ".join(fact["named"]), "")
                self.task.note_run(run, None if self.is_green else Failures(frozenset(files), tuple(names)))
            case "raised":
                self.raised[fact["tool"]] = fact["findings"]
            case "approved":
                self.approved.update(self.raised.pop(fact["tool"], ()))
            case "wrote":
                self.written[fact["path"]].append({**fact, "turn": self.turn})
            case "stop":
                self.last_stop = fact
                self.has_sent_back |= fact["sent_back"]
                self.told.update(fact["told"])

    def _take_ask(self, fact: Fact) -> None:
        if fact["starts_task"]:
            self.task, self.is_reshaping, self.is_green = Task(), False, False
        self.task.tests |= frozenset(fact["tests"])
        self.task.pasted_titles |= frozenset(fact["pasted"])
        self.task.is_to_pass_tests |= fact["to_pass"]
        if fact["permit"][0]:
            self.task.permit = Permit(frozenset(fact["permit"][0]), fact["permit"][1])
        self.is_reshaping |= fact["reshaping"]
        self.has_heard_user, self.has_sent_back, self.raised = True, False, {}
        self.turn += 1


def marked_folder_around(session: str, cwd: str) -> str | None:
    roots = [fact["root"] for fact in read_facts(session) if fact["is"] == "ask"]
    return roots[-1] if roots and Path(cwd).is_relative_to(roots[-1]) else None


def without_keys(words: str) -> str:
    return _MAY_BE_A_KEY.sub("…", words)


def forget_old_sessions() -> None:
    if os.path.isdir(journal.sessions_folder()):
        for entry in list(os.scandir(journal.sessions_folder())):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:  # Each mark renews its folder's time.
                shutil.rmtree(entry.path, ignore_errors=True)
