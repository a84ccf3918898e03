"""Learn from the client's log what came before the hook's first call, as in a forked or resumed session."""

import os

from agent_session.clients.text import own_words
from agent_session.records import Reply, ToolResult, UserText
from agent_session.sources.log_items import About, Logged
from agent_session.sources.logs import read_log
from agent_session.tools.calls import Action, read_call
from specroute.hooks.authorship import additions
from specroute.hooks.call import HookCall
from specroute.hooks.memory import Memory
from specroute.hooks.places import relative


def catch_up(call: HookCall, memory: Memory) -> None:
    """Record which tests the agent has written, and what the user last said."""
    if not os.path.isfile(log := call.text("transcript_path")):
        return
    latest_words, waiting, shown = "", dict[str, Action](), set[str]()
    for item in read_log([log], About()):
        match item.record if isinstance(item, Logged) else None:
            case UserText(passages) if isinstance(item, Logged) and not item.thread:
                latest_words = own_words([passage.text for passage in passages], False)[0] or latest_words
            case Reply(calls=calls):
                waiting |= {each.id: read_call(each) for each in calls}
            case ToolResult(call_id, passages, failed) if action := waiting.pop(call_id, None):
                if not action.was_refused("\n".join(passage.text for passage in passages), failed):
                    _take(action, shown, call, memory)
    if latest_words:
        memory.hear(latest_words)


def _take(action: Action, shown: set[str], call: HookCall, memory: Memory) -> None:
    """A file that the agent had read was there before, so to write all of it is not to create it."""
    if action.read and action.read.path:
        shown.add(relative(action.read.path, call.cwd, call.root))
    for change in action.changes:
        path = relative(change.path or "", call.cwd, call.root)
        if (change.kind == "write" and path not in shown) or (change.kind == "replace" and change.old):
            for added in additions({path: change.old}, {path: change.new}, memory.task.pasted_titles):
                memory.record("wrote", **added)
