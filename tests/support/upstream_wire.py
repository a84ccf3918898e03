"""What OpenAI and Anthropic put on the wire for one answer, whole or as events.

Written apart from the product's own translation, so that the two can check each other.
"""

import json


def pieces(text, size=8):
    return [text[start : start + size] for start in range(0, len(text or ""), size)]


def frame(data, name=None):
    head = f"event: {name}\n" if name else ""
    return f"{head}data: {json.dumps(data, separators=(',', ':'))}\n\n".encode()


def call_id(call, index, prefix="call"):
    return call.id or f"{prefix}_{index}"


class OpenAIChat:
    @staticmethod
    def error(status, message, **details):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None, **details}}

    @classmethod
    def stream_error(cls, message):
        return frame(cls.error(500, message))

    @staticmethod
    def whole(say, request):
        message = {"role": "assistant", "content": say.text or None, "refusal": None}
        if say.reasoning:
            message["reasoning_content"] = say.reasoning
        if say.tool_calls:
            message["tool_calls"] = [
                {
                    "id": call_id(call, index),
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
                }
                for index, call in enumerate(say.tool_calls)
            ]
        finish = "length" if say.cut_short else "tool_calls" if say.tool_calls else "stop"
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": say.input_tokens,
                "completion_tokens": say.output_tokens,
                "total_tokens": say.input_tokens + say.output_tokens,
                "prompt_tokens_details": {
                    "cached_tokens": say.cached_tokens,
                    "cache_write_tokens": say.cache_write_tokens,
                },
            },
        }

    @classmethod
    def events(cls, say, request):
        whole = cls.whole(say, request)
        choice = whole["choices"][0]
        base = {"id": whole["id"], "object": "chat.completion.chunk", "created": 1, "model": whole["model"]}
        deltas = [{"role": "assistant", "content": ""}]
        deltas += [{"reasoning_content": piece} for piece in pieces(say.reasoning)]
        deltas += [{"content": piece} for piece in pieces(say.text)]
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            deltas.append({"tool_calls": [opening]})
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
                for piece in pieces(call["function"]["arguments"])
            ]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        events = [frame({**base, "choices": [choice]}) for choice in choices]
        if (request.get("stream_options") or {}).get("include_usage"):
            events.append(frame({**base, "choices": [], "usage": whole["usage"]}))
        return [*events, b"data: [DONE]\n\n"]


class OpenAIResponses:
    error = staticmethod(OpenAIChat.error)

    @classmethod
    def stream_error(cls, message):
        return frame({"type": "error", "sequence_number": 99, **cls.error(500, message)}, "error")

    @staticmethod
    def whole(say, request):
        output = []
        if say.reasoning:
            summary = [{"type": "summary_text", "text": say.reasoning}]
            output.append(
                {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": say.signature}
            )
        if say.text:
            content = [{"type": "output_text", "text": say.text, "annotations": []}]
            message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
            output.append({**message, "content": content})
        for index, call in enumerate(say.tool_calls):
            item = {"id": f"fc_{index}", "call_id": call_id(call, index), "name": call.name}
            if isinstance(call.arguments, str):
                output.append({**item, "type": "custom_tool_call", "input": call.arguments})
            else:
                output.append({**item, "type": "function_call", "arguments": json.dumps(call.arguments)})
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "status": "incomplete" if say.cut_short else "completed",
            "error": None,
            "model": request["model"],
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": say.input_tokens,
                "input_tokens_details": {"cached_tokens": say.cached_tokens, "cache_write_tokens": 0},
                "output_tokens": say.output_tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": say.input_tokens + say.output_tokens,
            },
        }

    @classmethod
    def events(cls, say, request):
        whole = cls.whole(say, request)
        started = {**whole, "status": "in_progress", "output": [], "usage": None}
        events = [("created", {"response": started})]
        for index, item in enumerate(whole["output"]):
            empty = {key: type(item[key])() for key in ("content", "arguments", "input") if key in item}
            events.append(("output_item.added", {"output_index": index, "item": {**item, **empty}}))
            place = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                place["content_index"] = 0
                events.append(("content_part.added", {**place, "part": {**item["content"][0], "text": ""}}))
                events += [
                    ("output_text.delta", {**place, "delta": piece, "logprobs": []})
                    for piece in pieces(say.text)
                ]
            elif item["type"] == "function_call":
                events.append(("function_call_arguments.delta", {**place, "delta": item["arguments"]}))
            events.append(("output_item.done", {"output_index": index, "item": item}))
        events.append((whole["status"], {"response": whole}))
        return [
            frame({"type": f"response.{name}", "sequence_number": number, **fields}, f"response.{name}")
            for number, (name, fields) in enumerate(events)
        ]


class AnthropicMessages:
    @staticmethod
    def error(status, message, **details):
        kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
        kind = kinds.get(status, "overloaded_error" if status == 529 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    @classmethod
    def stream_error(cls, message):
        return frame(cls.error(529, message), "error")

    @staticmethod
    def whole(say, request):
        content = []
        if say.reasoning:
            content.append({"type": "thinking", "thinking": say.reasoning, "signature": say.signature})
        if say.text:
            content.append({"type": "text", "text": say.text})
        content += [
            {"type": "tool_use", "id": call_id(call, i, "toolu"), "name": call.name, "input": call.arguments}
            for i, call in enumerate(say.tool_calls)
        ]
        content += say.blocks
        return {
            # Claude Code joins the replies that have one id.
            "id": f"msg_{say.tool_calls[0].id}" if say.tool_calls else "msg_1",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": "max_tokens" if say.cut_short else "tool_use" if say.tool_calls else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": say.input_tokens - say.cached_tokens - say.cache_write_tokens,
                "cache_read_input_tokens": say.cached_tokens,
                "cache_creation_input_tokens": say.cache_write_tokens,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": say.cache_write_tokens - say.hour_write_tokens,
                    "ephemeral_1h_input_tokens": say.hour_write_tokens,
                },
                "output_tokens": say.output_tokens,
            },
        }

    @staticmethod
    def _opening_and_deltas(block):
        if block["type"] == "text":
            return {**block, "text": ""}, [{"type": "text_delta", "text": p} for p in pieces(block["text"])]
        if block["type"] == "thinking":
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
            return {**block, "thinking": "", "signature": ""}, deltas
        arguments = pieces(json.dumps(block["input"]))
        return {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in arguments]

    @classmethod
    def events(cls, say, request):
        whole = cls.whole(say, request)
        usage = {**whole["usage"], "output_tokens": 1}
        started = {**whole, "content": [], "stop_reason": None, "usage": usage}
        events = [{"type": "message_start", "message": started}]
        for index, block in enumerate(whole["content"]):
            opening, deltas = cls._opening_and_deltas(block)
            events.append({"type": "content_block_start", "index": index, "content_block": opening})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": say.output_tokens}})
        events.append({"type": "message_stop"})
        return [frame(event, event["type"]) for event in events]
