"""The limits of the desktop, on a display of its own with a GTK application."""

import os
import re
import signal
from dataclasses import replace

import desktop

from . import wire
from .calls import LATE, OVER
from .files import BAD
from .pages import PAUSE, plan, with_arguments
from .rig import MIB, Act, Case, Outcome, Rig, given

OUTSIZED = str(desktop.FORM.with_name("outsized.py"))
APP = ("--app", "outsized")


def seated(rig: Rig) -> Rig:
    rig.env |= rig.enter_context(desktop.desktop(rig.bench)).env
    return rig


def showing(rig: Rig, kind: str, count: int) -> Rig:
    line = [desktop.PYTHON, OUTSIZED, kind, str(count)]
    rig.enter_context(desktop.beside(seated(rig).bench, line, speaks=True))
    desktop.await_success(rig.bench, [rig.bench.helve, "compute", "windows", *APP])
    return rig


def verb(rig: Rig, *words: str) -> Outcome:
    return rig.call("compute", *words, *APP)


def on(kind: str, count: int, *words: str) -> Act:
    return lambda rig: verb(showing(rig, kind, count), *words)


def first_ref(snapshot: Outcome) -> str:
    return str(re.findall(r"@e\d+(?= text)", snapshot.text)[0])


def oldest_refs(rig: Rig) -> Outcome:
    """A ref of the first of 15 windows of 400, with the outcome of one of the next as its data."""
    windows = verb(showing(rig, "windows", 15), "windows").data["windows"]
    refs = [first_ref(verb(rig, "snapshot", "--window-id", it["id"])) for it in windows]
    first, second = (verb(rig, "assert", "--ref", it) for it in refs[:2])
    return replace(first, data=second.code)


def clipboard(rig: Rig) -> Outcome:
    seated(rig).prepare("compute", "clipboard-write", "Q" * 50_001)
    return rig.call("compute", "clipboard-read")


def sought_row(count: int) -> Act:
    """The column's header is one cell more."""
    return on("rows", count, "find", "--name", f"Item {count - 1}", "--first")


def typed(count: int) -> Act:
    """One more character, for a field that has `count`."""

    def act(rig: Rig) -> Outcome:
        field = verb(showing(rig, "field", count), "find", "--role", "textarea", "--first")
        return verb(rig, "type", field.data["ref"], "a")

    return act


def frozen(rig: Rig) -> Outcome:
    pid = verb(showing(rig, "labels", 1), "windows").data["windows"][0]["pid"]
    rig.callback(os.kill, pid, signal.SIGCONT)
    os.kill(pid, signal.SIGSTOP)
    return verb(rig, "snapshot")


def windowless(rig: Rig) -> Outcome:
    # It ends with the rig's folder.
    script = rig.write("shy", '#!/bin/sh\nwhile [ -e "$0" ]; do sleep 1; done', 0o700)
    entry = f"[Desktop Entry]\nType=Application\nName=Shy\nExec={script}\n"
    rig.write("../.local/share/applications/shy.desktop", entry)
    return seated(rig).call("compute", "launch", "shy")


def unanswered(rig: Rig) -> Outcome:
    rig.env |= {"HELVE_VISUAL_MODEL": "ollama:m", "OLLAMA_BASE_URL": rig.serve(wire.silence)}
    return verb(showing(rig, "labels", 1), "ask", "What is shown?")


UNREAD = "could not be read"

CASES = [
    Case(
        "A snapshot",
        on("labels", 1000, "snapshot"),
        "ok",
        "cut at 50000",
        lambda it: it["truncated"] and 30_000 < len(it["data"]) <= 50_000,
    ),
    Case(
        "Matches",
        on("labels", 101, "find", "--text", "item"),
        "ok",
        "100 of 101",
        lambda matches: len(matches) == 100,
    ),
    Case(
        "The clipboard",
        clipboard,
        "ok",
        holds=lambda it: it["truncated"] and it["text"] == "Q" * 50_000,
    ),
    Case(
        "A name",
        on("name", 4001, "find", "--role", "button", "--first"),
        "ok",
        holds=lambda it: 3990 < it["name"].count("Q") <= 4000,
    ),
    Case(
        "A value",
        on("field", 4001, "find", "--role", "textarea", "--first"),
        "ok",
        holds=lambda it: 3990 < it["value"].count("Q") <= 4000,
    ),
    Case("A window's elements", on("labels", 20_001, "snapshot"), "ok", UNREAD, cpu=6),
    Case(
        "Its levels",
        on("levels", 101, "snapshot"),
        "ok",
        UNREAD,
        lambda it: "Level 100" in it["data"] and "Level 101" not in it["data"],
    ),
    Case("A search of them", on("levels", 101, "find", "--name", "Level 101"), "ok", UNREAD),
    Case("A list", on("rows", 200, "snapshot"), "ok", "unseen=", lambda it: "Item 0" in it["data"]),
    Case("A list for `find`, at its limit", sought_row(19_999), "ok", "Item 19998", cpu=5),
    Case("Past it", sought_row(20_000), "not_found", "over 20000"),
    Case("A field, at its limit", typed(4 * MIB - 1), "ok", holds=lambda it: it["verified"]),
    Case("Past it", typed(4 * MIB), "ok", "4194304", lambda it: not it["verified"]),
    Case("Refs", oldest_refs, "ref_expired", holds=lambda second: second == "ok"),
    Case(
        "Text to type",
        with_arguments("compute type", {"ref": "@e1", "text": "x" * (MIB + 1)}),
        BAD,
        "1048576",
    ),
    Case(
        "Text to copy",
        with_arguments("compute clipboard-write", {"text": "x" * (MIB + 1)}),
        BAD,
        "1048576",
    ),
    Case(
        "`wait`", with_arguments("compute wait", {"text": "a", "timeout": 300_001}), BAD, "300000"
    ),
    Case("A plan", lambda rig: rig.call("compute", "act", plan(*[PAUSE] * 21)), BAD, "20"),
    Case("An `@FILE`", given(16 * MIB + 1, "compute act @big"), OVER, "16 MiB"),
    Case(
        "A point",
        with_arguments("compute input", {"kind": "click", "x": 100_001, "y": 1}),
        BAD,
        "100000",
    ),
]

WAITS = [
    Case("A verb on the desktop", unanswered, LATE, "120s", waits=120),
    Case("An app's silence", frozen, "unresponsive", "5s", waits=5),
    Case(
        "Its showing typed text",
        on("entry", 1, "fill", "ab", "--role", "input"),
        "expectation_failed",
        "did not keep",
        waits=1.5,
    ),
    Case("`wait`", on("labels", 1, "wait", "--text", "never"), "timeout", "10s", waits=10),
    Case("Its first window", windowless, "timeout", "30s", waits=30),
]
