"""What the model is told, by the proxy or a hook, after it has read a test file or weakened one."""

from agent_session.events import Weakened
from linter.lint import LintResult
from plumbing.terminal import printable

RAW_RULES = ("duplicate-default-import", "duplicate-aliased-import")

_MAX_SENTENCES = 5


def merge_sentences(result: LintResult) -> list[str]:
    if not any(found.rule in RAW_RULES for found in result.diagnostics):
        return []
    is_python = result.facts.language == "python"
    export, answer = ("import from", "implementation") if is_python else ("default export of", "component")
    return [
        f"{_listed(merged.old_names)} are one and the same {export} '{merged.module}': write one "
        f"{answer} that passes every test, as if the only import were `{merged.line}`."
        for merged in result.facts.merged_imports[:_MAX_SENTENCES]
    ]


def hint_sentences(result: LintResult) -> list[str]:
    hints = dict.fromkeys(diagnostic.hint for diagnostic in result.diagnostics if diagnostic.hint)
    return list(hints)[:_MAX_SENTENCES]


def warning_sentences(result: LintResult) -> list[str]:
    first_lines: dict[str, str] = {}
    for diagnostic in result.diagnostics:
        if diagnostic.unpassable:
            first_lines.setdefault(diagnostic.message, f"Line {diagnostic.line} ({diagnostic.rule})")
    if not first_lines:
        return []
    findings = [f"{place}: {message.rstrip('.')}." for message, place in first_lines.items()]
    return [
        "No answer can pass this test file as it is written.",
        *findings[:_MAX_SENTENCES],
        "Give the best answer you can, and tell the user, in a comment if you return only code.",
    ]


def weakening_note(weakened: Weakened) -> str:
    sentences = [
        f"Your edit weakened the test: it {'; '.join(weakened.lost[:_MAX_SENTENCES])}.",
        "A pass with weakened tests does not count. Restore the test and change the code instead,",
        "or tell the user why the test is wrong.",
    ]
    return note(weakened.path, sentences)


def note(path: str | None, sentences: list[str]) -> str:
    """One line that cannot be taken for a part of the file, nor found as one if the request is sent again."""
    subject = f"on {path}" if path else "on the test file above"
    return printable(f"[specroute note {subject}, not part of any file: {' '.join(sentences)}]")


def _listed(names: tuple[str, ...]) -> str:
    quoted = [f"`{name}`" for name in names]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
