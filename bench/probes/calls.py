"""The limits of a call and of an adapter's steps."""

import base64
import gzip
import hashlib
import socket
import struct
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from . import wire
from .rig import GIB, MIB, Act, Case, Outcome, Rig

OVER, LARGE, LATE = "limit_exceeded", "response_too_large", "network_error"


def fetching(answer: wire.Answer, step: str = "fetch", **options: object) -> Act:
    return lambda rig: rig.pipeline({step: {"url": rig.serve(answer)} | options})


def downloading(answer: wire.Answer, **options: object) -> Act:
    return lambda rig: rig.pipeline(
        {"download": {"url": rig.serve(answer)} | options}, operation_effect="download_file"
    )


def shell(script: str) -> dict[str, object]:
    return {"exec": {"command": "sh", "args": ["-c", script], "parse": "json"}}


def steps(*pipeline: object) -> Act:
    return lambda rig: rig.pipeline(*pipeline)


def evaluating(code: str) -> Act:
    return steps({"set": {"a": "${{ " + code + " }}"}})


def redirect(request: wire.Request) -> Iterable[bytes]:
    onward = wire.whole("", f"Location: /{request.number + 1}", status=302)
    return onward if request.number < 11 else wire.as_json([])


def bomb(_: wire.Request) -> Iterable[bytes]:
    return wire.whole(gzip.compress(b" " * (128 * MIB + 1), 1), "Content-Encoding: gzip")


def websocket(frame: bytes) -> Act:
    def answer(request: wire.Request) -> Iterable[bytes]:
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        yield b"HTTP/1.1 101 -\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        yield b"Sec-WebSocket-Accept: " + accept + b"\r\n\r\n" + frame

    return lambda rig: rig.pipeline({"websocket": {"url": "ws" + rig.serve(answer)[4:]}})


def token(rig: Rig) -> Outcome:
    rig.env |= {"ID": "client", "SECRET": "a-long-secret"}
    client = {"client_id_env": "ID", "client_secret_env": "SECRET"}
    return rig.pipeline(
        {"oauth2-token": {"token_url": rig.serve(wire.promising(MIB + 1))} | client}
    )


def paging(rig: Rig) -> Outcome:
    url = rig.serve(lambda request: wire.as_json([{"id": request.number}]))
    return rig.pipeline({"fetch": {"url": url, "paginate": {"by": "page"}}}, flags="--limit 101")


def long_pages(rig: Rig) -> Outcome:
    url = rig.serve(lambda request: wire.as_json([[request.number, "x" * 8 * MIB]]))
    return rig.pipeline({"fetch": {"url": url, "paginate": {"by": "page"}}}, flags="--limit 65")


def in_flight(pipeline: Callable[[str], list[object]]) -> Act:
    """The data is the most requests that were open at once."""

    def act(rig: Rig) -> Outcome:
        waiting: list[wire.Request] = []
        counts: list[int] = []

        def answer(request: wire.Request) -> Iterable[bytes]:
            waiting.append(request)
            counts.append(len(waiting))
            time.sleep(2)
            waiting.pop()
            return wire.as_json([1])

        return replace(rig.pipeline(*pipeline(rig.serve(answer))), data=max(counts))

    return act


def unreachable(rig: Rig) -> Outcome:
    """A port whose queue is full lets a new connection hang."""
    listener = rig.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
    rig.enter_context(socket.create_connection(listener.getsockname()))
    return rig.pipeline({"fetch": {"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}})


def unfinished_run(rig: Rig) -> Outcome:
    rig.pipeline(numbers(1), flags="--record")
    (trace,) = rig.home.glob("runs/*/trace.jsonl")
    rig.write(trace, trace.read_text().splitlines(keepends=True)[0])
    return rig.call("runs", "stream", trace.parent.name, "--follow")


def numbers(count: int) -> dict[str, object]:
    return shell(f"echo [$(seq -s, {count})]")


MEGABYTE = {"set": {"text": "${{ 'x'.repeat(1 << 20) }}"}}
COPY = {"map": {"text": "${{ vars.text }}"}}

CASES = [
    Case(
        "`--timeout`",
        lambda rig: rig.pipeline({"set": {}}, flags="--timeout 367d"),
        "invalid_input",
        "a year",
    ),
    Case("Redirects", fetching(redirect), OVER, "10"),
    Case("A reply, by its length", fetching(wire.promising(128 * MIB + 1)), LARGE, "128 MiB"),
    Case("A reply without end", fetching(wire.endless()), LARGE, "128 MiB", mb=300),
    Case("A reply, decompressed", fetching(bomb), LARGE, "128 MiB", mb=300),
    Case("A reply to `fetch_text`", fetching(wire.endless(), "fetch_text"), LARGE, "5000000"),
    Case("A download", downloading(wire.promising(2 * GIB + 1)), LARGE, "2 GiB"),
    Case("`max_bytes`", downloading(wire.endless(), max_bytes=MIB), LARGE, "1 MiB"),
    Case(
        "A download's name",
        downloading(lambda _: wire.as_json(1), filename="n" * 241),
        "ok",
        holds=lambda rows: Path(rows[0]["_download"]["path"]).name == "n" * 240,
    ),
    Case(
        "A WebSocket message",
        websocket(b"\x81\x7f" + struct.pack(">Q", 16 * MIB + 1)),
        LARGE,
        "16 MiB",
    ),
    Case("An OAuth reply", token, LARGE, "1 MiB"),
    Case("A program's stdout", steps(shell(f"head -c {10 * MIB + 1} /dev/zero")), LARGE, "10 MiB"),
    Case(
        "A program's stderr",
        steps(shell("yes | head -c 200000000 >&2; echo the end >&2; exit 1")),
        "upstream_error",
        "the end",
        cpu=3,
    ),
    Case("JavaScript's time", evaluating("(() => { for (;;); })()"), OVER, "1s", cpu=1.5),
    Case("JavaScript's memory", evaluating("new ArrayBuffer(257 << 20)"), OVER, "256 MiB"),
    Case("JavaScript's stack", evaluating("(function f() { return f() + 1 })()"), OVER, "stack"),
    Case(
        "A value that a script builds",
        evaluating("Array(257).fill('x'.repeat(1 << 20))"),
        OVER,
        "256 MiB",
        mb=400,
    ),
    Case(
        "A text that a template builds",
        steps(MEGABYTE, {"set": {"all": "${{ vars.text }}" * 257}}),
        OVER,
        "256 MiB",
        mb=600,
    ),
    Case(
        "A value that a template builds",
        steps(MEGABYTE, {"set": {"all": ["${{ vars.text }}"] * 257}}),
        OVER,
        "256 MiB",
        mb=400,
    ),
    Case(
        "A list that `append` builds",
        steps(
            MEGABYTE,
            {"each": {"max": 257, "do": [numbers(1), COPY, {"append": "all"}]}},
            numbers(1),
        ),
        OVER,
        "256 MiB",
        cpu=4,
        mb=400,
    ),
    Case("The rows of `map`", steps(MEGABYTE, numbers(513), COPY), OVER, "512 MiB", cpu=2, mb=600),
    Case(
        "The replies of a fan-out",
        lambda rig: rig.pipeline(numbers(513), {"fetch": {"url": rig.host(f'"{"x" * MIB}"')}}),
        OVER,
        "512 MiB",
        cpu=4,
        mb=700,
    ),
    Case("The rows of `paginate`", long_pages, OVER, "512 MiB", cpu=4, mb=700),
    Case(
        "Values of JSON",
        fetching(lambda _: wire.whole("[" + "0," * 15_999_999 + "0]")),
        OVER,
        "16000000",
    ),
    Case("Nesting of JSON", fetching(lambda _: wire.whole("[" * 128 + "]" * 128)), OVER, "127"),
    Case(
        "Nesting of a built value",
        steps({"each": {"max": 129, "do": [{"set": {"a": ["${{ vars.a }}"]}}]}}),
        OVER,
        "127",
    ),
    Case("`max` of `each`", steps({"each": {"max": 100_001, "do": [{"set": {}}]}}), OVER, "100000"),
    Case("Pages", paging, "ok", "100 pages", lambda rows: len(rows) == 100),
    Case(
        "`concurrency`",
        in_flight(lambda url: [numbers(65), {"fetch": {"url": url, "concurrency": 65}}]),
        "ok",
        holds=lambda most: most == 64,
    ),
    Case(
        "Branches of `parallel`",
        in_flight(lambda url: [{"parallel": [{"fetch": {"url": url}}] * 6}]),
        "ok",
        holds=lambda most: most == 5,
    ),
]

WAITS = [
    Case("A call", fetching(wire.silence), LATE, "60s", waits=60),
    Case("Connecting", unreachable, LATE, "15s", waits=15),
    Case("`exec`", steps(shell("sleep 99")), LATE, "30s", waits=30),
    Case("`websocket`", websocket(b""), LATE, "5s", waits=5),
    Case("`runs stream --follow`", unfinished_run, LATE, "30s", waits=30),
]
