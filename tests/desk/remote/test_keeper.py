"""When a host is tried again and when it is not: real ssh and sshd, with an hour passing in a moment."""

import os
import shutil

import pytest

from tailbell.common import home
from tailbell.core.notices import DeskState
from tailbell.core.settings import Settings
from tailbell.desk.remote import hosts
from tailbell.desk.remote.hosts import Host
from tailbell.desk.remote.ssh import routes
from tailbell.desk.remote.ssh.discovery import Discovery, Resolver
from tailbell.desk.remote.ssh.keeper import Shared, SshKeeper
from tailbell.desk.remote.via import ViaKeeper
from tailbell.desk.transport import Desk
from tests.rigs import programs
from tests.rigs.cluster.sshd import Sshd, control_path, log_in
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
PASSWORDS = ("PasswordAuthentication yes", "KbdInteractiveAuthentication yes")


class Kept:
    """A keeper whose turns the test takes."""

    def __init__(self, desk, host):
        self.now, self.desk, self.statuses = 0.0, desk, []
        shared = Shared(Resolver(desk.settings), is_held_elsewhere=lambda _: False)
        arguments = (desk, "cluster", host) if host.via else (desk, "cluster", host, shared)
        self.keeper = (ViaKeeper if host.via else SshKeeper)(*arguments, clock=lambda: self.now)

    def wait(self, seconds, step=10):
        """Returns the last thing that the keeper said."""
        for _ in range(int(seconds / step)):
            self.keeper.try_to_link()
            self.now += step
        while not self.desk.inbox.empty():
            self.statuses.append(self.desk.inbox.get())
        return self.statuses[-1] if self.statuses else None


@pytest.fixture
def desk(laptop, monkeypatch):
    """This process plays the laptop's listener."""
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in laptop.env.items():
        monkeypatch.setenv(name, value)
    yield Desk(Settings("", laptop.env), [], DeskState())
    routes.stop_master("cluster")
    shutil.rmtree(home.ROOT, ignore_errors=True)


def test_a_master_that_asks_is_asked_once(scratch, laptop, host, desk):
    server = Sshd(scratch / "sshd", host).introduce(laptop, "cluster", "ControlMaster autoask")
    asked = laptop.write("asked", "")
    laptop.script("refuse", f"#!/bin/sh\necho >>{asked}\nexit 1\n")
    log_in(laptop, env={"SSH_ASKPASS": str(laptop.bin / "refuse"), "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": ":0"})
    assert "asks before each session" in Kept(desk, Host()).wait(3600).detail
    assert (asked.read_text(), server.connections()) == ("\n", 1)


def test_a_host_without_tailbell_is_tried_once(laptop, cluster, desk):
    log_in(laptop)
    assert Kept(desk, Host()).wait(3600).fix == "tailbell install cluster"
    assert cluster.sessions() == 1


def test_without_auto_it_never_logs_in(laptop, cluster, desk):
    log_in(laptop).kill()  # leaves its socket behind
    assert Kept(desk, Host()).wait(3600).detail == "no connection is open"
    assert cluster.connections() == 1


@pytest.mark.parametrize("log_level", ["INFO", "QUIET"])
def test_a_refused_login_is_the_last(scratch, laptop, host, desk, log_level):
    server = Sshd(scratch / "sshd", host, *PASSWORDS).introduce(laptop, "cluster", f"LogLevel {log_level}")
    (server.folder / "key.pub").write_text("")
    Kept(desk, Host(auto=True)).wait(3600)
    assert "Permission denied" in Kept(desk, hosts.details("cluster")).wait(3600).detail
    assert server.connections() == 1
    assert "password" not in server.log()


@pytest.mark.parametrize("way", ["ProxyJump jump", "ProxyJump outer,jump", "ProxyCommand ssh -F {} -W %h:%p jump"])
def test_no_password_is_tried_on_a_jump_host_whose_key_is_locked(scratch, laptop, host, desk, way):
    Sshd(scratch / "outer", host).introduce(laptop, "outer", shares=False)
    jump = Sshd(scratch / "jump", host, *PASSWORDS).introduce(laptop, "jump", shares=False)
    Sshd(scratch / "sshd", host).introduce(laptop, "cluster", way.format(laptop.ssh_config), shares=False)
    kept = Kept(desk, Host(auto=True))
    kept.wait(10)
    assert routes.live_master(desk.settings, "cluster")
    routes.stop_master("cluster")

    laptop.execute(programs.debian("ssh-keygen", "openssh-client"), "-p", "-N", "secret", "-f", jump.folder / "key")
    kept.wait(3600)
    until(lambda: "[preauth]" in jump.log().splitlines()[-1], what=jump.log)
    assert "Failed password" not in jump.log()
    assert (jump.connections(), hosts.details("cluster").auto) == (2, False)
    assert hosts.details("cluster").refused


def test_a_blocked_network_is_no_refusal(laptop, host, cluster, desk):
    real_ssh = programs.debian("ssh", "openssh-client")
    unshare, ip = programs.debian("unshare", "util-linux"), programs.debian("ip", "iproute2")
    if laptop.execute(unshare, "-n", "true").returncode:
        programs.missing("network namespaces")
    block = (
        f"{ip} link set lo up; {ip} rule add pref 1 lookup local; {ip} rule del pref 0; {ip} rule add pref 0 prohibit"
    )
    laptop.script("ssh", f"""#!/bin/sh\nexec {unshare} -n sh -c '{block}; exec {real_ssh} "$@"' - "$@"\n""")
    kept = Kept(desk, Host(auto=True))
    assert kept.wait(60).detail.endswith(f"port {cluster.port}: Permission denied")
    assert hosts.remembered() == {}

    laptop.provide(real_ssh)
    kept.wait(120, step=60)
    assert routes.live_master(desk.settings, "cluster")


def test_a_command_that_fails_is_run_again_ever_less_often_and_raises_no_alarm(laptop, desk):
    runs = laptop.write("runs", "")
    laptop.script("enter", f"#!/bin/sh\necho >>{runs}\necho 'container box is not running' >&2\nexit 1\n")
    kept = Kept(desk, Host(via=["enter"]))
    status = kept.wait(64, step=0.5)
    assert (status.state, status.detail, status.fix) == ("down", "container box is not running", "")
    assert len(runs.read_text()) == 8
    kept.wait(600)
    assert (len(runs.read_text()), len(kept.statuses)) == (17, 1)


@pytest.mark.parametrize("heading", ["Match originalhost hpc", "Match final originalhost=other,hpc*", "Host hpc"])
def test_the_pattern_finds_a_master_in_any_config_that_ssh_takes(scratch, laptop, host, desk, heading):
    Sshd(scratch / "sshd", host).introduce(laptop, "*", shares=False)
    sharing = f"{heading}\n  ControlMaster auto\n  ControlPath {laptop.root}/%C\n"
    laptop.ssh_config.write_text(f"Include ~no-such-user/x\n{sharing}{laptop.ssh_config.read_text()}")
    settings = Settings(
        "TAILBELL_HOST_PATTERN=127.0.0.*" if "*" not in heading else "TAILBELL_HOST_PATTERN=h?c", laptop.env
    )
    discovery = Discovery(settings, Resolver(settings))
    assert discovery.aliases() == []
    master = log_in(laptop, "hpc")
    assert until(discovery.aliases) == ["hpc"]
    master.terminate()
    until(lambda: not control_path(laptop, "hpc").exists())
    assert discovery.aliases() == ["hpc"]  # so that its open prompts stay
