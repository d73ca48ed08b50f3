"""The limits of what a browser session keeps, of its connections, and of its providers."""

import json
import os
import signal
import socket
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from measure import program

from . import wire
from .calls import OVER
from .pages import Session, on, plan
from .rig import GIB, KIB, MIB, Act, Case, Outcome, Rig, succeeded, usage

HAR, GONE = "a.har", "session_unavailable"
ATTACHED = "Content-Disposition: attachment"


class Recorded(Session):
    flags = ("--har", HAR)

    def stop(self) -> Outcome:
        """The cost is that of the session's whole life, which ends in writing the file."""
        with ThreadPoolExecutor() as pool:
            cpu, mb = usage(self.pid)
            stopping = pool.submit(self.rig.call, "browser", "session", "stop", "s")
            with suppress(OSError, IndexError):
                while not stopping.done():
                    cpu, mb = usage(self.pid)
                    time.sleep(0.01)
        return replace(stopping.result(), cpu=cpu, mb=mb)


def entries(rig: Rig) -> Any:
    return json.loads((rig.work / HAR).read_bytes())["log"]["entries"]


def fetch_sizes(session: Session, sizes: list[int]) -> None:
    """Has a page fetch replies of these sizes, and leaves it, so that Chromium forgets them."""

    def answer(request: wire.Request) -> Iterable[bytes]:
        return wire.whole("Q" * request.number, kind="text/plain")

    succeeded(session.verb("open", session.rig.serve(answer)))
    for size in sizes:
        succeeded(session.verb("eval", f"(await (await fetch('/{size}')).text()).length"))
    succeeded(session.verb("open", "about:blank"))


def bodies(rig: Rig) -> list[int]:
    """How much the file has of each reply of `fetch_sizes`."""
    fetched = (it for it in entries(rig) if it["request"]["url"][-1].isdigit())
    return [it["response"]["content"].get("text", "").count("Q") for it in fetched]


def recorded_bodies(rig: Rig) -> Outcome:
    session = Recorded(rig)
    fetch_sizes(session, [4 * MIB] * 32 + [1])
    return replace(session.stop(), data=bodies(rig))


def recorded_requests(rig: Rig) -> Outcome:
    """The page is the first of 50,001. The rest are images that it forbids, which cost least."""
    policy = """<meta http-equiv=Content-Security-Policy content="img-src 'none'">"""
    session = Recorded(rig)
    session.show(f"{policy}<script>let n = 0</script>")
    images = "Array.from({length: 1000}, () => Object.assign(new Image, {src: ++n}).decode())"
    for _ in range(50):
        succeeded(session.verb("eval", f"void await Promise.allSettled({images})"))
    return replace(session.stop(), data=[it["request"]["url"] for it in entries(rig)])


def kept_replies(*sizes: int) -> Act:
    """`learn` reads what `network --har` saves."""

    def act(rig: Rig) -> Outcome:
        session = Session(rig)
        fetch_sizes(session, list(sizes))
        return replace(session.verb("network", "--har", HAR), data=bodies(rig))

    return act


def many_steps(rig: Rig) -> Outcome:
    """The page's opening is the first of 501."""
    session = Session(rig).show("")
    succeeded(session.verb("press", "b"))
    for repeat in (100, 100, 100, 100, 99):
        session.verb("act", plan({"type": "key", "text": "a", "repeat": repeat}))
    return session.verb("steps")


def many_downloads(rig: Rig) -> Outcome:
    """The first two end last. The data is the files that got their names."""
    others_ended = threading.Event()
    rig.callback(others_ended.set)

    def answer(request: wire.Request) -> Iterable[bytes]:
        yield wire.head("Content-Length: 2", ATTACHED, kind="application/zip") + b"Q"
        if request.number < 2:
            others_ended.wait()
        yield b"Q"

    session, url = Session(rig), rig.serve(answer)
    for n in range(101):
        succeeded(session.verb("open" if n < 2 else "download", f"{url}/{n}"))
    others_ended.set()
    folder = rig.home / "browser/downloads/s"
    for _ in range(100):
        if not any(folder.glob("*.crdownload")):
            break
        time.sleep(0.1)
    return replace(session.verb("url"), data={path.stem for path in folder.iterdir()})


def huge_download(rig: Rig) -> Outcome:
    """Only bytes that have come are counted, so Chromium's count is raised to spare the disk."""
    raising = f"""sed -uzE 's/("receivedBytes":)[1-9][0-9.]*/\\1{10 * GIB + 1}/'"""
    script = f'#!/bin/bash\nexec {program("chromium")} "$@" 4> >({raising} >&4)'
    rig.env["HELVE_BROWSER_PATH"] = rig.write("browser", script, 0o700)
    url = rig.serve(lambda _: [wire.head(ATTACHED, kind="application/zip"), bytes(MIB)])
    outcome = Session(rig).verb("download", url)
    time.sleep(2)
    return replace(outcome, data=os.listdir(rig.home / "browser/downloads/s"))


def long_requests(rig: Rig) -> Outcome:
    """The data says whether a session answers the longest message, and one a byte longer."""
    session = Session(rig)
    address = json.loads((rig.home / "browser/sessions/s.json").read_text())["socket"]

    def is_answered(size: int) -> bool:
        with socket.socket(socket.AF_UNIX) as line, suppress(ConnectionError):
            line.settimeout(60)
            line.connect(address)
            line.recv(KIB)
            line.sendall(b'"leave"\0'.rjust(size))
            return bool(line.recv(KIB))
        return False

    answers = [is_answered(512 * MIB), is_answered(512 * MIB + 1)]
    return replace(session.verb("url"), data=answers, cpu=usage(session.pid)[0])


def stopped(rig: Rig) -> Outcome:
    session = Session(rig)
    rig.callback(os.kill, session.pid, signal.SIGCONT)
    os.kill(session.pid, signal.SIGSTOP)
    return session.verb("url")


def kernel(answer: wire.Answer) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.env |= {"KERNEL_API_KEY": "mock-key", "KERNEL_BASE_URL": rig.serve(answer)}
        return rig.call("browser", "url", "--provider", "kernel")

    return act


def webdriver(answer: wire.Answer) -> Act:
    return lambda rig: rig.call("browser", "url", "--webdriver", rig.serve(answer))


def long_reply(_: wire.Request) -> Iterable[bytes]:
    return wire.whole("{}".ljust(8 * MIB + 1))


# Its head counts towards the 1 MiB.
REPLY = MIB - KIB

CASES = [
    Case("Kernel's reply", kernel(long_reply), GONE, "8 MiB"),
    Case("WebDriver's reply", webdriver(long_reply), GONE, "8 MiB"),
    Case(
        "A message from the browser",
        # JSON takes six bytes for this character.
        on("", ["eval", f"'\\x01'.repeat({512 * MIB // 6 + 1})"]),
        GONE,
        "512 MiB",
        cpu=4,
        mb=600,
    ),
    Case(
        "A message to a session",
        long_requests,
        "ok",
        holds=lambda it: it == [True, False],
        cpu=4,
        mb=600,
    ),
    Case(
        "Requests for `--har`",
        recorded_requests,
        "ok",
        holds=lambda urls: (
            [url.split("/")[-1] for url in urls] == [str(n + 1) for n in range(50_000)]
        ),
        cpu=10,
        mb=600,
    ),
    Case(
        "Bodies for `--har`",
        recorded_bodies,
        "ok",
        holds=lambda it: it == [4 * MIB] * 32 + [0],
        cpu=3,
        mb=600,
    ),
    Case(
        "A reply for `learn`", kept_replies(MIB + 1, REPLY), "ok", holds=lambda it: it == [0, REPLY]
    ),
    Case(
        "All replies for `learn`",
        kept_replies(*[REPLY] * 18),
        "ok",
        holds=lambda it: it == [REPLY] * 17 + [0],
    ),
    Case(
        "A session's steps",
        many_steps,
        "ok",
        holds=lambda steps: [it["step"][-1] for it in steps] == ["b"] + ["a"] * 499,
    ),
    Case(
        "Downloads that 99 others overtake",
        many_downloads,
        "ok",
        holds=lambda names: names == {str(n) for n in range(101)},
    ),
    Case("A download's size", huge_download, OVER, "10 GiB", lambda files: not files),
]

WAITS = [
    Case("A session's answer", stopped, GONE, "15s", waits=15),
    Case("Kernel's answer", kernel(wire.silence), GONE, "60s", waits=60),
    Case("WebDriver's answer", webdriver(wire.silence), GONE, "60s", waits=60),
]
