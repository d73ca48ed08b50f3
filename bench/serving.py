"""The MCP server: how soon it answers, what it holds at rest, and how it bears many clients."""

import http.client
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from measure import Bench, Command, Figure, take_turns

Json = dict[str, Any]
Timer = Callable[[], float]

VERSION = "2025-11-25"
CLIENTS, WARM_UP_CALLS, CALLS = 64, 2_000, 10_000


class Client:
    """As little of MCP as the figures need, so that the time is the server's."""

    def __init__(self, send: Callable[[Json], Json]) -> None:
        self.send, self.ids = send, itertools.count()
        about = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion=VERSION, capabilities={}, clientInfo=about)
        send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def ask(self, method: str, **params: object) -> Json:
        number = next(self.ids)
        reply = self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        if reply.get("id") != number or "result" not in reply:
            sys.exit(f"{method} gave {reply}")
        return dict(reply["result"])

    def list_tools(self) -> None:
        if "helve_run" not in (tool["name"] for tool in self.ask("tools/list")["tools"]):
            sys.exit("tools/list lacks helve_run")

    def data(self, tool: str, **arguments: object) -> object:
        envelope = self.ask("tools/call", name=tool, arguments=arguments)["structuredContent"]
        return envelope["data"] if envelope["ok"] else sys.exit(f"{tool} gave {envelope}")


@contextmanager
def server(bench: Bench, *flags: str) -> Iterator[subprocess.Popen[bytes]]:
    command, pipe = [bench.helve, "mcp", "serve", *flags], subprocess.PIPE
    with subprocess.Popen(command, env=bench.env, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            yield process
        finally:
            process.terminate()


def on_stdio(process: subprocess.Popen[bytes]) -> Client:
    def send(message: Json) -> Json:
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
        return json.loads(process.stdout.readline()) if "id" in message else {}

    return Client(send)


def address(process: subprocess.Popen[bytes]) -> str:
    assert process.stderr
    return urlsplit(process.stderr.readline().split()[-1].decode()).netloc


@contextmanager
def on_http(host: str) -> Iterator[Client]:
    headers = {"Content-Type": "application/json", "MCP-Protocol-Version": VERSION}
    headers["Accept"] = "application/json, text/event-stream"

    def send(message: Json) -> Json:
        connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
        response = connection.getresponse()
        if session := response.headers["Mcp-Session-Id"]:
            headers["Mcp-Session-Id"] = session
        # The reply is the body, or the last event of a stream.
        lines = [line.removeprefix(b"data: ") for line in response.read().splitlines()]
        return next((json.loads(line) for line in reversed(lines) if line.startswith(b"{")), {})

    with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
        yield Client(send)


def resident_mb(process: subprocess.Popen[bytes]) -> float:
    """Its resident size, mapped files included, once it has had a moment's rest."""
    time.sleep(3)
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6


def beside(bench: Bench, curl: Command, name: str, ours: Timer, target: float | None) -> Figure:
    timers: list[Timer] = [ours, lambda: bench.time(curl)]
    own, other = take_turns(200, timers, lambda timer: timer())
    return Figure(name, f"{own:.1f} ms", f"curl {other:.1f} ms", own / other, target)


def starts(bench: Bench, curl: Command) -> Iterator[Figure]:
    def over_stdio(*flags: str) -> float:
        began = time.perf_counter()
        with server(bench, *flags) as process:
            on_stdio(process).list_tools()
            return (time.perf_counter() - began) * 1000

    def over_http() -> float:
        began = time.perf_counter()
        with server(bench, "--port", "0") as process, on_http(address(process)) as client:
            client.list_tools()
            return (time.perf_counter() - began) * 1000

    cases: list[tuple[str, Timer, float | None]] = [
        ("The MCP server's start and first `tools/list`, on stdio", over_stdio, 2.0),
        ("Its start and list over HTTP", over_http, 2.0),
        (
            "Its start and list of 255 `expanded` tools",
            lambda: over_stdio("--profile", "expanded"),
            None,
        ),
    ]
    for name, ours, target in cases:
        yield beside(bench, curl, name, ours, target)


def at_rest(bench: Bench, curl: Command, call: Callable[[Client], None]) -> Iterator[Figure]:
    with server(bench) as process:
        client = on_stdio(process)
        client.list_tools()
        yield Figure("At rest after `tools/list`", "", "", resident_mb(process), 30, " MB")
        client.data("helve_search", query="find the Hacker News frontpage")
        call(client)
        yield Figure("At rest after a search and a call", "", "", resident_mb(process), 30, " MB")

        def ours() -> float:
            began = time.perf_counter()
            call(client)
            return (time.perf_counter() - began) * 1000

        yield beside(bench, curl, "A call, in a running server", ours, None)


def growth(process: subprocess.Popen[bytes], name: str, call: Callable[[int], None]) -> Figure:
    """`call` is given the number of the thread that makes it."""

    def load(total: int) -> float:
        def visit(number: int) -> None:
            for _ in range(number, total, CLIENTS):
                call(number)

        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(visit, range(CLIENTS)))
        return resident_mb(process)

    before, after = load(WARM_UP_CALLS), load(CALLS)
    name = f"After {CALLS:,} more calls from {CLIENTS} clients, {name}"
    return Figure(name, f"{after:.1f} MB", f"before {before:.1f} MB", after / before, 1.2)


def crowd(bench: Bench, call: Callable[[Client], None], mode: str, *flags: str) -> Figure:
    with server(bench, "--port", "0", *flags) as process, ExitStack() as stack:
        host = address(process)
        clients = [stack.enter_context(on_http(host)) for _ in range(CLIENTS)]
        return growth(process, mode, lambda number: call(clients[number]))


def passers_by(bench: Bench, call: Callable[[Client], None]) -> Figure:
    def visit(_: int) -> None:
        with on_http(host) as client:
            call(client)

    with server(bench, "--port", "0") as process:
        host = address(process)
        return growth(process, "each call in a new session that is never ended", visit)


def figures(bench: Bench, operation: Command, curl: Command) -> Iterator[Figure]:
    """Every call must give the rows that `operation`, a command line, gives."""
    site, command = operation[1:3]
    rows = json.loads(bench.output(operation))["data"]

    def call(client: Client) -> None:
        if client.data("helve_run", site=site, command=command) != rows:
            sys.exit("wrong rows from the server")

    yield from starts(bench, curl)
    yield from at_rest(bench, curl, call)
    yield crowd(bench, call, "in sessions")
    yield crowd(bench, call, "stateless", "--stateless")
    yield passers_by(bench, call)
