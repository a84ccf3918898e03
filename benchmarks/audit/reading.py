"""Read one conversation's log, and sum it up."""

from array import array
from datetime import date
from hashlib import blake2b

from agent_session.records import Tokens
from agent_session.sources.log_items import About, Logged, ModelCall
from agent_session.sources.logs import read_log
from benchmarks.audit.conversation import Conversation, Spend, Stalled
from benchmarks.audit.job import Job
from benchmarks.audit.pools import Pools, pools_of
from benchmarks.audit.pricing import PolicyBill, RoutedCall, spend_of
from benchmarks.audit.thread import Thread

# No real answer with a tool call is this short. Older versions of Claude Code log the count at its start.
_PLACEHOLDER_OUTPUT = 12


def read_conversation(job: Job, config_path: str | None, setup: str) -> Conversation:
    reading = _Reading(job, pools_of(config_path, setup))
    for item in read_log([file.path for file in job.log], reading.about):
        if isinstance(item, ModelCall):
            reading.take_call(item)
        else:
            reading.take_record(item)
    return reading.summary()


def _hash(call_id: str) -> int:
    return int.from_bytes(blake2b(call_id.encode(errors="replace"), digest_size=8).digest())


class _Reading:
    def __init__(self, job: Job, pools: Pools) -> None:
        self.about = About()
        self._job, self._pools = job, pools
        self._threads: dict[str, Thread] = {}
        self._calls: dict[int, RoutedCall] = {}

    def take_record(self, logged: Logged) -> None:
        thread = self._thread(logged.thread)
        counts = not (logged.is_inherited or thread.is_repeating) and logged.time >= self._job.since
        try:
            thread.feed(logged, counts)
        except Exception:  # One record that the session cannot follow must not cost the whole audit.
            self.about.problems["unknown_records"] += 1

    def take_call(self, call: ModelCall) -> None:
        call_id = _hash(call.id)
        if known := self._calls.get(call_id):
            if call.tokens != known.call.tokens or call.kind != known.call.kind:
                self._calls[call_id] = known._replace(call=_largest(known.call, call))
            return
        thread = self._thread(call.thread)
        self._calls[call_id] = thread.route(call._replace(id=""), call_id)
        thread.is_repeating = call_id in self._job.repeated

    def summary(self) -> Conversation:
        about, job = self.about, self._job
        conversation = Conversation(
            about.id,
            about.client,
            job.log[0].path,
            about.folder,
            about.title,
            about.parent,
            about.is_subagent,
            dict(about.problems),
        )
        own = {
            call_id: routed
            for call_id, routed in sorted(self._calls.items())
            if routed.call.time >= job.since and call_id not in job.repeated
        }
        calls = [routed.call for routed in own.values()]
        conversation.call_ids = array("Q", own).tobytes()
        conversation.call_sizes = array("Q", [sum(call.tokens) for call in calls]).tobytes()
        self._add_findings(conversation, self._add_costs(conversation, own) if own else {})
        times = [call.time for call in calls] + [mark.time for mark in conversation.timeline]
        conversation.began, conversation.ended = min(filter(None, times), default=0), max(times, default=0)
        short = sum(call.tokens.output < _PLACEHOLDER_OUTPUT for call in calls)
        conversation.understates_output = about.client == "claude-code" and short > max(len(own) / 3, 2)
        return conversation

    def _thread(self, name: str) -> Thread:
        if name not in self._threads:
            lineup = self._pools.lineups[self.about.client or ""]
            # What a log has copied from another stands at its start.
            self._threads[name] = Thread(lineup, self._pools.stall_runs, bool(self._job.repeated))
        return self._threads[name]

    def _add_costs(self, conversation: Conversation, calls: dict[int, RoutedCall]) -> dict[int, float]:
        """Returns each call's cost, by its id."""
        bill, costs = PolicyBill(self._pools.lineups[self.about.client or ""]), {}
        for call_id, routed in calls.items():
            call = routed.call
            day = date.fromtimestamp(call.time) if call.time else None
            spend = spend_of(call, day)
            costs[call_id] = spend.usd
            if call.kind == "progress":
                by_model = conversation.progress_spend
            else:
                by_model = conversation.spend.setdefault(day.isoformat() if day else "unknown", {})
                if spend.is_priced:
                    bill.add(routed)
            total = by_model.setdefault(call.model, Spend())
            total += spend
        conversation.policies = bill.costs()
        return costs

    def _add_findings(self, conversation: Conversation, costs: dict[int, float]) -> None:
        for name, thread in self._threads.items():
            findings = thread.findings
            conversation.test_runs += findings.test_runs
            conversation.tamperings += findings.tamperings
            conversation.last_steps = conversation.last_steps.joined(findings.last_steps)
            # A subagent's request is its parent's, and not the user's.
            conversation.timeline += [mark for mark in findings.marks if not name or mark.kind != "request"]
            for stall in findings.stalls:
                usd = sum(costs.get(each, 0) for each in thread.call_ids[stall.first_call : stall.end_call])
                conversation.stalls.append(Stalled(stall.time, usd, stall.failing))
        conversation.timeline.sort(key=lambda mark: mark.time)


def _largest(known: ModelCall, again: ModelCall) -> ModelCall:
    return known._replace(
        tokens=Tokens(*map(max, known.tokens, again.tokens)),
        tiers=known.tiers or again.tiers,
        searches=max(known.searches, again.searches),
        kind=again.kind if known.kind == "progress" else known.kind,
    )
