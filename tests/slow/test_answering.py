"""The real OpenCode 1 and 2 go on after a button of a real dunst, and after keys in the real inbox."""

import pytest

from tests.rigs.agents.answering import AnsweringInbox, holders_of, press_button
from tests.rigs.agents.model_api import REPLY
from tests.rigs.agents.others import OpenCode, OpenCode2
from tests.rigs.desk.desktop import Desktop
from tests.rigs.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.mark.parametrize("kind", [OpenCode, OpenCode2], ids=lambda kind: kind.__name__)
def test_each_choice(laptop, kind):
    desktop, agent = Desktop(laptop), kind(laptop)
    laptop.install("opencode")
    assert "OpenCode" in laptop.run("register", "--answer").stdout
    laptop.start(laptop.tailbell, "listen")
    inbox, made = AnsweringInbox(laptop), agent.project / "made.txt"
    agent.start().terminal.shows("Build · mock")  # until it has found its model, it ignores Enter

    def ask(script, showing=agent.asks):
        agent.say(script)
        agent.terminal.shows(showing)

    def goes_on():
        until(lambda: agent.asks not in agent.terminal.screen(), 60, agent.terminal.screen)
        until(lambda: not laptop.running("answers.waiting_hook"))
        inbox.until(lambda: not {"waiting", "working"} & {state for state, _ in inbox.rows()}, 60)

    ask("RUN:touch")
    press_button(desktop, "Deny", showing="touch made.txt")
    goes_on()
    assert not made.exists()

    ask("RUN:touch")
    press_button(desktop, "Allow")
    until(made.exists)
    goes_on()
    made.unlink()

    ask("RUN:touch")
    inbox.shows("touch made.txt")
    agent.press("Enter")
    goes_on()
    made.unlink()

    ask("RUN:ask", "Which colour?")
    if kind is OpenCode:
        inbox.answer("2", seeing=["Which colour?", "Blue"])
        until(lambda: "cold" not in agent.terminal.screen(), 60, agent.terminal.screen)
        agent.terminal.shows("Blue")  # the answer, once the dialog has gone
    else:  # its plugins cannot answer a question
        inbox.shows("In the session")
        agent.press("Enter")
    goes_on()

    ask("RUN:touch")
    inbox.answer("A", seeing=["touch made.txt", "other open requests"])
    inbox.answer("A", seeing=["for touch *", "stored in: OpenCode's"])
    until(made.exists)
    goes_on()
    made.unlink()
    agent.say("RUN:touch")
    until(made.exists, 60)
    agent.terminal.shows(REPLY)
    assert holders_of(laptop, "made.txt") == laptop.faults() == []
