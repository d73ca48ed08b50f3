"""The limits of the browser, on Chromium."""

import json
import re
import struct
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from . import wire
from .agents import Call, pilot, told
from .calls import LARGE, LATE, OVER
from .files import BAD
from .rig import MIB, Act, Case, Outcome, Rig, given, succeeded, usage
from .servers import mcp

# A picture that does not compress.
NOISE = """<canvas id=c width=1900 height=1000></canvas><script>
const pen = c.getContext('2d'), picture = pen.createImageData(1900, 1000);
picture.data.forEach((_, at, all) => all[at] = at % 4 == 3 ? 255 : Math.random() * 256);
pen.putImageData(picture, 0, 0)</script>"""

STOPWATCH = """<script>let down, held = 0; onkeydown = it => down = it.timeStamp;
onkeyup = it => held = (it.timeStamp - down) / 1000</script>"""


class Session:
    """A browser. An outcome counts the session's process too, and not Chromium."""

    flags: tuple[str, ...] = ()

    def __init__(self, rig: Rig) -> None:
        self.rig, rig.env["HELVE_BROWSER_SESSION"] = rig, "s"
        rig.callback(rig.call, "browser", "session", "stop", "s")
        # Chromium maps far more than it uses, and would inherit the cap.
        succeeded(rig.run("browser", "session", "start", "s", *self.flags, is_capped=False))
        self.pid = json.loads((rig.home / "browser/sessions/s.json").read_text())["pid"]

    def verb(self, *words: str) -> Outcome:
        before, _ = usage(self.pid)
        outcome = self.rig.call("browser", *words)
        after, mb = usage(self.pid)
        return replace(outcome, cpu=outcome.cpu + after - before, mb=max(outcome.mb, mb))

    def show(self, html: str) -> "Session":
        succeeded(self.verb("open", self.rig.host(f"<!doctype html>{html}", wire.HTML)))
        return self


def on(html: str, *verbs: list[str]) -> Act:
    """The outcome of the last of these verbs."""

    def act(rig: Rig) -> Outcome:
        session = Session(rig).show(html)
        return [session.verb(*words) for words in verbs][-1]

    return act


def buttons(count: int) -> str:
    return "".join(f"<button>Item {n}</button>" for n in range(count))


def plan(*steps: object) -> str:
    return json.dumps({"steps": steps})


def longest(data: object) -> str:
    """The longest text in a result."""
    if isinstance(data, dict | list):
        parts = data.values() if isinstance(data, dict) else data
        return max(map(longest, parts), key=len, default="")
    return str(data)


def stale_ref(rig: Rig) -> Outcome:
    """A click on the first ref, with the outcome of one on the last as its data."""
    session, offset, refs = Session(rig).show(buttons(7000)), ["0"], []
    while offset:
        text = longest(session.verb("snapshot", "--offset", offset[0]).data)
        refs += re.findall(r"\[(e\d+)", text)
        offset = re.findall(r"--offset (\d+)", text)
    session.verb("find", "Item 6999")
    return replace(session.verb("click", refs[0]), data=session.verb("click", refs[-1]).code)


def tall_screenshot(rig: Rig) -> Outcome:
    session = Session(rig).show('<p style="height: 16385px; width: 9px">a')
    outcome = session.verb("screenshot", "--ref", "css=p")
    return replace(
        outcome, data=struct.unpack(">I", (rig.work / "screenshot.png").read_bytes()[20:24])[0]
    )


def served_screenshot(rig: Rig) -> Outcome:
    Session(rig).show(NOISE)
    call = {"site": "browser", "command": "screenshot", "args": {"session": "s"}}
    outcome = mcp(rig).ask("tools/call", {"name": "helve_run", "arguments": call})
    return replace(
        outcome, code=(outcome.data["structuredContent"]["error"] or {}).get("code", "ok")
    )


def piloted(html: str, call: Call) -> Act:
    def act(rig: Rig) -> Outcome:
        Session(rig).show(html)
        return told(rig, call, start=pilot)

    return act


def never_loading(request: wire.Request) -> Iterable[bytes]:
    return wire.whole("<p>Text <img src=/late>", kind=wire.HTML) if request.target == "/" else []


def hung(rig: Rig) -> Outcome:
    """A synchronous request blocks the page, at no cost in processor time."""
    session = Session(rig).show("<p>Text")
    request = f"const it = new XMLHttpRequest; it.open('GET', '{rig.serve(wire.silence)}', false)"
    session.verb("eval", f"void setTimeout(() => {{ {request}; it.send() }}, 500)")
    time.sleep(2)
    return session.verb("snapshot")


def many_requests(rig: Rig) -> Outcome:
    session = Session(rig).show("<link rel=icon href=data:,>")
    session.verb("eval", "(async () => { for (let n = 0; n <= 1000; n++) await fetch('/' + n) })()")
    outcome = session.verb("network", "--limit", "1")
    return replace(outcome, data=outcome.data[0]["url"])


def long_rows(verb: str, script: str) -> Act:
    """The script makes a row of `it`, which is long and ends in its number."""
    loop = f"for (let n = 1; n <= 100; n++) {{ const it = 'Q'.repeat(450) + n; {script} }}"
    return on("<link rel=icon href=data:,>", ["eval", loop], [verb, "--limit", "1000"])


def are_last_to_fit(rows: list[object]) -> bool:
    sizes = [len(json.dumps(row, separators=(",", ":"))) for row in rows]
    return 50_000 - max(sizes) < sum(sizes) <= 50_000 and longest(rows[-1]).endswith("Q100")


def cut_at(count: int) -> Callable[[object], bool]:
    return lambda data: re.findall("Q+", longest(data)) == ["Q" * count]


def long_address(rig: Rig) -> Outcome:
    session = Session(rig)
    succeeded(session.verb("open", f"{rig.host('<title>A</title>', wire.HTML)}/".ljust(2001, "Q")))
    return session.verb("tabs")


def holding(tool: str, **arguments: object) -> Act:
    """A call by one of Yutori's models. The data is the seconds for which a key was down."""
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"tool_calls": [{"id": "c", "type": "function", "function": function}]}

    def act(rig: Rig) -> Outcome:
        session, messages = Session(rig).show(STOPWATCH), iter([call, {"content": "Done"}])
        url = rig.serve(lambda _: wire.as_json({"choices": [{"message": next(messages)}]}))
        rig.env["YUTORI_API_KEY"] = "key"
        outcome = rig.run("browser", "--print", "go", "-m", "yutori:n1.5-latest", "--base-url", url)
        return replace(outcome, data=session.verb("eval", "held").data["value"])

    return act


def never_starting(rig: Rig) -> Outcome:
    rig.env["HELVE_BROWSER_PATH"] = rig.write("browser", "#!/bin/sh\nexec sleep 60", 0o700)
    return rig.call("browser", "url")


def with_arguments(line: str, arguments: object) -> Act:
    return lambda rig: rig.call(*line.split(), "--args-file", rig.write("a.json", arguments))


IN_DOUBT = "operation_outcome_ambiguous"
PAUSE = {"type": "wait", "ms": 1}
PROSE = f"<p>{'word ' * 200}</p>" * 51

CASES = [
    Case(
        "A snapshot",
        on(PROSE, ["snapshot"]),
        "ok",
        "--offset",
        lambda it: len(longest(it)) <= 50_000,
    ),
    Case("`text`", on(PROSE, ["text"]), "ok", "next_offset", lambda it: len(longest(it)) <= 50_000),
    Case("The value of `eval`", on("", ["eval", "'x'.repeat(50001)"]), OVER, "50000"),
    Case(
        "A name",
        on(f"<button aria-label={'Q' * 4001}></button>", ["snapshot"]),
        "ok",
        holds=lambda data: 3990 < longest(data).count("Q") <= 4000,
    ),
    Case("A value", on(f"<input value={'Q' * 4001}>", ["snapshot"]), "ok", "Q…", cut_at(4000)),
    Case(
        "A match's text",
        on(f"<button>Item {'Q' * 296}", ["find", "item"]),
        "ok",
        "Q...",
        cut_at(295),
    ),
    Case(
        "A tab's address",
        long_address,
        "ok",
        "Q...",
        lambda tabs: len(tabs[0]["url"].rstrip(".")) == 2000,
    ),
    Case(
        "A diff",
        on(
            f"<p hidden id=more>{buttons(201)}</p>{PROSE[:9000]}",
            ["snapshot"],
            ["eval", "more.hidden = false"],
            ["snapshot", "--diff"],
        ),
        "ok",
        holds=lambda data: 190 < json.dumps(data).count("Item") <= 200,
    ),
    Case(
        "A diff's characters",
        on(
            f"<p hidden id=more>{buttons(20).replace('Item', 'Q' * 1000)}</p>{PROSE[:25_000]}",
            ["snapshot"],
            ["eval", "more.hidden = false"],
            ["snapshot", "--diff"],
        ),
        "ok",
        "and 1 more",
        lambda data: longest(data).count("Q") == 19_000,
    ),
    Case(
        "Matches",
        on(buttons(21), ["find", "item"]),
        "ok",
        holds=lambda data: json.dumps(data).count("Item") == 20,
    ),
    Case("Refs", stale_ref, "not_found", "stale", lambda last: last == "ok"),
    Case("A plan's steps", lambda rig: rig.call("browser", "act", plan(*[PAUSE] * 21)), BAD, "20"),
    Case(
        "The time that a plan asks for",
        lambda rig: rig.call(
            "browser", "act", json.dumps({"steps": [PAUSE], "timeout_ms": 30_001})
        ),
        BAD,
        "30000",
    ),
    Case(
        "A plan's repeats of a key",
        on(
            "<input id=field autofocus>",
            ["act", plan({"type": "key", "text": "a", "repeat": 101})],
            ["eval", "field.value"],
        ),
        "ok",
        holds=lambda data: longest(data) == "a" * 100,
    ),
    Case("An `@FILE`", given(16 * MIB + 1, "browser eval @big"), OVER, "16 MiB"),
    Case("The words of `find`", lambda rig: rig.call("browser", "find", "x" * 1001), BAD, "1000"),
    Case(
        "The value of `fill`",
        with_arguments("browser fill", {"target": "e1", "value": "x" * (MIB + 1)}),
        BAD,
        "1048576",
    ),
    Case("An upload", given(64 * MIB + 1, "browser upload css=input big"), BAD, "64 MiB"),
    Case(
        "Console messages",
        on(
            "<script>for (let n = 0; n < 1001; n++) console.log(n + 'Q'.repeat(n < 1000 ? 0 : 2001))</script>",
            ["console", "--limit", "1000"],
        ),
        "ok",
        holds=lambda all: (all[0]["text"], len(all)) == ("1", 1000) and len(all[-1]["text"]) < 2004,
    ),
    Case("Requests", many_requests, "ok", "999 earlier", lambda last: last.endswith("/1000")),
    Case(
        "Rows of `console`",
        long_rows("console", "console.log(it + it)"),
        "ok",
        "earlier",
        are_last_to_fit,
    ),
    Case(
        "Rows of `network`",
        long_rows("network", "await fetch(it)"),
        "ok",
        "earlier",
        are_last_to_fit,
    ),
    Case("A screenshot's side", tall_screenshot, "ok", "16384", lambda height: height == 16_384),
    Case("An image in a server's reply", served_screenshot, LARGE, "5000000"),
    Case("One for a model", piloted(NOISE, ("browser_screenshot", {})), "ok", "5000000"),
    Case(
        "A model's repeats of a key",
        piloted("", ("browser_key", {"text": "a", "repeat": 101})),
        "ok",
        "100",
    ),
    Case(
        "A plan's report",
        on(PROSE, ["act", plan(PAUSE)]),
        IN_DOUBT,
        holds=lambda error: 40_000 < len(longest(error)) <= 50_000,
    ),
    Case(
        "An element's readiness",
        on("<button disabled>A", ["click", "css=button"]),
        "not_actionable",
        "disabled",
        waits=2,
    ),
    Case(
        "A file chooser",
        lambda rig: Session(rig).show("<button>A").verb("upload", "css=button", rig.write("a", "")),
        "not_actionable",
        "no file chooser",
        waits=3,
    ),
]

WAITS = [
    Case(
        "A verb",
        on("", ["eval", "new Promise(() => {})"]),
        IN_DOUBT,
        # The script gets what is left of the 120 s.
        holds=lambda error: error["message"].endswith(("within 119s", "within 120s")),
        waits=119,
    ),
    Case(
        "A server's answer",
        lambda rig: Session(rig).verb("open", rig.serve(wire.silence)),
        LATE,
        "30s",
        waits=30,
    ),
    Case(
        "A page's loading",
        lambda rig: Session(rig).verb("open", rig.serve(never_loading)),
        "ok",
        "10s",
        waits=10,
    ),
    Case("A page's answer", hung, "unresponsive", "10s", waits=10),
    Case(
        "A download's beginning",
        on("<button>A", ["download", "css=button"]),
        "expectation_failed",
        "20s",
        waits=20,
    ),
    Case(
        "A plan's time",
        on("", ["act", plan(*[PAUSE | {"ms": 16_000}] * 2)]),
        IN_DOUBT,
        "global_timeout",
        waits=30,
    ),
    Case("Starting a browser", never_starting, "session_unavailable", "45s", waits=45),
    Case("A model's pause", holding("wait", duration=60), "ok", "Done", waits=30),
    Case(
        "A model's held key",
        holding("hold_key", key="a", duration=31),
        "ok",
        holds=lambda seconds: 30 <= seconds < 31,
        waits=30,
    ),
]
