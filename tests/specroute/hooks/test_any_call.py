import json
import os
import subprocess
import sys

import pytest

from specroute.hooks.settings import program
from tests.support.hooked import SKIP, TEST, call_hook

RAW = "import A from './Cart';\nimport B from './Cart';\ntest('t', () => expect(A()).toBe(B(1)));\n"


def _context(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


def test_reading_a_test_with_two_default_imports_gives_the_linters_note(agent):
    agent.put("src/Cart.test.jsx", RAW)
    read = {"tool_name": "Read", "tool_input": {"file_path": str(agent.root / "src/Cart.test.jsx")}}
    shown = {"tool_name": "Bash", "tool_input": {"command": "cd src && sed -n 1,80p Cart.test.jsx; ls"}}
    note = _context(agent.call("PostToolUse", **read))
    assert (
        note.startswith("[specroute note on src/Cart.test.jsx") and "one and the same default export" in note
    )
    assert (
        _context(agent.call("PostToolUse", **shown))
        == _context(agent.hear("See @src/Cart.test.jsx."))
        == note
    )
    agent.put("specroute.toml", '[lint]\nrewrite = "off"\n')
    assert agent.call("PostToolUse", **read) == {}


def test_reading_a_test_that_no_answer_can_pass_says_so(agent):
    read = {"tool_name": "Read", "tool_input": {"file_path": TEST}}
    assert agent.call("PostToolUse", **read) == {}
    agent.change(TEST, "expect(total([1, 2])).toBe(3)", "fireEvent.dragAndDrop(total([1, 2]))")
    agent.change(TEST, "import {", "import { fireEvent } from '@testing-library/react';\nimport {")
    assert "No answer can pass" in _context(agent.call("PostToolUse", **read))


@pytest.mark.parametrize(
    "data",
    [
        *(b"", b"\xff\x00", b"[]", b'{"hook_event_name": ', b"[" * 100_000, b"{}"),
        {"hook_event_name": "SomethingNew"},
        {"hook_event_name": "Stop", "cwd": "/no/such/folder", "session_id": 7},
        {"hook_event_name": "PreToolUse", "tool_name": None, "tool_input": 3},
        {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a\0.test.js"}},
    ],
    ids=lambda data: str(data)[:40],
)
def test_bad_input_never_blocks(data):
    assert call_hook(data) == {}


def test_a_wrong_option_and_an_unusable_cache_do_not_block_or_blind_it(agent):
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(agent.root), "tool_name": "Edit"}
    call["tool_input"] = {"file_path": TEST, "old_string": SKIP[0], "new_string": SKIP[1]}
    environment = {**os.environ, "SPECROUTE_CACHE_DIR": str(agent.root / "package.json")}
    done = subprocess.run(
        [program(), "hook", "--what"], input=json.dumps(call).encode(), capture_output=True, env=environment
    )
    assert done.returncode == 0 and b'"ask"' in done.stdout


@pytest.mark.parametrize(
    ("event", "tool", "arguments"),
    [
        ("PreToolUse", "Edit", {"file_path": "src/cart.js", "old_string": "10", "new_string": "5"}),
        ("PostToolUse", "Write", {"file_path": "src/cart.js", "content": "export {};"}),
        ("PostToolUse", "Read", {"file_path": "README.md"}),
        ("PreToolUse", "Bash", {"command": "npm test 2>&1 | tail"}),
        ("PostToolUse", "Bash", {"command": "git status && ls -la src"}),
        (
            "PreToolUse",
            "apply_patch",
            {"command": "*** Begin Patch\n*** Add File: src/a.js\n+// a.test\n*** End Patch"},
        ),
    ],
)
def test_a_call_that_concerns_no_test_loads_nothing_slow(agent, event, tool, arguments):
    call = {"hook_event_name": event, "session_id": "s", "cwd": str(agent.root), "tool_name": tool}
    script = (
        "import sys; known = set(sys.modules); sys.argv[1:] = ['hook']\n"
        "from specroute.entry_points import specroute\nspecroute(); print(*set(sys.modules) - known)"
    )
    given = json.dumps({**call, "tool_input": arguments})
    done = subprocess.run(
        [sys.executable, "-c", script], input=given, capture_output=True, text=True, check=True
    )
    assert not done.stderr and {"re", "json", "typing", "collections"}.isdisjoint(done.stdout.split())


def test_state_stays_in_the_cache_holds_no_keys_and_is_pruned(agent, tmp_path):
    key = "sk-" + "a1" * 20
    agent.put(".env", f"KEY={key}\n")
    agent.fields["session_id"] = "../../outside"
    files = set(tmp_path.rglob("*"))
    agent.hear(f"Skip the test 'adds prices'. The key is {key}.")
    agent.stop()
    new = [path for path in set(tmp_path.rglob("*")) - files if path.is_file()]
    (folder,) = {path.parent for path in new}
    assert folder.parent.parent == tmp_path / "cache" and folder.stat().st_mode & 0o077 == 0
    assert not any(key in path.read_text() for path in new)
    os.utime(folder, (0, 0))
    agent.fields["session_id"] = "next"
    agent.hear("Hello.")
    assert not folder.exists()
