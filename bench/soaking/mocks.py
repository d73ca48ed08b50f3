"""What helve talks to: an API, a page, a model and programs. Each write has a tag of its own,
which goes into one file, the ledger, every time that it arrives."""

import json
import re
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from loopback import ANY_PORT, running
from serving import Json

from soaking.processes import MARKER

# It would never end by itself, so it shows whether a program's whole group was ended.
HELPER = "sleep 86400 >/dev/null 2>&1 &"

PAGE = """<!doctype html><title>Note</title><link rel="icon" href="data:,">
<label>Tag <input id="tag"></label> <button onclick="save()">Save</button> <p id="said"></p>
<script>
async function save() {
  const body = JSON.stringify({tag: tag.value});
  const reply = await (await fetch("/write", {method: "POST", body})).json();
  said.textContent = "noted " + reply.noted;
}
</script>"""

TAG = "${{ args.tag }}"
PROMPT = re.compile(r"task:([\w-]+)")


@dataclass(frozen=True)
class Mocks:
    origin: str
    ledger: Path

    @property
    def script(self) -> str:
        return script(self.ledger)

    def mcp_server(self, source: str) -> list[str]:
        """It inherits few variables, so it sets the marker itself."""
        server = [sys.executable, "-S", str(Path(__file__).with_name("tools.py")), str(self.ledger)]
        return [
            "sh",
            "-c",
            f"{MARKER}='the MCP server of {source}' {HELPER} exec {shlex.join(server)}",
        ]

    def adapters(self) -> dict[str, Json]:
        read = [
            {"fetch": {"url": f"{self.origin}/read", "params": {"tag": TAG}}},
            {"select": "items"},
            {"map": {"loud": "${{ item.tag.toUpperCase() }}"}},
        ]
        write = {"url": f"{self.origin}/write", "method": "POST", "body": {"tag": TAG}}
        program = [
            {"write_temp": {"filename": "job.sh", "content": self.script}},
            {"exec": {"command": "sh", "args": ["${{ temp.job_sh }}", TAG], "timeout": 600_000}},
        ]
        return {
            "read": adapter("read", read),
            "write": adapter("send_message", [{"fetch": write}]),
            "program": adapter("local_file", program),
        }

    def description(self) -> Json:
        body = {"type": "object", "properties": {"tag": {"type": "string"}}}
        content = {"application/json": {"schema": body}}
        write = {"operationId": "write", "requestBody": {"content": content}}
        return {"openapi": "3.1.0", "paths": {"/write": {"post": write}}}


def adapter(effect: str, pipeline: object) -> Json:
    args = {"tag": {"type": "str", "required": True}}
    return {"helve": 1, "operation_effect": effect, "args": args, "pipeline": pipeline}


def script(ledger: Path) -> str:
    """A program for `sh`, whose first argument is a tag."""
    return f'{HELPER} echo "$1" >>{shlex.quote(str(ledger))}; sleep 0.02; echo "noted $1"'


def model_turn(ledger: Path, request: Json) -> Json:
    """For the last prompt: a shell command, then an operation, then an answer that holds their
    output and the tag of every prompt that was sent."""
    items = request["input"]
    prompts = PROMPT.findall(json.dumps([item for item in items if item.get("role") == "user"]))
    tag = prompts[-1]
    calls = {
        "Bash": {"command": f"set -- {tag}-shell; {script(ledger)}"},
        "helve_run": {"site": "mock", "command": "write", "args": {"tag": tag}},
    }
    outputs = {item["call_id"]: item["output"] for item in items if "output" in item}
    for name, arguments in calls.items():
        if f"{tag}-{name}" not in outputs:
            call = {"call_id": f"{tag}-{name}", "name": name, "arguments": json.dumps(arguments)}
            return {"type": "function_call", **call}
    answer = {"prompts": prompts} | {name: outputs[f"{tag}-{name}"] for name in calls}
    return {"type": "message", "content": [{"type": "output_text", "text": json.dumps(answer)}]}


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serve(ledger: Path) -> Iterator[Mocks]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def handle(self) -> None:
            # Clients are killed at any moment.
            with suppress(ConnectionError):
                super().handle()

        def reply(self, kind: str, text: str) -> None:
            head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}"
            self.wfile.write(f"{head}\r\n\r\n{text}".encode())

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            if url.path == "/page":
                return self.reply("text/html", PAGE)
            items = [{"tag": url.query.removeprefix("tag=")}] * 3
            return self.reply("application/json", json.dumps({"items": items}))

        def do_POST(self) -> None:
            try:
                request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            except ValueError as error:
                raise ConnectionError("the request was cut short") from error
            if self.path != "/write":
                response = {"output": [model_turn(ledger, request)]}
                event = {"type": "response.completed", "response": response}
                return self.reply("text/event-stream", f"data: {json.dumps(event)}\n\n")
            with ledger.open("a") as file:
                file.write(f"{request['tag']}\n")
            # So that kills land while a write has been made and not yet answered.
            time.sleep(0.01)
            return self.reply("application/json", json.dumps({"noted": request["tag"]}))

    ledger.touch()
    with running(Server(ANY_PORT, Handler)) as url:
        yield Mocks(url, ledger)
