"""Actors that are clients of `helve mcp serve`."""

import http.client
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from serving import Client, Json, address, on_http, on_stdio

from soaking.processes import PATIENCE
from soaking.rig import CRASHES, Actor, Call, Check, Outcome, Rig

SERVE = ["--record", "--timeout", "10m", "mcp", "serve"]


def run(client: Client, site: str, command: str, args: Json) -> Json:
    arguments = {"site": site, "command": command, "args": args}
    return dict(
        client.ask("tools/call", name="helve_run", arguments=arguments)["structuredContent"]
    )


class Resident(Actor):
    """Keeps one HTTP server for the whole soak. Its clients come and go, and some hang up."""

    kind, pause, least = "Calls of the HTTP server", 0.6, 40
    MOST_SESSIONS, AT_ONCE = 256, 3

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        super().__init__(rig, name, seed)
        self.server = self.start("mcp serve --port", [*SERVE, "--port", "0"], None)
        self.host = address(self.server)
        # No client ends its session, so the server is at its limit of them from the start.
        for _ in range(self.MOST_SESSIONS):
            with on_http(self.host) as client:
                client.data("helve_describe", site="mock")

    def hang_up(self) -> None:
        call = self.any_call()
        arguments = json.dumps({"site": call.site, "command": call.command, "args": call.args})
        item = {"type": "function_call", "call_id": "c", "name": "helve_run"}
        with closing(http.client.HTTPConnection(self.host)) as connection:
            body = json.dumps(item | {"arguments": arguments})
            connection.request("POST", "/v1/tools/call", body, {"Content-Type": "application/json"})
            time.sleep(self.random.uniform(0, 0.03))
        self.settle(call, Outcome({}, True, "its client hung up"))

    def visit(self, call: Call) -> None:
        with on_http(self.host) as client:
            client.data("helve_search", query=f"{call.site} {call.command}")
            reply = run(client, call.site, call.command, call.args)
        self.settle(call, Outcome(reply, False, f"over HTTP: {reply}"))

    def round(self) -> None:
        if self.random.random() < 0.3 and not self.rig.calm.is_set():
            self.hang_up()
        with ThreadPoolExecutor(self.AT_ONCE) as pool:
            list(pool.map(self.visit, [self.any_call() for _ in range(self.AT_ONCE)]))
        self.rig.sample("The HTTP server", self.server.pid)

    def finish(self) -> None:
        self.server.terminate()
        said = self.server.communicate(timeout=PATIENCE)[1]
        if self.server.returncode != 0:
            self.rig.fault(Check.CALLS, "the HTTP server ends badly", said)


class Visitor(Actor):
    """Starts a server on stdio for a few calls, as an editor does, and now and then browses."""

    kind, pause = "Calls of servers on stdio", 3.0

    def visit(self, client: Client, browses: bool, struck: threading.Event) -> None:
        if browses:
            url = f"{self.rig.mocks.origin}/page"
            reply = run(client, "browser", "open", {"url": url})
            outcome = Outcome(reply, struck.is_set(), f"on stdio: {reply}")
            self.claim("browser open", outcome, {"url": url, "status": 200}, True)
        for _ in range(4):
            call, reply = self.any_call(), {}
            try:
                reply = run(client, call.site, call.command, call.args)
            finally:
                self.settle(call, Outcome(reply, struck.is_set(), f"on stdio: {reply}"))

    def round(self) -> None:
        browses, blow = self.random.random() < 0.1, self.blow(0.5, "A server on stdio")
        label, struck = "mcp serve, browsing" if browses else "mcp serve", threading.Event()
        began, server = time.monotonic(), self.start(label, SERVE, blow, subprocess.PIPE)

        def strike() -> None:
            if blow:
                struck.set()
                server.send_signal(blow.number)
                self.rig.count_blow(blow)

        timer = threading.Timer(blow.moment * self.durations.get(label, 0.2) if blow else 0, strike)
        timer.start()
        try:
            self.visit(on_stdio(server), browses, struck)
        # `Client` exits when a reply is an error of the protocol.
        except (OSError, ValueError, SystemExit) as error:
            if not struck.is_set():
                self.rig.fault(Check.CALLS, "a server on stdio fails", repr(error))
        timer.cancel()
        timer.join()
        if not struck.is_set():
            self.durations[label] = time.monotonic() - began
        with suppress(BrokenPipeError):
            assert server.stdin
            server.stdin.close()
        server.stdin = None
        said = server.communicate(timeout=PATIENCE)[1]
        if server.returncode in CRASHES or (server.returncode != 0 and not struck.is_set()):
            self.rig.fault(Check.CALLS, "a server on stdio ends badly", said)
