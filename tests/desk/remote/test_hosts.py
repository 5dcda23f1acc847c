"""The file of remembered hosts, and what `install HOST` does there."""

import json
import sys

import pytest

from tests.rigs import programs
from tests.rigs.cluster.links import doctor, link, link_says, rings
from tests.rigs.cluster.sshd import Sshd, log_in
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
INSTALL = ("install", "cluster", "--agent=claude")
HOSTS = ".tailbell/hosts.json"
MOVE = 'export CLAUDE_CONFIG_DIR="$HOME/work/my claude"\n'


@pytest.mark.parametrize("damage", ["", '{"version": 1, "entries": {"cluster": {"auto": "yes"}}}'])
def test_a_damaged_file_costs_no_link_and_is_named_kept_and_mended(laptop, host, cluster, damage):
    log_in(laptop)
    laptop.run(*INSTALL, "--no-trial")
    laptop.write(HOSTS, damage)
    rings(laptop.listen(), host)
    state, detail = doctor(laptop, "local")["hosts"]
    assert (state, "hosts.json is damaged" in detail) == ("broken", True)
    assert "restored" in laptop.run("install", "--no-service", "--no-trial").stdout
    assert laptop.files()[HOSTS + ".damaged"] == damage.encode()
    assert json.loads(laptop.files()[HOSTS])["entries"]["cluster"]["agents"] == ["claude"]


def test_a_damaged_file_with_no_copy_is_reported_and_named_hosts_still_ring(laptop, host_side, cluster):
    log_in(laptop)
    laptop.write(HOSTS, "{")
    listener = laptop.listen("cluster")
    rings(listener, host_side)
    link_says(laptop, "down ~/.tailbell/hosts.json is damaged", name="remembered hosts")
    laptop.write(HOSTS, '\ufeff{"version": 1, "entries": {}}\r\n')
    until(lambda: not link(laptop, "remembered hosts")["state"])


def test_install_ends_with_one_ring_from_the_host_whether_or_not_a_listener_runs(laptop, host, cluster):
    log_in(laptop)
    assert "tailbell: It works." in laptop.run(*INSTALL).stdout
    listener = laptop.listen()
    listener.ready("cluster")
    assert "A test notification from there was shown" in laptop.run(*INSTALL).stdout
    laptop.run("mute")
    assert "No test notification: muted" in laptop.run(*INSTALL).stdout
    assert listener.kinds == ["info"]


def test_a_first_install_rings_through_a_listener_that_runs(laptop, host, cluster):
    listener = laptop.listen()
    assert "was shown" in laptop.run(*INSTALL).stdout
    assert [show["title"] for show in listener.until(lambda: listener.shows)] == [
        "tailbell: It works. Your agents will ring like this."
    ]


@pytest.mark.parametrize(
    ("shell", "profiles"),
    [
        ("bash", {".bash_profile": "echo Welcome; sleep 600 &\n" + MOVE}),
        ("bash", {".bashrc": "case $- in *i*) ;; *) return ;; esac\n" + MOVE}),
        ("bash", {".bash_profile": MOVE + "exec /bin/sh\n"}),
        ("zsh", {".zshrc": MOVE}),
        ("tcsh", {".login": 'setenv CLAUDE_CONFIG_DIR "$HOME/work/my claude"\n'}),
        (
            "fish",
            {".config/fish/config.fish": 'status is-interactive; and set -x CLAUDE_CONFIG_DIR "$HOME/work/my claude"'},
        ),
    ],
)
def test_hooks_go_where_the_users_own_shell_puts_the_agents_folder(scratch, laptop, host, shell, profiles):
    host.env["SHELL"] = programs.debian(shell)
    Sshd(scratch / "sshd", host).introduce(laptop)
    for path, text in profiles.items():
        host.write(path, text)
    log_in(laptop)
    laptop.run(*INSTALL, "--no-trial")
    assert [path for path in host.files() if path.endswith("settings.json")] == ["work/my claude/settings.json"]


def test_a_profile_that_hangs_is_given_up_on_and_named(laptop, host, cluster):
    host.write(".profile", "sleep 600\n")
    log_in(laptop)
    assert "Your shell did not start within 10 s" in laptop.run(*INSTALL, "--no-trial").stdout
    assert ".claude/settings.json" in host.files()
    until(lambda: not [each for each in host.processes() if each.name() == "sleep"])


def test_a_slow_ssh_config_holds_up_no_other_host(laptop, host_side, cluster):
    log_in(laptop)
    slow = [f"slow{number}" for number in range(4)]
    laptop.ssh_config.write_text(f'Match originalhost slow* exec "sleep 9"\n{laptop.ssh_config.read_text()}')
    listener = laptop.listen(*slow, "cluster")
    rings(listener, host_side)  # within 20 s, where asking about each in turn takes 36


def test_a_hosts_home_that_is_away_as_the_link_starts_is_tried_again(laptop, host, cluster):
    log_in(laptop)
    laptop.run(*INSTALL, "--no-trial")
    (host.home / ".tailbell").rename(host.home / "away")
    listener = laptop.listen()
    link_says(laptop, "not installed")
    (host.home / "away").rename(host.home / ".tailbell")
    rings(listener, host)


def test_hosts_that_are_remembered_at_once_are_all_kept(laptop):
    remember = (
        "import sys; from tailbell.desk.remote import hosts; [hosts.remember(sys.argv[1] + n) for n in '0123456789']"
    )
    processes = [laptop.start(sys.executable, "-c", remember, name) for name in "abc"]
    assert [process.wait(60) for process in processes] == [0, 0, 0]
    assert len(json.loads(laptop.files()[HOSTS])["entries"]) == 30
