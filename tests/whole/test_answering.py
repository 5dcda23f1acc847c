"""The real Claude Code, with Python 3.6 hooks behind a real sshd, is answered in real dunst and in the inbox."""

import json
import re
import time
from subprocess import PIPE

import pytest

from tailbell.core import wire
from tailbell.core.offers import ALLOW, DENY
from tests.rigs import programs
from tests.rigs.agents.answering import AnsweringInbox, Follower, holders_of, press_button
from tests.rigs.agents.claude import Claude
from tests.rigs.agents.claude_api import bash, subagent
from tests.rigs.agents.scripted_model import Step, call
from tests.rigs.cluster import sshd
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = pytest.mark.system


def question(text, *labels, several=False):
    options = [{"label": label, "description": f"About {label}"} for label in labels]
    return {"question": text, "header": "Choice", "multiSelect": several, "options": options}


class Scene:
    def __init__(self, laptop, host):
        self.laptop, self.host = laptop, host
        self.desktop, self.claude = Desktop(laptop), Claude(host)
        sshd.log_in(laptop)
        assert "register --answer cluster" in laptop.run("install", "cluster", "--no-trial").stdout
        assert "cluster: Answering from the desktop is on" in laptop.run("register", "--answer", "cluster").stdout
        laptop.start(laptop.tailbell, "listen")
        self.terminal = self.claude.in_terminal()

    def ask(self, *steps):
        """Has the model take the steps, each of which is to bring a prompt."""
        self._end = Step(text=f"End of turn {len(self.claude.model.scripts)}.")
        self.terminal.enter(self.claude.model.script(*steps, self._end))

    def result(self):
        """Waits for the turn's end, and returns what the model was told of its last calls."""
        self.terminal.shows(self._end.text)
        messages = next(each for each in reversed(self.claude.model.requests) if each.get("tools"))["messages"]
        return next(text for text in map(json.dumps, reversed(messages)) if "tool_result" in text)

    def has(self, name):
        return (self.claude.project / name).exists()

    def end(self):
        until(lambda: not self.host.running("answers.waiting_hook"))
        assert holders_of(self.host, "CANARY") == holders_of(self.laptop, "CANARY") == []
        assert {each.exe() for each in self.host.running("-I -S")} == {programs.python36()}
        assert self.host.faults() == []
        assert not [title for title in self.desktop.titles() if "late" in title or "answer" in title]
        history = json.loads(self.laptop.run("history", "--json").stdout)
        return [each["reason"].removeprefix("you chose ") for each in history if each["outcome"] == "answered"]


@pytest.fixture
def scene(laptop, host, cluster):
    return Scene(laptop, host)


def test_by_the_buttons_of_a_banner(scene):
    scene.ask(bash("touch CANARY-1"))
    press_button(scene.desktop, "Deny", showing="CANARY")
    assert "denied this from their desktop" in scene.result()
    assert not scene.has("CANARY-1")

    scene.ask(bash("touch CANARY-2"))
    press_button(scene.desktop, "Allow", showing="CANARY")
    scene.result()
    assert scene.has("CANARY-2")

    scene.ask(call("AskUserQuestion", questions=[question("Which CANARY?", "Red", "Blue")]))
    press_button(scene.desktop, "Blue", showing="CANARY")
    assert r"\"Which CANARY?\"=\"Blue\"" in scene.result()

    scene.ask(bash("touch CANARY-3"))
    until(lambda: "Allow" in scene.desktop.labels())
    scene.terminal.shows("Do you want to")
    time.sleep(1)  # a dialog ignores keys at first
    scene.terminal.press("Enter")
    scene.result()
    assert scene.has("CANARY-3")
    until(lambda: scene.desktop.displayed() == 0)
    assert scene.end() == ["deny, in a banner", "allow, in a banner", "option 2, in a banner"]


def test_by_the_keys_of_the_inbox(scene):
    inbox, notes = AnsweringInbox(scene.laptop, size=(100, 40)), scene.claude.project / "notes.txt"
    notes.write_text("one\nCANARY\n")
    edit = call("Edit", file_path=str(notes), old_string="one\nCANARY", new_string="one\ntwo")
    scene.ask(call("Read", file_path=str(notes)), edit)
    inbox.answer("a", seeing=["Edit on ", "(cluster)", str(notes), "-CANARY", "+two"])
    scene.result()
    assert notes.read_text() == "one\ntwo\n"

    scene.ask(bash("touch CANARY-1", timeout=9000))
    inbox.answer("d", seeing=["touch CANARY-1", "timeout: 9000"])
    assert "denied this from their desktop" in scene.result()

    questions = [question("Which CANARY?", "Red", "Blue"), question("Which days?", "Mon", "Tue", "Wed", several=True)]
    scene.ask(call("AskUserQuestion", questions=questions))
    inbox.answer("2", seeing=["Which CANARY?", "About Wed"])
    inbox.answer("1", seeing=["[x] Blue"])
    inbox.answer("3", seeing=["[x] Mon"])
    inbox.answer("a", seeing=["[x] Wed"])
    assert r"\"Which CANARY?\"=\"Blue\", \"Which days?\"=\"Mon, Wed\"" in scene.result()

    scene.ask(bash("sh -c 'touch twice'"), bash("sh -c 'touch twice'"))
    inbox.answer("A", seeing=["touch twice"])
    inbox.answer("A", seeing=["Add the allow rule Bash(", "settings.local.json"])
    scene.result()  # with no second prompt
    assert "touch twice" in (scene.claude.project / ".claude/settings.local.json").read_text()

    scene.ask(call("EnterPlanMode"), writing := Step(held=True), call("ExitPlanMode"))
    until(writing.asked.is_set, 60)
    plan_file = re.search(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(scene.claude.model.requests[-1]))[0]
    writing.calls = [("Write", {"file_path": plan_file, "content": "1. Feed the CANARY.\n2. Rest."})]
    writing.release()
    inbox.answer("a", seeing=["1. Feed the CANARY.", "2. Rest."])
    assert "approved" in scene.result()
    given = ["allow", "deny", "option 2, then option 1+3", "allow from now on", "allow"]
    assert scene.end() == [f"{each}, in the inbox" for each in given]


@pytest.fixture
def here(installed):
    """Claude Code on this machine, with the test at the listener's end."""
    installed.run("register", "--answer")
    return Claude(installed), Follower(installed)


def test_of_two_dialogs_at_once_each_gets_its_own_answer_and_a_denial_that_is_too_late_is_told(here):
    claude, follower = here
    files = [claude.machine.write(f"../outside/{name}", f"In {name}") for name in ("first", "second")]
    both = Step(calls=[("Read", {"file_path": str(file.resolve())}) for file in files])
    terminal = claude.in_terminal()
    terminal.enter(claude.model.script(both, Step(text="One.")))
    follower.offers(2)
    assert follower.answer(follower.offer("second"), ALLOW).outcome == wire.DONE
    assert follower.answer(follower.offer("first"), DENY).outcome == wire.DONE
    terminal.shows("One.")
    told = json.dumps(claude.model.requests)
    assert ("In first" in told, "In second" in told) == (False, True)

    terminal.enter(claude.model.script(bash("touch made.txt && sleep 2"), Step(text="Two.")))
    offer = follower.offer("made.txt")
    terminal.shows("Do you want to")
    time.sleep(1)  # a dialog ignores keys at first
    terminal.press("Enter")
    reply = follower.answer(offer, DENY)  # as good as at the same moment
    terminal.shows("Two.")
    if (claude.project / "made.txt").exists() and reply.outcome != wire.REFUSED:
        until(lambda: "ran_before_denial" in [notice.reason for notice in follower.snapshot.notices.values()])
    else:
        assert (claude.project / "made.txt").exists() == (reply.outcome == wire.REFUSED)


def test_no_hook_holds_up_a_subagents_dialog_in_the_terminal_or_a_run_that_has_none(here):
    claude, follower = here
    assert claude.run("-p", "RUN:touch", "--permission-mode", "default").stdout.strip() == "All set."
    terminal = claude.in_terminal()
    terminal.enter(claude.model.script(subagent("RUN:touch", run_in_background=True)))
    terminal.shows("Do you want to")
    until(lambda: any(each.prompts for each in follower.snapshot.activities.values()))
    until(lambda: not claude.machine.running("answers.waiting_hook"))
    assert b"made.txt" not in follower.heard


@pytest.mark.parametrize("asker", ["main thread", "subagent"])
def test_in_the_chat_panel_the_editor_is_asked_too_and_then_told_to_stop_asking(here, asker):
    claude, follower = here
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    command = claude.command(*streams, "--permission-prompt-tool", "stdio", "--permission-mode", "default")
    env = claude.env | {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}
    panel = claude.machine.start(*command, env=env, cwd=claude.project, stdin=PIPE, stdout=PIPE, text=True)
    prompt = claude.model.script(subagent("RUN:touch")) if asker == "subagent" else "RUN:touch"
    print(json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}), file=panel.stdin, flush=True)
    assert any("can_use_tool" in line for line in panel.stdout)
    assert follower.answer(follower.offer("made.txt"), ALLOW).outcome == wire.DONE
    assert any("control_cancel_request" in line for line in panel.stdout)
    until((claude.project / "made.txt").exists)
