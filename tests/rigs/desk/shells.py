"""Real desktops other than dunst's, each with its own notification daemon: GNOME, KDE, Xfce, and mako under sway."""

import os
import re
import subprocess
from pathlib import Path

from tests.rigs import programs
from tests.rigs.desk.desktop import start_bus, start_display
from tests.rigs.waiting import until

_QUIET = {"stderr": subprocess.DEVNULL}


class Shell:
    """Adds its display and bus to the machine's environment. What it holds is read off the bus."""

    contrast = ("-colorspace", "Gray", "-threshold", "60%", "-negate")  # for white text

    def __init__(self, machine):
        self.machine = machine
        (machine.root / "run").mkdir(mode=0o700)
        machine.env |= {
            "XDG_RUNTIME_DIR": str(machine.root / "run"),
            "NO_AT_BRIDGE": "1",
            "GSETTINGS_BACKEND": "keyfile",
        }
        start_bus(machine)
        with (machine.root / "bus.log").open("w") as log:
            machine.start(programs.debian("dbus-monitor", "dbus"), stdout=log)
        self.start()
        ask = ("--print-reply", "--dest=org.freedesktop.Notifications", "/org/freedesktop/Notifications")
        send = programs.debian("dbus-send", "dbus")
        until(lambda: machine.execute(send, *ask, "org.freedesktop.Notifications.GetCapabilities").returncode == 0, 120)

    def held(self):
        """The text of each Notify call whose notification the daemon has not closed."""
        calls, held = {}, {}
        for message in re.split(r"\n(?=method |signal |error )", (self.machine.root / "bus.log").read_text()):
            number = re.search(r"\n +uint32 (\d+)", message)
            reply = re.match(r"method return .*destination=(\S+) .*reply_serial=(\d+)", message)
            if call := re.match(r"method call .*sender=(\S+) .* serial=(\d+) .*member=Notify\n", message):
                calls[call.groups()] = message
            elif reply and number and reply.groups() in calls:
                held[number[1]] = calls.pop(reply.groups())
            elif number and re.match("signal .*member=NotificationClosed", message):
                held.pop(number[1], None)
        return list(held.values())

    def xdotool(self, *arguments):
        return self.machine.execute(programs.debian("xdotool"), *map(str, arguments)).stdout

    def capture(self, path):
        self.machine.execute(programs.debian("import", "imagemagick"), "-window", "root", path)

    def words(self, picture="latest"):
        """Maps each word on the screen to where it is. With SCREENSHOTS set, the picture stays in that folder."""
        path = Path(os.environ.get("SCREENSHOTS", self.machine.root), f"{type(self).__name__.lower()}-{picture}.png")
        large = self.machine.root / "large.png"
        self.capture(path)
        self.machine.execute(programs.debian("convert", "imagemagick"), path, "-resize", "200%", *self.contrast, large)
        tesseract = programs.debian("tesseract", "tesseract-ocr", "tesseract-ocr-eng")
        table = self.machine.execute(tesseract, large, "-", "--psm", "11", "tsv", env={"OMP_THREAD_LIMIT": "1"}).stdout
        rows = (line.split("\t") for line in table.splitlines()[1:])
        return {row[11].strip(":,"): (int(row[6]) // 2 + 5, int(row[7]) // 2 + 5) for row in rows if row[11].strip()}

    def shows(self, *words, picture="latest"):
        """Waits until all the words can be read at once, and returns what `words` does."""
        return until(lambda: set(words) <= (read := self.words(picture)).keys() and read, 60, self.words)


class Gnome(Shell):
    def start(self):
        shell = programs.debian("gnome-shell", "gnome-shell", "gjs", "fonts-cantarell")
        machine, log = self.machine, self.machine.root / "shell.log"
        start_display(machine, "1100x800")
        machine.provide(programs.debian("gsettings", "libglib2.0-bin"))
        machine.execute("gsettings", "set", "org.gnome.shell", "welcome-dialog-last-shown-version", "999")
        session = {"XDG_SESSION_TYPE": "x11", "XDG_CURRENT_DESKTOP": "GNOME", "PATH": programs.SYSTEM_PATH}
        session["DBUS_SYSTEM_BUS_ADDRESS"] = machine.env["DBUS_SESSION_BUS_ADDRESS"]  # never this machine's own
        with log.open("w") as errors:
            machine.start(shell, "--x11", "--sm-disable", env=session, stderr=errors)
        until(lambda: "GNOME Shell started" in log.read_text(), 180, log.read_text)
        machine.start(programs.debian("gjs"), "/usr/share/gnome-shell/org.gnome.Shell.Notifications", **_QUIET)
        self.xdotool("key", "Escape", "mousemove", 10, 600)  # it starts in the overview


class Xfce(Shell):
    contrast = ("-colorspace", "Gray", "-threshold", "55%")

    def start(self):
        programs.debian("xfce4-notifyd-config", "xfce4-notifyd", "xfconf")
        start_display(self.machine, "1100x800")
        self.machine.provide(programs.debian("xfconf-query", "xfconf"))
        self.machine.start(next(Path("/usr/lib").glob("*/xfce4/xfconf/xfconfd")), **_QUIET)
        until(lambda: self.machine.execute("xfconf-query", "-l").returncode == 0)
        self.machine.start(next(Path("/usr/lib").glob("*/xfce4/notifyd/xfce4-notifyd")), **_QUIET)

    def set_quiet(self, word):
        setting = ("-c", "xfce4-notifyd", "-p", "/do-not-disturb", "--create", "-t", "bool")
        assert self.machine.execute("xfconf-query", *setting, "-s", word).returncode == 0


class Plasma(Shell):
    contrast = Xfce.contrast
    popup_seconds = 600  # Plasma's own five are too few to read a picture in

    def start(self):
        shell = programs.debian("plasmashell", "plasma-workspace", "plasma-desktop", "kwin-x11")
        machine = self.machine
        start_display(machine, "1100x800")
        machine.write(".config/plasmanotifyrc", f"[Notifications]\nPopupTimeout={self.popup_seconds * 1000}\n")
        session = {"XDG_CURRENT_DESKTOP": "KDE", "KDE_FULL_SESSION": "true", "PATH": programs.SYSTEM_PATH}
        session |= {"QT_QUICK_BACKEND": "software", "KWIN_COMPOSE": "N"}
        session["DBUS_SYSTEM_BUS_ADDRESS"] = machine.env["DBUS_SESSION_BUS_ADDRESS"]  # never this machine's own
        activities = next(Path("/usr/lib").glob("*/libexec/kactivitymanagerd"))
        for program in (programs.debian("kwin_x11", "kwin-x11"), activities, shell):
            machine.start(program, env=session, stdout=subprocess.DEVNULL, **_QUIET)


class Mako(Shell):
    def start(self):
        machine = self.machine
        (machine.root / "sway.conf").write_text("xwayland disable\noutput * resolution 1100x800\n")
        headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
        not_root = (programs.debian("unshare", "util-linux"), "--map-user=1000", "--map-group=1000")  # or sway refuses
        machine.start(*not_root, programs.debian("sway"), "-c", machine.root / "sway.conf", env=headless, **_QUIET)
        machine.env["WAYLAND_DISPLAY"] = until(lambda: next(machine.root.glob("run/wayland-?"), None), 60).name
        machine.start(programs.debian("mako", "mako-notifier", "fonts-dejavu-core"), **_QUIET)

    def capture(self, path):
        self.machine.execute(programs.debian("grim"), path)
