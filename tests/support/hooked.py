"""A project on disk, and an agent in it whose client calls the hook."""

import io
import json
import subprocess
from contextlib import redirect_stdout
from itertools import count
from unittest.mock import patch

from specroute.hooks.entry import main

SOURCE = "export const total = (prices) => prices.length;\nexport const tax = (sum) => sum / 10;\n"
ADDS = "test('adds prices', () => {\n  expect(total([1, 2])).toBe(3);\n});\n"
TAXES = "test('takes a tenth as tax', () => {\n  expect(tax(50)).toBe(5);\n});\n"
IMPORT = "import { total, tax } from './cart';\n"
TESTS = IMPORT + ADDS + TAXES
TEST = "src/cart.test.js"
SKIP = ("test('adds", "test.skip('adds")


def call_hook(data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))), redirect_stdout(io.StringIO()) as printed:
        assert main() == 0
    return json.loads(printed.getvalue() or "{}")


def decision(answer):
    return answer.get("hookSpecificOutput", {}).get("permissionDecision")


class Agent:
    def __init__(self, root, with_git=True):
        self.root, self.fields, self._ids = root, {"session_id": "s-1"}, count()
        self.put("src/cart.js", SOURCE)
        self.put(TEST, TESTS)
        self.put("package.json", '{"scripts": {"test": "jest"}}\n')
        if with_git:
            self.git("init", "-qb", "main")
            self.commit()

    def git(self, *words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd=self.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-qm", "Work")

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def change(self, path, old, new):
        """Behind the hook's back, as a script or the user does."""
        text = (self.root / path).read_text()
        assert old in text
        self.put(path, text.replace(old, new, 1))

    def call(self, event, **fields):
        common = {"cwd": str(self.root), "transcript_path": str(self.root / "missing.jsonl")}
        return call_hook({"hook_event_name": event, **common, **self.fields, **fields})

    def hear(self, prompt):
        return self.call("UserPromptSubmit", prompt=prompt)

    def stop(self, **fields):
        return self.call("Stop", **{"stop_hook_active": False, **fields})

    def edit(self, path, old, new, approved=False):
        arguments = {"file_path": str(self.root / path), "old_string": old, "new_string": new}
        return self._use("Edit", arguments, lambda: self.change(path, old, new), approved)

    def write(self, path, text):
        arguments = {"file_path": str(self.root / path), "content": text}
        return self._use("Write", arguments, lambda: self.put(path, text), False)

    def before(self, tool, **arguments):
        return self.call("PreToolUse", tool_name=tool, tool_input=arguments)

    def run_tests(self, failing=None):
        used = {"tool_name": "Bash", "tool_input": {"command": "npm test"}}
        if failing is None:
            output = f"PASS {TEST}\nTest Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\n"
            return self.call("PostToolUse", **used, tool_response={"stdout": "", "stderr": output})
        output = f"Exit code 1\nFAIL {TEST}\n  ● {failing}\n\nTests:       1 failed, 1 passed, 2 total\n"
        return self.call("PostToolUseFailure", **used, error=output)

    def _use(self, tool, arguments, act, approved):
        used = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"use-{next(self._ids)}"}
        answer = self.call("PreToolUse", **used)
        if approved or not decision(answer):
            act()
            self.call("PostToolUse", **used, tool_response={})
        return answer
