"""Every process below this one. As their subreaper it loses none, however they detach, and it
signals no other."""

import ctypes
import os
import select
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from measure import Command

PR_SET_CHILD_SUBREAPER = 36

# Says which call a process comes from.
MARKER = "SOAK_CALL"

# In seconds. Whatever takes longer than this has hung, on a machine of any speed.
PATIENCE = 120


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    group: int
    is_zombie: bool
    # Its own, and that of the children that it has waited for.
    cpu_seconds: float

    @staticmethod
    def read(pid: int) -> "Process | None":
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                fields = file.read().rpartition(b") ")[2].split()
        except OSError:
            return None
        seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return Process(pid, int(fields[1]), int(fields[2]), fields[0] == b"Z", seconds)

    def describe(self) -> str:
        with suppress(OSError):
            words = Path(f"/proc/{self.pid}/cmdline").read_text().replace("\0", " ").split()
            variables = Path(f"/proc/{self.pid}/environ").read_text(errors="replace").split("\0")
            origins = [it.partition("=")[2] for it in variables if it.startswith(f"{MARKER}=")]
            name = " ".join(Path(word).name[:24] for word in words[:2])
            return ", from ".join([name, *origins])
        return "a process that has since ended"


def descendants() -> list[Process]:
    children: dict[int, list[Process]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if process := Process.read(int(name)):
            children.setdefault(process.parent, []).append(process)
    found = children.pop(os.getpid(), [])
    for process in found:
        found.extend(children.pop(process.pid, []))
    return found


def footprint(pids: list[int]) -> tuple[float, int]:
    """Their anonymous memory in MB, which no other process affects, and their descriptors."""
    kilobytes = descriptors = 0
    for pid in pids:
        with suppress(OSError):
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            sizes = [line.split()[1] for line in lines if line.startswith(("RssAnon:", "VmSwap:"))]
            kilobytes += sum(map(int, sizes))
            descriptors += len(os.listdir(f"/proc/{pid}/fd"))
    return kilobytes * 1024 / 1e6, descriptors


class Handle:
    """A process itself, and not whichever has its id later."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.descriptor, number)

    def ends(self) -> bool:
        return bool(select.select([self.descriptor], [], [], PATIENCE)[0])


@contextmanager
def hold(pid: int) -> Iterator[Handle]:
    """Raises ProcessLookupError unless the process is a descendant."""
    descriptor = os.pidfd_open(pid)
    try:
        process = Process.read(pid)
        while process and process.parent != os.getpid():
            process = Process.read(process.parent)
        if not process:
            raise ProcessLookupError(f"{pid} is no process of the soak's")
        yield Handle(descriptor)
    finally:
        os.close(descriptor)


class Family:
    def __init__(self) -> None:
        if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise OSError(ctypes.get_errno(), "cannot become a subreaper")
        self.lock = threading.Lock()
        self.started: list[subprocess.Popen[bytes]] = []

    def start(self, command: Command, env: dict[str, str], stdin: int) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        with self.lock:
            process = subprocess.Popen(
                command, env=env, cwd=env["HOME"], stdin=stdin, stdout=pipe, stderr=pipe
            )
            self.started.append(process)
        return process

    def tend(self) -> list[Process]:
        """Collects the orphans that have ended, and gives all that there were."""
        found = descendants()
        with self.lock:
            self.started = [process for process in self.started if process.returncode is None]
            awaited = {process.pid for process in self.started}
            for process in found:
                if process.is_zombie and process.pid not in awaited:
                    with suppress(ChildProcessError):
                        os.waitpid(process.pid, os.WNOHANG)
        return found

    def living(self) -> list[Process]:
        return [process for process in self.tend() if not process.is_zombie]

    def cpu_seconds(self) -> float:
        return sum(os.times()[:4]) + sum(process.cpu_seconds for process in self.tend())

    def end_all(self) -> None:
        while living := self.living():
            for process in living:
                with suppress(ProcessLookupError), hold(process.pid) as handle:
                    handle.send(signal.SIGKILL)
                    handle.ends()
