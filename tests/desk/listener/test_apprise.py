"""TAILBELL_APPRISE_URLS, with the real library and a server on loopback."""

import contextlib
import json

import pytest

from tailbell import channels
from tailbell.core.errors import PassingError
from tailbell.core.notices import Notice
from tailbell.core.settings import Settings
from tailbell.desk.listener import apprise_services
from tests.rigs.channels.couriers import tell
from tests.rigs.channels.services import HANG, SECRET, Service
from tests.rigs.cluster.sshd import log_in
from tests.rigs.waiting import until


class Hook(Service):
    """Takes what apprise posts for a json:// URL."""

    BAD_REQUEST = (400, "")

    @property
    def address(self):
        return self.url.replace("http:", "json:")

    def take(self, message, request):
        self.messages.append(f"{message['type']} {message['title']}\n{message['message']}")
        return 200, ""


@pytest.fixture
def new_hook():
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(Hook()))


def show(url, project="heron", **environ):
    settings = Settings("", {"TAILBELL_APPRISE_URLS": url, **environ})
    banner = channels.banner_for("apprise", settings, Notice(id="1", kind="done", project=project))
    apprise_services.AppriseService(*apprise_services.urls(settings), settings).show(banner)


def fates(laptop):
    entries = json.loads(laptop.run("history", "--json").stdout)
    return {each["project"]: [fate["outcome"] for fate in each["channels"]] for each in entries}


@pytest.mark.system
def test_each_service_gets_each_notice_once_and_nothing_private(laptop, host_side, cluster, new_hook):
    steady, shaky = new_hook(), new_hook()
    shaky.script = [(500, f"no such path: {SECRET}")]
    laptop.configure(apprise_urls=f"{steady.address}, {shaky.address}", body="{body} {preview} {tool}")
    log_in(laptop)
    listener = laptop.listen("cluster")
    listener.ready("cluster", timeout=60)
    session = host_side.session("there", TAILBELL_PREVIEW="1").ask("make CANARY-41")
    assert "CANARY-41" in listener.shown(project="there")["body"]
    assert steady.received().startswith("warning there: needs your permission\nClaude Code on ")
    tell(laptop, "✅ 雨燕", project="here")
    both = ["rang", "rang"]
    until(lambda: fates(laptop) == {"there": both, "here": both}, 40, lambda: fates(laptop))
    assert sorted(shaky.messages) == sorted(steady.messages)
    assert [each.partition("\n")[0] for each in steady.messages[1:]] == ["info here: ✅ 雨燕"]
    sent = str([(each.headers, each.body) for each in steady.requests])
    assert not [each for each in ("CANARY", "Bash", session.id, str(host_side.home), "github") if each in sent]
    assert "apprise json-" in listener.log()
    assert SECRET not in listener.log() + laptop.run("history").stdout + laptop.run("config").stdout


@pytest.mark.system
def test_it_is_loaded_only_once_it_is_set_and_a_burst_is_a_summary(laptop, new_hook):
    hook, listener = new_hook(), laptop.listen(env={"PYTHONPROFILEIMPORTTIME": "1"})
    tell(laptop, project="old")
    listener.shown(project="old")
    assert "apprise.plugins" not in listener.log()
    laptop.configure(apprise_urls=hook.address, channels="apprise")
    until(lambda: fates(laptop)["old"])
    jobs = [laptop.start(laptop.tailbell, "ring", str(number)) for number in range(12)]
    assert [each.wait(50) for each in jobs] == [0] * 12
    hook.received(" messages")
    assert "apprise.plugins" in listener.log()
    assert len(hook.messages) < 12
    assert "old" not in str(hook.messages)


@pytest.mark.system
def test_doctor_tries_each_url_and_names_what_is_missing(installed, new_hook):
    def checks(*options, **env):
        output = installed.run("doctor", "--json", *options, status=None, env=env).stdout
        found = json.loads(output.splitlines()[-1])["checks"]  # the console backend draws before it
        assert SECRET not in str(found)
        found = [each for each in found if "apprise" in each["check"]]
        return {each["check"].partition("-")[0]: (each["state"], each["detail"]) for each in found}

    hook = new_hook()
    installed.configure(apprise_urls=f"{hook.address} nowhere://{SECRET}")
    found = checks("--test")
    assert {name: state for name, (state, _) in found.items()} == {
        "apprise json": "ok",
        "test apprise json": "ok",
        "apprise nowhere": "broken",
    }
    assert len(hook.messages) == 1
    absent = installed.write("absent/apprise.py", "raise ImportError")
    assert "Install tailbell[apprise]" in checks(PYTHONPATH=str(absent.parent))["apprise json"][1]


def test_urls_are_told_apart_and_keep_their_commas():
    written = "mailto://a?to=b,c , json://h/p?x=http://y;tgram://1/2  pover://u@t,"
    urls = apprise_services.urls(Settings("", {"TAILBELL_APPRISE_URLS": written}))
    assert list(urls.values()) == ["mailto://a?to=b,c", "json://h/p?x=http://y", "tgram://1/2", "pover://u@t"]


def test_a_url_that_is_put_first_gets_an_open_prompt_and_the_others_do_not_again(installed, new_hook):
    old, new = new_hook(), new_hook()
    installed.configure(apprise_urls=old.address)
    installed.listen()
    installed.session().ask()
    old.received()
    installed.configure(apprise_urls=f"{new.address},{old.address}")
    until(lambda: fates(installed) == {"heron": ["rang", "rang"]}, 40)
    assert (len(old.messages), len(new.messages)) == (1, 1)
    assert [name for name, content in installed.files().items() if SECRET.encode() in content] == [".tailbell/config"]


def test_a_name_mentions_nobody(new_hook):
    hook = new_hook()
    show(hook.address, "<!channel> @everyone me@lab")
    assert "<\u200b!channel> @\u200beveryone me@lab" in hook.received()


def test_a_redirect_is_not_followed(new_hook):
    hook, elsewhere = new_hook(), new_hook()
    hook.script = [(307, "", ("Location", elsewhere.url))]
    with pytest.raises(PassingError, match="did not take the message"):
        show(hook.address)
    assert elsewhere.requests == []


def test_a_service_that_hangs_is_not_asked_again(new_hook):
    hook = new_hook()
    hook.script = [HANG]
    with pytest.raises(channels.UnansweredError):
        show(hook.address, TAILBELL_HTTP_TIMEOUT="0.5")
