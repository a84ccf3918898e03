"""The request that goes to the model: the client's own, with the notes, rewrites and trims in place."""

from collections import defaultdict
from collections.abc import Sequence

from router.conversations.history import History
from router.conversations.shown_files import TextEdit, with_note
from router.conversations.trimming import Trim
from router.dialects.dialect import Dialect
from router.dialects.encoding import Json
from router.dialects.records import SYSTEM, with_only_calls, with_texts


def outgoing_body(body: Json, dialect: Dialect, history: History, trims: Sequence[Trim] = ()) -> Json:
    """`body` is never changed, and comes back as the same object when there is nothing to edit."""
    if not (history.files.edits or history.notes or trims):
        return body
    edits: defaultdict[int, dict[int, TextEdit]] = defaultdict(dict)
    for (index, number), edit in history.files.edits.items():
        edits[index][number] = edit
    for (index, number), note in (*history.notes, *(note for trim in trims for note in trim.notes)):
        edits[index][number] = with_note(edits[index].get(number), note)

    edited, items = dict(body), dialect.history(body).copy()
    for index, by_number in edits.items():
        of_item = {number: edit.apply for number, edit in by_number.items()}
        if index == SYSTEM:
            edited[dialect.system_key] = with_texts({"content": body[dialect.system_key]}, of_item)["content"]
        else:
            items[index] = with_texts(items[index], of_item)
    for trim in reversed(trims):
        kept = (with_only_calls(items[index], calls) for index, calls in trim.kept.items())
        items[trim.start : trim.end] = filter(None, kept)
    is_one_text = isinstance(body.get(dialect.history_key), str)
    edited[dialect.history_key] = items[0]["content"] if is_one_text else items
    return edited


def outgoing_index(index: int, trims: Sequence[Trim]) -> int | None:
    """Where an item of the client's history stands in the outgoing one; None inside a trim."""
    cut = 0
    for trim in trims:
        if trim.end <= index:
            cut += trim.end - trim.start - len(trim.kept)
        elif trim.start < index:
            return None
    return index - cut
