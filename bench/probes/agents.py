"""The limits of the agent, against a scripted model."""

import json
import struct
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace

from . import wire
from .rig import GIB, KIB, MIB, Act, Case, Outcome, Rig, beside, given

Call = tuple[str, dict[str, object]]
STREAM = "text/event-stream"


def agent(rig: Rig, url: str, *words: str, stdin: str = "/dev/null") -> Outcome:
    model = ["--provider", "ollama", "-m", "m", "--base-url", url]
    return rig.run("agent", *model, *words, stdin=stdin)


def response(*output: object) -> list[bytes]:
    event = {"type": "response.completed", "response": {"output": output}}
    return wire.whole(f"data: {json.dumps(event)}\n\n", kind=STREAM)


def done(_: wire.Request) -> list[bytes]:
    return response({"type": "message", "content": [{"type": "output_text", "text": "Done"}]})


def calling(*calls: Call) -> list[bytes]:
    return response(
        *(
            {"type": "function_call", "call_id": f"c{n}", "name": name, "arguments": json.dumps(it)}
            for n, (name, it) in enumerate(calls)
        )
    )


def too_long() -> list[bytes]:
    error = {"code": "context_length_exceeded", "message": "The input is too long"}
    return wire.whole(json.dumps({"error": error}), status=400)


def pilot(rig: Rig, url: str, *words: str) -> Outcome:
    return rig.run("browser", "--print", *words, "-m", "ollama:m", "--base-url", url)


def told(rig: Rig, *calls: Call, start: Callable[[Rig, str, str], Outcome] = agent) -> Outcome:
    """A run in which the model makes these calls. The text and the data are what it is told."""
    requests: list[wire.Request] = []

    def answer(request: wire.Request) -> Iterable[bytes]:
        requests.append(request)
        return calling(*calls) if len(requests) == 1 else done(request)

    outcome = start(rig, rig.serve(answer), "go")
    heard = json.loads(requests[-1].body)["input"]
    text = "\n".join(str(item["output"]) for item in heard if "output" in item)
    return replace(outcome, text=text, data=text)


def on_file(tool: str, content: str | bytes | int, **arguments: object) -> Act:
    """A number stands for that many zeros."""

    def act(rig: Rig) -> Outcome:
        path = rig.sparse("a", content) if isinstance(content, int) else rig.write("a", content)
        return told(rig, (tool, {"path": path} | arguments))

    return act


def bash(command: str, count: int = 1, **arguments: object) -> Act:
    return lambda rig: told(rig, *[("Bash", {"command": command} | arguments)] * count)


def png(side: int) -> bytes:
    """The head of a picture with four bytes to a pixel."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    about = b"IHDR" + struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, [about, b"IDAT" + zlib.compress(b""), b"IEND"])
    )


def with_file(name: str, size: int, *words: str) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.sparse(name, size)
        return agent(rig, rig.serve(done), *words, stdin=str(rig.work / name))

    return act


def codex(rig: Rig) -> Outcome:
    rig.sparse("../.codex/auth.json", MIB + 1)
    return rig.run("agent", "--base-url", rig.serve(done), "go")


def runner(rig: Rig) -> Outcome:
    script = rig.write("runner", f"#!/bin/sh\nhead -c {257 * MIB} /dev/zero", 0o700)
    return agent(rig, rig.serve(done), "--runner", script, "go")


def skills(count: int, padding: int) -> Act:
    def act(rig: Rig) -> Outcome:
        for n in range(count):
            rig.write(
                f".harness/skills/s{n}/SKILL.md", "---\ndescription: A\n---\n" + " " * padding
            )
        return agent(rig, rig.serve(done), "go")

    return act


def always_full(rig: Rig) -> Outcome:
    """A model that writes any summary, and finds every turn too long. The data counts summaries."""
    turns: list[wire.Request] = []
    summaries: list[wire.Request] = []

    def answer(request: wire.Request) -> Iterable[bytes]:
        if not json.loads(request.body).get("tools"):
            summaries.append(request)
            return done(request)
        turns.append(request)
        if len(turns) == 1:
            return calling(("Bash", {"command": "true"}))
        return too_long()

    return replace(agent(rig, rig.serve(answer), "go"), data=len(summaries))


def compacted(rig: Rig) -> Outcome:
    """A conversation whose last results are too long for the model, once.

    The data is the letters of one call and of its result that the summary is made from, and
    those of a last result that are kept. At most a quarter of the log is kept, so it is long.
    """
    first = calling(("Bash", {"command": f"echo {'Q' * 4001} | tr '\\121' '\\132'"}))
    last = ("Bash", {"command": "printf %040001d 0 | tr 0 '\\130'", "max_output_length": 50_000})
    replies = [first, calling(last), too_long()]
    heard: list[bytes] = []

    def answer(request: wire.Request) -> Iterable[bytes]:
        heard.append(request.body)
        return replies.pop(0) if replies else done(request)

    outcome = agent(rig, rig.serve(answer), stdin=rig.write("prompt", "go " * 60_000))
    log, kept = heard[3:]
    return replace(outcome, data=[log.count(b"Q"), log.count(b"Z"), kept.count(b"X")])


def transcript(rig: Rig) -> Outcome:
    return pilot(rig, rig.serve(done), "go", "--transcript", rig.sparse("a.jsonl", GIB + 1))


CASES = [
    Case("A prompt", with_file("prompt", 16 * MIB + 1), "exit 2", "16 MiB"),
    Case("A session's name", with_file("a", 0, "--session", "s" * 129, "go"), "exit 2", "128"),
    Case("`.env`", with_file(".env", MIB + 1, "go"), "exit 2", "1 MiB"),
    Case("`auth.json`", codex, "exit 2", "1 MiB"),
    Case(
        "A response",
        lambda rig: agent(rig, rig.serve(wire.endless(b"data: ", STREAM)), "go"),
        "exit 1",
        "128 MiB",
        cpu=3,
        mb=300,
    ),
    Case("A runner's line", runner, "exit 1", "256 MiB", cpu=4, mb=600),
    Case(
        "A session",
        with_file("../home/agent/sessions/s.session.jsonl", GIB + 1, "--session", "s", "go"),
        "exit 1",
        "1 GiB",
    ),
    Case("A record", given(GIB + 1, "agent stats ./big"), "limit_exceeded", "1 GiB"),
    Case("Calls at once", bash("sleep 0.5", 65), "ok", "64 calls", cpu=3),
    Case("A command", bash("#" * 128 * KIB), "ok", "128 KiB"),
    Case("A file for `Read`", on_file("Read", 64 * MIB + 1), "ok", "64 MiB"),
    Case("For `Edit`", on_file("Edit", 64 * MIB + 1, old_text="a", new_text="b"), "ok", "64 MiB"),
    Case("For `ViewImage`", on_file("ViewImage", 64 * MIB + 1), "ok", "64 MiB"),
    Case("A decoded image", on_file("ViewImage", png(11_586)), "ok", "512 MiB"),
    Case(
        "A command's stream",
        bash("printf %040001d 0 | tr 0 Q"),
        "ok",
        holds=lambda text: 39_000 < text.count("Q") <= 40_000,
    ),
    Case("As much as it asks for", bash("true", max_output_length=1_000_001), "ok", "1000000"),
    Case(
        "Lines of a `Read`",
        on_file("Read", "Q\n" * 2001),
        "ok",
        "2001",
        lambda it: it.count("Q") == 2000,
    ),
    Case(
        "Its bytes",
        on_file("Read", ("Q" * 999 + "\n") * 61),
        "ok",
        "offset",
        lambda text: text.count("Q") == 999 * 60,
    ),
    Case("A line", on_file("Read", "Q" * 4001), "ok", holds=lambda text: text.count("Q") == 4000),
    Case("Skills", skills(201, 0), "ok", "limit of 200"),
    Case("A skill", skills(1, MIB), "ok", "1 MiB"),
    Case("Compactions", always_full, "exit 1", "too long", lambda summaries: summaries == 4),
    Case(
        "What a compaction reads",
        compacted,
        "ok",
        holds=lambda it: all(3900 < n <= 4000 for n in it[:2]),
    ),
    Case("What it keeps", compacted, "ok", holds=lambda it: 39_900 < it[2] <= 40_000),
    Case("A transcript", transcript, "exit 1", "1 GiB"),
    Case(
        "`models.yaml`", beside("models.yaml", MIB + 1, "browser models"), "limit_exceeded", "1 MiB"
    ),
]
