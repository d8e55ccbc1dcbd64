"""An OpenAI-compatible server on localhost whose replies come from a function. For tests and benchmarks."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass
class Raw:
    """An HTTP response, sent as it is. Status 0 drops the connection."""

    status: int
    body: Json | str = ""
    headers: dict[str, str] = field(default_factory=dict)


Script = Callable[[Json], Raw]


def reply(message: Json, finish_reason: str = "stop", completion_tokens: int = 10) -> Raw:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens}
    return Raw(200, {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage})


def say(text: str) -> Raw:
    return reply({"content": text})


def call(code: str) -> Raw:
    function = {"name": "python", "arguments": json.dumps({"code": code})}
    return reply({"tool_calls": [{"id": "call_1", "type": "function", "function": function}]}, "tool_calls")


def error(status: int, message: str, headers: dict[str, str] | None = None) -> Raw:
    return Raw(status, {"error": {"message": message}}, headers or {})


def turn(request: Json) -> int:
    """How many replies the request's conversation already holds."""
    return sum(message["role"] == "assistant" for message in request["messages"])


def in_turn(*replies: Raw) -> Script:
    """Give each conversation these replies in order, the last of them for ever."""
    return lambda request: replies[min(turn(request), len(replies) - 1)]


def history_fault(messages: list[Json]) -> str | None:
    """Why a strict server would refuse this conversation."""
    seen: set[str] = set()
    waiting: set[str] = set()
    for index, message in enumerate(messages):
        if message["role"] == "system" and index:
            return "a system message must come first"
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "a tool message answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "a tool call has no result"
        elif not message.get("content") and not message.get("tool_calls"):
            return "a message is empty"
        for sent in message.get("tool_calls") or []:
            if not sent.get("id") or sent["id"] in seen or sent["function"]["name"] != "python":
                return "a tool call has a bad id or name"
            try:
                arguments = sent["function"]["arguments"]
                (arguments if isinstance(arguments, dict) else json.loads(arguments))[
                    "code"
                ]  # Ollama's, or text
            except (ValueError, TypeError, KeyError):
                return "a tool call has broken arguments"
            seen.add(sent["id"])
            waiting.add(sent["id"])
    return "a tool call has no result" if waiting else None


class ScriptedServer(ThreadingHTTPServer):
    """Serves `script` while it is entered, remembers the requests, and refuses broken histories."""

    request_queue_size = 256

    def __init__(self, script: Script, pages: dict[str, Json] | None = None) -> None:
        """`pages` is what the server says of itself, by path."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.pages = pages or {}
        self.requests: list[Json] = []
        self.paths: list[str] = []
        self.keys: list[str | None] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedServer

    def handle(self) -> None:
        with suppress(ConnectionError, json.JSONDecodeError):  # the client was killed mid-request
            super().handle()

    def do_GET(self) -> None:
        self._send(Raw(200, self.server.pages[self.path]) if self.path in self.server.pages else Raw(404))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in self.server.pages:
            self.do_GET()
            return
        self.server.requests.append(request)
        self.server.paths.append(self.path)
        self.server.keys.append(self.headers["Authorization"])
        fault = history_fault(request.get("messages", []))
        self._send(error(400, fault) if fault else self.server.script(request))

    def _send(self, response: Raw) -> None:
        if not response.status:
            self.close_connection = True
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **response.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet."""
