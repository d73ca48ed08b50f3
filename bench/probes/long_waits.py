"""The limits that are minutes or an hour away. Nothing is sped up, so they take that long."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from . import apps, wire
from .calls import LATE, downloading, numbers, shell
from .rig import Case, Outcome, Rig
from .servers import HELLO, RUN, Http, Stdio, rpc

MINUTE, HOUR = 60, 3600


def video(rig: Rig) -> Outcome:
    rig.write("bin/yt-dlp", "#!/bin/sh\nexec sleep 1900", 0o700)
    rig.env["PATH"] = f"{rig.work / 'bin'}:{rig.env['PATH']}"
    return downloading(wire.silence, use_ytdlp=True)(rig)


def device_flow(rig: Rig) -> Outcome:
    def answer(request: wire.Request) -> Iterable[bytes]:
        if request.target == "/token":
            return wire.whole('{"error": "authorization_pending"}', status=400)
        codes = {"device_code": "a-device-code", "user_code": "ABCD", "expires_in": HOUR}
        return wire.as_json(codes | {"verification_uri": url})

    url = rig.serve(answer)
    flow = {"device_url": f"{url}/device", "token_url": f"{url}/token", "client_id": "c"}
    rig.install({"set": {}}, domain="127.0.0.1", auth={"oauth": flow})
    return rig.call("auth", "setup", "t")


def login(rig: Rig) -> Outcome:
    line = f"-f json auth login t -d 127.0.0.1 --url {rig.host('<p>Sign in', wire.HTML)}"
    return apps.seated(rig).run(*line.split(), is_capped=False)


def mcp_sign_in(rig: Rig) -> Outcome:
    def answer(request: wire.Request) -> Iterable[bytes]:
        if request.target != "/.well-known/oauth-authorization-server":
            return wire.whole("{}", "WWW-Authenticate: Bearer", status=401)
        places = dict.fromkeys(("issuer", "authorization_endpoint", "token_endpoint"), url)
        return wire.as_json(places | {"code_challenge_methods_supported": ["S256"]})

    url = rig.serve(answer)
    return rig.call("add", "mcp", "m", "--url", f"{url}/mcp", "--client-id", "c")


def silent_tools(rig: Rig) -> Outcome:
    rig.callback(rig.call, "sources", "stop")
    return rig.call("add", "mcp", "m", "--", "sleep", "400")


def elicitation(rig: Rig) -> Outcome:
    """The data is what the server asked."""
    rig.install(shell("echo 1"), operation_effect="destructive")
    server = Stdio(rig, "--permission-profile", "confirm", "mcp", "serve")
    server.ask("initialize", HELLO | {"capabilities": {"elicitation": {}}})
    server.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
    question, outcome = server.ask("tools/call", RUN), server.answer()
    code = outcome.data["structuredContent"]["error"]["code"]
    return replace(outcome, code=code, data=json.loads(question.text)["method"])


def aging(early: Callable[[], Outcome], late: Callable[[], Outcome]) -> Outcome:
    """The outcome just after an hour, with the code of one just before as its data."""
    began = time.perf_counter()
    time.sleep(HOUR - 20)
    before = early()
    time.sleep(max(0, began + HOUR + 2 - time.perf_counter()))
    return replace(late(), data=before.code, wall=time.perf_counter() - began)


def stored_result(rig: Rig) -> Outcome:
    rig.pipeline(numbers(2000), flags="--max-bytes 1000")
    (file,) = (rig.home / "results").glob("*.jsonl")
    return aging(*[lambda: rig.call("result", file.stem)] * 2)


def idle_session(rig: Rig) -> Outcome:
    server = Http(rig)
    names = [server.begin_session().data for _ in range(2)]

    def ping() -> Outcome:
        return server.post("/mcp", rpc(1, "ping", {}), Mcp_Session_Id=names.pop())

    return aging(ping, ping)


def old_ref(rig: Rig) -> Outcome:
    ref = apps.first_ref(apps.verb(apps.showing(rig, "labels", 1), "snapshot"))
    return aging(*[lambda: apps.verb(rig, "assert", "--ref", ref)] * 2)


def fetching(line: str) -> Callable[[Rig], Outcome]:
    return lambda rig: rig.call(*line.format(rig.serve(wire.silence)).split())


CASES = [
    Case("A description", fetching("add openapi a {}"), LATE, "300s", waits=5 * MINUTE),
    Case("A pack", fetching("add git {}/a.git --yes"), LATE, "300s", waits=5 * MINUTE),
    Case("A service's tools", fetching("add mcp a --url {}"), LATE, "300s", waits=5 * MINUTE),
    Case("A program's", silent_tools, LATE, "300s", waits=5 * MINUTE),
    Case("An MCP sign-in", mcp_sign_in, LATE, "300s", waits=5 * MINUTE),
    Case(
        "The longest `wait` on the desktop",
        apps.on("labels", 1, "wait", "--text", "never", "--timeout", "300000"),
        "timeout",
        "300s",
        cpu=60,
        waits=5 * MINUTE,
    ),
    Case(
        "An elicitation",
        elicitation,
        "permission_denied",
        holds=lambda asked: asked == "elicitation/create",
        cpu=3,
        waits=10 * MINUTE,
    ),
    Case("A device-flow sign-in", device_flow, LATE, "900s", waits=15 * MINUTE),
    # The browser's session gives up a moment early.
    Case("`auth login`", login, LATE, "900s", waits=15 * MINUTE - 1),
    Case("`yt-dlp`", video, LATE, "1800s", waits=30 * MINUTE),
    Case("A `download`", downloading(wire.silence), LATE, "1860s", waits=31 * MINUTE),
    Case("A stored result", stored_result, "not_found", holds=lambda it: it == "ok", waits=HOUR),
    Case(
        "An idle HTTP session",
        idle_session,
        "HTTP 404",
        holds=lambda before: before == "HTTP 200",
        cpu=10,
        waits=HOUR,
    ),
    Case("A ref of an app", old_ref, "ref_expired", holds=lambda it: it == "ok", waits=HOUR),
]
