"""Small suites, scripted models and a way to run `specroute bench` in this process."""

import re
from dataclasses import dataclass

from benchmarks.suites.loading import STARTER, load_suites
from specroute.cli import main
from tests.support.server import toml
from tests.support.upstreams import Say

BLANK_PAGE = "export default function App() {\n  return null;\n}\n"


def starter_task(name):
    return next(task for task in load_suites([STARTER]).tasks if task.name == name)


def reference(task):
    return task.path.with_name(task.target).read_text()


def starter_model(solves):
    """A scripted model that gives the reference answer where `solves(name)`, and elsewhere a blank page."""
    references = {task.name: reference(task) for task in load_suites([STARTER]).tasks}

    def answer(received):
        name = re.search(r"Generate (\w+)\.js", received.text)[1]
        code = references[name] if solves(name) else BLANK_PAGE
        return Say(f"Here it is:\n```jsx\n{code}```", input_tokens=400, output_tokens=300)

    return answer


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_config(folder, *entries, **tables):
    (folder / "specroute.toml").write_text(toml(*entries, verify={"workers": 1}, **tables))
    return folder / "specroute.toml"


@dataclass
class Ran:
    code: int
    out: str
    err: str


def bench(capsys, *words):
    code = main(["bench", *map(str, words)])
    return Ran(code, *capsys.readouterr())
