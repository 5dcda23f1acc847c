"""An agent's second hook for a permission prompt, which puts Allow and Deny buttons on the phone.

It prints a decision only for one of its own two secrets, in time, while the prompt is open.
Every other way out prints nothing, and the dialog stays as it is.
"""

import hmac
import json
import os
import queue
import secrets
import signal
import sys
import threading
import time

from ... import channels
from ...common import bare_os, fault_log, home
from ...core import events
from ...core.delivery import Candidate
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.notices import Notice
from ...core.settings import Settings
from .. import agents
from ..journal.view import View
from ..link import presence
from ..recording import markers
from ..recording.detach import detach
from ..recording.payload import read_payload
from . import buttons, policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


_POLL_SECONDS = 0.2
_RECORDED_WITHIN_SECONDS = 5.0  # the other hook's time limit
_CHOICES = ("Allow", "Deny")
_REFUSAL = "The user denied this from their phone."


def main(agent_name: str, parent_pid: str = "") -> "NoReturn":
    started = time.time()
    try:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # sent when the dialog is dismissed
        settings, payload = home.settings(), read_payload()
        bare_os.cancel_alarm()
        agent = agents.load(agent_name)
        prompt = agent.translate(payload, settings, int(parent_pid) if parent_pid.isdigit() else 0)
        del payload
        if settings.approve and not settings.approve_tools:
            raise TailbellError(policy.obstacle(settings))
        if prompt and policy.covers(prompt, settings) and not settings.mute:
            choice = _ask(prompt.but(time=started, host=bare_os.hostname()), settings)
            if choice:
                print(json.dumps(agent.decision(choice == "Allow", _REFUSAL)), flush=True)
    except Exception as error:
        fault_log.note("approval", error)
    finally:
        os._exit(0)


def _ask(asked: Event, settings: Settings) -> "str | None":
    obstacle = policy.obstacle(settings)
    if obstacle:
        raise TailbellError(obstacle)
    prompt = _Prompt(asked, settings.approve_ttl)
    while prompt.is_open():
        notice = prompt.notice()
        if notice and _phone_may_ring(Candidate(notice, asked.time), settings):
            return _await_button(prompt, _Request(notice, prompt.event, settings))
        time.sleep(1.0 if notice else _POLL_SECONDS)
    return None


def _phone_may_ring(prompt: Candidate, settings: Settings) -> bool:
    """Asks only what holds a push back: TAILBELL_APPROVE_TOOLS, not the kinds, says which prompts get buttons."""
    return not channels.policy_for("ntfy", settings).hold(prompt, presence.person(settings), time.time())


def _await_button(prompt: "_Prompt", request: "_Request") -> "str | None":
    try:
        while True:
            choice = request.choice(timeout=_POLL_SECONDS)
            if not prompt.is_open():
                return None
            if choice:
                return choice
    finally:
        request.close()


class _Prompt:
    """The prompt as the journal has it. The ordinary hook records it, and its courier the answer."""

    def __init__(self, asked: Event, seconds: float) -> None:
        self.event, self._asked_at, self._seconds = asked, asked.time, seconds
        self._journal = View(like=asked)

    def is_open(self) -> bool:
        """False too once its time is up."""
        prompts: "list[Event]" = []
        self._journal.update(before_each=prompts.append)
        same_calls = [
            new for new in prompts if (new.type, new.subagent, new.call) == (events.BLOCKED, "", self.event.call)
        ]
        session, waited = self._journal.tracker.session_of(self.event), time.time() - self._asked_at
        if session and not self.event.id:
            self.event = next((each for each in same_calls if session.awaits(each.id)), self.event)
        if not (session and self.event.id):
            return waited < min(self._seconds, _RECORDED_WITHIN_SECONDS)
        return session.awaits(self.event.id) and 0 <= waited < self._seconds

    def notice(self) -> "Notice | None":
        """None until the prompt may ring: another hook may yet answer it."""
        session = self._journal.tracker.session_of(self.event)
        if not (session and self.event.id):
            return None
        session.advance(time.time())
        banner = session.banner
        if not banner or banner.withheld or banner.kind not in events.PROMPT_KINDS:
            return None
        return banner.but(kind=events.PERMISSION, guess=False)


class _Request:
    """One push, with a single-use secret behind each button. The network is a thread's, so no wait is for it."""

    def __init__(self, notice: Notice, prompt: Event, settings: Settings) -> None:
        self._notice, self._prompt, self._settings = notice, prompt, settings
        self._secrets = {label: secrets.token_urlsafe(24) for label in _CHOICES}
        self._outcomes: "queue.Queue[str | Exception]" = queue.Queue()
        self._pushing, self._may_push = threading.Lock(), True
        threading.Thread(target=self._run, daemon=True).start()

    def choice(self, timeout: float) -> "str | None":
        try:
            outcome = self._outcomes.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        with self._pushing:  # or the clear could overtake the push
            self._may_push = False
        if bare_os.exists(markers.buttons(self._prompt)):
            detach(buttons.clear, self._prompt)

    def _run(self) -> None:
        try:
            replies = buttons.topic(self._settings, policy.REPLY_SUFFIX)
            for reply in replies.stream():
                if reply.get("event") == "open":  # only now can no answer be missed
                    self._push(replies.url)
                said = str(reply.get("message")).encode("ascii", "replace")
                for label, secret in self._secrets.items():
                    if hmac.compare_digest(said, secret.encode()):
                        self._outcomes.put(label)
                        return
            raise TailbellError("ntfy closed the connection before an answer came")
        except Exception as error:
            self._outcomes.put(error)

    def _push(self, reply_url: str) -> None:
        from ...channels.ntfy import EMOJI, URGENT

        banner = channels.banner_for("ntfy", self._settings, self._notice)
        actions = [
            {"action": "http", "label": label, "url": reply_url, "method": "POST", "body": secret, "clear": True}
            for label, secret in self._secrets.items()
        ]
        with self._pushing:
            if not self._may_push:
                return
            self._may_push = False
            buttons.topic(self._settings).publish(
                title=banner.title,
                message=f"{self._prompt.tool} · {banner.body}",
                priority=URGENT,
                tags=[EMOJI[events.PERMISSION]],
                sequence_id=self._prompt.id,
                actions=actions,
            )
            markers.put(markers.buttons(self._prompt))
