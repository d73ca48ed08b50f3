"""The limits of the MCP, HTTP and ACP servers."""

import base64
import hashlib
import http.client
import json
import resource
import select
import socket
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode, urlsplit

import serving

from . import wire
from .calls import OVER, numbers
from .files import BROKEN
from .rig import MIB, Act, Case, Outcome, Rig, beside, usage

Json = dict[str, Any]
HELLO = {"protocolVersion": serving.VERSION, "capabilities": {}}
HELLO["clientInfo"] = {"name": "bench", "version": "1"}
RUN = {"name": "helve_run", "arguments": {"site": "t", "command": "op"}}
V1_RUN = json.dumps(
    RUN | {"type": "function_call", "call_id": "c", "arguments": json.dumps(RUN["arguments"])}
)


class Server:
    """A server under the rig's caps."""

    def __init__(self, rig: Rig, *words: str) -> None:
        line, pipe = [rig.bench.helve, *words], subprocess.PIPE
        self.process = subprocess.Popen(
            line, cwd=rig.work, env=rig.env, stdin=pipe, stdout=pipe, stderr=pipe
        )
        rig.confine(self.process)
        self.rig, self.began = rig, time.perf_counter()

    def outcome(self, code: str, text: str = "", data: object = None) -> Outcome:
        return Outcome(code, text, data, *usage(self.process.pid), time.perf_counter() - self.began)


def rpc(number: int, method: str, params: object) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


class Stdio(Server):
    def send(self, *lines: str) -> None:
        assert self.process.stdin
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.stdin.flush()

    def answer(self) -> Outcome:
        assert self.process.stdout
        while "id" not in (reply := json.loads(line := self.process.stdout.readline())):
            pass
        code = str(reply["error"]["code"]) if "error" in reply else "ok"
        return self.outcome(code, line.decode(), reply.get("result"))

    def ask(self, method: str, params: object) -> Outcome:
        self.send(rpc(0, method, params))
        return self.answer()

    def refusing(self, method: str, each: Iterable[object]) -> Outcome:
        """The first refusal, whose data is how many requests were granted before it."""
        for granted, params in enumerate(each):
            if (outcome := self.ask(method, params)).code != "ok":
                return replace(outcome, data=granted)
        return outcome


def mcp(rig: Rig, *flags: str) -> Stdio:
    server = Stdio(rig, "mcp", "serve", *flags)
    serving.on_stdio(server.process)
    return server


class Http(Server):
    def __init__(self, rig: Rig, *flags: str) -> None:
        super().__init__(rig, "mcp", "serve", "--port", "0", *flags)
        self.host = serving.address(self.process)
        if not self.host.startswith("127.0.0.1:"):
            raise RuntimeError("the server did not announce an address on loopback")

    def open(
        self, method: str, path: str, body: str = "", **more: str
    ) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(self.host)
        self.rig.callback(connection.close)
        headers = {"Content-Type": wire.JSON, "Accept": "application/json, text/event-stream"}
        headers |= {name.replace("_", "-"): value for name, value in more.items()}
        connection.request(method, path, body.encode(), headers)
        return connection

    def answer(self, connection: http.client.HTTPConnection) -> Outcome:
        response = connection.getresponse()
        text, session = response.read().decode(), response.headers["Mcp-Session-Id"]
        return self.outcome(f"HTTP {response.status}", text, session)

    def post(self, path: str, body: str, **headers: str) -> Outcome:
        return self.answer(self.open("POST", path, body, **headers))

    def begin_session(self) -> Outcome:
        return self.post("/mcp", rpc(0, "initialize", HELLO))

    def connect(self) -> socket.socket:
        host, port = self.host.split(":")
        return self.rig.enter_context(socket.create_connection((host, int(port))))


def long_reply(rig: Rig) -> Outcome:
    rig.install(numbers(20_000))
    outcome = mcp(rig).ask("tools/call", RUN)
    return replace(outcome, data=len(outcome.text))


def stalling(rig: Rig) -> list[wire.Request]:
    """Makes `t op` wait for a server that never answers, and gives what that has heard."""
    heard: list[wire.Request] = []

    def answer(request: wire.Request) -> Iterable[bytes]:
        heard.append(request)
        return []

    rig.install({"fetch": {"url": rig.serve(answer)}})
    return heard


def until(holds: Callable[[], object]) -> None:
    for _ in range(600):
        if holds():
            return
        time.sleep(0.05)
    raise TimeoutError("the server never got that far")


def crowded(rig: Rig) -> Outcome:
    """The data is how many of the calls are running."""
    heard, server = stalling(rig), mcp(rig)
    server.send(*(rpc(n, "tools/call", RUN) for n in range(1, 1026)))
    refusal = server.answer()
    until(lambda: len(heard) >= 64)
    time.sleep(1)
    return server.outcome(refusal.code, refusal.text, len(heard))


def crowded_v1(rig: Rig) -> Outcome:
    stalling(rig)
    server = Http(rig, "--max-calls", "1")
    calls = {(it := server.open("POST", "/v1/tools/call", V1_RUN)).sock: it for _ in range(17)}
    return server.answer(calls[select.select(list(calls), [], [], 30)[0][0]])


def idlest_session(rig: Rig) -> Outcome:
    """The oldest session's answer, with that of the next as its data."""
    server = Http(rig)
    names = [server.begin_session().data for _ in range(257)]
    first, second = (server.post("/mcp", rpc(1, "ping", {}), Mcp_Session_Id=it) for it in names[:2])
    return replace(first, data=second.code)


def busy_sessions(rig: Rig) -> Outcome:
    server = Http(rig)
    for _ in range(256):
        stream = server.open("GET", "/mcp", Mcp_Session_Id=server.begin_session().data)
        rig.enter_context(stream.getresponse())
    return server.begin_session()


def connections(rig: Rig) -> Outcome:
    """The data is whether one more was answered before another closed."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = Http(rig)
    held = [server.open("GET", "/health") for _ in range(4096)]
    held[-1].getresponse().read()
    last = server.open("GET", "/health")
    was_answered = is_ready(last)
    held[0].close()
    return replace(server.answer(last), data=was_answered)


def is_ready(connection: http.client.HTTPConnection) -> bool:
    poll = select.poll()
    poll.register(connection.sock, select.POLLIN)
    return bool(poll.poll(1000))


def idle_connection(rig: Rig) -> Outcome:
    server = Http(rig)
    return server.outcome("answered" if server.connect().recv(1) else "closed")


def ending(server: Server, heard: list[wire.Request], end: Callable[[], object]) -> Outcome:
    until(lambda: heard)
    before, began = server.outcome(""), time.perf_counter()
    end()
    status = server.process.wait()
    return replace(before, code=f"exit {status}", wall=time.perf_counter() - began)


def after_stdin(rig: Rig) -> Outcome:
    heard, server = stalling(rig), mcp(rig)
    server.send(rpc(1, "tools/call", RUN))
    assert server.process.stdin
    return ending(server, heard, server.process.stdin.close)


def after_signal(rig: Rig) -> Outcome:
    heard, server = stalling(rig), Http(rig)
    server.open("POST", "/v1/tools/call", V1_RUN)
    return ending(server, heard, server.process.terminate)


def bearer(length: int) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.env["HELVE_MCP_TOKEN"] = "t" * length
        return rig.call("mcp", "serve", "--port", "0")

    return act


def oauth_form(rig: Rig) -> Outcome:
    rig.env["HELVE_MCP_TOKEN"] = "t" * 16
    return Http(rig).post("/oauth/token", "a" * (64 * 1024 + 1))


def oauth_code(rig: Rig) -> Outcome:
    """The data is the outcome of a code that is traded a little earlier."""
    rig.env["HELVE_MCP_TOKEN"], verifier = "t" * 16, "v" * 43
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode()
    client = {"client_id": "c", "redirect_uri": "http://127.0.0.1:1/"}
    consent = urlencode(client | {"code_challenge": challenge.rstrip("="), "token": "t" * 16})
    server = Http(rig)

    def trade(after: float) -> Outcome:
        back = server.open("POST", "/oauth/authorize", consent).getresponse().headers["Location"]
        time.sleep(after)
        grant = client | {"grant_type": "authorization_code", "code_verifier": verifier}
        return server.post("/oauth/token", f"{urlencode(grant)}&{urlsplit(back).query}")

    with ThreadPoolExecutor() as pool:
        early, late = pool.map(trade, (55, 60))
    return replace(late, data=early.code)


def acp_sessions(rig: Rig) -> Outcome:
    server = Stdio(rig, "acp")
    server.ask("initialize", {"protocolVersion": 1})
    return server.refusing("session/new", [{"cwd": str(rig.work), "mcpServers": []}] * 1001)


CASES = [
    Case("A message", lambda rig: mcp(rig).ask("ping", {"a": " " * MIB}), "-32600", "1 MiB"),
    Case("Over HTTP", lambda rig: Http(rig).post("/mcp", " " * (MIB + 1)), "HTTP 413", "1 MiB"),
    Case("Over ACP", lambda rig: Stdio(rig, "acp").ask("a", {"a": " " * MIB}), "-32600", "1 MiB"),
    Case("An OAuth form", oauth_form, "HTTP 413", "64 KiB"),
    Case("A reply", long_reply, "ok", "truncated", lambda size: 40_000 < size <= 50_100),
    Case("Calls", crowded, "-32000", "1024", lambda running: running == 64, cpu=2, mb=150),
    Case("Calls on `/v1`", crowded_v1, "HTTP 429", "16"),
    Case("Idle sessions", idlest_session, "HTTP 404", holds=lambda it: it == "HTTP 200", cpu=2),
    Case("Busy sessions", busy_sessions, "HTTP 503", "256", cpu=2),
    Case("Connections", connections, "HTTP 200", holds=lambda early: not early, cpu=3, mb=200),
    Case("A short bearer token", bearer(15), BROKEN, "16 to 512"),
    Case("A long one", bearer(513), BROKEN, "16 to 512"),
    Case(
        "Subscriptions",
        lambda rig: mcp(rig).refusing(
            "resources/subscribe", [{"uri": f"helve://catalog/s{n}"} for n in range(101)]
        ),
        "-32602",
        "100",
        lambda granted: granted == 100,
    ),
    Case(
        "A subscription's URI",
        lambda rig: mcp(rig).refusing(
            "resources/subscribe", [{"uri": "u" * size} for size in (2048, 2049)]
        ),
        "-32602",
        "2048",
        lambda granted: granted == 1,
    ),
    Case("ACP sessions", acp_sessions, "-32602", "1000", lambda granted: granted == 1000, cpu=2),
    Case(
        "A client's configuration",
        beside("../.claude.json", 128 * MIB + 1, "mcp install claude-code"),
        OVER,
        "128 MiB",
    ),
]

WAITS = [
    Case("An idle connection", idle_connection, "closed", waits=75),
    Case(
        "A body",
        lambda rig: Http(rig).post("/mcp", "{", Content_Length="9"),
        "HTTP 408",
        "30s",
        waits=30,
    ),
    Case(
        "An OAuth code",
        oauth_code,
        "HTTP 400",
        "expired",
        lambda early: early == "HTTP 200",
        waits=60,
    ),
    Case("Calls after stdin closes", after_stdin, "exit 0", waits=2),
    Case("Calls after a signal", after_signal, "exit 0", waits=10),
]
