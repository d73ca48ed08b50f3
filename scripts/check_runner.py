#!/usr/bin/env python3
"""Checks `helve agent` against recorded output of uah-core-runner and of llama.cpp.

usage: scripts/check_runner.py BINARY SUITES

SUITES holds `runner/NAME.jsonl`, some with the expected `NAME.stream.jsonl`, and
`llm-streams/PROTOCOL.sse`. In an expected stream, a text in angle brackets matches anything.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

PROVIDERS = {"responses": "openai", "chat": "chat", "messages": "anthropic"}


def matches(expected: Any, given: Any) -> bool:
    if isinstance(expected, dict) and isinstance(given, dict):
        return expected.keys() == given.keys() and all(
            matches(expected[k], given[k]) for k in given
        )
    return expected == given or bool(re.fullmatch(r"<\w+>", str(expected)))


def run(binary: str, script: str, *flags: str) -> tuple[int, list[Any], bytes]:
    """The exit status, the events and the saved output. With a `script`, that is the runner."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace:
        runner = Path(home, "runner")
        runner.write_text(f"#!/bin/sh\n{script}\n")
        runner.chmod(0o700)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "UAGENT_RUNNER": str(runner) if script else "",
        }
        env |= {"OPENAI_CODEX_ACCESS_TOKEN": "opaque", "UAH_LLM_API_KEY": "any"}
        command = [binary, "agent", "--stream", "-C", workspace, *flags, "go"]
        ran = subprocess.run(command, env=env, capture_output=True, check=False, timeout=60)
        saved = b"".join(map(Path.read_bytes, Path(home).glob(".helve/agent/runs/*/events.jsonl")))
        return ran.returncode, [json.loads(line) for line in ran.stdout.splitlines()], saved


def replays(binary: str, folder: Path) -> Iterator[tuple[str, bool]]:
    for stream in sorted(folder.glob("*.stream.jsonl")):
        output = folder / stream.name.replace(".stream", "")
        status, events, saved = run(binary, f"cat '{output}'")
        expected = [json.loads(line) for line in stream.read_text().splitlines()]
        is_same = len(events) == len(expected) and all(map(matches, expected, events))
        yield output.name, is_same and (status, saved) == (0, output.read_bytes())

    status, events, _ = run(binary, f"cat '{folder}/error.jsonl'; exit 1")
    message = json.loads((folder / "error.jsonl").read_text())["message"]
    yield "error.jsonl", (status, events[-1]["summary"]["stats"]["errors"]) == (1, [message])

    status, events, _ = run(binary, f"cat '{folder}/timeout.jsonl'; exec sleep 300", "-t", "2s")
    ending = [event["type"] for event in events[-2:]], events[-1]["summary"]["runner_exit_code"]
    yield "timeout.jsonl", (status, *ending) == (124, ["tool_started", "run_finished"], -1)


def streams(binary: str, folder: Path) -> Iterator[tuple[str, bool]]:
    """Each is one call of `echo hi`, for 132 tokens in and 31 out."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            name = next(name for name in PROVIDERS if name in self.path)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + (folder / f"{name}.sse").read_bytes())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, provider in PROVIDERS.items():
            flags = ["--provider", provider, "-m", "m", "--max-turns", "1"]
            _, events, _ = run(
                binary, "", *flags, "--base-url", f"http://127.0.0.1:{server.server_port}"
            )
            tokens = events[-1]["summary"]["stats"]["tokens"]
            calls = [(it["label"], it["ok"]) for it in events if it["type"] == "tool_finished"]
            yield (
                f"{name}.sse",
                (calls, tokens["input"], tokens["output"]) == ([("echo hi", True)], 132, 31),
            )
        server.shutdown()


def main() -> int:
    binary, suites = (Path(word).resolve() for word in sys.argv[1:])
    results = [
        *replays(str(binary), suites / "runner"),
        *streams(str(binary), suites / "llm-streams"),
    ]
    for name, has_passed in results:
        print("ok  " if has_passed else "FAIL", name)
    return int(not all(has_passed for _, has_passed in results))


if __name__ == "__main__":
    sys.exit(main())
