"""The limits of arguments, and of the files that helve keeps."""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce

from . import wire
from .calls import OVER, numbers, steps
from .rig import GIB, KIB, MIB, Act, Case, Outcome, Rig, beside, given

BAD, BROKEN = "invalid_input", "config_error"
TODAYS_LOG = f"logs/events/{datetime.now(UTC):%F}.jsonl"


def piped(text: str, line: str) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.install({"set": {}}, auth={"env": "T_TOKEN", "optional": True}, domain="a.test")
        return rig.call(*line.split(), stdin=rig.write("stdin", text))

    return act


def paused(rig: Rig) -> Outcome:
    reader, writer = os.pipe()
    rig.callback(os.close, writer)
    os.write(writer, b'{"a":')
    rig.install({"set": {}}, args={"a": {"required": True}})
    return rig.call("t", "op", stdin=reader)


def adapter(text: str) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.write(rig.home / "adapters/t/op.yaml", f"{text}\npipeline: [set: {{}}]")
        return rig.call("t", "op")

    return act


def aliases(value: str, count: int) -> Act:
    return adapter(f"a: &a {value}\nb: [{'*a,' * count}]")


def ruled(rig: Rig, matches: Iterable[object]) -> Outcome:
    rules = [{"id": f"r{n}", "decision": "deny", "match": it} for n, it in enumerate(matches)]
    file = {"schema_version": "2", "default": "allow", "rules": rules}
    rig.write(rig.home / "permission-rules.json", file)
    return rig.pipeline({"set": {}})


def on_arguments(arguments: object) -> Act:
    return lambda rig: ruled(rig, [{"arguments": arguments}])


def credential(file: str, **keys: object) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.sparse(rig.home / file, MIB + 1)
        rig.install({"set": {}}, domain="a.test", **keys)
        return rig.call("t", "op")

    return act


def searching(
    texts: Callable[[str], tuple[object, str]], limit: int, key: str = "description"
) -> Act:
    """`texts` makes a value of `key` and a query of some words, the last of which is the clue.

    The data is whether the adapter is found with the clue at the limit, and just past it.
    """

    def act(rig: Rig) -> Outcome:
        found = []
        for before in (limit - 1, limit):
            value, query = texts(f"{nonsense(before)} narwhal")
            rig.install({"set": {}}, **{key: value})
            outcome = rig.call("search", query)
            found.append('"t op"' in outcome.text)
        return replace(outcome, data=found)

    return act


def nonsense(count: int) -> str:
    return " ".join("qx" + "".join("bcdfghjklm"[int(d)] for d in f"{n:03}") for n in range(count))


def long_recording(rig: Rig) -> Outcome:
    """The cost is that of the recording, and the outcome that of its replay."""
    download = {"url": rig.host(b"x" * (128 * MIB + 1)), "skip_existing": False}
    rig.install({"download": download}, operation_effect="download_file")
    recording = rig.prepare("t", "op", "--har", "a.har")
    replay = rig.call("t", "op", "--replay", "a.har")
    return replace(recording, code=replay.code, text=replay.text)


def full_recording(rig: Rig) -> Outcome:
    """The cost is that of recording three bodies, and the outcome that of replaying two."""
    download = {"url": rig.host(b"x" * 90 * MIB) + "/${{ item }}", "concurrency": 1}
    pipeline = [numbers(3), {"limit": "${{ args.limit }}"}, {"download": download}]
    rig.install(*pipeline, operation_effect="download_file")
    recording = rig.prepare("t", "op", "--har", "a.har")
    shutil.rmtree(rig.work / "downloads")
    return replace(recording, code=rig.call("t", "op", "--replay", "a.har", "--limit", "2").code)


def recorded(prepare: Callable[[Rig], object]) -> Act:
    """The data is whether the file has the result, and whether each entry has its body."""

    def act(rig: Rig) -> Outcome:
        prepare(rig)
        outcome = rig.call("t", "op", "--har", "a.har", "--max-bytes", "2000")
        file = rig.work / "a.har"
        if file.stat().st_size > 256 * MIB:
            raise RuntimeError("the recording is too long to replay")
        log = json.loads(file.read_bytes())["log"]
        bodies = ["text" in entry["response"]["content"] for entry in log["entries"]]
        return replace(outcome, data=("data" in log["_helve"], bodies))

    return act


def long_result(rig: Rig) -> None:
    """Each backslash takes two bytes in the result, and four in the body."""
    rig.install({"fetch": {"url": rig.host(json.dumps(["\\" * 43 * MIB]))}})


def long_bodies(rig: Rig) -> None:
    """Each control character takes six bytes."""
    download = {"url": rig.host(b"\1" * 22 * MIB) + "/${{ item }}", "concurrency": 1}
    rig.install(numbers(2), {"download": download}, operation_effect="download_file")


def long_requests(rig: Rig) -> None:
    """Each backslash takes four bytes."""
    body = {"a": "${{ String.fromCharCode(92).repeat(1 << 22) }}"}
    fetch = {"url": rig.host("{}") + "/${{ item }}", "method": "POST", "body": body}
    rig.install(numbers(16), {"fetch": fetch | {"concurrency": 1}})


def siblings(rig: Rig) -> Outcome:
    """The data is whether the first file supplies `domain`, as one of 64 and of 65."""
    site, supplied = rig.home / "adapters/t", []
    rig.write(site / "a.yaml", "domain: far.test\npipeline: [set: {}]")
    for count in (64, 65):
        for n in range(count - 1):
            rig.write(site / f"op{n}.yaml", "pipeline: [set: {}]")
        outcome = rig.call("describe", "t", "op0")
        supplied.append("far.test" in outcome.text)
    return replace(outcome, data=supplied)


def many_cookies(rig: Rig) -> Outcome:
    """The data is whether a file was left that could not be read."""
    rig.install({"set": {}}, domain="a.test", strategy="cookie")
    jar = "".join(f"a.test\tFALSE\t/\tFALSE\t0\tc{n}\t{'x' * KIB}\n" for n in range(1024))
    outcome = rig.call("auth", "import", "t", "--file", rig.write("jar", jar), "-d", "a.test")
    return replace(outcome, data=(rig.home / "cookies/t.json").exists())


def old_retries(rig: Rig) -> Outcome:
    """The data is how many requests an adapter without `helve: 1` sent."""
    heard: list[wire.Request] = []

    def answer(request: wire.Request) -> Iterable[bytes]:
        heard.append(request)
        return wire.whole("{}", status=503)

    step = {"fetch": {"url": rig.serve(answer)}, "retry": 11, "backoff": 0}
    rig.write(rig.home / "adapters/t/op.yaml", {"pipeline": [step]})
    return replace(rig.call("t", "op"), data=len(heard))


def run_file(name: str) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.pipeline(numbers(1), flags="--record")
        (run,) = (rig.home / "runs").iterdir()
        rig.sparse(run / name, GIB + 1)
        return rig.call("runs", "show", run.name, "--rows")

    return act


def one_source_more(rig: Rig) -> Outcome:
    """Adding to a full list must fail, and leave a list that can be read."""
    rig.write("more/site/op.yaml", "pipeline: [set: {}]")
    rig.prepare("add", "dir", "more", "--name", "first")
    file = rig.home / "sources.json"
    listed = json.loads(file.read_text())
    listed["sources"][0]["granted"] = ["A" * (MIB - file.stat().st_size - 60)]
    rig.write(file, listed)
    rig.write("other/place/op.yaml", "pipeline: [set: {}]")
    added = rig.call("add", "dir", "other")
    return replace(added, data=rig.call("sources", "list").code)


def stored_results(size: int, count: int) -> Act:
    """The data is whether the oldest result is left, once one more has been stored."""

    def act(rig: Rig) -> Outcome:
        files = [rig.sparse(rig.home / f"results/{n:026}.jsonl", size) for n in range(count)]
        outcome = rig.pipeline(numbers(2000), flags="--max-bytes 1000")
        return replace(outcome, data=[os.path.exists(file) for file in (files[0], files[-1])])

    return act


def nested(levels: int) -> object:
    start: object = {"set": {}}
    return reduce(lambda step, _: {"if": "true", "then": [step]}, range(levels), start)


CASES = [
    Case("JSON arguments in a file", given(16 * MIB + 1, "t op --args-file big"), BAD, "16 MiB"),
    Case("JSON arguments on stdin", piped(" " * (16 * MIB + 1), "t op -"), BAD, "16 MiB"),
    Case("Their nesting", piped('{"a":' * 128 + "1" + "}" * 128, "t op -"), BAD, "127"),
    Case("A query", lambda rig: rig.call("search", "x" * 4097), BAD, "4096"),
    Case("An intent", lambda rig: rig.call("do", "x" * 4097), BAD, "4096"),
    Case(
        "A query's words",
        searching(lambda words: ("narwhal", words), 64),
        "empty_result",
        holds=lambda found: found == [True, False],
    ),
    Case(
        "A description's words",
        searching(lambda words: (words, "narwhal"), 256),
        "empty_result",
        holds=lambda found: found == [True, False],
    ),
    Case(
        "An example's",
        searching(lambda words: ([words], "narwhal"), 256, "examples"),
        "empty_result",
        holds=lambda found: found == [True, False],
    ),
    Case("An adapter file", adapter("#" * 256 * KIB), BROKEN, "256 KiB"),
    Case("Its nodes", aliases(f"[{'1,' * 999}]", 50), BROKEN, "50000"),
    Case("Its levels", adapter("a: " + "[" * 49 + "]" * 49), BROKEN, "48"),
    Case("Its text", aliases("x" * 64 * KIB, 64), BROKEN, "4 MiB"),
    Case(
        "A `_site.json`", beside("adapters/t/_site.json", 256 * KIB + 1, "t op"), BROKEN, "256 KiB"
    ),
    Case("The files of a site", siblings, "ok", holds=lambda supplied: supplied == [True, False]),
    Case("Nesting of steps", steps(nested(11)), BROKEN, "10 levels"),
    Case("`retry`", steps({"fetch": {"url": "http://127.0.0.1:1"}, "retry": 11}), BROKEN, "of 10"),
    Case("Without `helve: 1`", old_retries, "upstream_error", holds=lambda sent: sent == 11),
    Case("A rules file", beside("permission-rules.json", MIB + 1, "t op"), BAD, "1 MiB"),
    Case("Its rules", lambda rig: ruled(rig, [{"site": "a"}] * 10_001), BAD, "10000"),
    Case("`arguments`", on_arguments({f"a{n}": {"min": 1} for n in range(257)}), BAD, "256"),
    Case("`allowed`", on_arguments({"a": {"allowed": list(range(1025))}}), BAD, "1024"),
    Case("`pattern`", on_arguments({"a": {"pattern": "a" * 4097}}), BAD, "4096"),
    Case("A HAR file to replay", given(256 * MIB + 1, "t op --replay big"), BAD, "256 MiB"),
    Case(
        "A fixture",
        beside("adapters/t/op.har", 256 * MIB + 1, "test t"),
        "expectation_failed",
        "256 MiB",
    ),
    Case("A recorded body", long_recording, "replay_miss", "body", cpu=3, mb=300),
    Case("A whole recording", full_recording, "ok", "256 MiB", cpu=4, mb=800),
    Case(
        "A recording's file: its result",
        recorded(long_result),
        "ok",
        "256 MiB",
        lambda kept: kept == (False, [True]),
        cpu=6,
        mb=700,
    ),
    Case(
        "A recording's file: its bodies",
        recorded(long_bodies),
        "ok",
        "256 MiB",
        lambda kept: kept == (False, [True, False]),
        cpu=2,
        mb=400,
    ),
    Case(
        "A recording's file: its entries",
        recorded(long_requests),
        "ok",
        "256 MiB",
        lambda kept: (kept[0], len(kept[1])) == (False, 15),
        cpu=6,
        mb=700,
    ),
    Case("A token", piped("x" * (16 * KIB + 1), "auth setup t --token-stdin"), BAD, "16 KiB"),
    Case(
        "A cookie export", given(32 * MIB + 1, "auth import t --file big -d a.test"), BAD, "32 MiB"
    ),
    Case("`sources.json`", beside("sources.json", MIB + 1, "sources list"), OVER, "1 MiB"),
    Case("A source that would not fit", one_source_more, OVER, "1 MiB", lambda then: then == "ok"),
    Case("Stored cookies", credential("cookies/t.json", strategy="cookie"), OVER, "1 MiB"),
    Case("Cookies that would not fit", many_cookies, OVER, "1 MiB", lambda is_left: not is_left),
    Case("A stored token", credential("auth/t.json", auth={"env": "T_TOKEN"}), OVER, "1 MiB"),
    Case("A file of instructions", given(16 * MIB + 1, "agents generate --output big"), OVER, "16"),
    Case("A run's trace", run_file("trace.jsonl"), OVER, "1 GiB"),
    Case("A run's result", run_file("result.json"), OVER, "1 GiB"),
    Case("A run's id", lambda rig: rig.call("runs", "show", "r" * 201), BAD, "200"),
    Case("The approvals", beside("approvals.jsonl", GIB + 1, "approvals list"), OVER, "1 GiB"),
    Case("A log", beside(TODAYS_LOG, GIB + 1, "usage report"), "local_log_unavailable", "1 GiB"),
    Case("Stored results", stored_results(1, 1000), "ok", holds=lambda it: it == [False, True]),
    Case("Their size", stored_results(GIB // 2 + 1, 2), "ok", holds=lambda it: it == [False, True]),
]

WAITS = [Case("A pause on stdin", paused, BAD, "5s", waits=5)]
