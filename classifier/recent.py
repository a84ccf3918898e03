"""What is published about recent models: too little to learn from, but enough to place each one's level."""

import functools
import json
from pathlib import Path
from typing import NamedTuple

from classifier.tasks import model_key

LEVELS_PATH = Path(__file__).with_name("recent.json")

# Repairs are from aider's polyglot leaderboard: the share of failures that a second try, shown the tests'
# output, puts right. This is the median of its 69 runs.
USUAL_REPAIR = 0.387
# By the start of a name: the model that WebApp1K measured, and the repairs of the leaderboard's latest run.
_FAMILIES = {
    "claude": ("claude-3.5-sonnet", 0.478),  # claude-sonnet-4, thinking
    "gpt": ("o1-preview", 0.735),  # gpt-5, medium effort
    "deepseek": ("deepseek-v2.5", 0.573),  # DeepSeek-V3.2-Exp, reasoner
    "gemini": (None, 0.392),  # gemini-2.5-flash, thinking
}


class RecentModel(NamedTuple):
    name: str
    level: float
    tasks: int
    ancestor: str | None
    """The measured model whose record says how a file's structure acts on this one."""
    repair: float


@functools.cache
def recent_models() -> dict[str, RecentModel]:
    """Keyed by `model_key`."""
    return {
        model_key(name): RecentModel(
            name, level, tasks, *_FAMILIES.get(name.partition("-")[0], (None, USUAL_REPAIR))
        )
        for name, (level, tasks) in json.loads(LEVELS_PATH.read_bytes()).items()
    }
