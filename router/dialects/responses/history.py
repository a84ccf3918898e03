"""Repairs a Responses history that another provider wrote."""

from router.dialects.calls import NO_RESULT, STRAY_RESULT, CallIds, IdRule
from router.dialects.encoding import Json, text_of, without
from router.dialects.envelope import ENVELOPE, OWN_ID_MARK
from router.dialects.errors import RequestError
from router.dialects.target import Target

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


def own_reasoning(items: list[Json], target: Target) -> list[Json]:
    kept, foreign_turn = [], False
    for item in items:
        foreign_turn = foreign_turn and item.get("role") != "user"
        sealed = "encrypted_content" in item or item.get("type") == "reasoning"
        if not (sealed or "id" in item):
            kept.append(item)
        elif not (sealed and _is_foreign(item, target)):
            # OpenAI refuses an id that it never gave, or whose reasoning is missing.
            orphaned = foreign_turn and item.get("type") in ("message", *_CALLS)
            kept.append(without(item, "id") if orphaned or OWN_ID_MARK in str(item.get("id")) else item)
        elif item.get("type") == "reasoning":
            foreign_turn = True
        else:
            raise RequestError("the history was compacted by another provider")
    return kept


def _is_foreign(item: Json, target: Target) -> bool:
    is_reasoning, content = item.get("type") == "reasoning", item.get("encrypted_content")
    if is_reasoning and not target.issuer:
        return True
    if content:
        return content.startswith(ENVELOPE) or not target.decrypts(content)
    # Without content, the item refers by its id to reasoning that the provider has stored.
    return is_reasoning and (not item.get("id") or OWN_ID_MARK in item["id"] or not target.decrypts(""))


def _are_paired(items: list[Json], rule: IdRule) -> bool:
    """Whether the results come in the order of their calls."""
    ids: list[str] = []
    answered = 0
    for item in items:
        if "call_id" in item:
            if item.get("type") in _CALLS:
                ids.append(item["call_id"])
            elif answered < len(ids) and item["call_id"] == ids[answered] and item.get("type") in _RESULTS:
                answered += 1
            else:
                return False
    return answered == len(ids) and rule.leaves_alone(ids)


def paired_calls(items: list[Json], rule: IdRule) -> list[Json]:
    """A result may come any number of items after its call."""
    if _are_paired(items, rule):
        return items
    ids = CallIds(rule)
    paired: list[Json] = []
    unanswered: dict[str, int] = {}
    last_user = 0
    if any(item.get("type") == "item_reference" or item.keys() == {"id"} for item in items):
        return items  # a call that the provider keeps has its result here, and the other way round
    # An asynchronous call need not have a result yet, and a result need not name a call.
    exempt = {None, *(item.get("call_id") for item in items if item.get("async"))}
    for item in items:
        kind = None if item.get("call_id") in exempt else item.get("type")
        if kind in _CALLS:
            given = item["call_id"]
            item = {**item, "call_id": ids.call(given)}
            unanswered[item["call_id"]] = len(paired)
            # A call that the user interrupted does not get the result of a later one with its id.
            if unanswered.get(ids.open[given][0], 0) < last_user:
                del ids.open[given][:-1]
        elif kind in _RESULTS and (new := ids.result(item["call_id"])):
            item = {**item, "call_id": new}
            unanswered.pop(new, None)
        elif kind == "local_shell_call":  # its result is a function's
            ids.call(item["call_id"])
        elif kind in _RESULTS:
            item = {"role": "user", "content": f"{STRAY_RESULT}\n{text_of(item['output'])}"}
        elif item.get("role") == "user":
            last_user = len(paired)
        paired.append(item)
    for call_id, place in sorted(unanswered.items(), key=lambda pair: -pair[1]):
        result = {"type": f"{paired[place]['type']}_output", "call_id": call_id, "output": NO_RESULT}
        paired.insert(place + 1, result)
    return paired
