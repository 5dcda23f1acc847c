"""Puts Allow and Deny buttons on the phone, and takes an answer only for one of their two secrets, in time."""

import hmac
import os
import secrets
import threading
import time

from ... import channels
from ...common import bare_os, home
from ...core import events, offers
from ...core.delivery import Candidate
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.notices import Notice
from ...core.offers import Answer
from ...core.settings import Settings
from ..lease import Lease, tie_to_process
from ..link import presence
from ..recording import markers
from ..recording.detach import detach
from . import buttons, policy
from .open_prompt import OpenPrompt
from .way import Way

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.offers import Choice

_LABELS: "dict[Choice, str]" = {offers.ALLOW: "Allow", offers.DENY: "Deny"}
_ASK_AGAIN_SECONDS = 1.0  # whether the person is still at their computer


class Phone(Way):
    def __init__(self, prompt: OpenPrompt, settings: Settings) -> None:
        self._prompt, self._settings = prompt, settings
        self._push: "_Push | None" = None
        self._held_until = 0.0
        self._turn: "str | None" = None  # the file of its lease
        self._queued_at = float("inf")

    def answer(self) -> "Answer | None":
        self.is_over = not 0 <= time.time() - self._prompt.asked_at < self._settings.approve_ttl
        if self.is_over:
            return None
        if self._push:
            return self._push.answer()
        notice = self._prompt.notice()
        if notice and time.monotonic() >= self._held_until:
            self._held_until = time.monotonic() + _ASK_AGAIN_SECONDS
            if self._may_ring(notice) and self._take_turn():
                self._push = _Push(notice.but(silent=self._has_rung()), self._prompt.event, self._settings)
        return None

    def close(self) -> None:
        if self._push:
            self._push.close()
        if self._turn:
            bare_os.remove(self._turn)

    def _take_turn(self) -> bool:
        """Returns whether no other request is on the phone. On an iPhone, new buttons end those of older banners."""
        if self._settings.ntfy_clear:
            return True  # no iPhone subscribes
        self._turn = Lease("phone-buttons", self._settings.approve_ttl).take()
        if self._turn:
            tie_to_process(self._turn, os.getpid())
        else:
            self._queued_at = min(self._queued_at, time.monotonic())
        return bool(self._turn)

    def _has_rung(self) -> bool:
        """Returns whether the ordinary push has surely rung the phone while this one waited for its turn."""
        is_pushed = "ntfy" in self._settings.channels and events.PERMISSION in self._settings.phone_kinds
        return is_pushed and time.monotonic() - self._queued_at > 2 * buttons.COME_SECONDS

    def _may_ring(self, notice: Notice) -> bool:
        """Asks only what holds a push back: TAILBELL_APPROVE_TOOLS, not the kinds, says which prompts get buttons."""
        candidate, settings = Candidate(notice, self._prompt.asked_at), self._settings
        return not channels.policy_for("ntfy", settings).hold(candidate, presence.person(settings), time.time())


class _Push:
    """One push, with a single-use secret behind each button. The network is a thread's, so no wait is for it."""

    def __init__(self, notice: Notice, prompt: Event, settings: Settings) -> None:
        self._notice, self._prompt, self._settings = notice, prompt, settings
        self._secrets = {choice: secrets.token_urlsafe(24) for choice in _LABELS}
        self._outcome: "Answer | Exception | None" = None
        self._pushing, self._may_push = threading.Lock(), True
        threading.Thread(target=self._run, daemon=True).start()

    def answer(self) -> "Answer | None":
        outcome = self._outcome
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
                    self._publish(replies.url)
                said = str(reply.get("message")).encode("ascii", "replace")
                for choice, secret in self._secrets.items():
                    if hmac.compare_digest(said, secret.encode()):
                        self._outcome = Answer(choice=choice, source=offers.PHONE)
                        return
            raise TailbellError("ntfy closed the connection before an answer came")
        except Exception as error:
            self._outcome = error

    def _publish(self, reply_url: str) -> None:
        from ...channels.ntfy import EMOJI, SILENT, URGENT

        banner = channels.banner_for("ntfy", self._settings, self._notice)
        request = {"action": "http", "url": reply_url, "method": "POST", "clear": True}
        actions = [dict(request, label=_LABELS[choice], body=secret) for choice, secret in self._secrets.items()]
        with self._pushing:
            if not self._may_push:
                return
            self._may_push = False
            buttons.topic(self._settings).publish(
                title=banner.title,
                message=f"{self._prompt.tool} · {banner.body}",
                priority=SILENT if self._notice.silent else URGENT,
                tags=[EMOJI[events.PERMISSION]],
                sequence_id=self._prompt.id,
                actions=actions,
            )
            home.write(markers.buttons(self._prompt), banner.title.encode("utf-8", "replace"))
