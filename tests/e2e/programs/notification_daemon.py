"""notification_daemon.py BUTTON: prints each notification as JSON, and presses that button."""
import json
import sys

import dbus
import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

NAME = "org.freedesktop.Notifications"


class Daemon(dbus.service.Object):
    @dbus.service.method(NAME, out_signature="as")
    def GetCapabilities(self):
        return ["actions", "body", "body-markup"]

    @dbus.service.method(NAME, out_signature="ssss")
    def GetServerInformation(self):
        return "test", "test", "1", "1.2"

    @dbus.service.method(NAME, in_signature="susssasa{sv}i", out_signature="u")
    def Notify(self, app, replaces, icon, summary, body, actions, hints, timeout):
        buttons = dict(zip(actions[1::2], actions[::2]))
        print(json.dumps({"summary": summary, "body": body}), flush=True)
        GLib.idle_add(self.press, buttons[sys.argv[1]])
        return 1

    @dbus.service.method(NAME, in_signature="u")
    def CloseNotification(self, number):
        self.NotificationClosed(number, 3)

    @dbus.service.signal(NAME, signature="us")
    def ActionInvoked(self, number, action):
        pass

    @dbus.service.signal(NAME, signature="uu")
    def NotificationClosed(self, number, reason):
        pass

    def press(self, action):
        self.ActionInvoked(1, action)


bus = dbus.SessionBus(mainloop=DBusGMainLoop())
daemon = Daemon(dbus.service.BusName(NAME, bus), "/org/freedesktop/Notifications")
print("ready", flush=True)
GLib.MainLoop().run()
