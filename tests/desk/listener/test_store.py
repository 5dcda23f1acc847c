"""The history: older formats, and a file that is locked or damaged."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.rigs import released
from tests.rigs.machine import TAILBELL
from tests.rigs.waiting import until

HISTORY = ".local/state/tailbell/history.sqlite"


def history(machine):
    return json.loads(machine.run("history", "--json").stdout)


def outcomes(machine):
    return {entry["project"]: entry["outcome"] for entry in history(machine)}


def query(machine, statement):
    with closing(sqlite3.connect(machine.home / HISTORY)) as database:
        return database.execute(statement).fetchall()


@pytest.mark.system
def test_a_history_that_the_first_release_wrote_opens_whole(installed):
    installed.tailbell = released.tailbell()
    installed.install()
    old = installed.listen()
    installed.session("short").prompt().stop()
    installed.session("failed").fail()
    answered, waits = installed.session("answered").ask(), installed.session("waits").ask()
    until(lambda: len(history(installed)) == 4)
    written = history(installed)

    installed.tailbell = TAILBELL
    assert [{key: entry[key] for key in written[0]} for entry in history(installed)] == written
    assert "running already" in installed.run("listen", status=1).stderr
    assert query(installed, "PRAGMA user_version") == [(1,)], "the old listener still needs its format"
    old.stop()

    answered.answer()
    new = installed.listen()
    new.withdrawn(old.shown(project="answered"))
    waits.answer()
    new.withdrawn(old.shown(project="waits"))
    assert new.shows == []
    assert [{key: entry[key] for key in written[0]} for entry in history(installed)] == written
    assert query(installed, "PRAGMA user_version") == [(2,)]


def test_a_newer_history_is_left_alone(laptop):
    laptop.write(HISTORY, "")
    query(laptop, "PRAGMA user_version = 99")
    for command in ("listen", "history"):
        assert "newer" in laptop.run(command, status=1).stderr
    assert query(laptop, "PRAGMA user_version") == [(99,)]


@pytest.mark.system
@pytest.mark.parametrize("restarts", [False, True])
def test_a_locked_history_costs_no_notice_and_repeats_none(installed, restarts):
    listener = installed.listen()
    installed.session("before").ask()
    until(lambda: outcomes(installed) == {"before": "rang"})
    with closing(sqlite3.connect(installed.home / HISTORY, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        if restarts:
            listener.stop()
            listener = installed.listen()
        installed.session("during").ask()
        listener.shown(project="during")
        until(lambda: "database is locked" in installed.run("status").stdout)
        assert outcomes(installed) == {"before": "rang"}
    until(lambda: outcomes(installed) == {"before": "rang", "during": "rang"})
    assert [show["project"] for show in listener.shows] == ["before", "during"][restarts:]
    assert "locked" not in installed.run("status").stdout


@pytest.mark.system
def test_the_first_banner_after_the_trouble_saves_all_so_that_a_kill_repeats_none(installed):
    listener = installed.listen()
    with closing(sqlite3.connect(installed.home / HISTORY, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for project in ("during", "meanwhile"):
            installed.session(project).ask()
            listener.shown(project=project)
    for project in ("after", "in flight"):
        installed.session(project).ask()
        listener.shown(project=project)
    listener.process.kill()
    listener.process.wait()
    listener = installed.listen()
    installed.session("new").ask()
    listener.shown(project="new")
    assert {show["project"] for show in listener.shows} <= {"in flight", "new"}


@pytest.mark.system
@pytest.mark.parametrize("while_it_runs", [False, True])
def test_a_damaged_history_is_kept_and_named_and_notices_go_on(installed, while_it_runs):
    damage = b"not a database" * 999
    if while_it_runs:
        listener = installed.listen()
        installed.session("before").ask()
        until(lambda: outcomes(installed) == {"before": "rang"})
        installed.write(HISTORY, damage)
    else:
        installed.write(HISTORY, damage)
        assert "history.sqlite is damaged" in installed.run("history", status=1).stderr
        installed.session("before").ask()
        listener = installed.listen()
    installed.session("after").ask()
    listener.shown(project="after")
    until(lambda: outcomes(installed) == {"before": "rang", "after": "rang"})
    (kept,) = (installed.home / HISTORY).parent.glob("history-damaged-*")
    assert kept.read_bytes() == damage
    for said in (listener.log(), installed.run("history").stdout, installed.run("doctor", status=None).stdout):
        assert kept.name in said
    assert len(listener.shows) == 2


def test_a_bad_byte_in_the_history_stops_neither_the_listener_nor_the_command(installed):
    listener = installed.listen()
    installed.session("before").ask()
    until(lambda: outcomes(installed) == {"before": "rang"})
    listener.stop()
    history = installed.home / HISTORY
    history.write_bytes(history.read_bytes().replace(b"needs your", b"needs\xffyour"))
    assert "needs\ufffdyour" in installed.run("history").stdout
    listener = installed.listen()
    installed.session("after").ask()
    listener.shown(project="after")
