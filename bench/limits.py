#!/usr/bin/env python3
"""Tries the limits of docs/limits.md just past them, and usual workloads at ten times their size.

usage: bench/limits.py BINARY [--only GROUP] [--match WORDS]

Each case has a scratch home, 2 GiB of memory, and 150 s beyond what it waits for. Its outcome must
be the documented one, within the processor time and the peak memory that its row allows a release
build. The exit status is 1 if one is not, or if a workload grows over twice as fast as its size.
`long-waits` takes an hour, and runs only if it is named. It needs Linux, GNU time, prlimit and the
programs that scripts/test installs, and sends nothing beyond loopback.
"""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import SubprocessError

from probes import (
    agents,
    apps,
    calls,
    documents,
    files,
    growth,
    library,
    long_waits,
    pages,
    repairs,
    servers,
    sessions,
    sources,
    terminal,
)
from probes.rig import Case, Outcome, Rig

WAITS = [calls, pages, sessions, apps, servers, sources, repairs, library, files]
GROUPS = {
    "calls": calls.CASES,
    "documents": documents.CASES,
    "browser": pages.CASES + sessions.CASES,
    "desktop": apps.CASES,
    "servers": servers.CASES,
    "sources": sources.CASES,
    "repair": repairs.CASES,
    "agent": agents.CASES + terminal.CASES,
    "library": library.CASES,
    "files": files.CASES,
    "waits": [case for module in WAITS for case in module.WAITS],
    "long-waits": long_waits.CASES,
}
SCALE, MOST_GROWTH = 10, 20

# What an outcome of another form than the expected one makes a case raise.
MISHAPS = (OSError, RuntimeError, LookupError, TypeError, ValueError, SubprocessError, SystemExit)

# The cells of a row, and what is wrong with it.
Row = tuple[list[str], str | None]


def cost(outcome: Outcome) -> str:
    return f"{outcome.cpu:.2f} s, {outcome.mb:.0f} MB"


def attempt(binary: str, case: Case) -> Row:
    try:
        with Rig(binary, case.waits) as rig:
            outcome = case.act(rig)
        return [case.name, outcome.code, cost(outcome)], case.fault(outcome)
    except MISHAPS as error:
        return [case.name, "", ""], f"it could not be tried: {error!r}"


def grow(binary: str, workload: growth.Workload) -> Row:
    def at(size: int) -> Outcome:
        with Rig(binary) as rig:
            return workload.act(rig, size)

    name = f"{workload.name}: {workload.usual:,}"
    try:
        usual, large = at(workload.usual), at(workload.usual * SCALE)
    except MISHAPS as error:
        return [name, "", "", ""], f"it could not be run: {error!r}"
    time, memory = large.cpu / usual.cpu, large.mb / usual.mb
    fault = "it grows much faster than its size" if max(time, memory) > MOST_GROWTH else None
    return [name, cost(usual), cost(large), f"{time:.1f}x, {memory:.1f}x"], fault


def rows(binary: str, group: str, words: str) -> Iterator[Row]:
    if group == "growth":
        yield from (grow(binary, it) for it in growth.WORKLOADS if words in it.name)
        return
    cases = [case for case in GROUPS[group] if words in case.name]
    with ThreadPoolExecutor(len(GROUPS[group]) if group.endswith("waits") else 1) as pool:
        yield from pool.map(partial(attempt, binary), cases)


def main() -> int:
    groups = [*GROUPS, "growth"]
    parser = argparse.ArgumentParser()
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", choices=groups)
    parser.add_argument("--match", default="", help="only the rows whose names hold these words")
    options = parser.parse_args()
    tried = wrong = 0
    for group in [options.only] if options.only else [it for it in groups if it != "long-waits"]:
        heads = ["Usual", f"{SCALE} times", "Growth"] if group == "growth" else ["Outcome", "Cost"]
        print(f"\n| {' | '.join([group, *heads])} | |\n{'| --- ' * (len(heads) + 2)}|")
        for cells, fault in rows(str(options.binary.resolve()), group, options.match):
            print(f"| {' | '.join(cells)} | {f'WRONG: {fault} ' if fault else ''}|", flush=True)
            tried, wrong = tried + 1, wrong + bool(fault)
    print(f"\n{tried} tried, {wrong} wrong")
    return 1 if wrong or not tried else 0


if __name__ == "__main__":
    sys.exit(main())
