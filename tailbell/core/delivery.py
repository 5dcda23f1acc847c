"""The one delivery policy: whether, when and in what form a standing notice goes to an outlet.

The router, the couriers and the phone's approval all ask here. It reads no clock and no file.
Rule 9 of docs/ringing.md is `Policy.judge` and `Policy.plan`.
"""

from . import events
from .errors import PassingError, UndeliveredError
from .notices import Notice
from .records import Record
from .settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Final, Literal, TypeVar

    from .events import Outcome

    Audience = Literal["screen", "terminal", "third party"]
    AnyCandidate = TypeVar("AnyCandidate", bound="Candidate")

SCREEN: "Final" = "screen"
TERMINAL: "Final" = "terminal"
THIRD_PARTY: "Final" = "third party"  # a phone or a chat

# What became of a notice at one outlet. All but HELD and SENDING are final.
RANG: "Final" = "rang"
UNCONFIRMED: "Final" = "unconfirmed"  # it was handed over, and the outlet cannot tell what followed
SUMMARISED: "Final" = "summarised"
HELD: "Final" = "held"
SILENT: "Final" = "silent"
FAILED: "Final" = "failed"
SENDING: "Final" = "sending"  # only in a courier's receipt

BURST_SIZE, BURST_SECONDS = 5, 10.0
_BURST_LULL_SECONDS = 2.0  # a summary waits for this, since each change to it would ring again

# Room is kept for prompts: after so many pushes in so many seconds, the rest go together, this far apart.
_ALLOWANCE = (20, 200.0, BURST_SECONDS)  # ntfy takes 60 requests at once, then one in 5 s; Telegram 20 a minute
_DAILY_ALLOWANCE = (120, 86400.0, 1200.0)  # ntfy.sh takes 250 messages a day
SENDS_REMEMBERED = 200  # more than any allowance counts

_SCREEN_RETRY_SECONDS = 3.0
_RETRY_PAUSES = (1.0, 4.0, 15.0, 60.0, 120.0, 300.0, 600.0)
_PROMPT_RETRIES_AS_ASKED = 10  # then it backs off too, since ntfy bans those who insist
MOST_RETRIES, LONGEST_PAUSE_SECONDS = 6, 120.0  # for all but a prompt: over eight minutes
MOST_PAUSED_SECONDS = sum(max(pause, LONGEST_PAUSE_SECONDS) for pause in _RETRY_PAUSES[:MOST_RETRIES])


class Person(Record):
    """How the person is placed just now."""

    quiet: str = ""  # why they want no ring, such as "muted"
    present: bool = False  # at the keyboard of a computer that shows banners


class Candidate:
    """A notice that stands, and whose fate at one outlet is still open. Times are by its holder's clock."""

    def __init__(self, notice: Notice, came_at: float, age: float = 0.0) -> None:
        """Makes a candidate that had stood for `age` before it came, as after a gap."""
        self.notice = notice
        self.came_at = came_at
        self.stood_from = came_at - age
        self.is_old_news = False  # it stood before the listener's very first start
        self.is_outage = False  # it reports a lost link
        self.is_cleared = False  # its kind is known to be wanted, and its delay to be over

    @property
    def lasts(self) -> bool:
        """Whether it tells of the present, so that it is never too old and never part of a summary."""
        return self.is_outage or self.notice.kind in events.PROMPT_KINDS


class Verdict:
    """Why a notice does not go now: for good if it is SILENT, and for the time being if it is HELD."""

    def __init__(self, outcome: "Outcome", reason: str, is_for_long: bool = False) -> None:
        self.outcome = outcome
        self.reason = reason
        self.is_for_long = is_for_long  # held by quiet, which may last for hours and must lose nothing


DELAYED = Verdict(HELD, "TAILBELL_PHONE_DELAY")


class Policy:
    """The rules for one kind of outlet. They follow `settings` as it changes."""

    def __init__(self, audience: "Audience", settings: Settings, has_daily_limit: bool = False) -> None:
        self._audience, self._settings = audience, settings
        self._allowances = [_ALLOWANCE] * (audience == THIRD_PARTY) + [_DAILY_ALLOWANCE] * has_daily_limit

    def judge(self, candidate: Candidate, person: Person, now: float) -> "Verdict | None":
        """Returns what speaks against sending it now, or None."""
        return self.refuse(candidate, now) or self.hold(candidate, person, now)

    def refuse(self, candidate: Candidate, now: float) -> "Verdict | None":
        """Returns why it is never to go, or None."""
        notice, settings = candidate.notice, self._settings
        if notice.withheld:
            return Verdict(SILENT, notice.withheld)
        is_phone = self._audience == THIRD_PARTY
        is_wanted = notice.kind in (settings.phone_kinds if is_phone else settings.kinds)
        if not (is_wanted or candidate.is_cleared or candidate.is_outage):
            return Verdict(SILENT, "not in TAILBELL_PHONE_KINDS" if is_phone else "not in TAILBELL_KINDS")
        if candidate.is_old_news and not candidate.lasts:
            return Verdict(SILENT, "from before the listener's first start")
        if (notice.kind == events.IDLE or notice.silent) and self._is_old(candidate, now):
            return Verdict(SILENT, "too old")
        return None

    def hold(self, candidate: Candidate, person: Person, now: float) -> "Verdict | None":
        """Returns why it has to wait, or None. What has grown old while the person sat at their screen is spent."""
        if person.quiet:
            return Verdict(HELD, person.quiet, is_for_long=True)
        if self._audience == THIRD_PARTY and person.present:
            return Verdict(SILENT if self._is_old(candidate, now) else HELD, "you were at your computer")
        return DELAYED if self.seconds_of_delay(candidate, now) else None

    def seconds_of_delay(self, candidate: Candidate, now: float) -> float:
        """How much longer it must stand before it may go."""
        delay = 0.0 if candidate.is_cleared else self._delay()
        return max(0.0, delay - abs(now - candidate.stood_from))

    def seconds_to_reminder(self, times_rung: int) -> "float | None":
        """How long after its last ring a prompt rings again, if at all. On a phone, twice as long each time."""
        seconds = self._settings.remind
        return (seconds * 2 ** (times_rung - 1) if self._audience == THIRD_PARTY else seconds) or None

    @staticmethod
    def seen_in_its_window(candidate: Candidate) -> Verdict:
        """The verdict for the screen while the person looks at the session. A prompt rings once they look away."""
        return Verdict(HELD if candidate.lasts else SILENT, "you were looking")

    def plan(
        self, ready: "Sequence[AnyCandidate]", recent: int, is_gathering: bool, now: float, sent_at: "Sequence[float]"
    ) -> "tuple[list[AnyCandidate], list[AnyCandidate], bool]":
        """Sorts candidates that may go. Returns those to go singly, those for one summary, and whether a burst is on.

        `recent` counts those but prompts that went in the last BURST_SECONDS, and `is_gathering` says
        whether a burst was on at the last call. `sent_at` has the time of each earlier message.
        Those in neither list have to wait.
        """
        lasting = [each for each in ready if each.lasts]
        passing = [each for each in ready if not each.lasts]
        pause = self.pause_between_pushes(sent_at, now)
        if pause:
            return lasting, passing if abs(now - sent_at[-1]) >= pause else [], False
        old = [each for each in passing if self._is_old(each, now)]
        fresh = [each for each in passing if not self._is_old(each, now)]
        if fresh and (is_gathering or len(fresh) + recent > BURST_SIZE):
            return lasting, passing if has_settled(fresh, now) else [], True
        # A summary would lose a message's words, so a few old ones keep theirs.
        messages = [each for each in old if each.notice.kind == events.INFO]
        kept = messages if len(messages) <= BURST_SIZE else []
        return lasting + kept + fresh, [each for each in old if each not in kept], False

    def pause_between_pushes(self, sent_at: "Sequence[float]", now: float) -> float:
        """How far apart messages but prompts have to be, now that some of the service's allowance is used."""
        pauses = (
            pause for most, seconds, pause in self._allowances if sum(now - at < seconds for at in sent_at) >= most
        )
        return max(pauses, default=0.0)

    def pause_before_retry(self, error: UndeliveredError, failures: int, lasts: bool) -> "float | None":
        """How long to wait after that many failures in a row, or None to give up."""
        return _SCREEN_RETRY_SECONDS if self._audience == SCREEN else pause_for_service(error, failures, lasts)

    def _is_old(self, candidate: Candidate, now: float) -> bool:
        return not candidate.lasts and now - candidate.stood_from > self._delay() + self._settings.max_age

    def _delay(self) -> float:
        return self._settings.phone_delay if self._audience == THIRD_PARTY else 0.0


def has_settled(gathered: "Sequence[Candidate]", now: float) -> bool:
    """Whether it is time for their summary: no more have come for a moment, or the first has waited long enough."""
    waited = [abs(now - each.came_at) for each in gathered]
    return bool(waited) and (min(waited) >= _BURST_LULL_SECONDS or max(waited) >= BURST_SECONDS)


def is_brief_rate_limit(error: PassingError) -> bool:
    """Whether the service will soon take another message. A prompt that it refused so goes before all others."""
    return 0 < error.pause <= LONGEST_PAUSE_SECONDS


def pause_for_service(error: UndeliveredError, failures: int, lasts: bool = False) -> "float | None":
    """How long to wait before a service is asked again, or None to give up. What lasts is tried while it stands."""
    if not isinstance(error, PassingError):
        return None
    if not lasts and (failures > MOST_RETRIES or error.pause > LONGEST_PAUSE_SECONDS):
        return None
    if lasts and error.pause:
        failures = max(1, failures - _PROMPT_RETRIES_AS_ASKED)
    return max(error.pause, _RETRY_PAUSES[min(failures, len(_RETRY_PAUSES)) - 1])
