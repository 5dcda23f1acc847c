"""A message in tmux's status line, and the bell flag on the session's window."""

from ..common import bare_os, home
from ..common.terminal import emulators, tmux
from ..core.errors import UndeliveredError
from ..core.events import Event
from ..core.outlet import Banner, Outlet
from ..core.settings import Settings
from ..core.wording import plain
from . import NoTerminalError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.place import Place

_MILLISECONDS = "4000"  # tmux's own 750 are too few to read it


class StatusLine(Outlet):
    def __init__(self, settings: Settings, event: Event) -> None:
        self._settings, self._event = settings, event

    def check(self) -> "str | None":
        try:
            _pane(self._event.place)
        except UndeliveredError as error:
            return str(error)
        return None

    def show(self, banner: Banner) -> str:
        pane = _pane(banner.notice.place or self._event.place)
        if self._settings.sound and not banner.notice.silent:
            emulators.write(pane.tty, "\a")  # the one flag that tmux clears by itself, on a visit
        elif not pane.client:
            raise NoTerminalError("no terminal is attached to the session's tmux")
        text = plain(" · ".join(filter(None, [banner.title, banner.body])))
        # Since 3.2, "#" starts a style. Older versions have neither that nor -d.
        if pane.client and not (_display(pane, text.replace("#", "##"), "-d", _MILLISECONDS) or _display(pane, text)):
            raise UndeliveredError("tmux did not take the message")
        return ""


CHANNEL = StatusLine


def _pane(place: "Place") -> tmux.Pane:
    pane = tmux.find(place)
    if not pane:
        raise NoTerminalError("the pane is gone, or tmux does not answer" if "TMUX" in place else "not inside tmux")
    return pane


def _display(pane: tmux.Pane, text: str, *options: str) -> bool:
    """Shows the text by way of a private file, since a node's other users can read arguments.

    It is an option's value, which tmux does not expand. tmux picks the client, since 3.2 cannot be told one.
    """
    script = f"{home.ROOT}/tmux-{home.new_id()}"
    quoted = text.replace("'", "'\"'\"'")
    display = ("display-message", *options, "#{@tailbell}")
    try:
        home.write(script, f"set-option -g @tailbell ' {quoted} '\n".encode())
        return pane.run("source-file", script, ";", *display, ";", "set-option", "-gu", "@tailbell")
    except OSError as error:
        raise UndeliveredError(f"cannot write in {home.ROOT}: {error.strerror}") from None
    finally:
        bare_os.remove(script)
