"""The limits of the library, on its example `limits`, which is built beside the binary."""

import json
import resource
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from . import wire
from .rig import KIB, MEMORY_CAP, MIB, Act, Case, Outcome, Rig
from .servers import Http, Stdio, mcp, rpc

BUILD = "cargo build --release -p helve-sdk --example limits"
LOCAL, REMOTE = "--mode local", "--mode remote --profile r"


def application(rig: Rig, **settings: str) -> Rig:
    """Has the rig run the example in the place of helve."""
    example = Path(rig.bench.helve).parent / "examples/limits"
    if not example.exists():
        raise RuntimeError(f"{example} is missing: run `{BUILD}`")
    rig.bench = replace(rig.bench, helve=str(example))
    rig.env |= settings
    return rig


def call(rig: Rig, line: str, stdin: str = "", **settings: str) -> Outcome:
    """The code of a call that fails is its reason."""
    outcome = application(rig, **settings).run(*line.split(), stdin=rig.write("stdin", stdin))
    result = (outcome.data or {}).get("result", {})
    return replace(outcome, code=result.get("reason", outcome.code), data=None)


def past(limit: int, act: Callable[[Rig, int], Outcome]) -> Act:
    """The outcome just past a limit, with the code of that at the limit as its data."""

    def both(rig: Rig) -> Outcome:
        with Rig(rig.bench.helve) as other:
            within = act(other, limit)
        return replace(act(rig, limit + 1), data=within.code)

    return both


def is_served(code: str) -> bool:
    return code in ("ok", "HTTP 200")


def body(rig: Rig, size: int, **settings: str) -> Outcome:
    return Http(application(rig, **settings)).post("/echo", "1".rjust(size))


def query(rig: Rig, size: int) -> Outcome:
    server = Http(application(rig))
    return server.answer(server.open("GET", "/text?" + "amount=1".ljust(size, "&")))


def message(rig: Rig, size: int) -> Outcome:
    server: Stdio = mcp(application(rig))
    server.send(rpc(1, "ping", {}).rjust(size))
    return server.answer()


def posted_message(rig: Rig, size: int) -> Outcome:
    return Http(application(rig)).post("/mcp", rpc(1, "ping", {}).rjust(size))


def echo(rig: Rig, text: str) -> Outcome:
    return call(rig, f"t:echo@1 {LOCAL} --input-json -", text)


def result(rig: Rig, size: int) -> Outcome:
    """The size counts the quotes."""
    return call(rig, f"t:text@1 {LOCAL} --amount {size - 2}")


def remote_reply(rig: Rig, size: int) -> Outcome:
    return call(rig, f"t:text@1 {REMOTE} --amount 1", REMOTE=rig.host('""'.rjust(size)))


def named(identity: str) -> Act:
    return past(64, lambda rig, n: call(rig, "--version", IDENTITY=identity.format("n" * n)))


def profile(rig: Rig, length: int) -> Outcome:
    return call(rig, f"t:echo@1 --mode remote --profile {'p' * length}")


def crowd(rig: Rig) -> Outcome:
    """The data is the most handlers that ran at once."""
    server = Http(application(rig))
    # The cap counts each handler's whole stack, which is 8 MiB of mostly untouched pages.
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (2 * MEMORY_CAP, 2 * MEMORY_CAP))
    calls = [server.open("GET", "/sleep?amount=4") for _ in range(257)]
    answers = [server.answer(it) for it in calls]
    return replace(answers[-1], data=max(json.loads(it.text) for it in answers))


TOO_LARGE, BAD_INPUT, BAD_OUTPUT = "HTTP 413", "invalid-input", "invalid-output"

CASES = [
    Case("Handlers at once", crowd, "HTTP 200", holds=lambda most: most == 256),
    Case("A body", past(32 * KIB, body), TOO_LARGE, "32 KiB", is_served),
    Case("A query", past(32 * KIB, query), TOO_LARGE, "32 KiB", is_served),
    Case("An MCP message", past(32 * KIB, message), "-32600", "32 KiB", is_served),
    Case("One over HTTP", past(32 * KIB, posted_message), TOO_LARGE, "32 KiB", is_served),
    Case(
        "A body, with `request_limit`",
        past(MIB, lambda rig, size: body(rig, size, REQUEST_LIMIT=str(MIB))),
        TOO_LARGE,
        "1 MiB",
        is_served,
    ),
    Case(
        "`request_limit`",
        lambda rig: call(rig, "mcp serve", REQUEST_LIMIT=str(MIB + 1)),
        "exit 1",
        "1 MiB",
    ),
    Case(
        "JSON on stdin",
        past(16 * MIB, lambda rig, size: echo(rig, "1".rjust(size))),
        BAD_INPUT,
        "16 MiB",
        is_served,
    ),
    Case(
        "Its nesting",
        past(127, lambda rig, levels: echo(rig, "[" * levels + "]" * levels)),
        BAD_INPUT,
        "127",
        is_served,
    ),
    Case("A result", past(64 * MIB, result), BAD_OUTPUT, "64 MiB", is_served, mb=200),
    Case("A remote reply", past(64 * MIB, remote_reply), BAD_OUTPUT, "64 MiB", is_served),
    Case("A namespace", named("{}:echo@1"), "exit 1", "64", is_served),
    Case("A name", named("t:{}@1"), "exit 1", "64", is_served),
    Case(
        "A profile's name",
        past(32, profile),
        BAD_INPUT,
        "32",
        lambda within: within == "credential-profile-unavailable",
    ),
]

WAITS = [
    Case(
        "A call of the library's",
        lambda rig: call(rig, f"t:sleep@1 {LOCAL} --amount 11"),
        "deadline-exceeded",
        "10s",
        waits=10,
    ),
    Case(
        "A remote one",
        lambda rig: call(rig, f"t:text@1 {REMOTE} --amount 1", REMOTE=rig.serve(wire.silence)),
        "deadline-exceeded",
        "10s",
        waits=10,
    ),
    Case(
        "A callback",
        lambda rig: call(rig, f"t:text@1 {LOCAL} --amount 1", UNDECIDED="1"),
        "authorization-error",
        "10s",
        waits=10,
    ),
]
