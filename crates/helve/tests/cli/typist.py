"""Types at a shell on a terminal, and prints the line that its tabs have made.

Arguments: the shell, a line that sets it up, and the keys.
"""

import os
import pty
import select
import signal
import sys
import time
from pathlib import Path

shell, set_up, keys = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    os.execvpe(shell.split()[0], shell.split(), os.environ | {"TERM": "xterm"})


def enter(line, made):
    os.write(terminal, f"{line} >{made}; touch {made}.done\r".encode())
    screen, end = b"", time.monotonic() + 60
    while not Path(f"{made}.done").exists():
        assert time.monotonic() < end, screen
        if select.select([terminal], [], [], 0.05)[0]:
            screen += os.read(terminal, 65536)


try:
    enter(f"{set_up}; true", "ready")
    # Ctrl-A and Ctrl-E go to the start and the end of the line.
    enter(f"{keys}\x01echo \x05", "line")
    print(Path("line").read_text(), end="")
finally:
    os.kill(child, signal.SIGKILL)
