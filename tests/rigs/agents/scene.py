"""A real agent, tailbell installed for it, and a listener whose rings are judged by the agent's own screen."""

import json
import time

from tests.rigs.waiting import until

MIN_SECONDS = 4  # a turn of this length rings
_SETTLE_SECONDS = 3  # longer than any wait of tailbell's before a ring
_TIMEOUT = 60


class Scene:
    def __init__(self, machine, agent):
        self.machine, self.agent, self.model = machine, agent, agent.model
        machine.configure(min_seconds=MIN_SECONDS)
        machine.install(agent.name)
        self.listener = machine.listen()
        self.terminals = []
        self._judged = 0  # how many rings have been accounted for

    def open(self, *arguments, **options):
        return self.watch(self.agent.in_terminal(*arguments, **options))

    def watch(self, terminal):
        self.terminals.append(terminal)
        return terminal

    def rings(self, kind, terminal=None, showing="", timeout=_TIMEOUT):
        """Waits for the next ring, which must be of this kind and come while the screen shows that text."""
        until(lambda: len(self.listener.shows) > self._judged, timeout, lambda: f"no {kind} rang")
        ring = self.listener.shows[self._judged]
        self._judged += 1
        assert (ring["kind"], ring["agent"]) == (kind, self.agent.name), ring
        if terminal:
            terminal.shows(showing, timeout=_SETTLE_SECONDS)
        return ring

    def is_quiet(self, seconds=_SETTLE_SECONDS):
        """Nothing more rings, and tailbell has met no fault."""
        time.sleep(seconds)
        assert self.listener.shows[self._judged :] == []
        assert self.machine.faults() == []

    def works_quietly(self, terminal, step, showing="esc to interrupt"):
        """The agent waits for a held reply for longer than a turn needs to ring, and then gets it."""
        assert step.asked.wait(_TIMEOUT), "the agent never asked for that reply"
        self.is_quiet(MIN_SECONDS + 0.5)
        if terminal:
            terminal.shows(showing)
        step.release()

    def ends_with(self, kind, terminal=None, showing=""):
        ring = self.rings(kind, terminal, showing)
        self.is_quiet()
        assert self.stands(ring)
        return ring

    def stands(self, ring):
        return not self.listener.matching(action="withdraw", id=ring["id"])

    def answer(self, terminal, prompt, *keys):
        """The prompt's banner stands until the keys are pressed, and goes then."""
        self.is_quiet()
        assert self.stands(prompt)
        for key in keys or ["Enter"]:
            terminal.press(key)
        self.listener.withdrawn(prompt, timeout=5)

    def states(self):
        sessions = json.loads(self.machine.run("status", "--json").stdout)["sessions"]
        return sorted(session["state"] for session in sessions)

    def history(self):
        return self.machine.run("history").stdout

    def describe(self):
        """What a failed test prints."""
        files = sorted((self.machine.home / ".tailbell/journal").glob("*/*"))
        events = [json.loads(line) for file in files for line in file.read_text().splitlines() if line]
        dull = {"id", "agent", "label", "host", "folder", "place", "machine", "uptime", "journal_time", "min_seconds"}
        journal = [str({name: value for name, value in event.items() if name not in dull}) for event in events]
        screens = [line for each in self.terminals for line in each.screen().splitlines() if line.strip()]
        rings = [f"{line['action']} {line.get('title', line.get('id'))}" for line in self.listener.lines]
        return "\n".join([*screens, *journal, *rings, *self.machine.faults()])
