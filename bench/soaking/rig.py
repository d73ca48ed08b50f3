"""Making calls, striking them, and keeping what helve has claimed for the checks at the end.

Whoever makes a call is also the only one to strike it or what it depends on, so it is known
exactly which calls may fail.
"""

import itertools
import json
import random
import signal
import subprocess
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from measure import Bench, Command
from serving import Json

from soaking.mocks import Mocks
from soaking.processes import MARKER, PATIENCE, Family, Handle, footprint

SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]
CRASHES = {101, -signal.SIGABRT, -signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL}


class Check(Enum):
    CALLS = "Calls that were left alone succeed, and every success has the right value"
    RECORDS = "No record is lost, and every store opens"
    WRITES = "A write arrives at most once, and once if it was reported"
    PROCESSES = "No process is left"
    FILES = "No temporary file is left"
    GROWTH = "Memory and descriptors do not grow"


@dataclass(frozen=True)
class Call:
    site: str
    command: str
    tag: str
    # Of an object, only these members are compared.
    expected: object
    is_write: bool = True

    @property
    def args(self) -> Json:
        return {"args": [self.tag]} if self.site == "ext" else {"tag": self.tag}

    @property
    def words(self) -> Command:
        return [self.site, self.command, *([] if self.site == "ext" else ["--tag"]), self.tag]


@dataclass(frozen=True)
class Blow:
    number: signal.Signals
    # When it falls, as a share of the time that such a call last took.
    moment: float
    target: str
    # With none, it is for the call's own process.
    victim: Handle | None = None


@dataclass(frozen=True)
class Outcome:
    # An envelope, or an agent's summary. It is empty if no whole one was printed.
    reply: Json
    is_struck: bool
    account: str

    @property
    def is_ok(self) -> bool:
        return self.reply.get("ok") is True or self.reply.get("status") == "ok"

    @property
    def error(self) -> Json:
        return self.reply.get("error") or {}


@dataclass
class Rig:
    """What all actors share. `lock` covers the counters."""

    bench: Bench
    mocks: Mocks
    family: Family
    lock: threading.Lock = field(default_factory=threading.Lock)
    # Once set, nothing is struck.
    calm: threading.Event = field(default_factory=threading.Event)
    faults: list[tuple[Check, str, str]] = field(default_factory=list)
    calls: Counter[tuple[str, bool]] = field(default_factory=Counter)
    blows: Counter[tuple[str, str]] = field(default_factory=Counter)
    successes: Counter[str] = field(default_factory=Counter)
    # The data that each recorded call gave, and the summary of each agent run that succeeded.
    runs: dict[str, object] = field(default_factory=dict)
    agent_runs: dict[str, Json] = field(default_factory=dict)
    # How often a tag must have arrived, where the reply settles that.
    arrivals: dict[str, int] = field(default_factory=dict)
    footprints: dict[str, list[tuple[float, int]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @property
    def home(self) -> Path:
        return Path(self.bench.env["HELVE_HOME"])

    def fault(self, check: Check, what: str, example: object = "") -> None:
        self.faults.append((check, what, str(example)[:600]))

    def count_blow(self, blow: Blow) -> None:
        with self.lock:
            self.blows[blow.target, blow.number.name] += 1

    def sample(self, name: str, *pids: int) -> None:
        self.footprints[name].append(footprint(list(pids)))


def holds(data: object, expected: object) -> bool:
    if isinstance(data, dict) and isinstance(expected, dict):
        return all(data.get(key) == value for key, value in expected.items())
    return data == expected


def parse(*outputs: bytes) -> Json:
    for output in outputs:
        try:
            return dict(json.loads(output))
        except ValueError:
            continue
    return {}


class Actor:
    """One user of helve, with a thread and a random sequence of its own."""

    # Its row in the table of calls, the mean seconds between rounds, and its fewest rounds.
    kind, pause, least = "Checks and setting up", 0.0, 1

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        self.rig, self.name, self.random = rig, name, random.Random(f"{seed} {name}")
        self.numbers = itertools.count()
        self.durations: dict[str, float] = {}

    def round(self) -> None:
        """Does one piece of its work."""

    def finish(self) -> None:
        """Leaves as a tidy user would."""

    def tag(self) -> str:
        return f"{self.name}-{next(self.numbers)}"

    def any_call(self) -> Call:
        tag = self.tag()
        calls = [
            Call("mock", "read", tag, [{"loud": tag.upper()}] * 3, is_write=False),
            Call("mock", "write", tag, [{"noted": tag}]),
            Call("mock", "program", tag, [{"line": f"noted {tag}"}]),
            Call("ext", "note", tag, {"stdout": f"noted {tag}\n", "exit_code": 0}),
            Call("steady", "note", tag, {"noted": tag}),
        ]
        return self.random.choices(calls, [3, 3, 1, 1, 2])[0]

    def blow(
        self, chance: float, target: str = "A command", victim: Handle | None = None
    ) -> Blow | None:
        blow = Blow(self.random.choice(SIGNALS), self.random.uniform(0, 1.1), target, victim)
        return blow if self.random.random() < chance and not self.rig.calm.is_set() else None

    def start(
        self, label: str, words: Command, blow: Blow | None, stdin: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        origin = f"`{label}`, {blow.number.name}" if blow else f"`{label}`"
        bench = self.rig.bench
        return self.rig.family.start([bench.helve, *words], bench.env | {MARKER: origin}, stdin)

    def execute(self, label: str, words: Command, blow: Blow | None = None) -> Outcome:
        """A blow that comes too late for the call still falls on any other victim."""
        began, is_struck = time.monotonic(), False
        with self.start(label, words, blow) as process:
            if blow:
                try:
                    process.communicate(timeout=blow.moment * self.durations.get(label, 0.02))
                except subprocess.TimeoutExpired:
                    is_struck = True
                if is_struck or blow.victim:
                    (blow.victim.send if blow.victim else process.send_signal)(blow.number)
                    self.rig.count_blow(blow)
            try:
                out, err = process.communicate(timeout=PATIENCE)
            except subprocess.TimeoutExpired:
                process.kill()
                self.rig.fault(Check.CALLS, f"`{label}` hangs", blow)
                return Outcome({}, is_struck, "it hung")
        if not is_struck:
            self.durations[label] = time.monotonic() - began
        account = f"exit {process.returncode}: {b' '.join((out + err).split()).decode()}"
        outcome = Outcome(parse(out, err), is_struck, account)
        if process.returncode in CRASHES:
            self.rig.fault(Check.CALLS, f"`{label}` crashes", account)
        elif not is_struck and outcome.is_ok != (process.returncode == 0):
            self.rig.fault(Check.CALLS, f"`{label}` has the wrong exit status", account)
        return outcome

    def judge(self, label: str, outcome: Outcome, *excused: str) -> bool:
        """Whether it succeeded, as it must unless it was struck or has an excused code."""
        with self.rig.lock:
            self.rig.calls[self.kind, outcome.is_struck] += 1
        if not (outcome.is_ok or outcome.is_struck or outcome.error.get("code") in excused):
            self.rig.fault(Check.CALLS, f"`{label}` fails", outcome.account)
        return outcome.is_ok

    def command(
        self, label: str, *words: str, blow: Blow | None = None, excused: str = "none"
    ) -> Outcome:
        """Runs one of helve's own commands, whose first words are `label`."""
        outcome = self.execute(label, ["-f", "json", *label.split(), *words], blow)
        self.judge(label, outcome, excused)
        return outcome

    def claim(self, label: str, outcome: Outcome, expected: object, is_recorded: bool) -> bool:
        """Judges a call of an operation, and notes the records that it must have left."""
        if not self.judge(label, outcome):
            return False
        if not holds(outcome.reply["data"], expected):
            self.rig.fault(Check.CALLS, f"`{label}` gives a wrong value", outcome.account)
        with self.rig.lock:
            self.rig.successes[outcome.reply["command"]] += 1
        if run := outcome.reply["meta"].get("run_id"):
            self.rig.runs[run] = outcome.reply["data"]
        elif is_recorded:
            self.rig.fault(Check.RECORDS, f"`{label}` names no run", outcome.account)
        return True

    def settle(self, call: Call, outcome: Outcome, is_recorded: bool = True) -> None:
        is_ok = self.claim(f"{call.site} {call.command}", outcome, call.expected, is_recorded)
        if call.is_write and (is_ok or outcome.error.get("retryable")):
            self.rig.arrivals[call.tag] = int(is_ok)

    def call(self, call: Call, *flags: str, blow: Blow | None = None) -> Outcome:
        words = ["-f", "json", "--timeout", "10m", *flags, *call.words]
        outcome = self.execute(f"{call.site} {call.command}", words, blow)
        self.settle(call, outcome, "--record" in flags)
        return outcome
