"""A change of effort within a chat history. OpenAI's API has no such marker, so this is OpenRouter's."""

from router.dialects.encoding import Json, field_of

MARKER_FIELD = "configuration_update"
# Claude heeds a marker only at new input from the user, and tool results do not count as that.
NEW_INPUT = "Continue."


def effort_marker(effort: str) -> Json:
    return {"role": "system", "content": "", MARKER_FIELD: {"reasoning": {"effort": effort}}}


def marked_effort(message: Json) -> str | None:
    if MARKER_FIELD not in message:
        return None
    effort: str | None = field_of(field_of(message[MARKER_FIELD], "reasoning"), "effort")
    return effort


def with_input_before_markers(messages: list[Json]) -> list[Json]:
    spaced: list[Json] = []
    for message in messages:
        if MARKER_FIELD in message and spaced and spaced[-1]["role"] == "tool":
            spaced.append({"role": "user", "content": NEW_INPUT})
        spaced.append(message)
    return spaced
