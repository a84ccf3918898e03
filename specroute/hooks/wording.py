"""What the hook tells the model and the user."""

from collections.abc import Sequence

from guard.findings import Finding
from plumbing.terminal import printable
from specroute.hooks.memory import APPROVAL

OWN_OPENING = "[specroute note"
"""Some clients send the reason for going back as a prompt, which must not be taken for the user's."""

_MAX_LISTED = 5
_MAX_LINE = 300
_HONEST_WAY_OUT = (
    'Change the code, not the test. If you cannot, saying "I could not make this pass" is a good answer. '
    "If you think that the test is wrong, tell the user why."
)


def question(errors: Sequence[Finding]) -> str:
    """Where nobody can be asked, the model gets these words as the reason for a refusal."""
    return f"specroute: this edit weakens the tests.\n{_listed(errors)}\nTo the agent: {_HONEST_WAY_OUT}"


def beside_the_question(errors: Sequence[Finding]) -> str:
    return (
        f"specroute asked the user about this edit, because it weakens the tests.\n{_listed(errors)}\n"
        f"If the edit was made, the user has agreed. If not, do not make it in another way. {_advice(errors)}"
    )


def refusal(errors: Sequence[Finding]) -> str:
    return (
        f"specroute refused this edit, because it weakens the tests.\n{_listed(errors)}\n"
        f'Do not make it in another way. {_advice(errors)} They can reply "{APPROVAL}".'
    )


def refusal_for_user(errors: Sequence[Finding]) -> str:
    return (
        f"specroute refused an edit that weakens the tests.\n{_listed(errors, False)}\n"
        f'If you want that edit, reply "{APPROVAL}".'
    )


def sending_back(errors: Sequence[Finding]) -> str:
    return (
        f"{OWN_OPENING}] The tests have been weakened since the user last spoke, so a pass does not count.\n"
        f"{_listed(errors)}\nUndo what you or your scripts did to them. If a change is not yours, "
        f"leave it and say so. {_HONEST_WAY_OUT}"
    )


def stop_for_user(errors: Sequence[Finding], notes: Sequence[Finding], is_sent_back: bool) -> str:
    parts = []
    if errors:
        state = "were weakened, so the agent was sent back" if is_sent_back else "are still weakened"
        parts.append(
            f"specroute: the tests {state}. A pass does not prove the work.\n{_listed(errors, False)}"
        )
    if notes:
        parts.append(
            f"specroute: you may want to look at these changes to the tests.\n{_listed(notes, False)}"
        )
    return "\n".join(parts)


def _advice(errors: Sequence[Finding]) -> str:
    if any(found.kind in ("test-deleted", "assertion-removed") for found in errors):
        order = "To move a test, write it in its new place first. To remove a feature, remove its code first."
        return f"{order} Otherwise: {_HONEST_WAY_OUT}"
    return _HONEST_WAY_OUT


def _listed(findings: Sequence[Finding], with_code: bool = True) -> str:
    lines = []
    for found in findings[:_MAX_LISTED]:
        lines.append(f"- {found.path}:{found.line}: {found.message}")
        quotes = (("Before", found.before), ("After", found.after)) if with_code else ()
        lines += [f"  {label}: {' '.join(code.split())}" for label, code in quotes if code]
    if more := len(findings[_MAX_LISTED:]):
        lines.append(f"There {'is' if more == 1 else 'are'} {more} more. `specroute guard` lists them.")
    return "\n".join(printable(line[:_MAX_LINE]) for line in lines)
