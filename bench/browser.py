"""The browser's verbs beside agent-browser's, on the same Chromium and the same pages."""

import functools
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from loopback import ANY_PORT, running
from measure import Bench, Command, Figure, program, take_turns

FORM = """<!doctype html><title>Form</title><h1>Order</h1>
<label>Name <input></label> <label>Size <select><option>S<option>L</select></label>
<button onclick="count.textContent++">Add</button> <output id="count">0</output>"""

VEC = "docs/std/vec/struct.Vec.html"
BOOK = "docs/book/ch04-01-what-is-ownership.html"

CONTROL = re.compile(
    r'^[ -]*(button|link|textbox|searchbox|checkbox|combobox) ("(?:[^"\\]|\\.)*")', re.MULTILINE
)


class Pages(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        # The book would otherwise call the Rust playground.
        self.send_header("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def site(folder: Path) -> Iterator[str]:
    folder.mkdir()
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    (folder / "docs").symlink_to(Path(sysroot) / "share/doc/rust/html")
    if not (folder / VEC).exists():
        sys.exit("run: rustup component add rust-docs")
    (folder / "form.html").write_text(FORM)
    handler = functools.partial(Pages, directory=str(folder))
    with running(ThreadingHTTPServer(ANY_PORT, handler)) as url:
        yield url


@dataclass(frozen=True)
class Tool:
    bench: Bench
    start: Command
    ref_sign: str
    url: Command
    stop: Command

    def line(self, *words: str) -> Command:
        return [*self.start, *words]

    def run(self, *words: str) -> str:
        return self.bench.output(self.line(*words)).decode()

    def ref(self, label: str) -> str:
        found = re.search(rf'{label} ?" \[(?:ref=)?(e\d+)', self.run("snapshot"))
        return self.ref_sign + (found or sys.exit(f"{self.start[0]} shows no {label}"))[1]


def compare(
    name: str, rounds: int, tools: list[Tool], sample: Callable[[Tool], float], target: float | None
) -> Figure:
    own, other = take_turns(rounds, tools, sample)
    return Figure(name, f"{own:.1f} ms", f"agent-browser {other:.1f} ms", own / other, target)


def verbs(bench: Bench, tools: list[Tool], origin: str) -> Iterator[Figure]:
    def cold(tool: Tool) -> float:
        took = bench.time(tool.line("open", f"{origin}/form.html"))
        tool.run(*tool.stop)
        # Neither start may pay for the other's end.
        time.sleep(1)
        return took

    yield compare("`open`, with no browser running", 15, tools, cold, 1.0)
    lines: dict[str, list[Command]] = {}
    for tool in tools:
        tool.run("open", f"{origin}/form.html")
        click, fill = (
            ["click", tool.ref('button "Add')],
            ["fill", tool.ref('textbox "Name'), "Ines"],
        )
        for name, words in {
            "url": tool.url,
            "snapshot": ["snapshot"],
            "click": click,
            "fill": fill,
        }.items():
            lines.setdefault(name, []).append(tool.line(*words))
    for name, (ours, theirs) in lines.items():
        yield bench.ratio(f"`{name}`", 300, ours, theirs, 1.0)
    state = "count.textContent + document.querySelector('input').value"
    if any("301Ines" not in tool.run("eval", state) for tool in tools):
        sys.exit("the page did not get the input that was timed")


def lost(ours: str, theirs: str, text: str) -> list[str]:
    """The peer's controls, and the lines of the page's text, that our snapshot lacks."""

    def controls(snapshot: str) -> Counter[str]:
        return Counter(
            f"{role} {json.loads(name).strip()}" for role, name in CONTROL.findall(snapshot)
        )

    names = " ".join(json.loads(name) for name in re.findall(r'"(?:[^"\\]|\\.)*"', ours))
    shown = re.sub(r"\W", "", names)
    # The book hides the numbers in its table of contents from assistive technology.
    lines = [line for line in text.splitlines() if re.sub(r"^[\d.]+ |\W", "", line) not in shown]
    return list(controls(theirs) - controls(ours)) + lines


def documents(bench: Bench, tools: list[Tool], origin: str) -> Iterator[Figure]:
    def first_snapshot(tool: Tool) -> float:
        tool.run("open", f"{origin}/{VEC}")
        took = bench.time(tool.line("snapshot"))
        tool.run("open", f"{origin}/form.html")
        return took

    yield compare("`snapshot` of `Vec`'s docs, newly loaded", 9, tools, first_snapshot, 0.5)
    for tool in tools:
        tool.run("open", f"{origin}/{BOOK}")
    ours, theirs = (tool.run("snapshot") for tool in tools)
    if missing := lost(ours, theirs, tools[0].run("text")):
        sys.exit(f"the snapshot lacks {missing[:10]}")
    own, other = len(ours.encode()), len(theirs.encode())
    yield Figure(
        "`snapshot` of the book's chapter",
        f"{own:,} B",
        f"agent-browser {other:,} B",
        own / other,
        0.7,
    )


def session_mb(helve: Tool) -> tuple[float, float]:
    """The proportional memory of a session's process, and of its browser's."""
    record = json.loads(helve.run("session", "show"))
    group = subprocess.check_output(["pgrep", "-g", str(record["browser_pid"])], text=True)

    def megabytes(pid: object) -> float:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return int(rollup.split("Pss:")[1].split()[0]) * 1024 / 1e6

    return megabytes(record["pid"]), sum(map(megabytes, group.split()))


def endurance(helve: Tool, origin: str) -> Iterator[Figure]:
    def work(rounds: int) -> tuple[float, float]:
        """Ten verbs a round."""
        for number in range(rounds):
            helve.run("open", f"{origin}/form.html")
            button = helve.ref('button "Add')
            rest = f"fill Name {number},click {button},press Tab,find size,text,url,tabs,eval 1"
            for line in rest.split(","):
                helve.run(*line.split())
        return session_mb(helve)

    helve.run(*helve.stop)
    before, after = work(20), work(100)
    for name, was, now in zip(["The session's process", "Its browser"], before, after, strict=True):
        yield Figure(
            f"{name}, after 1,000 more verbs",
            f"{now:.1f} MB",
            f"before {was:.1f} MB",
            now / was,
            1.2,
        )


def figures(bench: Bench) -> Iterator[Figure]:
    chromium = program("chromium")
    # The proxy keeps the peer's Chromium from calling home. Loopback does not go through it.
    settings = {
        "HELVE_BROWSER_PATH": chromium,
        "AGENT_BROWSER_EXECUTABLE_PATH": chromium,
        "AGENT_BROWSER_ARGS": "--no-sandbox,--proxy-server=127.0.0.1:1",
    }
    bench = replace(bench, env=bench.env | settings)
    tools = [
        Tool(bench, [bench.helve, "browser", "-s", "bench"], "", ["url"], ["session", "stop"]),
        Tool(
            bench, [program("agent-browser"), "--session", "bench"], "@", ["get", "url"], ["close"]
        ),
    ]
    with site(bench.folder / "site") as origin:
        try:
            yield from verbs(bench, tools, origin)
            yield from documents(bench, tools, origin)
            tools[1].run(*tools[1].stop)
            yield from endurance(tools[0], origin)
        finally:
            for tool in tools:
                subprocess.run(
                    tool.line(*tool.stop), env=bench.env, capture_output=True, check=False
                )
