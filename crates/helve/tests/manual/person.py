"""Runs COMMAND on a terminal. Once that has shown WORDS, presses KEYS until the command ends."""

import contextlib
import itertools
import os
import pty
import select
import sys
import termios

words, keys, command = (os.fsencode(argument) for argument in sys.argv[1:])
child, terminal = pty.fork()
if child == 0:
    os.execlp("env", "env", "TERM=xterm", "bash", "-c", b"stty rows 40 cols 100; " + command)

screen, widths = b"", itertools.cycle([101, 100])
# Reading fails, rather than ends, once the other side has closed.
with contextlib.suppress(OSError):
    while True:
        if select.select([terminal], [], [], 0.2)[0]:
            screen += os.read(terminal, 4096)
        elif words in screen:
            os.write(terminal, keys)
        else:
            # A word that is streamed may be drawn in pieces. A new size has it drawn whole.
            termios.tcsetwinsize(terminal, (40, next(widths)))
sys.stdout.buffer.write(screen)
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
sys.exit(status if words in screen else f"It never showed {words!r}.")
