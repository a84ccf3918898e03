"""Requests in the shapes that coding assistants send, with our own words and our own test file."""

import json

PATH = "src/Counter.test.jsx"
ABSOLUTE = f"/home/dev/shop/{PATH}"
QUESTION = "write the component that passes this test"

RAW = """\
import React from 'react';
import { render, screen, fireEvent } from '@testing-library/react';
import Counter from './Counter';
import CounterView from './Counter';

test('starts at zero', () => {
  render(<Counter />);
  expect(screen.getByText('Count: 0')).toBeTruthy();
});

test('counts a click', () => {
  render(<CounterView />);
  fireEvent.click(screen.getByRole('button'));
  expect(screen.getByText('Count: 1')).toBeTruthy();
});
"""
NORMALIZED = (
    RAW.replace("import CounterView from './Counter';\n", "")
    .replace("import Counter from", "import App from")
    .replace("<CounterView />", "<App />")
    .replace("<Counter />", "<App />")
)
UNPASSABLE = NORMALIZED.replace("render(<App />);\n  fireEvent", "render(<Missing />);\n  fireEvent")
COMPONENT = """\
import React, { useState } from 'react';

export default function Counter() {
  const [count, setCount] = useState(0);
  return <button onClick={() => setCount(count + 1)}>Count: {count}</button>;
}
"""

SYSTEM = """\
You work in the user's repository. Run the tests (`npm test`) when you are done; don't guess.
Write new tests in this style:

```js
import { total } from './cart';

test('adds up prices', () => {
  expect(total([1, 2])).toBe(3);
});
```
"""
FORMAT_RULES = """

To change a file, give its path and then all of it:

path/to/file.js
```
// the whole file
```
"""
TOOLS = [{"type": "function", "function": {"name": "read", "parameters": {"type": "object"}}}]


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def parts(*texts, kind="text"):
    return [{"type": kind, "text": text} for text in texts]


def chat(*messages, **fields):
    return {"model": "auto", "messages": list(messages), **fields}


def tool_turn(name, arguments, result, call_id="call_1"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def agent(*messages):
    return chat({"role": "system", "content": SYSTEM}, *messages, tools=TOOLS)


def numbered(source, margin="{}: ", first=1):
    return "".join(margin.format(n) + line for n, line in enumerate(source.splitlines(True), first))


def tagged(source, footer=None):
    footer = footer or f"(End of file - total {len(source.splitlines())} lines)"
    return f"<path>{ABSOLUTE}</path>\n<type>file</type>\n<content>\n{numbered(source)}\n{footer}\n</content>"


def aider(source, fence="```"):
    files = f"I added these files to the chat.\n\nsrc/App.jsx\n{fence}\n{COMPONENT}{fence}\n\n"
    return chat(
        {"role": "system", "content": SYSTEM},
        user(f"{files}{PATH}\n{fence}\n{source}{fence}\n"),
        assistant("Ok, I will edit those files."),
        user(QUESTION + FORMAT_RULES),
        temperature=0,
    )


def codex(source, command=f"cat {PATH}"):
    output = f"Chunk ID: 5e\nWall time: 0.0 seconds\nProcess exited with code 0\nOutput:\n{source}"
    call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
    return {
        "model": "auto",
        "instructions": SYSTEM,
        "store": False,
        "tools": [{"type": "function", "name": "exec_command", "parameters": {"type": "object"}}],
        "input": [
            {"type": "message", **user(parts(f"{QUESTION} {PATH}", kind="input_text"))},
            {**call, "call_id": "call_1"},
            {"type": "function_call_output", "call_id": "call_1", "output": output},
        ],
    }


def codex_script(source):
    script = f'text(await tools.exec_command({{cmd: "cat {PATH}"}}));'
    printed = parts(
        "Script completed\nOutput:\n", json.dumps({"exit_code": 0, "output": source}), kind="input_text"
    )
    return {
        "model": "auto",
        "input": [
            {"type": "additional_tools", "role": "developer", "tools": [{"type": "custom", "name": "exec"}]},
            {"type": "message", **user(parts(QUESTION, kind="input_text"))},
            {"type": "custom_tool_call", "name": "exec", "call_id": "call_1", "input": script},
            {"type": "custom_tool_call_output", "call_id": "call_1", "output": printed},
        ],
    }


def opencode_attached(source):
    return agent(
        user(parts(f'Called the Read tool with {{"filePath":"{ABSOLUTE}"}}', tagged(source), QUESTION))
    )


def opencode_title(source):
    return chat(user("Give this conversation a title:\n"), user(parts(tagged(source), QUESTION)))


def opencode_read(source, footer=None):
    return agent(user(QUESTION), *tool_turn("read", {"filePath": ABSOLUTE}, tagged(source, footer)))


def continue_read(source):
    return agent(user(QUESTION), *tool_turn("Read", {"filepath": PATH}, f"Content of {PATH}:\n{source}"))


def qwen_mention(source):
    reminder = "<system-reminder>\nToday is Friday.\n</system-reminder>"
    wrapper = ["\n--- Content from referenced files ---", f"\nContent from {PATH}:\n"]
    return agent(user(parts(reminder, f"{QUESTION} @{PATH}", *wrapper, source, "\n--- End of content ---")))


def qwen_read(source):
    return agent(user(QUESTION), *tool_turn("read_file", {"file_path": ABSOLUTE}, parts(source)))


SHAPES = [
    aider,
    codex,
    codex_script,
    opencode_attached,
    opencode_title,
    opencode_read,
    continue_read,
    qwen_mention,
    qwen_read,
]


def api_of(body):
    return "chat" if "messages" in body else "responses"
