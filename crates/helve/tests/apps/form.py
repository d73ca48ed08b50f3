"""A GTK 3 application with a control of each awkward kind, and a list of 5,000 rows."""

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk

GLib.set_prgname("form")
window = Gtk.Window(title="Form", default_width=400, default_height=700)
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
window.add(box)
status = Gtk.Label(label="Pressed:")
box.add(status)


def field(name, **properties):
    entry = Gtk.Entry(**properties)
    entry.get_accessible().set_name(name)
    box.add(entry)


def button(name, then=lambda _: None, parent=box, **properties):
    """Each press is listed in the status line."""
    widget = Gtk.Button(label=name, **properties)
    widget.connect("clicked", lambda _: status.set_text(f"{status.get_text()} {name}"))
    widget.connect("clicked", then)
    parent.add(widget)
    widget.show()


def replace(widget):
    widget.destroy()
    button("Successor")


def open_window(title, **properties):
    other = Gtk.Window(title=title, transient_for=window, **properties)
    button("Dismiss", lambda _: other.destroy(), other)
    other.show()


field("Name")
field("Password", visibility=False, text="hunter22")
field("Serial", editable=False, text="fixed")
field("Code", max_length=3)
box.add(Gtk.CheckButton(label="Agree"))
button("Go")
button("Off", sensitive=False)
button("Vanish", replace)
button("More", lambda _: open_window("Extra"))
button("Ask", lambda _: open_window("Question", modal=True))

rows = Gtk.ListStore(str)
for number in range(5000):
    rows.append([f"row {number}"])
table = Gtk.TreeView(model=rows)
table.append_column(Gtk.TreeViewColumn("Rows", Gtk.CellRendererText(), text=0))
box.add(Gtk.ScrolledWindow(child=table, vexpand=True))

window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
