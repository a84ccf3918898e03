"""Read back agents' episodes: one entry's stretch of a task, until the tests went green or it stalled."""

import json
from contextlib import closing
from dataclasses import dataclass

from classifier.features import Features
from router.ledger.database import Database, Row
from router.ledger.migrations import open_ledger
from router.ledger.task_report import JUDGED_RESULTS
from router.settings.config import LedgerSettings

_QUERY = """
    SELECT e.id, e.task, e.time, e.entry, e.effort, e.rung, e.result, COALESCE(SUM(a.cost_usd), 0),
           SUM(CASE WHEN a.error IS NULL AND a.entry = e.entry THEN 1 ELSE 0 END),
           SUM(CASE WHEN a.error IS NULL AND a.entry <> e.entry THEN 1 ELSE 0 END), e.test, e.features,
           MAX(NULLIF(d.predictions, '{}')), MAX(CASE WHEN a.entry = e.entry THEN a.model END)
    FROM episodes e
    LEFT JOIN decisions d ON d.episode = e.id AND d.role <> 'side'
    LEFT JOIN attempts a ON a.decision_id = d.id
    WHERE e.time >= ? GROUP BY e.id ORDER BY e.time, e.rung, e.id"""


@dataclass(frozen=True)
class RecordedEpisode:
    id: str
    task: str
    time: float
    """When it ended, or else its latest turn."""
    entry: str
    effort: str | None
    rung: int
    """From 1, the weakest entry that the task could use."""
    result: str | None
    """Such as green, stalled, weakened or handed_down; None until it ends."""
    cost_usd: float
    own_turns: int
    other_turns: int
    """Turns that another entry answered, as in a fallback."""
    test: str | None
    stored_features: str | None
    model: str | None

    @property
    def features(self) -> Features | None:
        return Features.from_json(json.loads(self.stored_features)) if self.stored_features else None

    @property
    def passed(self) -> bool | None:
        """None unless the result is the entry's own doing."""
        is_label = self.result in JUDGED_RESULTS and self.own_turns > 0 and not self.other_turns
        return self.result == "green" if is_label else None


def read_episodes(settings: LedgerSettings, since: float = 0.0) -> list[RecordedEpisode]:
    """In the order in which they ended."""
    with closing(open_ledger(settings, create=False)) as database:
        return episodes_since(database, since)


def episodes_since(database: Database, since: float) -> list[RecordedEpisode]:
    return [_episode(row) for row in database.rows(_QUERY, since)]


def _episode(row: Row) -> RecordedEpisode:
    *columns, test, features, predictions, model = row
    # Format 2 names an entry's model only in the predictions.
    model = model or json.loads(predictions or "{}").get(columns[3], {}).get("model")
    columns += [test and json.loads(test), features, model]
    return RecordedEpisode(*columns)
