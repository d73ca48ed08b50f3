"""The limits of the terminal UI, on a pseudo-terminal, against a scripted model."""

import json
import os
import pty
import subprocess
import termios
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from . import wire
from .agents import done
from .rig import KIB, MIB, Case, Outcome, Rig, usage
from .servers import until

ENTER, UP, LEAVE = "\r", "\x1b[A", "\x04"


def paste(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


def converse(rig: Rig, *prompts: str) -> Outcome:
    """Presses the keys of each prompt, and Enter. The data is the prompts that the model got."""
    heard: list[str] = []
    shown = bytearray()

    def answer(request: wire.Request) -> Iterable[bytes]:
        heard.append(json.loads(request.body)["input"][-1]["content"][0]["text"])
        return done(request)

    def watch() -> None:
        # Reading fails, rather than ends, once the other side has closed.
        with suppress(OSError):
            while True:
                shown.extend(os.read(ours, 65536))

    ours, theirs = pty.openpty()
    keyboard = rig.enter_context(os.fdopen(ours, "w", newline=""))
    termios.tcsetwinsize(ours, (40, 100))
    model = ["--provider", "ollama", "-m", "m", "--base-url", rig.serve(answer)]
    line, env = [rig.bench.helve, "agent", "-i", *model], rig.env | {"TERM": "xterm"}
    process = subprocess.Popen(line, cwd=rig.work, env=env, stdin=theirs, stdout=theirs)
    os.close(theirs)
    rig.confine(process)
    (watcher := threading.Thread(target=watch)).start()
    until(lambda: b"Say" in shown)
    for keys in prompts:
        print(keys, end=ENTER, file=keyboard, flush=True)
    until(lambda: len(heard) == len(prompts))
    cost = usage(process.pid)
    while watcher.is_alive():
        with suppress(OSError):
            os.write(ours, LEAVE.encode())
        watcher.join(0.5)
    return Outcome(f"exit {process.wait()}", shown.decode(), heard, *cost, wall=0)


def long_prompts(rig: Rig) -> Outcome:
    """The data is the size of the last prompt that the next conversation remembers."""
    outcome = converse(rig, paste("a" * 16 * KIB), paste("b" * (16 * KIB + 1)))
    return replace(outcome, data=len(converse(rig, UP).data[0]))


def many_prompts(rig: Rig) -> Outcome:
    lines = (json.dumps({"v": 1, "text": f"Prompt {n}"}) + "\n" for n in range(501))
    rig.write(rig.home / "history.jsonl", "".join(lines))
    return converse(rig, UP * 501)


CASES = [
    Case(
        "A prompt in the terminal UI",
        lambda rig: converse(rig, paste("a" * (MIB + 1)) + paste("b" * MIB)),
        "exit 0",
        "limit of 1 MiB",
        lambda heard: heard == ["b" * MIB],
    ),
    Case("One that is kept", long_prompts, "exit 0", holds=lambda size: size == 16 * KIB),
    Case("How many are", many_prompts, "exit 0", holds=lambda heard: heard == ["Prompt 1"]),
]
