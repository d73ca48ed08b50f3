#!/usr/bin/env python3
"""Change the replies of the bundled fixtures, and count what helve notices and repairs.

Usage: bench/drift.py BINARY [--seed N] [--scale N] [--verbose]

It exits 1 if a bound is missed. docs/performance.md explains the figures.
"""

from __future__ import annotations

import argparse
import copy
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from loopback import ANY_PORT, running
from mutations import BREAKING, HARMLESS, Json, Mutation, Replies, perturbed

ADAPTERS = Path(__file__).resolve().parent.parent / "adapters"
LEAST_BREAKING, LEAST_CAUGHT, LEAST_REPAIRED = 300, 0.98, 0.80


@dataclass
class Fixture:
    """A bundled fixture that gives rows from JSON replies."""

    site: str
    command: str
    adapter: str
    har: Json
    # The JSON replies, by the number of their entry.
    bodies: dict[int, Json]

    @property
    def rows(self) -> Json:
        return self.har["log"]["_helve"]["data"]

    @property
    def is_servable(self) -> bool:
        """Whether one loopback reply, with no login, can stand for its service."""
        needs_more = re.search(
            r"^auth:(?!.*optional)|oauth2-token|paginate|each:\n", self.adapter, re.MULTILINE
        )
        is_single = len(self.har["log"]["entries"]) == self.adapter.count("- fetch:") == 1
        return is_single and not needs_more and "operation_effect: read" in self.adapter


def fixtures() -> Iterator[Fixture]:
    for path in sorted(ADAPTERS.glob("*/*.har")):
        har, command = json.loads(path.read_text()), path.stem.split("@")[0]
        adapter = path.with_name(f"{command}.yaml").read_text()
        bodies = {}
        for number, entry in enumerate(har["log"]["entries"]):
            text = entry["response"].get("content", {}).get("text", "")
            if text.startswith(("{", "[")) and "access_token" not in text:
                bodies[number] = json.loads(text)
        if bodies and har["log"]["_helve"].get("data") and "- fetch:" in adapter:
            yield Fixture(path.parent.name, command, adapter, har, bodies)


@contextmanager
def serving(body: list[Json]) -> Iterator[str]:
    """A loopback server that answers every request with `body[0]`."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            data = json.dumps(body[0]).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = answer

        def log_message(self, *_: Any) -> None:
            pass

    with running(HTTPServer(ANY_PORT, Handler)) as url:
        yield url


@dataclass
class Desk:
    """One operation, in a home of its own."""

    binary: str
    fixture: Fixture
    home: Path
    flags: list[str]

    def helve(self, *words: str, **env: str) -> Json:
        base = {"PATH": os.environ["PATH"], "HELVE_HOME": str(self.home), "HELVE_ALLOW_LOCAL": "1"}
        ran = subprocess.run(
            [self.binary, "-f", "json", *words],
            env=base | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        return json.loads(ran.stdout or ran.stderr)

    def call(self, *before: str, **env: str) -> Json:
        flags = ["--args-file", str(self.home / "args.json"), *self.flags]
        return self.helve(*flags, *before, self.fixture.site, self.fixture.command, **env)


@contextmanager
def desk(binary: str, fixture: Fixture, replies: Replies, *, by_shape: bool) -> Iterator[Desk]:
    """The operation with its service giving `replies`.

    With `by_shape`, it has no fixture: all that helve knows is the shape of one good call.
    """
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "args.json").write_text(json.dumps(fixture.har["log"]["_helve"].get("args", {})))
        if not by_shape:
            har = copy.deepcopy(fixture.har)
            for number, body in zip(fixture.bodies, replies, strict=True):
                har["log"]["entries"][number]["response"]["content"]["text"] = json.dumps(body)
            (home / "today.har").write_text(json.dumps(har))
            yield Desk(binary, fixture, home, ["--replay", str(home / "today.har")])
            return
        body = list(fixture.bodies.values())
        with serving(body) as url:
            own = Fixture("own", fixture.command, fixture.adapter, fixture.har, fixture.bodies)
            path = home / "adapters" / "own" / f"{own.command}.yaml"
            path.parent.mkdir(parents=True)
            text, count = re.subn(
                r"url: (\"?)https://[^/]*", rf"url: \1{url}", own.adapter, count=1
            )
            path.write_text(text)
            there = Desk(binary, own, home, [])
            if (
                not count
                or not text.index(url) < text.index("- map:")
                or there.call()["data"] != own.rows
            ):
                raise LookupError(fixture.command)
            body[0] = replies[0]
            yield there


def is_optional(binary: str, fixture: Fixture, replies: Replies) -> bool:
    """Whether the value that `replies` lack feeds nothing that the adapter insists on.

    That is found with another value there, not with the null or the empty list.
    """
    other = perturbed(list(fixture.bodies.values()), replies)
    with desk(binary, fixture, other, by_shape=False) as there:
        rows = there.call(HELVE_NO_SHAPES="1")["data"]
    checks = fixture.adapter.partition("\nexpect:")[2]
    insisted = set(re.findall(r"\w+", re.sub(r"(?m)^  message:.*", "", checks)))

    def kept(rows: Json) -> Json:
        return [{name: value for name, value in row.items() if name in insisted} for row in rows]

    return rows is not None and kept(rows) == kept(fixture.rows)


def trial(
    binary: str, mutation: Mutation, fixture: Fixture, seed: str, *, by_shape: bool
) -> tuple[list[str], str]:
    """What came of one change, as words to count, and an account of it."""
    replies = copy.deepcopy(list(fixture.bodies.values()))
    what = mutation.make(replies, random.Random(seed))
    told = f"{fixture.site} {fixture.command}: {mutation.name}: {what}"
    if what is None:
        return [], told
    if mutation.name == "empty list" and "[]" not in what:
        # It may be the list of rows, and some operations must have one.
        if re.search(r"^  min_rows: [1-9]|code: not_found", fixture.adapter, re.MULTILINE):
            return [], told
    elif mutation.name in ("null", "empty list") and not is_optional(binary, fixture, replies):
        return [], told
    with desk(binary, fixture, replies, by_shape=by_shape) as there:
        is_harmless = (
            mutation in HARMLESS or there.call(HELVE_NO_SHAPES="1")["data"] == fixture.rows
        )
        before = there.call()
        code = (before["error"] or {}).get("code")
        warnings = [
            text for text in before["meta"].get("warnings", []) if "the keys there are" in text
        ]
        told += f"\n    {before['error']['message'] if code else warnings}"
        if is_harmless and code == "replay_miss":
            # It went on to a page that the fixture does not have.
            return [], told
        if is_harmless:
            words = ["harmless" if mutation in HARMLESS else "unread"]
            return words + ["false error"] * bool(code) + ["false warning"] * bool(warnings), told
        caught = "error" if code == "selector_miss" else "warning" if warnings else "missed"
        repair = there.helve(
            *there.flags,
            "--args-file",
            str(there.home / "args.json"),
            "repair",
            there.fixture.site,
            fixture.command,
            "--apply",
        )
        if not (repair["ok"] and repair["data"]["applied"]):
            return [
                "breaking",
                caught,
                "left",
            ], f"{told}\n    {(repair['error'] or {}).get('message')}"
        is_right = there.call()["data"] == fixture.rows
        return [
            "breaking",
            caught,
            "repaired" if is_right else "wrong",
        ], f"{told}\n{repair['data']['diff']}"


def measure(binary: str, options: argparse.Namespace, *, by_shape: bool) -> dict[str, Counter[str]]:
    """For each kind of change, the counts of as many as its weight asks for."""
    pool = [one for one in fixtures() if one.is_servable or not by_shape]

    def count(mutation: Mutation) -> Counter[str]:
        counts: Counter[str] = Counter()
        wanted = "harmless" if mutation in HARMLESS else "breaking"
        for attempt in range(20 * mutation.weight * options.scale):
            if counts[wanted] == mutation.weight * options.scale:
                break
            seed = f"{options.seed} {mutation.name} {attempt}"
            try:
                words, told = trial(
                    binary,
                    mutation,
                    random.Random(seed).choice(pool),
                    seed + "+",
                    by_shape=by_shape,
                )
            except LookupError:
                continue
            counts.update(words)
            faults = {"false error", "wrong"} | (
                {"missed", "false warning"} if options.verbose else set()
            )
            faults |= {"left"} if options.verbose and mutation.is_repairable else set()
            if faults & set(words):
                sys.stderr.write(f"[{', '.join(words)}] {told}\n")
        return counts

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        mutations = BREAKING + HARMLESS
        return dict(
            zip((one.name for one in mutations), threads.map(count, mutations), strict=True)
        )


def report(title: str, counts: dict[str, Counter[str]]) -> Counter[str]:
    columns = [
        "breaking",
        "error",
        "warning",
        "missed",
        "repaired",
        "wrong",
        "harmless",
        "unread",
        "false error",
        "false warning",
    ]
    total = sum(counts.values(), Counter[str]())
    print(f"\n{title}\n\n| change | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, row in (counts | {"all": total}).items():
        print(f"| {name} | {' | '.join(str(row[column] or '') for column in columns)} |")
    print(
        f"\ncaught {1 - total['missed'] / total['breaking']:.1%}, repaired {total['repaired'] / total['breaking']:.1%}"
    )
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=int, default=10, help="multiplies the number of changes")
    parser.add_argument("--verbose", action="store_true", help="tell of each one missed or left")
    options = parser.parse_args()
    total = report("With the fixture", measure(options.binary, options, by_shape=False))
    alone = report(
        "With the remembered shape alone", measure(options.binary, options, by_shape=True)
    )
    bounds = {
        f"at least {LEAST_BREAKING} breaking changes": total["breaking"] >= LEAST_BREAKING,
        f"{LEAST_CAUGHT:.0%} caught": total["error"] + total["warning"]
        >= LEAST_CAUGHT * total["breaking"],
        f"{LEAST_REPAIRED:.0%} repaired": total["repaired"] >= LEAST_REPAIRED * total["breaking"],
        "no false error": total["false error"] + alone["false error"] == 0,
        "no wrong repair": total["wrong"] + alone["wrong"] == 0,
    }
    missed = [bound for bound, holds in bounds.items() if not holds]
    print(f"\nmissed: {', '.join(missed)}" if missed else "\nevery bound holds")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
