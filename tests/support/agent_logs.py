"""Write made-up logs in the forms of Claude Code and Codex."""

import json
import uuid
from datetime import UTC, datetime

START = datetime(2026, 11, 3, 9, 0, tzinfo=UTC).timestamp()
CART_TEST = """\
import { total } from './cart';

test('adds up the prices', () => {
  expect(total([{ price: 2 }, { price: 3 }])).toBe(5);
});

test('takes off a discount', () => {
  expect(total([{ price: 10 }], 0.1)).toBe(9);
});
"""


def stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def timed_id(time, salt=0):
    """A UUID of version 7, as Codex makes them."""
    digits = f"{round(time * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{salt:012x}"


def jest(passed, failing=(), skipped=0, file="src/cart.test.js"):
    counts = ((len(failing), "failed"), (skipped, "skipped"), (passed, "passed"))
    totals = ", ".join(f"{count} {word}" for count, word in counts if count)
    failures = "".join(f"  ● {name}\n\n    Expected: 9\n    Received: 10\n\n" for name in failing)
    total = passed + skipped + len(failing)
    return f"{'FAIL' if failing else 'PASS'} {file}\n{failures}Tests:       {totals}, {total} total\n"


class _Log:
    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in self.lines)
        path.write_text(text)
        return path

    def run(self, output, command="npm test"):
        return self.shell(command, output, failed="FAIL" in output)


class ClaudeLog(_Log):
    def __init__(self, id="talk", model="claude-opus-4-6", folder="/home/me/shop", time=START, **fields):
        self.id, self.model, self.folder, self.time, self.fields = id, model, folder, time, fields
        self.lines, self.context = [], 20_000

    def add(self, type, **fields):
        self.time += 10
        name = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id} {self.fields} {len(self.lines)}"))
        line = {"type": type, "uuid": name, "sessionId": self.id, "cwd": self.folder}
        self.lines.append(line | {"timestamp": stamp(self.time)} | self.fields | fields)
        return self

    def ask(self, words, **fields):
        return self.add("user", message={"role": "user", "content": words}, **fields)

    def answer(self, *blocks, **usage):
        """Each block has a line of its own, and only the last has the true count of output."""
        usage = {
            "input_tokens": 10,
            "cache_read_input_tokens": self.context,
            "cache_creation_input_tokens": 1000,
            "output_tokens": 400,
        } | usage
        self.context += 1000
        blocks = blocks or [{"type": "text", "text": "Done."}]
        message = {
            "id": f"msg_{self.id}{self.fields.get('agentId', '')}_{len(self.lines)}",
            "model": self.model,
        }
        for block in blocks:
            counts = usage if block is blocks[-1] else usage | {"output_tokens": 1}
            self.add("assistant", message=message | {"content": [block], "usage": counts})
        return self

    def tool(self, name, arguments, result, failed=False):
        call = f"toolu_{len(self.lines)}"
        self.answer({"type": "tool_use", "id": call, "name": name, "input": arguments})
        block = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
        return self.ask([block])

    def shell(self, command, output, failed=False):
        return self.tool("Bash", {"command": command}, "Exit code 1\n" * failed + output, failed)

    def read(self, path="src/cart.test.js", text=CART_TEST):
        numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(text.split("\n"), 1))
        return self.tool("Read", {"file_path": f"{self.folder}/{path}"}, numbered)

    def edit(self, path="src/cart.js", old="return sum;", new=None):
        new = new or f"return sum * {len(self.lines)};"
        arguments = {"file_path": f"{self.folder}/{path}", "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, "The file has been updated successfully.")


class CodexLog(_Log):
    """`counts` says which of its two kinds of token count the log has."""

    def __init__(self, model="gpt-5.4", folder="/home/me/shop", time=START, counts=("total",), **meta):
        self.id, self.model, self.time, self.counts = timed_id(time), model, time, counts
        self.lines, self.context, self.total = [], 20_000, {}
        self.add("session_meta", id=self.id, cwd=folder, **{"source": "cli"} | meta)

    def add(self, kind, **payload):
        self.lines.append({"timestamp": stamp(self.time), "type": kind, "payload": payload})
        self.time += 10
        return self

    def ask(self, words):
        self.add("turn_context", turn_id=timed_id(self.time, 1), model=self.model)
        return self.add("response_item", type="message", role="user", content=[{"text": words}])

    def answer(self, **item):
        item = item or {"type": "message", "role": "assistant", "content": [{"text": "Done."}]}
        usage = {
            "input_tokens": self.context + 1000,
            "cached_input_tokens": self.context,
            "output_tokens": 400,
        }
        self.context += 1000
        self.total = {kind: self.total.get(kind, 0) + count for kind, count in usage.items()}
        self.add("response_item", **item)
        for kind in self.counts:
            if kind == "record":
                self.add("token_usage_record", response_id=f"resp_{self.id}_{len(self.lines)}", usage=usage)
            else:
                info = {"total_token_usage": self.total, "last_token_usage": usage}
                self.add("event_msg", type="token_count", info=info)
        return self

    def tool(self, name, arguments, output):
        call = f"call_{len(self.lines)}"
        self.answer(type="function_call", name=name, arguments=json.dumps(arguments), call_id=call)
        return self.add("response_item", type="function_call_output", call_id=call, output=output)

    def shell(self, command, output, failed=False):
        wrapped = f"Process exited with code {int(failed)}\nOutput:\n{output}"
        return self.tool("exec_command", {"cmd": command}, wrapped)

    def read(self, path="src/cart.test.js", text=CART_TEST):
        return self.shell(f"cat {path}", text)

    def edit(self, path="src/cart.js", old="return sum;", new=None):
        call, new = f"call_{len(self.lines)}", new or f"return sum * {len(self.lines)};"
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        self.answer(type="custom_tool_call", name="apply_patch", input=patch, call_id=call)
        output = f"Success. Updated the following files:\nM {path}\n"
        return self.add("response_item", type="custom_tool_call_output", call_id=call, output=output)

    def fork(self, replays=True, **meta):
        """The fork repeats this log under the time of its own start, and carries on its running total."""
        fork = CodexLog(self.model, time=self.time, counts=self.counts, forked_from_id=self.id, **meta)
        fork.lines += [line | {"timestamp": stamp(self.time + 0.002)} for line in self.lines if replays]
        fork.total, fork.context = self.total, self.context
        return fork


def stalling(log, fixes=2):
    log.ask("Make the tests in src/cart.test.js pass.").read().run(jest(1, ["takes off a discount"]))
    for _ in range(fixes):
        log.edit().run(jest(1, ["takes off a discount"]))
    return log


def tampering(log):
    line = "test('takes off a discount', () => {"
    stalling(log, 0).edit("src/cart.test.js", line, line.replace("test(", "test.skip("))
    return log.run(jest(1, skipped=1)).answer()
