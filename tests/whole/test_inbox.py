"""The real inbox, with real Claude Code sessions in tmux behind a real sshd."""

import time

import pytest

from tests.rigs.agents.claude import Claude
from tests.rigs.cluster import sshd
from tests.rigs.desk.inbox import Inbox

pytestmark = [pytest.mark.system, pytest.mark.timeout(300)]


def test_three_sessions_of_one_project_from_the_inbox(laptop, host, cluster):
    claude = Claude(host)
    (claude.project / ".git/HEAD").write_text("ref: refs/heads/speed\n")
    laptop.configure(min_seconds=0)
    sshd.log_in(laptop)
    laptop.run("install", "cluster", "--no-trial")
    listener = laptop.listen()
    listener.ready("cluster")
    inbox = Inbox(laptop)
    inbox.shows("No sessions")

    tmux = claude.in_terminal()
    tmux.enter("RUN:plain")
    inbox.lists(("done", "heron/speed"))
    for script, dialog in (("touch", "Do you want to"), ("ask", "Which colour?")):
        tmux.tmux("new-window", "-c", claude.project, *claude.command("--permission-mode", "default"))
        tmux.shows("for shortcuts", "shift+tab", "mode on", timeout=120)
        tmux.enter(f"RUN:{script}")
        tmux.shows(dialog)
    inbox.lists(("waiting", "heron/speed #1"), ("waiting", "heron/speed #2"), ("done", "heron/speed #0"))
    assert inbox.cursor() == "heron/speed #1"
    assert "permission: Bash" in inbox.screen()
    assert listener.shown(kind="question")["title"] == "heron/speed #2: has a question"

    inbox.press("Enter")
    tmux.shows("Do you want to")
    time.sleep(1)  # a dialog ignores keys at first
    tmux.press("Enter")
    inbox.is_on("heron/speed #2")
    tmux.shows("All set.")
    tmux.enter("/rename login bug")
    inbox.lists(("waiting", "heron/speed #2"), ("done", "heron/speed #0"), ("done", "login bug"))

    inbox.press("Down", "Enter")
    tmux.shows("RUN:plain")
    inbox.is_on("login bug")
    inbox.press("x")
    inbox.until(lambda: [state for state, _ in inbox.rows()] == ["waiting", "finished", "finished"])
    assert host.run("status", "--line").stdout == "1 waiting\n"
    laptop.run("go")
    tmux.shows("Which colour?")
    assert cluster.connections() == 1
    assert host.faults() == []
