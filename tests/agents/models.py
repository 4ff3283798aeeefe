"""Mock model APIs. Each answers a prompt with one shell command, and its result with ANSWER."""
import json
import uuid

ANSWER = "all-done-here"
JSON = {"Content-Type": "application/json"}


def new_id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def stream(events):
    text = "".join((f"event: {event['type']}\n" if "type" in event else "")
                   + f"data: {json.dumps(event)}\n\n" for event in events)
    return 200, text, {"Content-Type": "text/event-stream"}


def anthropic(request, command):
    if request.path.split("?")[0] != "/v1/messages":
        return 200 if request.path.endswith("hello") else 404, "{}", JSON
    body = json.loads(request.body)
    has_shell = any(tool["name"] == "Bash" for tool in body.get("tools", []))
    if command and has_shell and b'"tool_use_id"' not in request.body:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        reason = "tool_use"
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
        reason = "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    return stream([
        {"type": "message_start", "message": {
            "id": new_id("msg"), "type": "message", "role": "assistant", "model": body["model"],
            "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"}])


def openai(request, command):
    if request.headers.get("Upgrade"):
        return 426, ""
    if request.path != "/v1/responses":
        return 404, "{}", JSON
    if command and b'"function_call_output"' not in request.body:
        item = {"type": "function_call", "call_id": new_id("call"), "name": "exec_command",
                "arguments": json.dumps({"cmd": command, "yield_time_ms": 30000})}
    else:
        item = {"type": "message", "role": "assistant", "id": "msg_1",
                "content": [{"type": "output_text", "text": ANSWER}]}
    return stream([{"type": "response.created", "response": {"id": "resp_1"}},
                   {"type": "response.output_item.done", "item": item},
                   {"type": "response.completed", "response": {"id": "resp_1"}}])


def google(request, command):
    """`command` may also be a whole function call."""
    part = {"text": ANSWER}
    streamed = "streamGenerateContent" in request.path
    if command and streamed and b'"functionResponse"' not in request.body:
        call = {"name": "run_shell_command", "args": {"command": command}}
        part = {"functionCall": call if isinstance(command, str) else command}
    reply = {"candidates": [{"content": {"role": "model", "parts": [part]},
                             "finishReason": "STOP"}]}
    return stream([reply]) if streamed else (200, json.dumps(reply), JSON)


def chat(request, command):
    """OpenAI's chat completions, which most other agents speak."""
    if not request.path.endswith("/chat/completions"):
        return 404, "{}", JSON
    body = json.loads(request.body)
    shells = [tool["function"] for tool in body.get("tools", [])
              if tool.get("function", {}).get("name") in ("bash", "run_shell_command")]
    delta, reason = {"role": "assistant", "content": ANSWER}, "stop"
    if command and shells and b'"tool_call_id"' not in request.body:
        arguments = {"command": command}
        if "description" in shells[0]["parameters"]["properties"]:
            arguments["description"] = "a command"
        call = {"name": shells[0]["name"], "arguments": json.dumps(arguments)}
        delta, reason = {"role": "assistant", "tool_calls": [
            {"index": 0, "id": new_id("call"), "type": "function", "function": call}]}, "tool_calls"
    reply = {"id": new_id("chat"), "created": 1, "model": body["model"],
             "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
    if not body.get("stream"):
        choice = {"index": 0, "message": delta, "finish_reason": reason}
        return 200, json.dumps({**reply, "object": "chat.completion", "choices": [choice]}), JSON
    status, text, headers = stream([
        {**reply, "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
        for choice in ({"delta": delta}, {"delta": {}, "finish_reason": reason})])
    return status, text + "data: [DONE]\n\n", headers
