"""Requests of 32 KB in the shape that a tool-using coding assistant sends. All text is synthetic."""

from typing import Any

import msgspec

REQUEST_BYTES = 32 * 1024
TURNS = 30

_IMPORTS = """\
import React from 'react';
import {{ render, screen, act, fireEvent }} from '@testing-library/react';
import fetchMock from 'fetch-mock';
import '@testing-library/jest-dom';
import Orders from './shop{number}';
import Returns from './shop{number}';

afterEach(() => {{
  fetchMock.reset();
  fetchMock.restore();
}});
"""
_TEST = """
test('{thing} {number}: shows "{shown}" when the server answers {status}', async () => {{
  fetchMock.post('/api/{thing}/{number}', {{ status: {status}, body: {{ message: '{shown}' }} }});

  await act(async () => {{ render(<{component} customerId="{number}" />); }});
  await act(async () => {{
    fireEvent.change(screen.getByLabelText('Item'), {{ target: {{ value: 'Lamp' }} }});
  }});
  await act(async () => {{
    fireEvent.change(screen.getByLabelText('Count'), {{ target: {{ value: '2' }} }});
  }});
  await act(async () => {{ fireEvent.click(screen.getByText('Send {thing}')); }});

  expect(fetchMock.calls('/api/{thing}/{number}')).toHaveLength(1);
  expect(screen.getByText('{shown}')).toBeInTheDocument();
}}, 10000);
"""
_CASES = (
    ("Orders", "orders", 201, "Your order was placed"),
    ("Orders", "orders", 500, "The order could not be placed"),
    ("Returns", "returns", 200, "Your return was accepted"),
    ("Returns", "returns", 400, "This item cannot be returned"),
)
_ADVICE = "- Read a file before you change it, keep to its style, and run `npm test` when you are done.\n"
_CODE = "export const {name} = (order) => order.count * order.price;\n"
_FAILURE = """\
  ● orders: shows what the server answers

    TestingLibraryElementError: Unable to find an element with the text: Your order was placed.

      at Object.getElementError (node_modules/@testing-library/dom/dist/config.js:37:19)

"""
_FIELDS = {name: {"type": "string", "description": _ADVICE} for name in ("path", "content", "mode", "why")}
_PARAMETERS = {"type": "object", "properties": _FIELDS, "required": ["path"]}
_TOOLS = [
    {"type": "function", "function": {"name": name, "description": _ADVICE * 12, "parameters": _PARAMETERS}}
    for name in ("read", "write", "edit", "bash", "glob", "grep", "list", "fetch", "task", "todo")
]


def spec_file(number: int) -> str:
    """Four tests and two default imports of one module, like a raw file of WebApp1K-Duo."""
    tests = (
        _TEST.format(number=number, component=component, thing=thing, status=status, shown=shown)
        for component, thing, status, shown in _CASES
    )
    return _IMPORTS.format(number=number) + "".join(tests)


def tag(number: int, chunks: int = 1, together: int = 1) -> str:
    """Tells the loopback model what to answer, in how many chunks, and for how many streams to wait."""
    return f"answer-{number}-in-{chunks}-with-{together}"


def tool_turn(file_number: int, last_words: str, stream: bool = False) -> bytes:
    """Ten tools, and a test file that one of them has read."""
    messages = [*_opening(file_number), {"role": "user", "content": last_words}]
    return msgspec.json.encode(_padded({"model": "auto", "stream": stream, "tools": _TOOLS}, messages))


def conversation(number: int) -> list[bytes]:
    """From the turn that reads a new test file on, the agent writes, runs the tests and reads, in turns."""
    body = _padded({"model": "auto", "tools": _TOOLS}, _opening(number, f" {tag(number)}"))
    turns = [msgspec.json.encode(body)]
    for turn in range(1, TURNS):
        code = "".join(_CODE.format(name=f"shop{number}_{turn}_{line}") for line in range(20))
        passed = min(turn // 7, 3)
        counts = (
            f"Tests:       {4 - passed} failed, {passed} passed, 4 total\nTime:        {turn}.{number} s\n"
        )
        body["messages"] += (
            _step(turn, "read", {"path": f"src/part{turn}.js"}, code),
            _step(turn, "write", {"path": f"src/shop{number}.js", "content": code}, "Wrote the file."),
            _step(turn, "bash", {"command": "npm test"}, _FAILURE * (4 - passed) + counts),
        )[turn % 3]
        turns.append(msgspec.json.encode(body))
    return turns


def pasted_file(file_number: int, last_words: str) -> bytes:
    """No tools, so the file is rewritten in place and linted a second time."""
    question = f"Write the component.\n```js\n{spec_file(file_number)}```\n{last_words}"
    return msgspec.json.encode(_padded({"model": "auto"}, [{"role": "user", "content": question}]))


def _opening(file_number: int, last_words: str = "") -> list[dict[str, Any]]:
    path = f"src/shop{file_number}.test.js"
    ask = {"role": "user", "content": f"Write the component that passes {path}{last_words}"}
    return [ask, *_step(0, "read", {"path": path}, f"Content of {path}:\n{spec_file(file_number)}")]


def _step(number: int, tool: str, arguments: dict[str, str], result: str) -> list[dict[str, Any]]:
    function = {"name": tool, "arguments": msgspec.json.encode(arguments).decode()}
    call = {"id": f"call_{number}", "type": "function", "function": function}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": result},
    ]


def _padded(body: dict[str, Any], messages: list[dict[str, Any]]) -> dict[str, Any]:
    room = REQUEST_BYTES - len(msgspec.json.encode([body, messages]))
    system = {"role": "system", "content": _ADVICE * (room // (len(_ADVICE) + 1))}
    return {**body, "messages": [system, *messages]}
