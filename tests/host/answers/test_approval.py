"""Allow and Deny on the phone: a real ntfy server, a scripted phone, and each way of not approving."""

import re
import time

import psutil
import pytest

from tests.rigs.agents.answering import Asking, Follower, permission_commands
from tests.rigs.agents.claude import NEWEST, OLDEST
from tests.rigs.channels.couriers import Link
from tests.rigs.channels.ntfy import ClaudeBesideNtfy, IPhone, Ntfy, Phone
from tests.rigs.cluster import sshd
from tests.rigs.machine import HEADLESS
from tests.rigs.waiting import until

pytestmark = pytest.mark.system
NOTICES = "notices-4fj29dkq8x7w1b5m"


@pytest.fixture
def server(new_machine):
    return Ntfy(new_machine("server"))


def register(machine, server, *arguments, **settings):
    server.serve(machine, **settings)
    output = machine.run("register", "--approve", "--tools=Bash,Edit", *arguments).stdout
    return Phone(server, re.search(r"Subscribe.*/(\S+)", output)[1])


@pytest.fixture
def phone(laptop, server):
    return register(laptop, server)


def requests(phone):
    return [push for push in phone.pushes if "actions" in push]


@pytest.mark.parametrize("version", [NEWEST, OLDEST])
def test_the_real_claude_code_is_denied_and_allowed_by_phone_and_its_dialog_still_works(laptop, new_machine, version):
    server = Ntfy(new_machine("server"), private=True)
    phone, claude = register(laptop, server), ClaudeBesideNtfy(laptop, server, version=version)
    terminal, made = claude.in_terminal(), claude.project / "made.txt"

    def asked(count):
        terminal.enter(f"RUN:touch number {count}")
        terminal.shows("Do you want to")
        return phone.got("Allow", count)

    def finished(push, count):
        phone.cleared(push)
        until(lambda: "All set." in terminal.screen().partition(f"number {count}")[2], 60, terminal.screen)

    phone.press(push := asked(1), "Deny")
    finished(push, 1)
    assert not made.exists()

    phone.press(push := asked(2), "Allow")
    finished(push, 2)
    made.unlink()

    push = asked(3)
    time.sleep(1)  # a dialog ignores keys at first
    terminal.press("Enter")
    finished(push, 3)
    made.unlink()

    push = asked(4)
    time.sleep(1)
    terminal.press("Escape")
    phone.cleared(push)
    assert not made.exists()
    assert server.token not in str(phone.pushes)
    assert "made.txt" not in str(phone.pushes)
    assert laptop.faults() == []


def test_the_real_claude_code_unattended_is_denied_as_it_would_be(laptop, server, phone):
    claude = ClaudeBesideNtfy(laptop, server)
    assert claude.run("-p", "RUN:touch", "--permission-mode", "default").stdout.strip() == "All set."
    assert not (claude.project / "made.txt").exists()
    assert requests(phone) == []


def test_on_a_host_with_python_36_the_phone_rings_once_and_is_told_the_tool_alone(scratch, laptop, host_side, server):
    server.serve(host_side, channels="ntfy", ntfy_topic=NOTICES, preview=1)
    sshd.Sshd(scratch / "sshd", host_side).introduce(laptop)
    sshd.log_in(laptop)
    phone, asking = register(laptop, server, "cluster"), Asking(host_side)
    push = phone.got("Allow")
    assert (push["title"], push["priority"]) == ("heron: needs your permission", 4)
    assert push["message"].startswith("Bash · Claude Code on ")
    assert "CANARY" not in str(push)
    assert Phone(server, NOTICES).got()["priority"] == 2
    phone.press(push, "Allow")
    assert asking.decision() == "allow"
    phone.cleared(push)


def test_the_phone_and_the_desktop_share_one_hook_and_the_phone_keeps_its_rules(laptop, phone):
    laptop.run("register", "--answer")
    assert len(permission_commands(laptop)) == 2
    follower, asking = Follower(laptop), Asking(laptop)
    push = phone.got("Allow")
    follower.answer(follower.offer(), "deny")
    phone.press(push, "Allow")
    assert asking.decision() == "deny"
    phone.cleared(push)

    asking = Asking(laptop, tool_input={"command": "second"})
    offer = follower.offer("second")
    phone.press(phone.got("Allow", 2), "Allow")
    assert asking.decision() == "allow"
    assert follower.answer(offer, "deny").outcome == "refused"

    expired = Asking(laptop, env={"TAILBELL_APPROVE_TTL": "5"}, tool_input={"command": "third"})
    unlisted = Asking(laptop, "Write", tool_input={"file_path": "fourth"})
    phone.cleared(push := phone.got("Allow", 3))
    phone.press(push, "Deny")
    for name in ("third", "fourth"):
        follower.answer(follower.offer(name), "allow")
    assert (expired.decision(), unlisted.decision(), len(requests(phone))) == ("allow", "allow", 3)
    assert "CANARY" not in str(phone.pushes)


def test_no_answer_counts_but_this_requests_own(laptop, server, phone):
    first = Asking(laptop)
    spent = phone.got("Allow")
    phone.press(spent, "Allow")
    assert first.decision() == "allow"

    asking = Asking(laptop, session=first.session, tool_input={"command": "again"})
    push = phone.got("Allow", 2)
    other = Asking(laptop)
    others_push = phone.got("Allow", 3)
    secret = phone.button(push, "Allow")["body"]
    for wrong in ("allow", "Allow", secret[:-1], secret + "x", secret.swapcase(), "雨燕", push["sequence_id"]):
        server.post(phone.topic + "-reply", wrong)
    server.post(phone.topic, secret)
    phone.press(spent, "Allow")
    phone.press(others_push, "Allow")
    assert other.decision() == "allow"
    phone.press(push, "Deny")
    phone.press(push, "Allow")
    assert asking.decision() == "deny"


def test_by_default_an_iphone_has_one_request_at_a_time_and_is_told_when_its_buttons_are_over(laptop, server):
    phone = IPhone(server, register(laptop, server, ntfy_clear="", channels="ntfy", ntfy_topic=NOTICES).topic)
    notices, first = IPhone(server, NOTICES), Asking(laptop, session=laptop.session("first"))
    older = phone.got("Allow")
    second = Asking(laptop, session=laptop.session("second"))
    until(lambda: notices.rings == ["second: needs your permission"], 40, lambda: notices.pushes)
    time.sleep(6)  # so that the second request knows of that ring
    phone.press_on_banner(older, "Deny")
    assert first.decision() == "deny"
    phone.press_on_banner(phone.got("Allow", 2), "Allow")
    assert second.decision() == "allow"

    phone.got("no longer work", 2)
    over = {("These buttons no longer work", f"{name}: needs your permission") for name in ("first", "second")}
    assert over < set(phone.rows)
    assert all(title and message for title, message in phone.rows)
    assert phone.rings == ["tailbell", "first: needs your permission"]


def test_silence_gives_no_decision_and_a_late_press_approves_nothing_later(laptop, phone):
    asking = Asking(laptop, env={"TAILBELL_APPROVE_TTL": "8"})
    late = phone.got("Allow")
    assert asking.decision() is None
    phone.cleared(late)
    asking.session.send("PostToolBatch")
    again = Asking(laptop, session=asking.session)
    push = phone.got("Allow", 2)
    phone.press(late, "Allow")
    phone.press(push, "Deny")
    assert again.decision() == "deny"


def test_an_answer_at_the_keyboard_clears_the_push_and_ends_the_hook(laptop, phone):
    session = laptop.session().with_process().set_status("waiting", time.time())
    asking = Asking(laptop, session=session, env={"TAILBELL_APPROVE_TTL": "1h"})
    push = phone.got("Allow")
    session.set_status("busy", time.time())
    assert asking.decision() is None
    phone.cleared(push)


def test_the_push_is_cleared_even_if_the_hook_is_killed(laptop, phone):
    asking, push = Asking(laptop), phone.got("Allow")
    until(lambda: list(laptop.home.glob(".tailbell/waiting/buttons.*")))
    for process in psutil.Process(asking.hook.pid).children(recursive=True):
        process.kill()
    assert asking.decision() is None
    asking.session.send("PostToolBatch")
    phone.cleared(push)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_server_fault_gives_no_decision(laptop, server, phone, when):
    if when == "before":
        server.stop()
    asking = Asking(laptop, env={"TAILBELL_APPROVE_TTL": "1h"})
    if when == "after":
        phone.got("Allow")
        server.stop()
    assert asking.decision() is None
    assert "ntfy" in laptop.faults()[0]
    assert phone.topic not in str(laptop.faults())


def test_it_steps_aside_with_no_push(laptop, phone):
    long = {"TAILBELL_APPROVE_TTL": "1h"}
    everything = long | {"TAILBELL_APPROVE_TOOLS": "Bash,AskUserQuestion,ExitPlanMode"}
    cases = [
        Asking(laptop, env=long, agent_id="a1"),
        Asking(laptop, env=long | HEADLESS),
        Asking(laptop, env=long | {"TAILBELL_APPROVE": "0"}),
        Asking(laptop, env=long | {"TAILBELL_MUTE": "1"}),
        Asking(laptop, "Write", long),
        Asking(laptop, "AskUserQuestion", everything),
        Asking(laptop, "ExitPlanMode", everything),
    ]
    assert [each.decision() for each in cases] == [None] * len(cases)
    assert (requests(phone), laptop.faults()) == ([], [])


def test_it_refuses_to_run_on_unsafe_settings(laptop, server, phone):
    cases = {
        "is the notification topic": {"ntfy_topic": NOTICES, "approve_topic": NOTICES},
        "so all who read": {"ntfy_topic": phone.topic + "-reply"},
        "could be guessed": {"approve_topic": "approve-me"},
        "random characters": {"approve_topic": "ab" * 20},
        "of its own": {"ntfy_topic": NOTICES, "approve_topic": NOTICES + "-approve"},
        "TAILBELL_APPROVE_TOOLS is not set": {"approve_tools": ""},
    }
    for reason, unsafe in cases.items():
        settings = {"approve": 1, "approve_tools": "Bash", "approve_topic": phone.topic, "approve_ttl": "1h"} | unsafe
        server.serve(laptop, **settings)
        (laptop.home / ".tailbell/faults.log").unlink(missing_ok=True)
        assert Asking(laptop).decision() is None
        assert reason in laptop.faults()[0]
        assert requests(Phone(server, settings["approve_topic"])) == []


@pytest.mark.parametrize("desk", [{"present": True}, {"quiet": True}])
def test_buttons_wait_for_the_person_to_leave_or_unmute(laptop, phone, desk):
    link, waiting = Link(laptop, **desk), Asking(laptop)
    assert Asking(laptop, env={"TAILBELL_APPROVE_TTL": "2"}).decision() is None
    assert requests(phone) == []
    link.drop()
    phone.press(phone.got("Allow"), "Allow")
    assert waiting.decision() == "allow"


def test_register_needs_tools_says_who_can_read_and_can_be_undone(installed, server):
    server.serve(installed, approve_topic="short")
    before = installed.files()
    assert "TAILBELL_APPROVE_TOOLS" in installed.run("register", "--approve", status=1).stderr
    assert "ExitPlanMode cannot" in installed.run("register", "--approve", "--tools=ExitPlanMode", status=1).stderr
    assert "not a tool's name" in installed.run("register", "--approve", "--tools=*", status=1).stderr
    assert installed.files() == before

    output = installed.run("register", "--approve", "--tools=Edit").stdout
    assert "could be guessed" in output
    assert "anyone who learns its name, and whoever runs it" in output
    assert re.search(r"Subscribe.*", output)[0] in installed.run("register", "--approve").stdout
    assert len(permission_commands(installed)) == 2
    installed.run("register", "--no-approve")
    assert installed.files()[".claude/settings.json"] == before[".claude/settings.json"]


def test_register_says_what_a_private_server_still_needs(laptop, new_machine):
    server = Ntfy(new_machine("server"), private=True)
    server.admin("access", "--reset", "everyone")
    server.serve(laptop)
    done = laptop.run("register", "--approve", "--tools=Edit", status=1)
    assert "the accounts that have access to it" in done.stdout
    assert "ntfy access everyone 'approve-*-reply' write-only" in done.stderr
