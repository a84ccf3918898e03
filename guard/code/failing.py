"""Whether a branch or a handler makes the test fail."""

from guard.code.terms import Term, chain, truth

_FAILING = {"fail", "reject", "done", "next", "exit", "unreachable"}


def fails_again(handler: Term) -> bool:
    return any(
        (part.op == "throw" and "Skip" not in chain(part.kids[0])[-1])
        or (
            part.op == "call"
            and (name := chain(part.kids[0])[-1]) in _FAILING
            and (part.kids[1:] or name != "done")
        )
        or (part.op == "assert" and truth(part.kids[0]) is False)
        for part in handler.walk()
    )


def only_fails(branch: Term) -> bool:
    last = branch.kids[-1] if branch.op == "block" and branch.kids else branch
    last = last.kids[0] if last.op == "return" else last
    return (
        last.op in ("throw", "assert", "call")
        and fails_again(last.with_kids(last.kids[:2]))
        and (last.op != "call" or chain(last.kids[0])[-1] in _FAILING)
    )
