"""`helve agent` against a scripted model that answers at once."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from loopback import ANY_PORT, running
from measure import Bench, Figure, program

TURNS, AT_ONCE, ROUNDS = 200, 8, 5

# About 2 kB, from the shell itself, so that the command costs no more than a shell does.
PRINT = "printf '%02000d' 0"


@contextmanager
def model(turns: list[list[str]]) -> Iterator[str]:
    """A Responses server that calls these commands, a list each turn, and then answers."""
    script = iter(turns)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            size = len(self.rfile.read(int(self.headers["Content-Length"])))
            text = {"type": "message", "content": [{"type": "output_text", "text": "word " * 40}]}
            calls = [
                {
                    "type": "function_call",
                    "call_id": f"c{size}_{at}",
                    "name": "Bash",
                    "arguments": json.dumps({"command": command}),
                }
                for at, command in enumerate(next(script, []))
            ]
            thought = {"type": "reasoning", "id": f"r{size}", "encrypted_content": "x" * 1500}
            events: list[object] = [{"type": "response.output_text.delta", "delta": "word "}] * 40
            events += [
                {"type": "response.completed", "response": {"output": [thought, text, *calls]}}
            ]
            body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{body}".encode())

    with running(ThreadingHTTPServer(ANY_PORT, Handler)) as url:
        yield url


def run(bench: Bench, turns: list[list[str]]) -> tuple[float, float, float]:
    """A run's wall time and processor time in milliseconds, and its peak memory in MB."""
    workspace, report = bench.folder / "work", bench.folder / "usage"
    workspace.mkdir(exist_ok=True)
    with model(turns) as url:
        command = [
            program("time"),
            "-f",
            "%M",
            "-o",
            str(report),
            bench.helve,
            "agent",
            "--json",
            "-C",
            str(workspace),
        ]
        command += ["--provider", "ollama", "-m", "m", "--base-url", url, "go"]
        before, began = os.times(), time.perf_counter()
        output = subprocess.check_output(command, env=bench.env, stderr=subprocess.DEVNULL)
        wall, after = time.perf_counter() - began, os.times()
    stats = json.loads(output)["stats"]
    if (stats["turns"], stats["tool_calls"], stats["failed_tool_calls"]) != (
        len(turns) + 1,
        sum(map(len, turns)),
        0,
    ):
        sys.exit(f"the run went otherwise than its script: {stats}")
    spent = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return wall * 1000, spent * 1000, int(Path(report).read_text()) * 1024 / 1e6


def figures(bench: Bench) -> Iterator[Figure]:
    runs = [run(bench, [[PRINT]] * (TURNS - 1)) for _ in range(ROUNDS)]
    _, spent, peak = map(statistics.median, zip(*runs, strict=True))
    (shell,) = bench.medians(TURNS, [program("sh"), "-c", PRINT])
    yield Figure(
        f"Processor time a turn, over {TURNS} turns",
        f"{spent / TURNS:.2f} ms",
        f"its shell alone {shell:.2f} ms",
        spent / TURNS,
        10,
        " ms",
    )
    yield Figure("its peak memory", f"{peak:.1f} MB", "", peak, 50, " MB")
    own = statistics.median(run(bench, [["sleep 1"] * AT_ONCE])[0] for _ in range(ROUNDS))
    (other,) = bench.medians(ROUNDS, [program("sh"), "-c", "sleep 1 & " * AT_ONCE + "wait"])
    yield Figure(
        f"A run with {AT_ONCE} one-second tools in a turn",
        f"{own:.0f} ms",
        f"sh {other:.0f} ms",
        own / other,
        1.49,
    )
