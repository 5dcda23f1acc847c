"""One contract for Telegram, Slack, Discord and Feishu, and then what is particular to each webhook."""

import contextlib
import socket
import ssl
import threading
from types import SimpleNamespace

import pytest

from tailbell import channels
from tailbell.channels import feishu, retries, web
from tailbell.core.errors import PassingError, UndeliveredError
from tailbell.core.events import Event
from tailbell.core.notices import Notice
from tailbell.core.settings import Settings
from tests.rigs.channels.couriers import all_done, ours, tell
from tests.rigs.channels.services import (
    DROP,
    HANG,
    SECRET,
    TRICKLE,
    Discord,
    Feishu,
    Service,
    SignedFeishu,
    Slack,
    certify_localhost,
)
from tests.rigs.channels.telegram import Telegram
from tests.rigs.waiting import free_port, until

NOTICE = Notice(id="1", kind="done", project="heron", label="Claude Code", host="login4", seconds=75)
WEBHOOKS = [Slack, Discord, Feishu, SignedFeishu]


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:
        yield lambda kind, **options: stack.enter_context(contextlib.closing(kind(**options)))


@pytest.fixture(params=[Telegram, *WEBHOOKS])
def service(request, start):
    return start(request.param)


def settings_for(service, **more):
    return Settings("", {f"TAILBELL_{name.upper()}": str(value) for name, value in (service.settings | more).items()})


def deliver(service, notice=NOTICE, **more):
    channels.deliver_once(service.name, settings_for(service, **more), notice)


def refusal(service, **more):
    with pytest.raises(UndeliveredError) as raised:
        deliver(service, **more)
    assert SECRET not in str(raised.value)
    return str(raised.value)


def test_a_prompt_arrives_once_with_nothing_that_the_agent_wrote(installed, service):
    installed.configure(preview=1, body="{body} {preview} {tool}", **service.settings)
    session = installed.session().prompt().ask("echo CANARY-41")
    session.send("Notification", notification_type="permission_prompt")
    assert service.received().startswith("heron: needs your permission\nClaude Code on ")
    assert SECRET not in str([each.cmdline() for each in ours(installed)])
    session.answer("echo CANARY-41")
    all_done(installed)
    (sent,) = (each.body.decode() for each in service.requests if each.method == "POST" and "delete" not in each.target)
    assert not [secret for secret in ("CANARY", "Bash", session.id, str(installed.home)) if secret in sent]
    assert installed.faults() == []


@pytest.mark.parametrize(
    "name",
    ["<!channel> <@1> @everyone", '<at user_id="all">x</at>', "**a** _b_ `c` [d](e) ||f||", 'say "hi"\\ &amp; ✅ 雨燕'],
)
def test_a_name_is_shown_as_it_is(service, name):
    deliver(service, NOTICE.but(project=name))
    assert service.messages == [f"{name}: done in 1 min 15 s\nClaude Code on login4"]


def test_the_longest_notice_fits(service):
    deliver(service, NOTICE.but(kind="info", project="*" * 999, text="<" * 9999))
    assert len(service.messages) == 1


def test_a_refusal_is_kept_for_doctor_and_not_tried_again(laptop, service):
    laptop.configure(**service.settings)
    answer, reason = service.REFUSAL
    service.script = [answer]
    tell(laptop)
    all_done(laptop)
    (fault,) = laptop.faults()
    assert reason in fault
    assert SECRET not in fault
    assert len(service.requests) == 1


def test_a_rate_limit_is_waited_out(laptop, service):
    laptop.configure(**service.settings)
    service.script = [service.TOO_FAST]
    tell(laptop)
    all_done(laptop)
    first, second = service.requests
    assert second.at - first.at >= (1 if service.name == "feishu" else 2)
    assert (len(service.messages), laptop.faults()) == (1, [])


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(service, start, status):
    elsewhere = start(type(service))
    service.script = [(status, "", ("Location", elsewhere.url))]
    assert "redirect" in refusal(service)
    assert elsewhere.requests == []


@pytest.mark.parametrize("answer", [(200, "<html>Sign in to the network</html>"), (400, f"no such path: {SECRET}")])
def test_a_strangers_reply_is_no_delivery_and_is_not_quoted(service, answer):
    service.script = [answer]
    assert "did not take the message" in refusal(service)


@pytest.mark.parametrize(
    "url", ["", f"file:///{SECRET}", f"http://me:{SECRET}@127.0.0.1:9/", f"http://[{SECRET}", "a b"]
)
@pytest.mark.parametrize("service", WEBHOOKS, indirect=True)
def test_a_bad_address_names_its_setting(service, url):
    setting = {f"{service.name}_webhook": url}
    problem = channels.load(service.name, settings_for(service, **setting), Event()).check()
    assert f"TAILBELL_{service.name.upper()}_WEBHOOK" in problem
    assert refusal(service, **setting) == problem


def test_a_check_sends_nothing(service):
    assert channels.load(service.name, settings_for(service), Event()).check() is None
    assert service.requests == []


@pytest.mark.parametrize("variable", ["http_proxy", "TAILBELL_HTTP_PROXY"])
def test_it_goes_through_a_proxy(laptop, start, variable):
    proxy, behind = start(Slack), f"http://127.0.0.1:{free_port()}/hooks/{SECRET}"
    laptop.configure(channels="slack", slack_webhook=behind)
    tell(laptop, env={variable: f"http://me:pw@127.0.0.1:{proxy.port}"})
    proxy.received("sentinel")
    assert (proxy.requests[0].target, proxy.requests[0].headers["Proxy-Authorization"]) == (behind, "Basic bWU6cHc=")


def test_a_proxy_is_not_shown_an_https_address(start):
    proxy, slack = start(Service), start(Slack)
    proxy.script = [(403, "")]
    assert "could not be reached" in refusal(
        slack, http_proxy=proxy.origin, slack_webhook=slack.url.replace("p:", "ps:")
    )
    assert [(each.method, each.target) for each in proxy.requests] == [("CONNECT", f"127.0.0.1:{slack.port}")]


@pytest.mark.parametrize("failure", [(503, ""), DROP])
def test_a_passing_failure_is_tried_again(laptop, start, failure):
    slack = start(Slack)
    slack.script = [failure]
    laptop.configure(**slack.settings)
    tell(laptop)
    all_done(laptop)
    assert (len(slack.messages), laptop.faults()) == (1, [])


def test_an_answered_prompt_is_not_tried_again(installed, start):
    slack = start(Slack)
    slack.script = [(429, "", ("Retry-After", 100))]
    installed.configure(**slack.settings)
    session = installed.session().ask()
    until(lambda: slack.requests)
    session.answer()
    all_done(installed)
    assert len(slack.requests) == 1


@pytest.mark.parametrize("failure", [HANG, TRICKLE])
def test_a_service_that_hangs_is_given_up_on_and_not_rung_twice(laptop, start, failure):
    slack = start(Slack)
    slack.script = [failure]
    laptop.configure(http_timeout=1, **slack.settings)
    tell(laptop)
    all_done(laptop)
    assert (len(slack.requests), laptop.faults()) == (1, ["Slack did not answer in time"])


def test_a_request_that_was_not_connected_in_time_may_be_tried_again_and_never_goes_late(start, monkeypatch):
    slack, resolve, resolves, stalled = start(Slack), socket.getaddrinfo, threading.Event(), []

    def stall(*arguments):
        stalled.append(threading.current_thread())
        resolves.wait(60)
        return resolve(*arguments)

    monkeypatch.setattr(socket, "getaddrinfo", stall)
    monkeypatch.setattr(web, "_LEEWAY_SECONDS", 0.0)
    with pytest.raises(PassingError, match=r"could not be reached \(timed out\)"):
        deliver(slack, http_timeout=0.5)
    resolves.set()
    until(lambda: stalled)[0].join()
    deliver(slack)
    assert len(slack.requests) == 1


def test_a_service_that_hangs_delays_no_other(laptop, start):
    slack, lark = start(Slack), start(Feishu)
    slack.script = [HANG]
    laptop.configure(**slack.settings | lark.settings | {"channels": "slack,feishu", "http_timeout": 600})
    tell(laptop)
    until(lambda: slack.requests)
    assert lark.received().startswith("heron: sentinel")


def test_discord_deletes_an_answered_prompt_in_its_thread_and_keeps_the_rest(installed, start):
    discord = start(Discord)
    installed.configure(channels="discord", discord_webhook=discord.url + "?thread_id=7", min_seconds=0)
    session = installed.session().prompt().ask()
    discord.received("permission")
    session.answer().stop()
    discord.received("done")
    session.prompt()
    all_done(installed)
    assert [each.partition(" ")[0] for each in discord.messages] == ["[DELETED]", "heron:"]
    assert all("thread_id=7" in each.target for each in discord.requests)


def test_a_deleted_discord_webhook_is_not_used_again(start):
    discord = start(Discord)
    discord.script = [Discord.REFUSAL[0]]
    assert refusal(discord) == refusal(discord)
    assert len(discord.requests) == 1
    deliver(discord, discord_webhook=discord.url + "?another")


def test_feishus_signature(start):
    assert feishu.signature("100", "demo") == "jquNHnVOwmDRfw+vqTIrY5dooJAgi5EcRtLsQE4wfXg="
    assert "TAILBELL_FEISHU_SECRET" in refusal(start(SignedFeishu), feishu_secret="wrong")


@pytest.mark.system
def test_all_three_over_https_on_python_36(host_side, start):
    certificate, key = certify_localhost(host_side)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    services = [start(kind, tls=tls) for kind in (Slack, Discord, SignedFeishu)]
    settings = {
        name: value.replace("127.0.0.1", "localhost") for each in services for name, value in each.settings.items()
    }
    host_side.configure(**settings | {"channels": "slack,discord,feishu"})

    tell(host_side)
    all_done(host_side)
    assert ["certificate is not trusted" in fault for fault in host_side.faults()] == [True] * 3
    tell(host_side, "✅ 雨燕", env={"SSL_CERT_FILE": str(certificate)})
    assert [each.received().partition("\n")[0] for each in services] == ["heron: ✅ 雨燕"] * 3


@pytest.mark.system
def test_a_reminder_is_pushed_until_the_prompt_is_answered_and_names_no_branch(installed, start):
    service = start(Slack)
    installed.configure(remind=1, **service.settings)
    installed.write("heron/.git/HEAD", "ref: refs/heads/CANARY\n")
    session = installed.session().prompt().ask()
    until(lambda: len(service.messages) >= 3)
    session.answer()
    all_done(installed)
    assert {message.partition("\n")[0] for message in service.messages} == {"heron: needs your permission"}
    assert service.requests[2].at - service.requests[1].at >= 2


def test_a_message_outlasts_minutes_of_trouble_and_taking_one_back_does_not(monkeypatch):
    def unreachable():
        raise PassingError("no route")

    sending, withdrawing = [], []
    monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=withdrawing.append))
    with pytest.raises(PassingError):
        retries.persist(unreachable, sending.append)
    with pytest.raises(PassingError):
        retries.persist_briefly(unreachable)
    assert (sum(sending), sum(withdrawing)) == (500, 20)
