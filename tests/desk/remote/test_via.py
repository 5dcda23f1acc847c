"""`install NAME --via COMMAND`, against a real container. `runc exec` is what `docker exec -i` ends up running."""

import json
import shlex

import pytest

from tailbell.core.errors import TailbellError
from tailbell.desk.remote.hosts import Host
from tailbell.desk.remote.python import RemotePython
from tailbell.desk.remote.via import Via
from tests.rigs import programs
from tests.rigs.cluster.container import Container
from tests.rigs.cluster.links import doctor, followers, link, link_says, rings
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def box(host):
    container = Container(host).start()
    yield container
    container.stop()


def install(laptop, command, *options, **keywords):
    return laptop.run("install", "box", "--agent=claude", "--via", command, *options, **keywords)


def test_a_container_rings_and_is_followed_again_after_a_stop_that_alarms_nobody(laptop, host, box):
    listener = laptop.listen()
    assert "A test notification from there was shown" in install(laptop, shlex.join(box.enter)).stdout
    session = box.session().ask()
    show = listener.shown(kind="permission")
    assert show["host"] == "box"
    assert doctor(laptop, "box")["link"] == ("ok", "the listener follows it")
    session.answer()
    listener.withdrawn(show)

    box.stop()
    link_says(laptop, "down", name="box")
    until(lambda: "does not exist" in link(laptop, "box")["detail"])
    assert link(laptop, "box")["fix"] == ""  # only a link that has one is ever announced as lost
    assert [state for state, _ in doctor(laptop, "box").values()] == ["note"]
    assert "box: not linked now" in laptop.run("install", "--no-service", "--no-trial").stdout
    box.start()
    rings(listener, box, "again")

    laptop.run("uninstall", "box")
    until(lambda: not followers(host) and not link(laptop, "box")["state"])
    assert ".claude/settings.json" not in host.files()


def test_the_listener_runs_the_command_as_the_shell_that_installed_it_would(laptop, host, box):
    is_as_given = '[ "$1 $DOCKER_CONTEXT" = "my box work" ] && [ -e here ]'
    script = f'#!/bin/sh\n{is_as_given} && shift && exec {shlex.join(box.enter)} "$@"\n'
    laptop.write("tools/enter", script).chmod(0o755)
    shell = {"PATH": f"{laptop.home}/tools:{laptop.bin}", "DOCKER_CONTEXT": "work", "TOKEN": "secret"}
    install(laptop, "enter 'my box'", "--no-trial", env=shell, cwd=laptop.write("project/here", "").parent)
    rings(laptop.listen(), box)
    assert b"secret" not in laptop.files()[".tailbell/hosts.json"]
    assert "already set up" in laptop.run("install", "box", "--agent=claude", "--no-trial").stdout
    assert "needs no login" in laptop.run("connect", "box").stdout


def test_a_container_that_was_made_anew_is_reported_until_it_has_tailbell_again(laptop, host, box):
    install(laptop, shlex.join(box.enter), "--no-trial")
    host.run("uninstall")
    listener = laptop.listen()
    link_says(laptop, "no Python", name="box")
    assert link(laptop, "box")["fix"] == "tailbell install box"
    host.provide(programs.python36(), "python3")
    link_says(laptop, "not installed", name="box")
    assert link(laptop, "box")["fix"] == "tailbell install box"
    laptop.run("install", "box", "--agent=claude")
    rings(listener, box)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("", "needs a command"),
        ("docker 'exec", "no closing quotation"),
        ("no-such-program exec", "cannot run no-such-program"),
        ("env no-such-program", "No such file"),
        ("""sh -c 'exec "$@" </dev/null' -""", "need -i"),
    ],
)
def test_a_command_that_cannot_work_is_explained_and_not_remembered(laptop, command, reason):
    assert reason in install(laptop, command, status=1).stderr
    assert laptop.files() == {}


def test_a_command_that_hands_on_its_own_streams_will_do(laptop, host):
    """As sudo and apptainer do, where docker puts pipes in between."""
    install(laptop, f"env HOME={host.home}", "--no-trial")
    assert ".claude/settings.json" in host.files()


def test_via_takes_one_name(laptop):
    for names in ((), ("one", "two")):
        assert "needs one name" in laptop.run("install", *names, "--via", "env", status=1).stderr


def test_doctor_names_a_container_in_which_hooks_found_no_python(laptop, host_side):
    bare = Container(host_side, "slim", has_python=False).start()
    try:
        assert "no Python 3.6" in install(laptop, shlex.join(bare.enter), status=1).stderr
        bare.session().ask()
    finally:
        bare.stop()
    checks = json.loads(host_side.run("doctor", "--json", status=1).stdout)["checks"]
    (broken,) = (each for each in checks if each["state"] == "broken")
    assert "found no Python in slim" in broken["detail"]


def test_a_command_that_hangs_is_ended_with_all_that_it_started(laptop):
    hanging = Via(Host(via=["sh", "-c", "sleep 600; :"], via_variables=laptop.env))
    remote = RemotePython(hanging, source="")
    until(lambda: len(laptop.processes()) == 2)
    remote.end()
    with pytest.raises(TailbellError), remote:
        pass
    until(lambda: not laptop.processes())
