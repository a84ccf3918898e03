"""Answer each event that concerns the tests. It never says `allow`, which skips the user's prompts."""

from collections.abc import Mapping
from typing import Any

from agent_session.clients.text import own_words
from agent_session.jobs import Jobs
from agent_session.paths import is_source
from plumbing.digest import digest
from specroute.hooks import lint_notes, tree, wording
from specroute.hooks.authorship import additions
from specroute.hooks.call import HookCall
from specroute.hooks.edits import PlannedEdit, text_on_disk
from specroute.hooks.judging import errors_in_edit, findings_at_stop, key_of
from specroute.hooks.memory import Memory, forget_old_sessions, marked_folder_around, without_keys
from specroute.hooks.places import relative

Answer = dict[str, Any]

_MAX_QUESTION = 400


def answer(fields: dict[str, Any]) -> Answer:
    call = HookCall(fields)
    if call.event == "Stop":  # The agent may have ended in a submodule, or in a subfolder with no git.
        call.root = marked_folder_around(call.session, call.cwd) or call.root
    handlers = {
        "SessionStart": _at_start,
        "UserPromptSubmit": _at_prompt,
        "PreToolUse": _before_tool,
        "PostToolUse": _after_tool,
        "PostToolUseFailure": _after_tool,
        "Stop": _at_stop,
    }
    return handlers[call.event](call, Memory(call.session, call.root))


def _at_start(call: HookCall, memory: Memory) -> Answer:
    if call.text("source") != "compact":  # That one comes in the middle of the agent's work.
        memory.keep_mark(tree.take_mark(call.root))
    return {}


def _at_prompt(call: HookCall, memory: Memory) -> Answer:
    prompt = call.text("prompt")
    words, _ = own_words([prompt], False)
    is_from_client = prompt.strip() and (not words or wording.OWN_OPENING in prompt[:200])
    if (is_from_client or call.text("agent_id")) and memory.mark:
        return {}
    memory.keep_mark(None)  # If the new mark fails, the old one must not blame what the user did since.
    if not memory.has_heard_user:
        _catch_up(call, memory)
    memory.hear(words)
    memory.keep_mark(tree.take_mark(call.root))
    forget_old_sessions()
    return _for_model(call, additionalContext=lint_notes.after_mentions(call))


def _before_tool(call: HookCall, memory: Memory) -> Answer:
    edit = PlannedEdit(call)
    errors = errors_in_edit(edit, call.root, memory) if edit.paths else []
    if errors and not memory.has_heard_user:
        _catch_up(call, memory)
        errors = errors_in_edit(edit, call.root, memory) if memory.has_heard_user else errors
    if not errors:
        _record_additions(edit.before, edit.after, memory)
        return {}
    memory.record("raised", tool=call.tool_id, findings=[key_of(found) for found in errors])
    if call.can_ask:
        return _for_model(
            call,
            permissionDecision="ask",
            permissionDecisionReason=wording.question(errors),
            additionalContext=wording.beside_the_question(errors),
        )
    refusal = _for_model(call, permissionDecision="deny", permissionDecisionReason=wording.refusal(errors))
    return {**refusal, "systemMessage": wording.refusal_for_user(errors)}


def _after_tool(call: HookCall, memory: Memory) -> Answer:
    action = call.action
    if call.tool_id in memory.raised and call.can_ask:  # The tool ran, so the user said yes.
        memory.record("approved", tool=call.tool_id)
    for source in {
        is_source(relative(each.path, call.cwd, call.root)) for each in action.changes if each.path
    }:
        memory.record("edit", source=source)
    if action.command and (run := Jobs().run_in(call.output, action)):
        memory.see_run(run)
    return _for_model(call, additionalContext=lint_notes.after_reading(call))


def _at_stop(call: HookCall, memory: Memory) -> Answer:
    if memory.mark is None:  # Nothing tells the agent's changes from the user's.
        return {}
    change = tree.change_since(memory.mark)
    findings = findings_at_stop(change, memory.mark, memory) if change.before != change.after else []
    errors = [found for found in findings if found.severity == "error"]
    notes = [found for found in findings if found not in errors and key_of(found) not in memory.told]
    sends_back = bool(errors) and not memory.has_sent_back and not call.fields.get("stop_hook_active")
    notes = [] if sends_back else notes
    _record_additions(change.before, change.after, memory)
    standing: list[list[Any]] = [[found.path, found.test, found.kind, found.message] for found in errors]
    standing += _still_standing(call, memory, standing)
    last_words = call.text("last_assistant_message")[-_MAX_QUESTION:]
    memory.record(
        "stop",
        tampered=standing,
        digests={path: _digest_on_disk(call, path) for path, *_ in standing},
        sent_back=sends_back,
        told=[key_of(found) for found in notes],
        question=without_keys(last_words) if "?" in last_words else "",
    )
    message = wording.stop_for_user(errors, notes, sends_back)
    reply = {"decision": "block", "reason": wording.sending_back(errors)} if sends_back else {}
    return {**reply, "systemMessage": message} if message else {}


def _catch_up(call: HookCall, memory: Memory) -> None:
    from specroute.hooks.catching_up import catch_up  # It loads the readers of logs.

    catch_up(call, memory)


def _still_standing(call: HookCall, memory: Memory, fresh: list[list[Any]]) -> list[list[Any]]:
    """For the status line: what an earlier turn left weakened, in files that nobody has touched since."""
    stop = memory.last_stop
    earlier = [found for found in stop.get("tampered", ()) if found not in fresh]
    return [found for found in earlier if stop["digests"][found[0]] == _digest_on_disk(call, found[0])]


def _digest_on_disk(call: HookCall, path: str) -> str:
    return digest(text_on_disk(call.root, path) or "")


def _record_additions(before: Mapping[str, str], after: Mapping[str, str], memory: Memory) -> None:
    for added in additions(before, after, memory.task.pasted_titles):
        memory.record("wrote", **added)


def _for_model(call: HookCall, **output: str) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": call.event, **output}} if any(output.values()) else {}
