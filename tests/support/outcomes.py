"""Small sets of outcomes and run logs whose figures can be worked out on paper."""

import json

from classifier.run_log import RunLogWriter, Sample
from linter.prompts.find import benchmark_prompt

POOL = """
[[models]]
name = "cheap"
model = "openai/small"
input_price = 0.0
output_price = 1.0
output_tokens = 1000

[[models]]
name = "strong"
aliases = ["big"]
model = "openai/large"
input_price = 0.0
output_price = 10.0
output_tokens = 1000
"""


def spec_source(name, tests=2, component="App"):
    case = (
        "test('shows {0}', () => {{\n  render(<{1} />);\n"
        "  expect(screen.getByText('{0}')).toBeInTheDocument();\n}});\n"
    )
    return (
        "import React from 'react';\nimport { render, screen } from '@testing-library/react';\n"
        f"import '@testing-library/jest-dom';\nimport App from './{name}';\n\n"
        + "\n".join(case.format(f"{name} {number}", component) for number in range(tests))
    )


def spec_prompt(name, tests=2, component="App"):
    return benchmark_prompt(f"{name}.js", spec_source(name, tests, component))


def row(task_id, prompt, group="", **outcomes):
    return {"task_id": task_id, "group": group, "prompt": prompt, "outcomes": outcomes}


def easy_and_hard(count=120):
    """`strong` passes everything. `cheap` passes the files with two tests, which are half, and no other."""
    return [
        row(f"t{n}", spec_prompt(f"t{n}", 2 + n % 2), f"g{n // 2 % 6}", cheap=1 - n % 2, strong=1)
        for n in range(count)
    ]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(item) + "\n" for item in rows))
    return path


def sample(task_id, entry, verdict, **fields):
    defaults = {"group": "shop", "prompt": f"Solve {task_id}", "suite": "own", "variant": "rewritten"}
    return Sample(task_id=task_id, entry=entry, verdict=verdict, **defaults | fields)


def write_log(path, samples):
    with RunLogWriter(path, {}) as log:
        for item in samples:
            log.append(item)
    return path
