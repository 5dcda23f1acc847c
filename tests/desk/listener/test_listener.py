"""The running listener: new words for a banner, Do Not Disturb, a change of time zone, and a stranger's backend."""

import json
import os
import struct
import time

import pytest

from tests.rigs import programs
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

# As docs/extending.md has it. SQLite refuses any thread but the one that made the connection.
LAMP = """
import sqlite3
from tailbell.desk.backend import Backend


class Lamp(Backend):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.database = sqlite3.connect(":memory:")

    def show(self, banner):
        self.database.execute("SELECT 1")
        print("lamp shows", banner.title, flush=True)
        return banner.notice.id

    def withdraw(self, handle):
        print("lamp withdraws", flush=True)
"""
READ = {"tool_name": "Read", "tool_input": {"file_path": "/etc/motd"}}


def fates(machine):
    entries = json.loads(machine.run("history", "--json").stdout)
    return {entry["project"]: (entry["outcome"], entry["reason"]) for entry in entries}


def test_a_banner_that_comes_to_name_another_prompt_is_a_silent_show_with_its_id(installed):
    listener = installed.listen()
    session = installed.session().send("PermissionRequest", **READ)
    first = listener.shown()
    session.ask().send("PostToolUse", **READ)
    second = listener.shown(silent=True)
    assert (second["id"], "Read" in first["body"], "Bash" in second["body"]) == (first["id"], True, True)
    session.answer()
    listener.withdrawn(first)
    assert len(listener.shows) == 2


def test_a_backend_that_cannot_redraw_still_shows_and_withdraws_once(installed):
    installed.write("site/lamp.py", LAMP)
    installed.write("site/lamp-1.dist-info/METADATA", "Name: lamp\nVersion: 1\n")
    installed.write("site/lamp-1.dist-info/entry_points.txt", "[tailbell.backends]\nlamp = lamp:Lamp\n")
    env, out = {"PYTHONPATH": str(installed.home / "site"), "TAILBELL_RENDERER": "lamp"}, installed.root / "out"
    with out.open("w") as file:
        installed.start(installed.tailbell, "listen", env=env, stdout=file)
    session = installed.session().send("PermissionRequest", **READ)
    until(out.read_text)
    session.ask().send("PostToolUse", **READ).answer()
    until(lambda: out.read_text() == "lamp shows heron: needs your permission\nlamp withdraws\n", 20, out.read_text)


@pytest.mark.system
def test_what_still_stands_rings_when_do_not_disturb_ends(installed):
    desktop = Desktop(installed)
    desktop.control("set-paused", "true")
    installed.start(installed.tailbell, "listen")
    installed.session("waits").ask()
    answered = installed.session("answered").ask()
    until(lambda: set(fates(installed).values()) == {("held", "Do Not Disturb")} and len(fates(installed)) == 2)
    answered.answer()
    until(lambda: fates(installed)["answered"] == ("silent", "Do Not Disturb"))
    desktop.control("set-paused", "false")
    until(lambda: fates(installed)["waits"] == ("rang", "") and desktop.displayed() == 1)
    assert desktop.given("urgency")[-1] == "CRITICAL"


def zone(machine, hours):
    """A time zone's file (RFC 8536), with one offset and no transitions."""
    return machine.write(
        f"zone{hours}", b"TZif" + bytes(16) + struct.pack(">6iibb", 0, 0, 0, 0, 1, 4, hours * 3600, 0, 0) + b"ZZZ\0"
    )


@pytest.mark.system
@pytest.mark.skipif(os.geteuid() != 0 or not os.path.exists("/etc/localtime"), reason="it mounts over /etc/localtime")
def test_quiet_hours_follow_a_change_of_time_zone(installed):
    """The listener has an /etc/localtime of its own, which is replaced as a laptop's is."""
    unshare, mount, nsenter = (programs.debian(name, "util-linux") for name in ("unshare", "mount", "nsenter"))
    hour = time.gmtime().tm_hour
    installed.configure(quiet_hours=f"{(hour - 1) % 24}:00-{(hour + 2) % 24}:00")
    utc = zone(installed, 0)
    script = f'{mount} --bind {utc} /etc/localtime && exec "$0" listen'
    with (installed.root / "out").open("w") as out:
        listener = installed.start(unshare, "-m", "sh", "-c", script, installed.tailbell, stdout=out)
    installed.session().ask()
    until(lambda: fates(installed) == {"heron": ("held", "quiet hours")})
    installed.execute(nsenter, "-m", "-t", str(listener.pid), mount, "--bind", zone(installed, 9), "/etc/localtime")
    until(lambda: fates(installed) == {"heron": ("rang", "")})
