"""A Messages request as a chat request."""

from router.dialects.cache_marks import cache_mark
from router.dialects.calls import function_name
from router.dialects.chat.gathering import Content, Gatherer, plain
from router.dialects.chat.history import THINKING_TYPES
from router.dialects.encoding import Json, as_parts, dumps, field_of, present, text_of
from router.dialects.envelope import ENVELOPE, envelope_prefix
from router.dialects.errors import RequestError
from router.dialects.messages.thinking import effort_of, marked_effort
from router.dialects.target import Target

_CHOICES = {"auto": "auto", "any": "required", "none": "none"}
# Claude Code's first system block is for Anthropic's servers, not for a model.
_BILLING_LINE = "x-anthropic-billing-header:"
# Every tool is offered from the start, and the calls that Anthropic ran itself cannot be replayed.
_LEFT_OUT = ("tool_addition", "tool_removal", "server_tool_use", "mcp_tool_use", "fallback", "_tool_result")


def to_chat(body: Json, target: Target) -> Json:
    for name in ("mcp_servers", "container"):
        if body.get(name):
            raise RequestError(f"{name} needs an entry with Anthropic's API", name)
    history = _History(target)
    system = [block for block in as_parts(body.get("system")) if not block["text"].startswith(_BILLING_LINE)]
    history.add("system", system)
    for message in body["messages"]:
        history.add(message["role"], as_parts(message.get("content")))
        if effort := marked_effort(message):
            history.add_effort(effort)
    form = output_format(body)
    chat = {
        **{name: body.get(name) for name in ("stream", "max_tokens", "temperature", "top_p")},
        "messages": history.finish(),
        "stop": body.get("stop_sequences") or None,
        "reasoning_effort": effort_of(body),
        "response_format": form and {"type": "json_schema", "json_schema": _schema(form)},
        **_tool_parameters(body),
    }
    return present(chat)


def output_format(body: Json) -> Json | None:
    form = field_of(body.get("output_config"), "format") or body.get("output_format")
    return form if isinstance(form, dict) else None


def _schema(form: Json) -> Json:
    return {"name": "answer", "schema": form["schema"], "strict": True}


def _tool_parameters(body: Json) -> Json:
    offered = body.get("tools") or ()
    tools = [_tool(tool) for tool in offered if not str(tool.get("type")).startswith("tool_search_tool")]
    if not tools:
        return {}
    parameters: Json = {"tools": tools}
    if choice := body.get("tool_choice"):
        named = choice["type"] == "tool" and {"name": function_name(choice["name"])}
        parameters["tool_choice"] = (
            {"type": "function", "function": named} if named else _CHOICES[choice["type"]]
        )
        parameters["parallel_tool_calls"] = False if choice.get("disable_parallel_tool_use") else None
    return parameters


def _tool(tool: Json) -> Json:
    if tool.get("type") not in (None, "custom"):
        raise RequestError(f"the tool {tool['type']} needs an entry with Anthropic's API", "tools")
    function = {"name": function_name(tool["name"]), "parameters": tool["input_schema"]}
    function |= {name: tool[name] for name in ("description", "strict") if name in tool}
    return {"type": "function", "function": function}


class _History(Gatherer):
    def add(self, role: str, blocks: list[Json]) -> None:
        prose: list[Json] = []
        for block in blocks:
            kind = block["type"]
            if kind not in (*THINKING_TYPES, "tool_use", "tool_result"):
                prose += [] if kind.endswith(_LEFT_OUT) else [block]
                continue
            self._add_prose(role, prose)
            if kind == "tool_use":
                self.add_call(block["id"], function_name(block["name"]), dumps(block["input"]).decode())
            elif kind == "tool_result":
                content = self._content(as_parts(block.get("content")))
                self.add_result(block["tool_use_id"], self._marked(content, block), {})
            else:
                self._add_thinking(block)
        self._add_prose(role, prose)

    def _add_prose(self, role: str, blocks: list[Json]) -> None:
        if blocks:
            self.add_message(role, self._content(blocks), {})
            blocks.clear()

    def _add_thinking(self, block: Json) -> None:
        signature = block.get("signature") or ""
        if not signature.startswith(ENVELOPE):
            if "claude" in self._target.signers:
                self.add_signed(block)
        elif not self.add_envelope(signature) and signature.startswith(envelope_prefix(self._target.issuer)):
            self.add_reasoning(block["thinking"])

    def _content(self, blocks: list[Json]) -> Content:
        if not self._target.is_claude:
            return plain([_part(block) for block in blocks])
        # Joined, a message would read otherwise once its mark has moved on, and miss the cache.
        return [{**_part(block), **cache_mark(block)} for block in blocks] or ""

    def _marked(self, content: Content, block: Json) -> Content:
        parts, mark = as_parts(content), cache_mark(block)
        return [*parts[:-1], {**parts[-1], **mark}] if parts and mark and self._target.is_claude else content


def _part(block: Json) -> Json:
    kind, source = block["type"], block.get("source")
    form = field_of(source, "type")
    if kind == "text":
        return _text(block["text"])
    if kind == "tool_reference":
        return _text(f"The tool {function_name(block['tool_name'])} can now be called.")
    if kind in ("compaction", "search_result"):
        return _text(text_of(block["content"]))
    if kind == "image" and form in ("base64", "url"):
        return {"type": "image_url", "image_url": {"url": _address(block["source"])}}
    if kind == "document" and form == "base64":
        return {"type": "file", "file": {"filename": "document.pdf", "file_data": _address(block["source"])}}
    if kind == "document" and form in ("text", "content"):
        return _text(text_of(field_of(source, "data") or field_of(source, "content")))
    raise RequestError(f"this block of type {kind!r} needs an entry with Anthropic's API", "messages")


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _address(source: Json) -> str:
    return str(source.get("url") or f"data:{source['media_type']};base64,{source['data']}")
