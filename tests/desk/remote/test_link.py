"""The link to a host, against a real sshd whose log counts every connection."""

import json
import shutil
import signal
import time

import pytest

from tests.rigs import programs
from tests.rigs.cluster.links import followers, link, link_says, rings
from tests.rigs.cluster.sshd import Sshd, control_path, log_in
from tests.rigs.terminal import Terminal
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
INSTALL = ("install", "cluster", "--agent=claude")


def own_masters(laptop):
    return [each for each in laptop.processes() if each.name() == "ssh" and "-f" in each.cmdline()]


@pytest.fixture
def master(laptop, cluster):
    """The user is logged in, and has installed tailbell on the host."""
    process = log_in(laptop)
    laptop.run(*INSTALL, "--no-trial")
    return process


def test_install_leaves_a_command_on_the_host_and_uninstall_leaves_nothing(laptop, host, cluster):
    log_in(laptop)
    before = host.files()
    assert "(dry run)" in laptop.run(*INSTALL, "--dry-run").stdout
    assert (host.files(), laptop.files()) == (before, {})
    laptop.run(*INSTALL)
    assert host.run("--version").stdout == laptop.run("--version").stdout
    assert "on your own computer" in host.run("listen", status=1).stderr
    assert "cluster is still set up" in laptop.run("uninstall").stdout
    laptop.run("uninstall", "cluster")
    assert (host.files(), laptop.files(), cluster.connections()) == ({}, {}, 1)


def test_a_lost_link_or_a_killed_listener_loses_and_repeats_nothing(laptop, host, master):
    laptop.configure(min_seconds=0)
    listener = laptop.listen()
    listener.ready("cluster")
    answered, standing = host.session("answered").ask(), host.session("standing").ask()
    first = listener.shown(project="answered")
    listener.shown(project="standing")

    master.kill()
    until(lambda: not followers(host))
    answered.answer()
    host.session("came and went").ask().answer()
    host.session("finished").prompt().stop()
    log_in(laptop)
    listener.withdrawn(first)
    listener.shown(project="finished", kind="done")
    assert [show["project"] for show in listener.shows] == ["answered", "standing", "finished"]

    until(lambda: "finished" in laptop.run("history").stdout)
    listener.stop(kill=True)
    until(lambda: not followers(host))
    standing.answer()
    host.session("meanwhile").ask()
    second = laptop.listen()
    second.withdrawn(listener.shows[1])
    second.shown(project="meanwhile")
    assert len(second.shows) == 1


def test_clocks_minutes_apart_change_nothing(laptop, host, master, faked_clock):
    laptop.configure(min_seconds=0)
    for minutes in ("+20m", "-20m"):
        host.use_python(programs.python36(), faked_clock | {"FAKETIME": minutes})
        shutil.rmtree(host.home / ".tailbell/journal", ignore_errors=True)
        listener = laptop.listen()
        listener.ready("cluster")
        listener.stop()
        host.session(minutes).prompt().stop()
        listener = laptop.listen()
        listener.shown(project=minutes, kind="done")
        host.session("busy").prompt()
        sessions = until(lambda: json.loads(laptop.run("status", "--json").stdout)["sessions"][1:])
        assert abs(sessions[0]["since"] - time.time()) < 60
        listener.stop()


def test_it_never_logs_in_with_a_missing_stale_or_frozen_master(laptop, host, cluster, master):
    master.terminate()
    until(lambda: not control_path(laptop, "cluster").exists())
    listener = laptop.listen()
    link_says(laptop, "no connection is open")

    master = log_in(laptop)
    listener.ready("cluster")
    master.kill()  # leaves its socket behind
    link_says(laptop, "no connection is open")
    assert control_path(laptop, "cluster").exists()

    master = log_in(laptop)
    listener.ready("cluster", times=2)
    session = host.session().ask()
    show = listener.shown()
    master.send_signal(signal.SIGSTOP)
    session.answer().ask("next").answer("next")
    until(lambda: not followers(host), timeout=45)
    link_says(laptop, "frozen", timeout=60)

    outage = listener.shown(kind="info", timeout=70)
    assert (outage["title"], outage["silent"]) == ("No link to cluster", True)
    assert "tailbell connect cluster" in outage["body"]
    listener.stop()
    listener = laptop.listen()
    master.send_signal(signal.SIGCONT)
    listener.withdrawn(show, timeout=60)
    listener.withdrawn(outage)
    assert listener.shows == []
    assert cluster.connections() == 3  # the user's own


def test_a_full_master_is_reported_and_used_once_it_has_room(scratch, laptop, host_side):
    server = Sshd(scratch / "sshd", host_side, "MaxSessions 1").introduce(laptop)
    log_in(laptop)
    laptop.start("ssh", "-F", laptop.ssh_config, "cluster", "sh -c 'until [ -e $HOME/go ]; do sleep 0.1; done'")
    until(server.sessions)
    listener = laptop.listen("cluster")
    link_says(laptop, "MaxSessions")
    host_side.write("go", "")
    listener.ready("cluster", timeout=70)
    assert server.connections() == 1


def test_a_master_that_asks_for_confirmation_is_asked_once(scratch, laptop, host_side):
    server = Sshd(scratch / "sshd", host_side).introduce(laptop, "cluster", "ControlMaster autoask")
    asked = laptop.write("asked", "")
    laptop.script("refuse", f"#!/bin/sh\necho >>{asked}\nexit 1\n")
    log_in(laptop, env={"SSH_ASKPASS": str(laptop.bin / "refuse"), "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": ":0"})
    laptop.listen("cluster")
    link_says(laptop, "asks before each session")
    assert (asked.read_text(), server.connections()) == ("\n", 1)


def test_a_host_without_tailbell_is_tried_once_and_left_untouched_until_it_is_installed(laptop, host, cluster):
    log_in(laptop)
    before, listener = host.files(), laptop.listen("cluster")
    link_says(laptop, "not installed")
    assert link(laptop)["fix"] == "tailbell install cluster"
    assert (cluster.sessions(), host.files()) == (1, before)
    laptop.run(*INSTALL)
    listener.ready("cluster")


def test_login_nodes_and_aliases_that_share_a_home_take_one_slot_and_ring_once(scratch, laptop, host, cluster, master):
    cluster.introduce(laptop, "alias")
    Sshd(scratch / "second", host).introduce(laptop, "login2")
    listener = laptop.listen("alias", "login2")
    until(lambda: len(listener.matching(action="ready")) == 2)
    log_in(laptop, "login2")
    link_says(laptop, "the same home as", name="login2")
    until(lambda: len(followers(host)) == 1)
    session = host.session().ask()
    show = listener.shown()
    master.kill()
    listener.ready("login2")
    session.answer()
    listener.withdrawn(show)
    assert len(listener.shows) == 1
    link_says(laptop, "shared the same home as login2")


@pytest.mark.parametrize("socket_name", ["%C", "cm-%r@%h:%p-%n"])
def test_the_pattern_finds_masters_through_includes_and_wildcards_and_touches_no_other(
    scratch, laptop, host_side, new_machine, socket_name
):
    sharing = f"ControlPath {laptop.root}/{socket_name}"
    other = Sshd(scratch / "github", new_machine("other")).introduce(laptop, "github", sharing)
    Sshd(scratch / "sshd", host_side).introduce(laptop, "*.hpc.test", sharing)
    laptop.ssh_config.rename(laptop.write(".ssh/conf.d/hosts", ""))
    laptop.ssh_config.write_text(f"Include {laptop.home}/.ssh/conf.d/*\n")
    laptop.configure(host_pattern="hpc.test")
    listener = laptop.listen()
    log_in(laptop, "github")
    master = log_in(laptop, "login-7.hpc.test")
    listener.until(lambda: len(listener.matching(action="ready")) == 2)
    assert listener.lines[-1]["source"].endswith("login-7.hpc.test")
    rings(listener, host_side)
    host_side.session("waits").ask()
    show = listener.shown(project="waits")
    master.terminate()
    until(lambda: not followers(host_side))
    listener.until(lambda: "down: no connection is open" in listener.log())
    log_in(laptop, "login-7.hpc.test")
    rings(listener, host_side, "again")
    assert not listener.matching(action="withdraw", id=show["id"])
    assert other.sessions() == 0


@pytest.mark.parametrize("shell", ["tcsh", "fish", "zsh"])
def test_any_login_shell_banner_and_ssh_option(scratch, laptop, host, shell):
    chatty = host.root / "login"
    chatty.write_text(f"""printf 'Welcome\\n{{"hello": 1}}\\nno newline'; echo noise >&2
exec {programs.debian(shell)} -c "$SSH_ORIGINAL_COMMAND"\n""")
    banner = host.write("banner", "Authorised use only\n")
    jump = Sshd(scratch / "jump", host).introduce(laptop, "jump")
    server = Sshd(scratch / "sshd", host, f"ForceCommand sh {chatty}", f"Banner {banner}")
    server.introduce(laptop, "cluster", "ProxyJump jump", "RequestTTY force", "RemoteCommand exec tmux attach")
    laptop.run(*INSTALL)  # there is no master, so it holds one
    listener = laptop.listen()
    listener.ready("cluster")
    rings(listener, host)
    assert (server.connections(), jump.connections()) == (1, 1)


def test_connect_asks_for_both_factors_once_and_leaves_the_ssh_config_alone(scratch, laptop, host_side):
    second_key = scratch / "token"
    laptop.execute(programs.debian("ssh-keygen", "openssh-client"), "-qt", "ed25519", "-N", "246810", "-f", second_key)
    keys = f"AuthorizedKeysFile {scratch}/sshd/key.pub {second_key}.pub"
    server = Sshd(scratch / "sshd", host_side, keys, "AuthenticationMethods publickey,publickey")
    server.introduce(laptop, "cluster", f"IdentityFile {second_key}", shares=False)
    config, listener = laptop.ssh_config.read_bytes(), laptop.listen()
    terminal = Terminal(laptop, "sh", "-c", f"{laptop.tailbell} connect cluster; sleep 1")
    terminal.shows("passphrase")
    terminal.press("246810", "Enter")
    listener.ready("cluster")
    until(lambda: not terminal.screen())  # the link outlives its terminal
    rings(listener, host_side)

    (own,) = own_masters(laptop)
    assert "ServerAliveInterval=15" in own.cmdline()
    assert "Connected" in laptop.run("connect", "cluster").stdout
    own.kill()
    link_says(laptop, "no connection is open")
    assert (server.connections(), laptop.ssh_config.read_bytes()) == (1, config)


def test_auto_logs_in_again_after_a_drop_and_stops_for_good_at_the_first_refusal(scratch, laptop, host_side):
    server = Sshd(scratch / "sshd", host_side).introduce(laptop, shares=False)
    laptop.run("connect", "--auto", "cluster")
    listener = laptop.listen()
    listener.ready("cluster")
    own_masters(laptop)[0].kill()
    listener.ready("cluster", times=2)

    (server.folder / "key.pub").write_text("")
    own_masters(laptop)[0].kill()
    link_says(laptop, "Permission denied")
    listener.stop()
    listener = laptop.listen()
    listener.until(lambda: "Permission denied" in listener.log())
    assert server.connections() == 3


def test_a_link_held_in_the_foreground_needs_no_master(scratch, laptop, host_side):
    server = Sshd(scratch / "sshd", host_side).introduce(laptop, shares=False)
    listener = laptop.listen("cluster")
    session = host_side.session().ask()
    with (laptop.root / "out").open("w") as out:
        connect = laptop.start(laptop.tailbell, "connect", "--foreground", "cluster", stdout=out, stderr=out)
    until(lambda: "heron: needs your permission" in (laptop.root / "out").read_text())
    until(lambda: laptop.run("status", "--line").stdout == "1 waiting\n")
    assert "already" in laptop.run("connect", "--foreground", "cluster", status=1).stderr
    connect.terminate()
    until(lambda: not followers(host_side))
    link_says(laptop, "no connection is open")
    assert (server.connections(), listener.shows) == (1, [])

    session.answer()
    laptop.run("connect", "cluster")
    listener.ready("cluster")
    assert listener.shows == []


def test_forget_ends_the_link_and_its_banners_and_changes_nothing_there(laptop, host, master):
    listener = laptop.listen()
    host.session().ask()
    show = listener.shown()
    laptop.run("uninstall", "--forget", "cluster")
    listener.withdrawn(show)
    until(lambda: not followers(host))
    assert (host.home / ".tailbell/hook.sh").exists()


def test_another_version_on_the_host_works_or_is_named_and_is_never_downgraded(laptop, host, master):
    library = host.home / ".tailbell/lib/tailbell"
    (library / "__init__.py").write_text('__version__ = "0.0.1"\n')
    listener = laptop.listen()
    link_says(laptop, "linked it has tailbell 0.0.1")
    rings(listener, host)
    host.write(".codex/config.toml", "")
    assert "cluster: Copied tailbell" in laptop.run("install", "--no-service", "--no-trial").stdout
    assert ".codex/hooks.json" not in host.files()  # only Claude Code was asked for
    until(lambda: (link(laptop)["state"], link(laptop)["detail"]) == ("linked", ""))
    listener.stop()

    (library / "__init__.py").write_text('__version__ = "99.0.0"\n')
    wire = library / "core/wire.py"
    wire.write_text(wire.read_text().replace("PROTOCOL = 1", "PROTOCOL = 22"))
    laptop.listen()
    link_says(laptop, "down it has tailbell 99.0.0")
    assert "newer" in laptop.run(*INSTALL).stdout
    assert "99.0.0" in (library / "__init__.py").read_text()


def test_an_install_replaces_the_follower_only_if_the_code_is_new(laptop, host, master):
    listener = laptop.listen()
    listener.ready("cluster")
    (follower,) = followers(host)
    assert "A test notification from there was shown" in laptop.run(*INSTALL).stdout
    assert followers(host) == [follower]

    upgraded = laptop.root / "upgraded"
    shutil.copytree(programs.ROOT / "tailbell", upgraded / "tailbell")
    (upgraded / "tailbell/host/added.py").write_text("")
    laptop.run(*INSTALL, env={"PYTHONPATH": str(upgraded)})
    listener.ready("cluster", times=2)
    until(lambda: follower not in followers(host))
    rings(listener, host)
    assert len(listener.matching(action="ready", source="cluster")) == 2


def test_what_a_host_sends_is_data_with_a_size_limit(laptop, host, master):
    odd = {"kind": "question", "project": "\x1b]0;x\x07$(touch pwned)\ud800", "time": 1e400, "host": [], "run": "sh"}
    lines = [{"hello": {"protocol": 1, "home": "h"}}, 5, {"key": "\ud800", "notice": odd}, {"key": 1}]
    lines += [{"key": "new", "notice": {"kind": "warning"}}, {"now": "x"}]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    flood = "while not os.path.exists(os.path.expanduser('~/go')): time.sleep(0.1)\n  print('x' * 10**7)"
    fake = f"import os, time\ndef serve():\n  print({text!r}, flush=True)\n  {flood}\n"
    host.write(".tailbell/lib/tailbell/host/follower.py", fake)
    listener = laptop.listen()
    assert listener.shown()["title"] == "]0;x $(touch pwned): has a question"
    host.write("go", "")
    link_says(laptop, "a line of over 64 KB")
    assert listener.process.poll() is None
    assert "pwned" in laptop.run("history").stdout
    assert "pwned" not in laptop.files()


def test_a_name_that_ssh_would_take_for_an_option_is_refused(laptop):
    assert "cannot be a host's name" in laptop.run("install", "--", "-oProxyCommand=x", status=1).stderr


def test_a_host_with_no_python_says_so(scratch, laptop, host):
    Sshd(scratch / "sshd", host, "ForceCommand exit 127").introduce(laptop)
    assert "no Python 3.6" in laptop.run(*INSTALL, status=1).stderr
