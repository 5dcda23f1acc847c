"""The phone's Allow and Deny buttons: their topic, whether they are there, and taking them away."""

from ...common import bare_os, home
from ...common.deadlines import within
from ...core.events import Event
from ...core.settings import Settings
from ..recording import markers
from . import policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...channels.ntfy.topics import Topic

COME_SECONDS = 3.0
_HOOK_CLEARS_SECONDS = 2.0


def topic(settings: Settings, suffix: str = "", anonymous: bool = False) -> "Topic":
    from ...channels.ntfy.topics import Topic

    token = "" if anonymous else settings.approve_token or settings.ntfy_token
    return Topic(settings, settings.approve_topic + suffix, token, "TAILBELL_APPROVE")


def have_rung(prompt: Event, settings: Settings) -> bool:
    """Whether the waiting hook has rung the phone for this prompt. Waits a moment if it is about to."""
    return policy.covers(prompt, settings) and within(COME_SECONDS, lambda: bare_os.exists(markers.buttons(prompt)))


def clear(prompt: Event) -> None:
    """Takes the prompt's buttons off the phone. It is slow, so the hook leaves it to a detached process."""
    from ...channels.retries import persist_briefly
    from ...core.wording import Wording

    settings, marker = home.settings(), markers.buttons(prompt)
    try:
        if bare_os.exists(marker):
            title, note = bare_os.read(marker).decode("utf-8", "replace"), Wording(settings).buttons_are_over()
            persist_briefly(lambda: topic(settings).withdraw(prompt.id, title, note))
    finally:
        bare_os.remove(marker)


def clear_left_behind(prompt: Event) -> None:
    """Clears the buttons unless the hook does. At Esc, Claude Code may kill it before it can."""
    within(_HOOK_CLEARS_SECONDS, lambda: not bare_os.exists(markers.buttons(prompt)))
    clear(prompt)
