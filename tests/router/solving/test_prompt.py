import json
from pathlib import Path

import pytest

from classifier.tokens import count_tokens
from router.solving.languages import language_for
from router.solving.masking import Mask
from router.solving.prompt import build_prompt
from router.solving.task import Task
from router.verify.verifier import Verifier
from tests.support.benching import write_files

TEST = "import { label } from './label';\ntest('labels', () => expect(label(1)).toBe('1'));\n"
LABEL = "import { money } from '@/utils';\nexport const label = (n: number) => money(n);\n"
FILES = {
    "package.json": json.dumps(
        {
            "jest": {"setupFilesAfterEnv": ["<rootDir>/prepare.ts"]},
            "dependencies": {"dayjs": "^1.0.0", "own": "git+https://me:t0ken@git.example/own"},
        }
    ),
    "node_modules/jest/package.json": "{}",
    "node_modules/dayjs/package.json": '{"version": "1.11.3"}',
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
    "prepare.ts": "globalThis.LOCALE = 'fr';\n",
    "src/label.test.ts": TEST,
    "src/label.ts": LABEL,
    "src/utils/index.ts": "export * from './money';\nexport * from './dates';\n",
    "src/utils/money.ts": "export function money(cents: number): string {\n  return compute(cents);\n}\n",
    "src/utils/dates.ts": "export function today() {}\n",
}


def prompt(folder, budget=8000):
    test = folder / "src/label.test.ts"
    task = Task(test, TEST, Verifier().locate(test))
    return build_prompt(task, None, Mask(task), budget)


def test_the_prompt_has_versions_set_up_and_the_signatures_behind_an_index(tmp_path):
    text = prompt(write_files(tmp_path, FILES)).text
    assert "dayjs 1.11.3, own." in text and "globalThis.LOCALE" in text
    assert "export function money(cents: number): string { … }" in text
    assert not any(word in text for word in ("compute", "today", "t0ken"))


def test_the_budget_cuts_the_context_and_never_the_test_or_the_module(tmp_path):
    many = "".join(f"export function other{n}(first: number, second: string) {{}}\n" for n in range(300))
    write_files(tmp_path, FILES | {"src/utils/money.ts": FILES["src/utils/money.ts"] + many})
    bare, small, full = (prompt(tmp_path, budget) for budget in (0, 200, 8000))
    assert TEST in bare.text and LABEL in bare.text and "src/utils/money.ts" in bare.left_out
    assert count_tokens(small.text) - count_tokens(bare.text) <= 200
    assert "function money" in small.text and "other7" not in small.text and "other7" in full.text


def test_a_link_out_of_the_project_is_not_read(tmp_path):
    folder = write_files(tmp_path / "app", FILES)
    write_files(tmp_path, {"private.ts": "const mine = 1;\n"})
    (folder / "prepare.ts").unlink()
    (folder / "prepare.ts").symlink_to(tmp_path / "private.ts")
    assert "mine" not in prompt(folder).text


@pytest.mark.parametrize(
    ("name", "source", "outline"),
    [
        (
            "a.ts",
            "type Size = 'S' | 'L';\nconst b = 1;\nconst fit = (size: Size) => size;\nexport default fit;",
            "type Size = 'S' | 'L';\nconst fit = (size: Size) => …;\nexport default fit;",
        ),
        (
            "a.js",
            "class A {\n  go(to) { run(); }\n}\nmodule.exports = { A, host: 'inner' };",
            "class A {\n  go(to) { … }\n}\nmodule.exports = { A, host: '…' };",
        ),
        (
            "a.py",
            "HOST = 'inner'\nclass A:\n    def go(self, to: int):\n        run()\n    _own = 1",
            "HOST = ...\nclass A:\n\n    def go(self, to: int):\n        ...",
        ),
        ("a.py", "def broken(:", ""),
    ],
)
def test_signatures_have_no_bodies_and_no_strings(name, source, outline):
    path = Path(name)
    assert "\n".join(each.text for each in language_for(path).signatures(source, path)) == outline
