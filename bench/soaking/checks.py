"""What must hold once every actor has finished."""

import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from measure import Figure
from serving import Json

from soaking.processes import PATIENCE
from soaking.rig import Actor, Check, Rig

DRAFTS = ".helve-*"


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def log(actor: Actor) -> Counter[str]:
    """Gives how many lines of success each trace has."""
    rig, events = actor.rig, []
    for path in rig.home.glob("logs/events/*.jsonl"):
        for line in path.read_bytes().splitlines():
            try:
                events.append(json.loads(line))
            except ValueError:
                # A killed writer may leave half a line, which must cost no other.
                continue
    successes = [event for event in events if event["outcome"] == "success"]
    for command, lack in (rig.successes - Counter(it["command"] for it in successes)).items():
        rig.fault(Check.RECORDS, "the log has too few lines", f"{command} lacks {lack}")
    report = actor.command("usage report", "--since", "365d").reply.get("data") or {}
    if report.get("records") != len(events):
        rig.fault(Check.RECORDS, "`usage report` does not count the log's lines", len(events))
    return Counter(event["trace_id"] for event in successes)


def runs(actor: Actor) -> None:
    rig, logged = actor.rig, log(actor)
    rows = actor.command("runs list", "--limit", str(10**9)).reply["data"]["runs"]
    statuses = {row["run_id"]: row["status"] for row in rows}
    for run, data in rig.runs.items():
        folder = rig.home / "runs" / run
        try:
            events = lines(folder / "trace.jsonl")
            is_whole = (
                statuses.get(run) == "completed"
                and [event["sequence"] for event in events] == list(range(1, len(events) + 1))
                and json.loads((folder / "result.json").read_bytes())["data"] == data
                and "entries" in json.loads((folder / "traffic.har").read_bytes())["log"]
            )
        except (OSError, ValueError):
            is_whole = False
        if not is_whole:
            rig.fault(Check.RECORDS, "a run is not whole", run)
        elif logged[events[0]["trace_id"]] != 1:
            rig.fault(Check.RECORDS, "a run has not one line in the log", run)
    for run, status in statuses.items():
        if status not in ("completed", "failed") or actor.random.random() < 0.01:
            shown = actor.execute("runs show", ["-f", "json", "runs", "show", run])
            if not shown.is_ok:
                rig.fault(Check.RECORDS, f"a run that is {status} does not open", shown.account)


def agent_runs(actor: Actor) -> None:
    rig, state = actor.rig, actor.rig.home / "agent"
    for tag, summary in rig.agent_runs.items():
        folder = state / "runs" / summary["run_id"]
        try:
            session = lines(state / "sessions" / f"{summary['session_id']}.session.jsonl")
            stored, own = [it["data"]["Item"] for it in session[1:]], lines(folder / "events.jsonl")
            is_whole = (
                [item["Sequence"] for item in stored] == list(range(1, len(stored) + 1))
                and all(item in stored for item in own)
                and any(item["Data"].get("Payload") == f"task:{tag}" for item in own)
                and json.dumps(summary["answer"]) in json.dumps(own)
                and json.loads((folder / "summary.json").read_bytes())["status"] == "ok"
            )
        except (OSError, ValueError):
            is_whole = False
        if not is_whole:
            rig.fault(Check.RECORDS, "an agent's run or session is not whole", folder.name)
    # Every session has ended with a run that succeeded, which closes those that were killed.
    for path in state.glob("runs/*/summary.json"):
        with actor.start("agent stats", ["agent", "stats", "--json", path.parent.name], None) as it:
            out, err = it.communicate()
        if it.returncode != 0:
            rig.fault(Check.RECORDS, "an agent's run does not open", err)
        elif json.loads(out)["status"] == "running":
            rig.fault(Check.RECORDS, "an agent's killed run is still running", path.parent.name)


def writes(rig: Rig) -> int:
    """Gives how many arrived."""
    arrived = Counter(rig.mocks.ledger.read_text().splitlines())
    for tag in arrived.keys() | rig.arrivals.keys():
        if arrived[tag] > 1:
            rig.fault(Check.WRITES, "a write arrived more than once", tag)
        elif arrived[tag] < rig.arrivals.get(tag, 0):
            rig.fault(Check.WRITES, "a write that was reported did not arrive", tag)
        elif arrived[tag] > rig.arrivals.get(tag, 1):
            rig.fault(Check.WRITES, "a write that was refused or called retryable arrived", tag)
    return len(arrived)


def processes(rig: Rig) -> None:
    deadline = time.monotonic() + PATIENCE
    while (living := rig.family.living()) and time.monotonic() < deadline:
        time.sleep(0.5)
    for process in living:
        rig.fault(Check.PROCESSES, process.describe(), process.pid)


def indexes(actor: Actor) -> set[Path]:
    """The search indexes, once every source has one."""
    actor.command("search", "note")
    return set(actor.rig.home.glob("cache/*.index"))


def files(actor: Actor, first_indexes: set[Path]) -> None:
    """Each actor has had a round without blows, in which helve could clear up after the rest.
    A draft in a killed run's own folder is a part of that record, which is never deleted."""
    rig, home = actor.rig, actor.rig.home
    for path in Path(rig.bench.env["TMPDIR"]).iterdir():
        names = {it.name for it in path.glob("*")}
        kind = "a browser's profile" if "profile" in names else " ".join(sorted(names)) or "nothing"
        rig.fault(Check.FILES, f"a temporary folder with {kind}", path.name)
    copies = {Path(row["path"]) for row in actor.command("sources list").reply["data"]}
    orphans = set(home.glob("sources/*")) - copies - {home / "sources/running"}
    for path in orphans:
        rig.fault(Check.FILES, "the copy of a source that is not registered", path.name)
    for path in indexes(actor) - first_indexes:
        rig.fault(Check.FILES, "the index of a source that is not registered", path.name)
    for path in home.rglob(DRAFTS):
        is_recorded = path.parent.parent.name == "runs" and path.parent.name not in rig.runs
        if not is_recorded and path.parent not in orphans:
            place = path.relative_to(home).parts[:-1][:1]
            rig.fault(Check.FILES, f"a draft in {Path('home', *place)}", path.relative_to(home))
    # A server's sessions have new names each time, so whatever stays of them piles up.
    for path in home.glob("browser/sessions/mcp-*"):
        rig.fault(Check.FILES, f"the {path.suffix} file of a server's browser session", path.name)


def growth(rig: Rig) -> Iterator[Figure]:
    """The last quarter of each process's rounds against the second, since the first warms it up."""
    for name, samples in rig.footprints.items():
        quarter = len(samples) // 4
        for at, (what, unit) in enumerate([("memory", " MB"), ("descriptors", "")]):
            early, late = (
                statistics.median(sample[at] for sample in part)
                for part in (samples[quarter : 2 * quarter], samples[-quarter:])
            )
            shown = [f"{value:.1f}{unit}" if unit else f"{value:g}" for value in (late, early)]
            figure = Figure(f"{name}: {what}", shown[0], shown[1], late / (early or 1), 1.2)
            if not (figure.is_met and late):
                rig.fault(Check.GROWTH, figure.name, f"from {shown[1]} to {shown[0]}")
            yield figure
