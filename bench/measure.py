"""Timing whole processes, and the rows of the table of figures."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Command = list[str]
T = TypeVar("T")


def take_turns(rounds: int, subjects: Sequence[T], sample: Callable[[T], float]) -> list[float]:
    """Each subject's median sample, after one round to warm up."""
    samples = [[sample(subject) for subject in subjects] for _ in range(rounds + 1)]
    return [statistics.median(own) for own in zip(*samples[1:], strict=True)]


@dataclass(frozen=True)
class Figure:
    name: str
    ours: str
    theirs: str
    value: float
    target: float | None
    unit: str = "x"

    @property
    def is_met(self) -> bool:
        return self.target is None or self.value <= self.target

    def row(self) -> str:
        verdict = "" if self.is_met else ", missed"
        target = f"{self.target:g}{self.unit}{verdict}" if self.target else ""
        cells = [self.name, self.ours, self.theirs, f"{self.value:.2f}{self.unit}", target]
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Bench:
    helve: str
    folder: Path
    env: dict[str, str]

    def output(self, command: Command) -> bytes:
        return subprocess.check_output(command, env=self.env, stdin=subprocess.DEVNULL)

    def time(self, command: Command) -> float:
        """Its wall time in milliseconds. As in a shell, it may start with NAME=VALUE."""
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1)]
        name, is_setting, value = command[0].partition("=")
        env, words = (self.env | {name: value}, command[1:]) if is_setting else (self.env, command)
        began = time.perf_counter()
        pid = os.posix_spawn(words[0], words, env, file_actions=quiet)
        if os.waitpid(pid, 0)[1] != 0:
            sys.exit(f"failed: {' '.join(command)}")
        return (time.perf_counter() - began) * 1000

    def medians(self, rounds: int, *commands: Command) -> list[float]:
        """Each command's median wall time in milliseconds."""
        return take_turns(rounds, commands, self.time)

    def ratio(
        self, name: str, rounds: int, ours: Command, theirs: Command, target: float | None
    ) -> Figure:
        own, other = self.medians(rounds, ours, theirs)
        peer = "" if theirs[0] == self.helve else f"{Path(theirs[0]).name} "
        return Figure(name, f"{own:.1f} ms", f"{peer}{other:.1f} ms", own / other, target)

    def peak_mb(self, command: Command) -> float:
        report = self.folder / "peak"
        self.output([program("time"), "-f", "%M", "-o", str(report), *command])
        return int(report.read_text()) * 1024 / 1e6


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not installed")
