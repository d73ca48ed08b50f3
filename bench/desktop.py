"""`compute snapshot` beside pyatspi, on a desktop of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from measure import Bench, Command, Figure, program

HERE = Path(__file__).resolve().parent
# Debian's own, which is the one that has pyatspi and GTK's bindings.
PYTHON = "/usr/bin/python3"
FORM = HERE.parent / "crates/helve/tests/apps/form.py"
NAME = re.compile(r'^ *@e\d+ \w+ ("(?:[^"\\]|\\.)*")', re.MULTILINE)


@contextmanager
def beside(bench: Bench, command: Command, *, speaks: bool = False) -> Iterator[str]:
    """Runs a program for a while. Of one that speaks, this awaits the first line and gives it."""
    with subprocess.Popen(
        command,
        env=bench.env,
        stdout=subprocess.PIPE if speaks else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            yield process.stdout.readline().decode().strip() if process.stdout else ""
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def await_success(bench: Bench, command: Command) -> None:
    for _ in range(300):
        if subprocess.run(command, env=bench.env, capture_output=True, check=False).returncode == 0:
            return
        time.sleep(0.1)
    sys.exit(f"failed: {' '.join(command)}")


@contextmanager
def desktop(bench: Bench) -> Iterator[Bench]:
    run = bench.folder / "run"
    run.mkdir(mode=0o700)
    settings = {"XDG_RUNTIME_DIR": str(run), "LANG": "C.UTF-8", "GSETTINGS_BACKEND": "memory"}
    bench = replace(bench, env=bench.env | settings)
    with ExitStack() as stack:

        def start(name: str, *args: str, speaks: bool = True) -> str:
            return stack.enter_context(beside(bench, [program(name), *args], speaks=speaks))

        bench.env["DISPLAY"] = ":" + start("Xvfb", "-displayfd", "1", "-noreset")
        bench.env["DBUS_SESSION_BUS_ADDRESS"] = start("dbus-daemon", "--session", "--print-address")
        start("/usr/libexec/at-spi-bus-launcher", "--launch-immediately", speaks=False)
        start("openbox", "--startup", "echo ready")
        bus = "org.freedesktop.DBus"
        ask = f"dbus-send --print-reply --dest={bus} / {bus}.GetNameOwner string:org.a11y.Bus"
        await_success(bench, ask.split())
        yield bench


def snapshots(
    bench: Bench, app: str, start: Command, what: str, rounds: int, target: float | None
) -> Iterator[Figure]:
    ours = [bench.helve, "compute", "snapshot", "--app", app]
    theirs = [PYTHON, str(HERE / "desktop_peer.py"), app]
    with beside(bench, start):
        await_success(
            bench, [bench.helve, "compute", "find", "--app", app, "--first", "--role", "window"]
        )
        # Neither may pay for the application's start.
        time.sleep(2)
        snapshot = json.loads(bench.output([*ours, "-f", "json"]))["data"]["data"]
        names, read = set(map(json.loads, NAME.findall(snapshot))), bench.output(theirs).decode()
        # helve names a control after its description, if it has no name.
        if sum(repr(name) in read for name in names) <= 0.8 * len(names):
            sys.exit(f"helve and pyatspi did not read the same elements of {app}")
        own, other = bench.medians(rounds, ours, theirs)
        name = f"`compute snapshot` of {what}"
        yield Figure(name, f"{own:.1f} ms", f"pyatspi {other:.1f} ms", own / other, target)
        yield Figure("its output", "", "", len(bench.output(ours)) / 1000, 50, " kB")


def figures(bench: Bench) -> Iterator[Figure]:
    if subprocess.run(
        [PYTHON, "-c", "import pyatspi"], capture_output=True, check=False
    ).returncode:
        sys.exit("python3-pyatspi is not installed")
    with desktop(bench) as seat:
        for app in ("galculator", "mousepad"):
            yield from snapshots(seat, app, [program(app)], app, 50, 0.5)
        # GTK says that every row is showing, so the two do not do the same work here.
        rows = "a list of 5,000 rows, all of which pyatspi reads"
        yield from snapshots(seat, "form", [PYTHON, str(FORM)], rows, 3, None)
