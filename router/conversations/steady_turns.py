"""Route a conversation that is no agent's task: by its first test file, and then to the entry that it has."""

from collections.abc import Callable, Sequence

from router.conversations.lineage import Latest, Lineage, Lineages
from router.conversations.linting import LintedFile
from router.conversations.turn import Turn
from router.planning.decision import Choice, Decision, Forecast
from router.settings.pool import AUTO_VERIFIED, Entry
from router.upstream.endpoints import origin
from router.upstream.reasoning import accepts

Chooser = Callable[[LintedFile | None, Sequence[Entry], str | None], tuple[Forecast, Decision]]
"""Decides for a new conversation from its file, the entries that fit it, and why it cannot be verified."""


def route_steadily(turn: Turn, afresh: Chooser, lineage: Lineage, lineages: Lineages) -> Decision:
    history, fitting = turn.history, turn.fitting(turn.pool.usable)
    seal = "openai" if turn.is_kept_by_provider else history.seal and history.seal.kind
    unverifiable = _why_unverifiable(turn, bool(seal)) if turn.policy == AUTO_VERIFIED else None
    forecast, fresh = afresh(history.files.subject, fitting, unverifiable)
    if fresh.rejected or fresh.verified or not turn.serving or not (seal or history.turn or history.summary):
        return fresh

    candidates = ([entry for entry in turn.able if accepts(entry, seal)] or turn.able) if seal else fitting
    file = _deciding_file(turn)
    policy, home, had_file = lineages.latest(lineage.origin.key).home or (None, None, False)
    if policy != turn.policy or home not in [entry.name for entry in candidates] or (file and not had_file):
        is_as_fresh = not seal and file is history.files.subject
        home = fresh.model if is_as_fresh else afresh(file, candidates, "it is not the first turn")[1].model
    if seal and home not in [entry.name for entry in fitting]:
        # A sealed history that has outgrown its entry may move only within that entry's provider.
        provider = origin(turn.config.entry(str(home)))
        home = turn.fitting([entry for entry in candidates if origin(entry) == provider])[0].name
    if home is None or home == fresh.model:
        return fresh
    why = "only its provider can read the history" if seal else "it has answered the earlier turns"
    reason = f"The conversation stays on {home}, because {why}."
    choice = Choice((home,), (*fresh.plan, *fresh.fallbacks), reason)
    return turn.choose(forecast, fitting, choice, fresh.unverified_reason)


def home_after(turn: Turn, entry: str) -> Latest:
    return Latest(
        home=(turn.policy, entry, _deciding_file(turn) is not None or turn.history.summary is not None)
    )


def _deciding_file(turn: Turn) -> LintedFile | None:
    """The file that the entry is chosen for: none, if the history was sealed before one appeared."""
    history = turn.history
    is_sealed_first = (history.seal and not history.seal.after_file) or turn.is_kept_by_provider
    return None if is_sealed_first else history.opening_file or history.files.subject


def _why_unverifiable(turn: Turn, is_sealed: bool) -> str | None:
    file = turn.history.files.subject
    obstacles = {
        "[verify] is not enabled": turn.serving and not turn.config.verify.enabled,
        "there is no test file": file is None,
        "the turn may call tools": turn.history.has_tools,
        "the test file is truncated": file and file.truncated,
        "the request asks for several answers": turn.body.get("n") not in (None, 1),
        "the history cannot move to another provider": is_sealed,
    }
    return next((obstacle for obstacle, applies in obstacles.items() if applies), None)
