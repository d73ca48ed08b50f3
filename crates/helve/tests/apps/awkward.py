"""A GTK 3 application with what is easily worked wrongly: combo boxes, a bare dialog, a grab."""

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, GLib, Gtk

GLib.set_prgname("awkward")
window = Gtk.Window(title="Awkward")
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
window.add(box)


def add(name, widget):
    widget.get_accessible().set_name(name)
    box.add(widget)
    return widget


def warn(_):
    dialog = Gtk.MessageDialog(transient_for=window, modal=True, buttons=Gtk.ButtonsType.OK)
    dialog.run()
    dialog.destroy()


def seize(button):
    seat = Gdk.Display.get_default().get_default_seat()
    seat.grab(window.get_window(), Gdk.SeatCapabilities.KEYBOARD, True, None, None, None, None)
    button.get_accessible().set_name("Seized")


language = add("Language", Gtk.ComboBoxText())
for option in ["C", "C++", "c"]:
    language.append_text(option)
add("Search", Gtk.ComboBoxText.new_with_entry())
add("Volume", Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 10, 1))
add("Don't Save", Gtk.Button())
add("Warn", Gtk.Button()).connect("clicked", warn)
add("Seize", Gtk.Button()).connect("clicked", seize)

window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
