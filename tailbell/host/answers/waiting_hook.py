"""An agent's second hook for a prompt, which waits for an answer from the desktop or the phone.

It prints at most one decision, and only for a person's answer that comes while the prompt is open.
Every other way out prints nothing, and the agent's own dialog stays as it is.
"""

import json
import os
import signal
import sys
import time

from ...common import bare_os, deadlines, fault_log, home
from ...core import events, offers
from ...core.errors import TailbellError
from ...core.offers import Answer, Offer
from ...core.settings import Settings
from .. import agents
from ..agents.dialog import Dialog
from ..recording import recorder
from ..recording.payload import read_payload
from . import late_denial, policy, wake_up
from .desktop import Desktop
from .open_prompt import OpenPrompt
from .way import Way

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_POLL_SECONDS = 0.125  # for an answer from another node. A follower on this one wakes the hook
_RECORDING_POLL_SECONDS = 0.02
_FAULT = "approval"


def main(agent_name: str, parent_pid: str = "") -> "NoReturn":
    started = time.time()
    try:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # sent when the dialog is dismissed
        settings, payload = home.settings(), read_payload()
        deadlines.cancel_alarm()
        agent = agents.load(agent_name)
        asked = agent.translate(payload, settings, int(parent_pid) if parent_pid.isdigit() else 0)
        if asked and recorder.is_prompt(asked) and asked.agent == agent.name:
            recorder.identify(asked)
            dialog = agent.dialog(payload, asked)
            if dialog:
                _Wait(OpenPrompt(asked.but(time=started)), dialog, settings).run()
    except Exception as error:
        fault_log.note(_FAULT, error)
    finally:
        os._exit(0)


class _Wait:
    def __init__(self, prompt: OpenPrompt, dialog: Dialog, settings: Settings) -> None:
        self._prompt, self._dialog, self._settings = prompt, dialog, settings
        self._offer = Offer()
        self._ways: "list[Way]" = []
        offer = dialog.offer() if settings.answer else None
        if offer:
            self._offer = offer.within_limit().but(id=home.new_id(), host=bare_os.hostname())
            self._ways.append(Desktop(prompt, self._offer))
        if self._may_ask_phone():
            from .phone import Phone  # it loads threads and the network

            self._ways.append(Phone(prompt, settings))

    def run(self) -> None:
        """Returns once a decision is printed, or none can be."""
        sleeper, parent = wake_up.Sleeper(), os.getppid()
        try:
            while self._ways and os.getppid() == parent and self._prompt.is_open():
                for way in list(self._ways):
                    answer = self._answer_by(way)
                    if answer and self._prompt.takes_an_answer() and way.claim():
                        self._give(answer, way)
                        return
                sleeper.sleep(_POLL_SECONDS if self._prompt.is_recorded else _RECORDING_POLL_SECONDS)
        finally:
            for way in self._ways:
                way.close()

    def _may_ask_phone(self) -> bool:
        settings = self._settings
        is_covered = policy.covers(self._prompt.event, settings) and not settings.mute
        obstacle = (
            policy.obstacle(settings) if is_covered or (settings.approve and not settings.approve_tools) else None
        )
        if obstacle:
            fault_log.note(_FAULT, TailbellError(obstacle))
        return is_covered and not obstacle

    def _answer_by(self, way: Way) -> "Answer | None":
        try:
            answer = way.answer()
        except Exception as error:
            fault_log.note(_FAULT, error)
            answer, way.is_over = None, True
        if way.is_over:
            self._ways.remove(way)
            way.close()
        return answer

    def _give(self, answer: Answer, way: Way) -> None:
        prompt = self._prompt.event
        decision = self._dialog.decision(answer, self._offer.labels_picked(answer))
        if answer.choice == offers.DENY:
            try:
                late_denial.look_out_for(prompt)
            except OSError as error:  # a full home or no free process must not keep a denial from the agent
                fault_log.note(_FAULT, error)
        print(json.dumps(decision), flush=True)
        way.confirm()
        # If another dialog follows, the agent's state goes on saying that it waits.
        recorder.record(prompt.about_this_prompt(events.ANSWERED), self._settings)
