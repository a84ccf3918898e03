"""What there is to read of one log."""

from typing import NamedTuple

from agent_session.sources.log_files import Log


class Job(NamedTuple):
    log: Log
    since: float = 0.0
    repeated: frozenset[int] = frozenset()
    """The hashes of calls that are counted in another log."""

    @property
    def size(self) -> int:
        return sum(file.size for file in self.log)
