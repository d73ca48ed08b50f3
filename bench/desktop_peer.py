"""What `helve compute snapshot` reads of an application, read with pyatspi: a line an element."""

import sys
from typing import Any

import pyatspi

FIELDS = (pyatspi.ROLE_TEXT, pyatspi.ROLE_ENTRY, pyatspi.ROLE_SPIN_BUTTON)


def show(element: Any) -> None:
    states = element.getState()
    if not (states.contains(pyatspi.STATE_SHOWING) and states.contains(pyatspi.STATE_VISIBLE)):
        return
    role = element.getRole()
    value = element.queryText().getText(0, -1) if role in FIELDS else ""
    bounds = element.queryComponent().getExtents(pyatspi.DESKTOP_COORDS)
    print(int(role), repr(element.name), repr(value), bounds, *map(int, states.getStates()))
    for child in element:
        show(child)


for app in pyatspi.Registry.getDesktop(0):
    if app.name.lower() == sys.argv[1]:
        for window in app:
            show(window)
