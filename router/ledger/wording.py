"""The ledger's facts in plain words. Paths and titles are the agent's text, so print them with care."""

from collections.abc import Sequence

from router.ledger.task_report import Move, WeakenedFile
from router.ledger.tasks import EntryUse


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 else f"${usd:.4f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def entry_words(entry: str, effort: str | None) -> str:
    return f"{entry} ({effort} effort)" if effort else entry


def use_words(use: EntryUse) -> str:
    model = (use.model or use.entry).rpartition("/")[2]
    details = ", ".join(filter(None, (model * (model != use.entry), use.effort and f"{use.effort} effort")))
    name = f"{use.entry} ({details})" if details else use.entry
    return f"{dollars(use.cost_usd)} for {counted(use.calls, 'call')} to {name}"


def move_words(move: Move) -> str:
    """Whole sentences, but for the first letter."""
    source, target = (
        entry_words(move.source, move.source_effort),
        entry_words(move.target, move.target_effort),
    )
    because = f", because {move.reason.rstrip('.')}" if move.reason else ""
    price = f" Losing the prompt cache cost about {dollars(move.price_usd)}." if move.price_usd > 0 else ""
    return f"the task moved {move.direction} from {source} to {target}{because}.{price}"


def weakened_words(file: WeakenedFile) -> str:
    titles = listed([f'"{title}"' for title in file.titles])
    what = f"the test{'s' * (len(file.titles) > 1)} {titles}" if titles else "the tests"
    where = f" in {file.path}" if file.path else ""
    how = f" ({', '.join(kind.replace('-', ' ') for kind in file.kinds)})" if file.kinds else ""
    return f"{what}{where}{how}"
