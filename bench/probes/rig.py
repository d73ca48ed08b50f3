"""A scratch home in which helve runs under caps, and what a case holds the outcome to."""

import json
import os
import resource
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Bench, program

from . import wire

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
MEMORY_CAP, TIME_CAP = 2 * GIB, 150


@dataclass(frozen=True)
class Outcome:
    """`code` is `ok`, an error's code, or a status such as `exit 2` or `HTTP 413`."""

    code: str
    text: str
    data: Any
    cpu: float
    mb: float
    wall: float


def read_reply(status: int, out: str, err: str) -> tuple[str, Any]:
    code = f"exit {status}" if status else "ok"
    try:
        # A failure's envelope may follow an instruction.
        reply = json.loads(err[err.find("{\n") :] if status and "{\n" in err else out or err)
    except ValueError:
        return code, None
    if not (isinstance(reply, dict) and "ok" in reply):
        return code, reply
    return (code, reply["data"]) if reply["ok"] else (reply["error"]["code"], reply["error"])


def usage(pid: int) -> tuple[float, float]:
    """The processor time and the peak MB of a process that is running."""
    threads = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return (int(threads[11]) + int(threads[12])) / os.sysconf("SC_CLK_TCK"), int(peak) * KIB / 1e6


class Rig(ExitStack):
    """Paths are relative to the working folder, which has helve's home in `../home`."""

    def __init__(self, binary: str, waits: float = 0) -> None:
        super().__init__()
        self.time_cap = waits + TIME_CAP
        root = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="helve-limits-")))
        self.home, self.work = root / "home", root / "work"
        self.work.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "HELVE_HOME": str(self.home)}
        self.env["HELVE_ALLOW_LOCAL"] = "1"
        self.bench = Bench(binary, root, self.env)

    @contextmanager
    def deadline(self, stop: Callable[[], object]) -> Iterator[None]:
        timer = threading.Timer(self.time_cap, stop)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def confine(self, process: subprocess.Popen[bytes]) -> None:
        """Puts a process under the caps, and ends it with the rig."""
        self.enter_context(process)
        self.callback(process.kill)
        self.enter_context(self.deadline(process.kill))
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, resource.RLIM_INFINITY))

    def write(self, name: str | Path, content: object, mode: int = 0o600) -> str:
        """Content that is neither text nor bytes is written as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, separators=(",", ":"))
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return str(path)

    def sparse(self, name: str | Path, size: int) -> str:
        path = self.write(name, "")
        os.truncate(path, size)
        return path

    def serve(self, answer: wire.Answer) -> str:
        return self.enter_context(wire.origin(answer))

    def host(self, body: str | bytes, kind: str = wire.JSON) -> str:
        reply = wire.whole(body, kind=kind)
        return self.serve(lambda _: reply)

    def run(self, *words: str, stdin: str | int = os.devnull, is_capped: bool = True) -> Outcome:
        """`stdin` is a path or a descriptor, which is closed."""
        out, err, peak = (self.bench.folder / name for name in ("out", "err", "peak"))
        # A child's peak starts at its parent's size, so a small program must be the parent.
        line = [program("time"), "-f", "%M", "-o", str(peak), self.bench.helve, *words]
        cap = [program("prlimit"), f"--data={MEMORY_CAP}", "--core=0"] if is_capped else []
        began = time.perf_counter()
        with open(stdin, "rb") as source, out.open("wb") as stdout, err.open("wb") as stderr:
            child = subprocess.Popen(
                cap + line,
                cwd=self.work,
                env=self.env,
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        with self.deadline(lambda: os.killpg(child.pid, signal.SIGKILL)):
            _, status, spent = os.wait4(child.pid, 0)
        child.returncode, wall = os.waitstatus_to_exitcode(status), time.perf_counter() - began
        texts = [path.read_text(errors="replace") for path in (out, err)]
        code, data = read_reply(child.returncode, *texts)
        kib = spent.ru_maxrss
        with suppress(IndexError):
            kib = int(peak.read_text().split()[-1])
        cpu = spent.ru_utime + spent.ru_stime
        return Outcome(code, "".join(texts), data, cpu, kib * KIB / 1e6, wall)

    def call(self, *words: str, stdin: str | int = os.devnull) -> Outcome:
        return self.run("-f", "json", *words, stdin=stdin)

    def prepare(self, *words: str) -> Outcome:
        """A call that a case rests on."""
        return succeeded(self.call(*words))

    def install(self, *steps: object, **keys: object) -> None:
        """Makes these steps the adapter `t op`."""
        adapter = {"helve": 1, "operation_effect": "read", "pipeline": steps} | keys
        self.write(self.home / "adapters/t/op.yaml", adapter)

    def pipeline(self, *steps: object, flags: str = "", **keys: object) -> Outcome:
        self.install(*steps, **keys)
        return self.call("t", "op", *flags.split())


def succeeded(outcome: Outcome) -> Outcome:
    if outcome.code != "ok":
        raise RuntimeError(f"{outcome.code}: {outcome.text[:400]}")
    return outcome


Act = Callable[[Rig], Outcome]


def beside(file: str, size: int, line: str) -> Act:
    """A command, with a file of zeros in helve's home."""

    def act(rig: Rig) -> Outcome:
        rig.install({"set": {}})
        rig.sparse(rig.home / file, size)
        return rig.call(*line.split())

    return act


def given(size: int, line: str) -> Act:
    """A command, with a file of zeros called `big`."""
    return beside("../work/big", size, line)


@dataclass(frozen=True)
class Case:
    """An input just past a limit. The outcome has `code`, says `words`, and makes `holds` true.

    It takes at most `cpu` seconds of processor time and `mb` of memory. If the limit is a
    time, it comes no sooner than `waits` seconds, and at most ten later.
    """

    name: str
    act: Act
    code: str
    words: str = ""
    holds: Callable[[Any], bool] = lambda _: True
    cpu: float = 1
    mb: float = 100
    waits: float = 0

    def fault(self, outcome: Outcome) -> str | None:
        said = " ".join(outcome.text[:600].split())
        if outcome.code != self.code:
            return f"it should be {self.code}: {said}"
        if self.words not in outcome.text:
            return f"it should say `{self.words}`: {said}"
        if not self.holds(outcome.data):
            return f"its result is not the documented one: {said}"
        if outcome.cpu > self.cpu or outcome.mb > self.mb:
            return f"it should take at most {self.cpu} s and {self.mb} MB"
        if self.waits and not self.waits <= outcome.wall <= self.waits + 10:
            return f"it came after {outcome.wall:.1f} s, not {self.waits}"
        return None
