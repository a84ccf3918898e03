"""What a request may insist on, and an entry may be unable to do."""

from router.dialects.dialect import Demands
from router.settings.pool import Entry


def takes_files(entry: Entry) -> bool:
    """Whether it reads a PDF. OpenRouter turns one into text for a model that does not."""
    if entry.provider == "openrouter":
        return True
    if entry.info is None:  # a model that the catalog does not list gets the benefit of the doubt
        return entry.provider != "deepseek" and entry.takes_images
    return bool(entry.info.record.get("supports_pdf_input"))


def unmet(entry: Entry, demands: Demands) -> str | None:
    """What the catalog says that the entry cannot do. A provider's own refusal may tell more."""
    record = entry.info.record if entry.info else {}
    is_claude = entry.provider == "anthropic" or "claude" in entry.model.lower()
    if demands.forced_tool and record.get("supports_forced_tool_use") is False:
        return "be forced to call a tool (tool_choice)"
    if demands.schema and record.get("supports_response_schema") is False:
        return "keep to a JSON schema"
    continues = record.get("supports_assistant_prefill")
    if is_claude:  # it takes its own last message for a prefill, and other models for a finished turn
        cannot = demands.last_word and continues is False
    else:
        cannot = demands.prefill or (demands.prefix and bool(record) and not continues)
    return "continue an assistant's message (a prefill)" if cannot else None
