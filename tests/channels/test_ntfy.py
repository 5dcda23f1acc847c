"""ntfy as a channel, `tailbell phone`, and ntfy as a transport, against a real server."""

import os
import pty
import re
import stat
import subprocess

import psutil
import pytest

from tests.rigs import programs
from tests.rigs.channels.couriers import all_done, tell
from tests.rigs.channels.ntfy import IPhone, Ntfy, Phone
from tests.rigs.channels.services import certify_localhost
from tests.rigs.cluster import sshd
from tests.rigs.cluster.sshd import Sshd
from tests.rigs.waiting import free_port, until

pytestmark = pytest.mark.system
TOPIC = "CANARY-42-topic"


@pytest.fixture
def server(new_machine):
    return Ntfy(new_machine("server"))


@pytest.fixture
def private(new_machine):
    return Ntfy(new_machine("server"), private=True)


@pytest.fixture
def container(new_machine, server):
    machine = new_machine("container")
    machine.install()
    server.serve(machine, channels="ntfy", ntfy_topic=TOPIC, min_seconds=0)
    return machine


def subscribed(server, output):
    return Phone(server, re.search(rf"Subscribe.*{server.url}/(\S+)", output)[1])


def test_a_prompt_is_pushed_from_python_36_and_cleared_by_its_answer(host_side, private):
    private.serve(host_side, channels="ntfy", ntfy_topic=TOPIC, preview=1, min_seconds=0)
    phone, session = Phone(private, TOPIC), host_side.session().with_process()
    session.cwd = "/proj/✅ 雨燕"
    session.prompt().ask("echo CANARY-41")
    prompt = phone.got()
    assert (prompt["title"], prompt["priority"]) == ("✅ 雨燕: needs your permission", 4)
    assert not phone.is_cleared(prompt)
    session.answer("echo CANARY-41")
    phone.cleared(prompt)

    session.stop()
    done = phone.got("done")
    session.prompt()
    phone.cleared(done)
    session.stop()
    last = phone.got("done", count=2)
    session.send("SessionEnd", reason="prompt_input_exit")
    all_done(host_side)
    assert not phone.is_cleared(last)
    assert len(phone.pushes) == 3
    assert not [secret for secret in ("CANARY-41", "Bash", session.id, "/work") if secret in str(phone.pushes)]
    assert host_side.faults() == []


def test_by_default_an_iphone_gets_no_blank_row_and_learns_that_a_prompt_is_over(laptop, container, server):
    server.serve(container, channels="ntfy", ntfy_topic=TOPIC, min_seconds=0, ntfy_clear="")
    listener, phone = listening(laptop, server), IPhone(server, TOPIC)
    session = container.session().prompt().ask()
    prompt, banner = phone.got(), listener.shown(kind="permission")
    session.answer()
    note = phone.got("No longer waiting")
    assert note["sequence_id"] == prompt["sequence_id"]  # so other apps put it in the prompt's place
    listener.withdrawn(banner)
    session.stop()
    done = phone.got("done")
    session.prompt()
    all_done(container)
    assert phone.rows == [
        (prompt["title"], prompt["message"]),
        ("No longer waiting", "heron: needs your permission"),
        (done["title"], done["message"]),
    ]
    assert phone.rings == [prompt["title"], done["title"]]


def test_a_push_stays_until_the_last_of_several_prompts_is_answered(container, server):
    phone, session = Phone(server, TOPIC), container.session().ask("one").ask("two")
    push = phone.got()
    session.answer("one")
    tell(container)
    phone.got("sentinel")
    assert not phone.is_cleared(push)
    session.answer("two")
    phone.cleared(push)


@pytest.mark.parametrize(
    ("token", "reason"), [("", "needs an access token"), ("tk_CANARY" + "0" * 23, "token is wrong")]
)
def test_a_refusal_names_the_fix_and_no_secret(laptop, private, token, reason):
    private.serve(laptop, channels="ntfy", ntfy_topic=TOPIC, ntfy_token=token)
    tell(laptop)
    all_done(laptop)
    (fault,) = laptop.faults()
    assert reason in fault
    assert "CANARY" not in fault


def test_a_spent_quota_is_explained_and_the_desktop_still_rings(laptop, new_machine):
    server = Ntfy(new_machine("server"), visitor_message_daily_limit=1)
    server.post("neighbour", "uses up the quota")
    server.serve(laptop, channels="ntfy", ntfy_topic=TOPIC)
    listener = laptop.listen()
    tell(laptop)
    listener.shown(kind="info")
    all_done(laptop)
    assert ["per IP address" in fault for fault in laptop.faults()] == [True]


def test_phone_sets_up_everything_and_keeps_its_topic(laptop, server):
    server.serve(laptop, channels="tmux", min_seconds=5)
    output = laptop.run("phone").stdout
    phone = subscribed(server, output)
    assert len(phone.topic) > 30
    assert "█" in output
    assert f"127.0.0.1:{server.port}, and whoever knows the topic, will see" in output
    assert phone.got()["title"] == "tailbell: It works."
    config = laptop.home / ".tailbell/config"
    assert {"TAILBELL_CHANNELS=ntfy,tmux", "TAILBELL_MIN_SECONDS=5"} <= set(config.read_text().splitlines())
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    tell(laptop)
    phone.got("sentinel")
    assert subscribed(server, laptop.run("phone").stdout).topic == phone.topic
    assert subscribed(server, laptop.run("phone", "--new").stdout).topic != phone.topic


def test_phone_on_a_host_shares_the_laptops_topic(scratch, laptop, host_side, server):
    server.serve(host_side)
    server.serve(laptop, ntfy_topic=TOPIC)
    Sshd(scratch / "sshd", host_side).introduce(laptop)
    sshd.log_in(laptop)
    output = laptop.run("phone", "cluster").stdout
    assert "█" in output
    tell(host_side)
    assert subscribed(server, output).got("sentinel")["topic"] == TOPIC
    assert "CHANNELS" not in (laptop.home / ".tailbell/config").read_text()


def test_phone_allows_clears_only_for_android_and_a_host_follows_the_laptop(scratch, laptop, host_side, server):
    def clears(machine):
        return "TAILBELL_NTFY_CLEAR=1" in (machine.home / ".tailbell/config").read_text().splitlines()

    server.serve(laptop, ntfy_clear="")
    server.serve(host_side, ntfy_clear="")
    output = laptop.run("phone").stdout
    assert ("--android" in output, "upstream-base-url" in output, clears(laptop)) == (True, True, False)
    assert "--android" not in laptop.run("phone", "--android").stdout
    Sshd(scratch / "sshd", host_side).introduce(laptop)
    sshd.log_in(laptop)
    assert "{" not in laptop.run("phone", "cluster").stdout
    assert (clears(laptop), clears(host_side)) == (True, True)


def test_phone_offers_the_relay_for_a_host_that_is_cut_off(scratch, laptop, host_side, server):
    def at_a_terminal(answer):
        far, near = pty.openpty()
        os.write(far, answer)
        process = laptop.start(laptop.tailbell, *command, stdin=near, stdout=subprocess.PIPE, text=True)
        output = process.communicate(timeout=50)[0]
        os.close(far), os.close(near)
        return process.returncode, output

    server.serve(host_side, http_proxy=f"http://127.0.0.1:{free_port()}")
    server.serve(laptop)
    Sshd(scratch / "sshd", host_side).introduce(laptop)
    sshd.log_in(laptop)
    command = ("phone", "cluster")
    assert "run this again in a terminal" in laptop.run(*command, status=1).stdout
    assert at_a_terminal(b"\n")[0] == 1
    assert "CHANNELS" not in (laptop.home / ".tailbell/config").read_text()

    status, output = at_a_terminal(b"y\n")
    assert (status, f"can send to {server.url} in cluster's place" in output) == (0, True), output
    phone = subscribed(server, output)  # the topic that the host has shown
    phone.got("It works")
    laptop.listen("cluster").ready("cluster", timeout=60)
    tell(host_side)
    phone.got("sentinel")
    assert "This computer relays to ntfy" in laptop.run(*command).stdout


def test_phone_fails_loudly(laptop):
    assert "could not be reached" in laptop.run("phone", status=1).stderr
    assert "--server must be" in laptop.run("phone", "--server=ntfy", status=1).stderr
    assert "TAILBELL_CHANNELS is set in the" in laptop.run("phone", status=1, env={"TAILBELL_CHANNELS": "tmux"}).stderr


def listening(laptop, server, **settings):
    server.serve(laptop, **{"ntfy_listen": 1, "ntfy_topic": TOPIC} | settings)
    listener = laptop.listen()
    listener.ready("ntfy", timeout=60)
    return listener


def test_the_listener_shows_and_withdraws_what_comes_by_ntfy(laptop, container, server):
    listener = listening(laptop, server)
    server.post(TOPIC, "a stranger's message")
    session = container.session("雨燕, 100%25").prompt().ask()
    show = listener.shown(kind="permission")
    assert (show["title"], show["agent"]) == ("雨燕, 100%25: needs your permission", "claude")
    assert show["body"] == Phone(server, TOPIC).got("permission")["message"]
    session.answer().stop("shell")
    listener.withdrawn(show)
    assert "1 task still runs" in listener.shown(kind="done")["body"]
    tell(container, "长" * 400)
    assert "长" * 100 in listener.shown(kind="info")["title"]
    assert listener.kinds == ["permission", "done", "info"]
    assert TOPIC not in listener.log()


def test_after_a_gap_only_what_still_stands_is_shown_once(laptop, container, server):
    listener, phone = listening(laptop, server), Phone(server, TOPIC)
    before = container.session("before").ask()
    container.session("throughout").ask()
    shown_before = listener.shown(project="before")
    listener.shown(project="throughout")
    listener.stop()

    brief = container.session("brief").ask()
    container.session("during").ask()
    pushes = phone.got("brief"), phone.got("before"), phone.got("during")
    brief.answer(), before.answer()
    phone.cleared(pushes[0]), phone.cleared(pushes[1])
    listener = listening(laptop, server)
    listener.withdrawn(shown_before)

    server.stop()
    server.start()
    tell(container, project="after")
    listener.shown(project="after", timeout=90)
    assert [show["project"] for show in listener.shows] == ["during", "after"]


def test_a_notice_that_comes_by_both_ways_rings_once(installed, container, server):
    listener = listening(installed, server, channels="ntfy")
    installed.session().ask()
    Phone(server, TOPIC).got("permission")
    tell(container)
    listener.shown(kind="info")
    assert listener.kinds == ["permission", "info"]


@pytest.fixture
def bastion(scratch, laptop, new_machine):
    gate = Sshd(scratch / "sshd", new_machine("bastion"), "LogLevel DEBUG1")
    laptop.provide(programs.debian("ssh-keygen", "openssh-client"))
    return gate.introduce(laptop, "gate", f"UserKnownHostsFile {laptop.root}/known_hosts")


def know(laptop, bastion, key_file, marker=""):
    line = f"[127.0.0.1]:{bastion.port} {(bastion.folder / key_file).read_text()}"
    (laptop.root / "known_hosts").write_text(line)
    laptop.execute("ssh-keygen", "-H", "-f", laptop.root / "known_hosts")
    with (laptop.root / "known_hosts").open("a") as file:
        file.write(f"{marker} {line}" if marker else "")


def test_a_server_behind_a_bastion_is_reached_on_loopback_alone(laptop, container, server, bastion):
    know(laptop, bastion, "host_key.pub")
    listener = listening(laptop, server, ntfy_bastion="gate", http_proxy=f"http://127.0.0.1:{free_port()}")
    tell(container)
    listener.shown(kind="info")
    sockets = psutil.Process(listener.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
    assert not [each for each in sockets if each.raddr and each.raddr.port == server.port]
    assert f"target 127.0.0.1 port {server.port}" in bastion.log()


@pytest.mark.parametrize("line", ["IdentityFile {}/%h-%p", "IdentityAgent {}/agent", "IdentityAgent $OWN_AGENT"])
def test_the_bastions_key_is_found_wherever_ssh_finds_it(laptop, container, server, bastion, line):
    know(laptop, bastion, "host_key.pub")
    key = (bastion.folder / "key").rename(laptop.root / f"127.0.0.1-{bastion.port}")
    laptop.env["OWN_AGENT"] = agent = str(laptop.root / "agent")
    laptop.start(programs.debian("ssh-agent", "openssh-client"), "-D", "-a", agent)
    add = (programs.debian("ssh-add", "openssh-client"), key)
    until(lambda: laptop.execute(*add, env={"SSH_AUTH_SOCK": agent}).returncode == 0)
    laptop.ssh_config.write_text(f"{line.format(laptop.root)}\n{laptop.ssh_config.read_text()}")
    listener = listening(laptop, server, ntfy_bastion="gate")
    tell(container)
    listener.shown(kind="info")


def test_https_through_a_bastion_checks_the_servers_own_name(laptop, new_machine, bastion):
    (certificate, key), port = certify_localhost(laptop), free_port()
    server = Ntfy(new_machine("server"), listen_https=f"127.0.0.1:{port}", cert_file=certificate, key_file=key)
    know(laptop, bastion, "host_key.pub")
    settings = {"ntfy_listen": 1, "ntfy_topic": TOPIC, "ntfy_bastion": "gate"}
    server.serve(laptop, ntfy_server=f"https://127.0.0.1:{port}", **settings)
    listener = laptop.listen(env={"SSL_CERT_FILE": str(certificate)})
    until(lambda: "certificate is not trusted" in listener.log(), 60, listener.log)
    server.serve(laptop, ntfy_server=f"https://localhost:{port}", **settings)  # a running listener follows an edit
    listener.ready("ntfy", timeout=60)


@pytest.mark.parametrize(
    ("key_file", "marker", "reason"),
    [
        (None, "", "not in known_hosts"),
        ("host_key.pub", "@revoked", "not in known_hosts"),
        ("key.pub", "", "not the one in known_hosts"),
    ],
)
def test_a_bastion_whose_key_is_not_known_gets_no_login(laptop, server, bastion, key_file, marker, reason):
    if key_file:
        know(laptop, bastion, key_file, marker)
    server.serve(laptop, ntfy_listen=1, ntfy_topic=TOPIC, ntfy_bastion="gate")
    listener = laptop.listen()
    until(lambda: reason in listener.log(), 60, listener.log)
    assert "publickey" not in bastion.log()


def test_a_bastion_that_refuses_the_login_says_so(laptop, server, bastion):
    know(laptop, bastion, "host_key.pub")
    (bastion.folder / "key.pub").write_text("")
    server.serve(laptop, ntfy_listen=1, ntfy_topic=TOPIC, ntfy_bastion="gate")
    listener = laptop.listen()
    until(lambda: "refused your keys" in listener.log(), 60, listener.log)
    assert bastion.connections() == 1
