"""What is particular to Telegram, and `tailbell phone --telegram`. test_chat_channels.py has what all chats share."""

import contextlib
import os
import pty
import re
import stat
import subprocess
from types import SimpleNamespace

import pytest

from tailbell import channels
from tailbell.core.errors import TailbellError
from tailbell.core.events import Event
from tailbell.core.notices import Notice
from tailbell.host.setup import telegram_setup
from tests.channels.test_chat_channels import NOTICE, deliver, refusal, settings_for
from tests.rigs.channels.couriers import all_done, tell
from tests.rigs.channels.services import SECRET
from tests.rigs.channels.telegram import GROUP, ME, STRANGER, TOKEN, USERNAME, Telegram
from tests.rigs.cluster import sshd
from tests.rigs.waiting import until


@pytest.fixture
def telegram():
    with contextlib.closing(Telegram()) as service:
        yield service


def show_prompt(telegram, **more):
    """Returns the channel, and the message's handle."""
    settings = settings_for(telegram, **more)
    channel = channels.load("telegram", settings, Event())
    return channel, channel.show(channels.banner_for("telegram", settings, Notice(id="1", kind="permission")))


@pytest.mark.system
def test_on_python_36_an_answered_prompt_is_deleted_and_the_rest_stays(host_side, telegram):
    host_side.configure(min_seconds=0, **telegram.settings)
    session = host_side.session()
    session.cwd = "/proj/🐦 雨燕"
    session.prompt().ask()
    telegram.received("permission")
    assert telegram.bold == "🐦 雨燕: needs your permission"
    session.answer().stop()
    telegram.received("done")
    session.prompt()
    all_done(host_side)
    assert [each.partition(":")[0] for each in telegram.messages] == ["[DELETED]", "🐦 雨燕"]
    assert host_side.faults() == []


def test_a_prompt_too_old_to_delete_is_rewritten(telegram):
    channel, handle = show_prompt(telegram)
    telegram.sent[0].at -= 49 * 3600
    channel.withdraw(handle)
    assert telegram.messages == ["No longer waiting"]


def test_a_prompt_that_the_person_deleted_is_no_fault(telegram):
    channel, handle = show_prompt(telegram)
    telegram.messages[0] = "[DELETED]"
    channel.withdraw(handle)
    assert telegram.messages == ["[DELETED]"]


def test_another_bots_message_of_that_number_is_left_alone(telegram):
    _, handle = show_prompt(telegram)
    channels.load("telegram", settings_for(telegram, telegram_token="99:other"), Event()).withdraw(handle)
    assert len(telegram.requests) == 1


def test_a_group_is_followed_when_it_becomes_a_supergroup(telegram):
    telegram.write_to_bot(-1002001, "hello")
    telegram.migrations[GROUP] = -1002001
    channel, handle = show_prompt(telegram, telegram_chat=GROUP)
    channel.withdraw(handle)
    assert ([each.chat for each in telegram.sent], telegram.messages) == ([-1002001], ["[DELETED]"])


def test_a_quiet_notice_makes_no_sound_and_an_address_is_not_fetched(telegram):
    deliver(telegram, NOTICE.but(kind="info", text="see https://wiki.invalid/x, me@lab.invalid", silent=True))
    deliver(telegram, telegram_token="bot" + TOKEN)
    assert telegram.messages[0].startswith("heron: see https://wiki.invalid/x, me@lab.invalid\n")
    assert [each.is_silent for each in telegram.sent] == [True, False]


@pytest.mark.parametrize(
    ("setting", "value", "reason", "requests"),
    [
        ("token", "", "TAILBELL_TELEGRAM_TOKEN is not set", 0),
        ("token", f"1:{SECRET}/../x", "as @BotFather gives it", 0),
        ("token", f"1:{SECRET}", "wrong or was revoked", 1),
        ("chat", "", "TAILBELL_TELEGRAM_CHAT must be", 0),
        ("chat", "my chat", "TAILBELL_TELEGRAM_CHAT must be", 0),
        ("chat", STRANGER, "no such chat", 1),
        ("server", "telegram", "TAILBELL_TELEGRAM_SERVER must be", 0),
    ],
)
def test_a_wrong_setting_is_named(telegram, setting, value, reason, requests):
    assert reason in refusal(telegram, **{f"telegram_{setting}": value})
    assert len(telegram.requests) == requests


@pytest.mark.system
def test_prompts_that_come_faster_than_the_limit_all_arrive_once(installed, telegram):
    installed.configure(**telegram.settings)
    projects = [f"p{number}" for number in range(7)]
    for project in projects:
        installed.session(project).ask()
    until(lambda: len(telegram.messages) == 7, 50, installed.faults)
    assert sorted(each.partition(":")[0] for each in telegram.messages) == projects
    assert installed.faults() == []


class Setup:
    """`tailbell phone --telegram`, with the token typed at a terminal."""

    def __init__(self, machine, telegram, *arguments, token=TOKEN):
        self._terminal, near = pty.openpty()
        os.set_blocking(self._terminal, False)
        self._output = b""
        command = (machine.tailbell, "phone", "--telegram", f"--server={telegram.origin}", *arguments)
        self.process = machine.start(
            *command, stdin=near, stdout=near, stderr=subprocess.STDOUT, start_new_session=True
        )
        os.close(near)
        self.wait_for("@BotFather")
        os.write(self._terminal, token.encode() + b"\n")

    @property
    def output(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._terminal, 65536):
                self._output += data
        return self._output.decode(errors="replace")

    def wait_for(self, pattern):
        return until(lambda: re.search(pattern, self.output), 40, lambda: self.output)

    def secret(self):
        """As Telegram allows it in a link."""
        return self.wait_for(rf"https://t\.me/{USERNAME}\?start=([-\w]{{1,64}})\s")[1]

    def end(self):
        status, output = self.process.wait(50), self.output
        os.close(self._terminal)
        assert SECRET not in output
        return status, output


def test_phone_finds_the_chat_that_was_given_the_secret(laptop, telegram):
    laptop.configure(channels="tmux")
    for _ in range(120):
        telegram.write_to_bot(STRANGER, "/start " + "长" * 4000)
    setup = Setup(laptop, telegram)
    telegram.write_to_bot(STRANGER, "/start guess")
    telegram.write_to_bot(ME, "/start " + setup.secret())
    status, output = setup.end()
    assert (status, "█" in output, "Found the chat: Me" in output) == (0, True, True)
    assert telegram.received().startswith("tailbell: It works.")
    config = laptop.home / ".tailbell/config"
    assert "TAILBELL_CHANNELS=telegram,tmux" in config.read_text()
    assert stat.S_IMODE(config.stat().st_mode) == 0o600

    assert "A test was sent" in laptop.run("phone", "--telegram").stdout  # it asks nothing again
    setup = Setup(laptop, telegram, "--new", token="")
    telegram.write_to_bot(GROUP, f"/start@{USERNAME} {setup.secret()}")
    assert setup.end()[0] == 0
    assert [each.chat for each in telegram.sent] == [ME, ME, GROUP]


@pytest.mark.system
def test_phone_sets_up_a_host_from_the_laptop(laptop, host_side, cluster, telegram):
    sshd.log_in(laptop)
    setup = Setup(laptop, telegram, "cluster")
    telegram.write_to_bot(ME, "/start " + setup.secret())
    status, output = setup.end()
    assert (status, "cluster: A test was sent." in output) == (0, True), output
    tell(host_side)
    telegram.received("sentinel")
    assert not (laptop.home / ".tailbell/config").exists()


def test_phone_changes_nothing_unless_it_finds_a_chat(laptop, telegram):
    def complaint(token):
        return laptop.run("phone", "--telegram", f"--server={telegram.origin}", input=token, status=1).stderr

    assert "no token was given" in complaint("")
    assert "as @BotFather gives it" in complaint("my bot\n")
    assert "wrong or was revoked" in complaint("1:wrong\n")
    telegram.has_webhook = True
    assert "another program reads" in complaint(f"\ufeff {TOKEN}\r\n")
    assert not (laptop.home / ".tailbell/config").exists()


def test_the_wait_for_the_chat_outlasts_trouble_and_ends(telegram, monkeypatch):
    slept = []
    monkeypatch.setattr(telegram_setup, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    telegram.script = [
        (200, {"ok": True, "result": {"username": USERNAME}}),
        (502, ""),
        (429, "", ("Retry-After", 290)),
    ]
    settings = {"TAILBELL_TELEGRAM_SERVER": telegram.origin, "TAILBELL_TELEGRAM_TOKEN": TOKEN}
    monkeypatch.setattr(telegram_setup.home, "ENVIRON", settings | {"TAILBELL_HTTP_TIMEOUT": "1.9"})
    with pytest.raises(TailbellError, match="did not come within 5 minutes"):
        telegram_setup.choose(SimpleNamespace(server="", new=False), lambda _: None)
    assert slept[:3] == [2, 290, 2]
