"""A GTK 3 application with as much of one thing as it is told.

usage: outsized.py KIND COUNT
"""

import sys
from collections.abc import Callable

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk

# More children than this would count as a long list.
PILE = 100


def pile(widgets: list[Gtk.Widget]) -> Gtk.Widget:
    """They lie on one another, so that all are in view."""
    if len(widgets) > PILE:
        widgets = [pile(widgets[at : at + PILE]) for at in range(0, len(widgets), PILE)]
    fixed = Gtk.Fixed()
    for widget in widgets:
        fixed.put(widget, 0, 0)
    return fixed


def named(name: str, widget: Gtk.Widget) -> Gtk.Widget:
    widget.get_accessible().set_name(name)
    return widget


def labels(count: int) -> Gtk.Widget:
    return pile([Gtk.Label(label=f"Item {n}") for n in range(count)])


def levels(count: int) -> Gtk.Widget:
    inner = Gtk.Label(label=f"Level {count}")
    for level in range(count - 1, 0, -1):
        inner = named(f"Level {level}", pile([inner]))
    return inner


def rows(count: int) -> Gtk.Widget:
    store = Gtk.ListStore(str)
    for n in range(count):
        store.append([f"Item {n}"])
    table = Gtk.TreeView(model=store, headers_visible=False)
    table.append_column(Gtk.TreeViewColumn("Rows", Gtk.CellRendererText(), text=0))
    return Gtk.ScrolledWindow(child=table)


def field(count: int) -> Gtk.Widget:
    view = Gtk.TextView()
    view.get_buffer().set_text((("Q" * 4095 + "\n") * (count // 4096)).ljust(count, "Q"))
    return Gtk.ScrolledWindow(child=view)


KINDS: dict[str, Callable[[int], list[Gtk.Widget]]] = {
    "labels": lambda count: [labels(count)],
    "windows": lambda count: [labels(399) for _ in range(count)],
    "levels": lambda count: [levels(count)],
    "rows": lambda count: [rows(count)],
    "field": lambda count: [field(count)],
    "entry": lambda count: [Gtk.Entry(max_length=count)],
    "name": lambda count: [named("Q" * count, Gtk.Button())],
}


def main() -> None:
    GLib.set_prgname("outsized")
    for number, content in enumerate(KINDS[sys.argv[1]](int(sys.argv[2]))):
        Gtk.Window(title=f"Window {number}", child=content).show_all()
    GLib.idle_add(lambda: print("shown", flush=True))
    Gtk.main()


if __name__ == "__main__":
    main()
