"""A real Linux desktop: Xvfb, a private session bus, and dunst."""

import json
import os
import re
import subprocess

from tests.rigs import programs
from tests.rigs.waiting import until

# No service folders, so that nothing starts by itself.
_BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={}</listen><policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"""
_DUNST_CONFIG = """[global]
font = DejaVu Sans 11
markup = full
width = 440
offset = 16x16
padding = 12
horizontal_padding = 14
corner_radius = 8
frame_width = 1
icon_position = off
show_indicators = no
stack_duplicates = false
dmenu = {menu}
mouse_left_click = do_action, close_current
[urgency_normal]
background = "#f4f4f6"
foreground = "#1d1d1f"
frame_color = "#b0b0b8"
timeout = 0
[urgency_critical]
background = "#fff4e0"
foreground = "#1d1d1f"
frame_color = "#e09020"
timeout = 0
"""
_MENU = """#!/bin/sh
PATH=/usr/bin:/bin; cd {root}; cat >offered
[ -e choice ] && grep -F -m1 -f choice offered && rm choice
mv offered menu
"""


def start_bus(machine):
    socket, config = machine.root / "bus", machine.root / "bus.conf"
    socket.unlink(missing_ok=True)
    config.write_text(_BUS_CONFIG.format(socket))
    process = machine.start(programs.debian("dbus-daemon", "dbus"), "--nofork", f"--config-file={config}")
    until(socket.exists)
    machine.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={socket}"
    return process


def start_display(machine, size="1000x560"):
    xvfb = programs.debian("Xvfb", "xvfb", "fonts-dejavu-core")
    number, writable = os.pipe()
    screen = ("-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset")
    machine.start(xvfb, "-displayfd", str(writable), *screen, pass_fds=[writable], stderr=subprocess.DEVNULL)
    os.close(writable)
    with open(number) as pipe:
        machine.env["DISPLAY"] = ":" + pipe.readline().strip()


class Desktop:
    """Adds DISPLAY and the bus to the machine's environment."""

    def __init__(self, machine, size="1000x560"):
        self.machine = machine
        for program, package in (("dbus-send", "dbus"), ("dunst", "dunst"), ("dunstctl", "dunst")):
            machine.provide(programs.debian(program, package))
        for program in ("awk", "sed", "grep", "cut"):  # dunstctl is a shell script
            machine.provide(programs.debian(program, "coreutils"))

        start_display(machine, size)
        machine.script("dunst-menu", _MENU.format(root=machine.root))
        (machine.root / "dunstrc").write_text(_DUNST_CONFIG.format(menu=machine.bin / "dunst-menu"))
        self.bus = start_bus(machine)
        self.start_daemon()

    def start_daemon(self):
        with (self.machine.root / "dunst.out").open("a") as out:
            command = ("dunst", "-print", "-config", self.machine.root / "dunstrc")
            self.daemon = self.machine.start(*command, stdout=out, stderr=subprocess.DEVNULL)
        until(lambda: self.control("is-paused") == "false")

    def control(self, *arguments):
        return self.machine.execute("dunstctl", *arguments).stdout.strip()

    def displayed(self):
        return int(self.control("count", "displayed"))

    def stop_daemon(self):
        self.daemon.kill()
        self.daemon.wait()

    def given(self, field):
        """A field of every banner that dunst was ever given, in order."""
        lines = (self.machine.root / "dunst.out").read_text().splitlines()
        values = (line.partition(": ")[2] for line in lines if line.startswith(f"\t{field}: "))
        return [value[1:-1] if value.startswith("'") else value for value in values]

    def titles(self):
        return self.given("summary")

    def click(self):
        """Clicks the topmost banner with the mouse."""
        xdotool = programs.debian("xdotool")
        window = until(lambda: self.machine.execute(xdotool, "search", "--onlyvisible", "--class", "Dunst").stdout)
        self.machine.execute(xdotool, "mousemove", "--window", window.strip(), "60", "20", "click", "1")

    def close_latest(self):
        """Closes the banner that came last, as a person might."""
        self.displayed()  # by its reply, dunst has taken in all that was sent before
        name = "org.freedesktop.Notifications"
        call = (f"--dest={name}", "/org/freedesktop/Notifications", f"{name}.CloseNotification")
        for number in self.given("id")[-1:]:
            self.machine.execute("dbus-send", "--session", "--print-reply", *call, f"uint32:{number}")

    def labels(self):
        """The actions of the banners that are up, as dunst's menu offers them."""
        (menu := self.machine.root / "menu").unlink(missing_ok=True)
        until(lambda: menu.exists() or self.control("context"))  # it opens none while the last is still closing
        return re.findall(r"^#(.*?) \(", menu.read_text(), re.MULTILINE)

    def press(self, label):
        """Presses a button, which dunst offers in a menu. The first banner that has it gets the press."""
        (self.machine.root / "choice").write_text(f"#{label} (")
        until(lambda: not (self.machine.root / "choice").exists() or self.control("context"))

    def closed(self):
        """The banners that are gone, latest first."""
        self.machine.provide(programs.debian("busctl", "systemd"))  # dunstctl asks the private bus with it
        return [
            {name: field["data"] for name, field in each.items()}
            for each in json.loads(self.control("history"))["data"][0]
        ]

    def screenshot(self, path):
        self.machine.execute(programs.debian("import", "imagemagick"), "-window", "root", path)
