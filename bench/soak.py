#!/usr/bin/env python3
"""Uses all of helve at once for a long time, in one home, while killing parts of it at random.

usage: bench/soak.py BINARY [--minutes 20] [--seed N]

It needs Linux and Chromium, and takes about a third of a core. The seed settles what each actor
does, and the machine how they interleave. The exit status is 1 if a check fails, and the
scratch folder is then kept.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from measure import Bench, Figure, program
from soaking import checks, mocks
from soaking.browsers import Reader, Wrecker
from soaking.commands import Agent, Approver, Caller, Curator, Inspector, Warmer, install
from soaking.processes import PATIENCE, Family
from soaking.rig import Actor, Check, Rig
from soaking.servers import Resident, Visitor

CORES = 1 / 3

# Those that write to one store come in twos, so that they contend for it.
CAST: list[type[Actor]] = [
    *[Caller, Approver, Curator, Agent] * 2,
    *[Warmer, Resident, Visitor, Reader, Wrecker, Inspector],
]


def attempt(rig: Rig, check: Check, name: str, work: Callable[[], object]) -> None:
    """A reply that the soak cannot go on from is a fault like any other."""
    try:
        work()
    except (Exception, SystemExit) as error:  # noqa: BLE001
        rig.fault(check, f"{name} met {type(error).__name__}", traceback.format_exc()[-500:])


def play(rig: Rig, actors: list[Actor], seconds: float) -> float:
    """Gives the share of a core that was used."""
    over, affordable = threading.Event(), threading.Event()
    began, spent = time.monotonic(), rig.family.cpu_seconds()
    heard = dict.fromkeys(actors, began)

    def act(actor: Actor) -> None:
        rounds = 0
        while rounds < actor.least or not over.is_set():
            heard[actor] = time.monotonic()
            attempt(rig, Check.CALLS, actor.name, actor.round)
            rounds += 1
            over.wait(actor.random.uniform(0, 2 * actor.pause))
            affordable.wait()

    threads = {it: threading.Thread(target=act, args=(it,), daemon=True) for it in actors}
    for thread in threads.values():
        thread.start()
    while busy := [actor for actor, thread in threads.items() if thread.is_alive()]:
        time.sleep(0.5)
        now = time.monotonic()
        share = (rig.family.cpu_seconds() - spent) / (now - began)
        if now - began > seconds:
            over.set()
        (affordable.set if share < CORES or over.is_set() else affordable.clear)()
        if over.is_set() and now - max(began + seconds, *heard.values()) > 3 * PATIENCE:
            for actor in busy:
                rig.fault(Check.CALLS, f"{actor.name} waits for a reply that never comes")
            break
    return share


def soak(rig: Rig, seconds: float, seed: int) -> None:
    auditor = Actor(rig, "auditor", seed)
    install(auditor)
    indexes = checks.indexes(auditor)
    actors = [role(rig, f"{role.__name__.lower()}{at}", seed) for at, role in enumerate(CAST)]
    share = play(rig, actors, seconds)
    rig.calm.set()
    for actor in actors:
        attempt(rig, Check.CALLS, actor.name, actor.round)
        attempt(rig, Check.CALLS, actor.name, actor.finish)
    auditor.command("sources stop")
    checks.processes(rig)
    attempt(rig, Check.RECORDS, "reading the runs", lambda: checks.runs(auditor))
    attempt(rig, Check.RECORDS, "reading the agent's runs", lambda: checks.agent_runs(auditor))
    attempt(rig, Check.FILES, "looking for files", lambda: checks.files(auditor, indexes))
    arrived, figures = checks.writes(rig), list(checks.growth(rig))
    print(
        f"{seconds / 60:g} minutes with seed {seed}, on {share:.2f} of a core: {arrived:,} writes,",
        f"{len(rig.runs):,} run records and {len(rig.agent_runs):,} runs of the agent checked.",
    )
    report(rig, figures)


def table(heads: str, rows: list[str]) -> None:
    print(f"\n| {heads} |", "| --- " * (heads.count("|") + 1) + "|", *rows, sep="\n")


def report(rig: Rig, figures: list[Figure]) -> None:
    kinds = sorted({kind for kind, _ in rig.calls})
    rows = [f"| {it} | {rig.calls[it, False]:,} | {rig.calls[it, True]:,} |" for it in kinds]
    table("Calls | Left alone | Struck", rows)
    signals = ["SIGKILL", "SIGTERM", "SIGINT"]
    targets = sorted({target for target, _ in rig.blows})
    cells = [[target, *(f"{rig.blows[target, it]:,}" for it in signals)] for target in targets]
    table(" | ".join(["Signals to", *signals]), [f"| {' | '.join(row)} |" for row in cells])
    table("What | Late | Early | Figure | At most", [figure.row() for figure in figures])
    print()
    for check in Check:
        found: dict[str, list[str]] = {}
        for _, what, example in (fault for fault in rig.faults if fault[0] is check):
            found.setdefault(what, []).append(example)
        print(f"{'FAILED' if found else 'ok':6}  {check.value}")
        for what, examples in sorted(found.items()):
            print(f"        {len(examples)} x {what}: {examples[0]}".removesuffix(": "))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    # This also keeps an ignored SIGINT, as a shell's background job has, from reaching helve.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    env = {"PATH": os.environ["PATH"], "HELVE_BROWSER_PATH": program("chromium")}
    # helve puts its sockets elsewhere if the path of TMPDIR is long.
    folder = Path(tempfile.mkdtemp(prefix="helve-soak-", dir="/tmp"))
    for name in ("tmp", "work"):
        (folder / name).mkdir()
    env |= {"HOME": str(folder), "HELVE_HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp")}
    bench = Bench(str(options.binary.resolve()), folder, env | {"HELVE_ALLOW_LOCAL": "1"})
    with mocks.serve(folder / "work/ledger") as served:
        rig = Rig(bench, served, Family())
        try:
            soak(rig, options.minutes * 60, options.seed)
        finally:
            rig.family.end_all()
    if rig.faults:
        print(f"\nThe scratch folder is {folder}")
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
