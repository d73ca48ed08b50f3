"""A GTK 4 application that greets, with both of that toolkit's ways to hide a password."""

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk

GLib.set_prgname("four")
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)


def add(widget, name=None):
    if name:
        widget.update_property([Gtk.AccessibleProperty.LABEL], [name])
    box.append(widget)
    return widget


name = add(Gtk.Entry(), "Name")
add(Gtk.PasswordEntry(text="hunter22"), "Password")
add(Gtk.Entry(visibility=False, text="hunter23"), "PIN")
add(Gtk.Entry(editable=False, text="fixed"), "Serial")
add(Gtk.CheckButton(label="Agree"))
add(Gtk.Button(label="Off", sensitive=False))
greeting = add(Gtk.Label(label="Nobody"))
greet = add(Gtk.Button(label="Greet"))
greet.connect("clicked", lambda _: greeting.set_text(f"Hello, {name.get_text()}"))

Gtk.Window(title="Four", child=box).present()
GLib.MainLoop().run()
