"""A scripted model that speaks the streaming APIs of Anthropic, OpenAI and Google."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A step that calls a tool. `before` runs first, between the host's prompt hook and its tool hook."""

    name: str
    arguments: dict
    server: str | None = None
    before: Callable[[], object] = lambda: None


Step = Call | str


def anthropic(step: Step, number: int) -> list[dict]:
    if isinstance(step, Call):
        name = f"mcp__{step.server}__{step.name}" if step.server else step.name
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step: Step, number: int) -> list[dict]:
    if isinstance(step, Call):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name}
        item["arguments"] = json.dumps(step.arguments)
        if step.server:
            item["namespace"] = f"mcp__{step.server}"
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google(step: Step, _number: int) -> list[dict]:
    if isinstance(step, Call):
        name = f"mcp_{step.server}_{step.name}" if step.server else step.name
        part = {"functionCall": {"name": name, "args": step.arguments}}
    else:
        part = {"text": step}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}


class Model(ThreadingHTTPServer):
    """Answers each request with the next of `steps`, and keeps what it was sent."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps: list[Step] = []
        self.requests: list[dict] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request: dict) -> Step:
        # Hosts also ask for titles and summaries, and offer no tools when they do.
        if not request.get("tools"):
            return "Untitled"
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "Done."
        if isinstance(step, Call):
            step.before()
        return step

    def last_read(self) -> str:
        """The conversation as the model last saw it."""
        request = self.requests[-1]
        return json.dumps(request.get("messages") or request.get("input") or request["contents"])


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        events = api(self.server.next_step(request), len(self.server.requests))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass
