"""The pane that shows all that a prompt asks, and takes the person's answer to it."""

from collections.abc import Callable

from rich.segment import Segment
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ...core.offers import Answer, Offer
from . import styles
from .key_guard import QUIET_SECONDS, KeyGuard
from .request_form import ANSWER_KEYS, Line, RequestForm

_NARROWEST, _LOWEST = 20, 2  # less would cut lines, or leave only the line of keys
_PAGES = {"space": 1, "pagedown": 1, "right_square_bracket": 1, "pageup": -1, "left_square_bracket": -1}
_WHEEL_LINES = 3
_HASTY = "That key did not count. An answer takes one key, with half a second of quiet around it."
_UNSEEN = "That key did not count, since its question was off the screen. Here it is."


class RequestPane(Widget):
    """The inbox hands it all input, so that it can tell a key that was meant. The mouse never answers."""

    DEFAULT_CSS = "RequestPane { height: auto; max-height: 70%; padding: 0 1; border-top: solid ansi_bright_black; }"

    def __init__(self, send: Callable[[Answer], None], say: Callable[[str], None]) -> None:
        super().__init__()
        self._send, self._say = send, say
        self._guard = KeyGuard()
        self._form: RequestForm | None = None
        self._link = ""
        self._lines: list[Line] = []
        self._current = range(0)  # the lines that are now to be read
        self._width = self._scrolled_to = 0
        self._has_shown_end = self._is_drawn = self.display = False

    def show(self, offer: Offer | None, link: str = "") -> None:
        self._form, self._link = RequestForm(offer, link) if offer else None, link
        self.display = offer is not None
        self._scrolled_to, self._has_shown_end = 0, False
        self._lay_out()

    def take_input(self, event: events.Event, has_keyboard: bool) -> bool:
        """Returns whether the input was for this pane alone. `has_keyboard` is false while keys mean something else."""
        key, form = event.key if isinstance(event, events.Key) else "", self._form
        if form and has_keyboard and key in ANSWER_KEYS and not form.toggles(key):
            self._press(form, key, event.time)
            return True
        is_toggle = bool(form and key in ANSWER_KEYS and form.toggles(key))
        self._guard.stir(event.time)
        if not (form and has_keyboard):
            return False
        if is_toggle and self._bring_question_into_view():
            self._say(_UNSEEN)
        elif is_toggle:
            form.press(key)
            self._lay_out()
        elif key == "escape":
            self.show(form.offer, self._link)
        elif key in _PAGES and len(self._lines) > self._page:
            self._scroll(_PAGES[key] * max(1, self._page - 1))
            return True
        return is_toggle

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if width != self._width:
            self._break_lines(width)
        return len(self._lines) + 1

    def on_mount(self) -> None:
        # What was drawn behind the help has not been shown.
        self.app.screen_change_signal.subscribe(self, lambda _: self._draw_anew())

    def on_resize(self) -> None:
        self._draw_anew()

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_WHEEL_LINES)

    def render_line(self, y: int) -> Strip:
        """What counts as shown is noted here, where it is drawn."""
        if not self._is_drawn:
            self._is_drawn = True
            self._guard.stir(_now())
        index, width = self._top + y, self.size.width
        if y == self._page:
            line = self._keys()
        else:
            line = self._lines[index] if index < len(self._lines) else []
            is_whole = width >= max(self._width, _NARROWEST) and self.size.height >= _LOWEST
            self._has_shown_end |= is_whole and index == len(self._lines) - 1 and self.screen.is_active
        return Strip(line).adjust_cell_length(width, styles.PLAIN)

    @property
    def _page(self) -> int:
        """How many of the request's lines fit."""
        return self.size.height - 1

    @property
    def _top(self) -> int:
        """The first line that shows."""
        return max(0, min(self._scrolled_to, len(self._lines) - self._page))

    def _keys(self) -> Line:
        below = len(self._lines) - self._top - self._page
        more = [("Space", f"{below} more line{'s' * (below > 1)}")] if below > 0 else []
        hints = self._form.hints() if self._form and (self._has_shown_end or not more) else []
        pairs = [*hints, *more, *[("PgUp", "back")] * bool(self._top)]
        return [each for key, meaning in pairs for each in (Segment(key, styles.STRONG), Segment(f" {meaning}  "))]

    def _press(self, form: RequestForm, key: str, at: float) -> None:
        if self._has_shown_end and form.is_for_question(key) and self._bring_question_into_view():
            self._guard.stir(at)
            self._say(_UNSEEN)
            return
        if not (self._is_drawn and self._has_shown_end and form.takes(key)):
            self._guard.stir(at)
        press = object()
        if self._guard.press(press, at):
            # Through the inbox's own queue, so that any input that has come meanwhile is taken first.
            self.set_timer(QUIET_SECONDS, lambda: self.app.call_later(self._release, form, key, press))
        elif not form.takes(key):
            self._say(f"{key} does not answer this request.")
        else:
            self._say(_HASTY if self._has_shown_end else "Read to the request's end first. Space shows more.")

    def _release(self, form: RequestForm, key: str, press: object) -> None:
        if not (self._guard.release(press) and form is self._form):
            self._say(_HASTY)
            return
        self._say("")
        if answer := form.press(key):
            self._send(answer)
            return
        self._has_shown_end &= not form.shows_changes
        self._lay_out()
        self._scrolled_to = self._current.start

    def _bring_question_into_view(self) -> bool:
        """Scrolls until the current question shows whole, or fills the pane. Returns whether it had to."""
        least, most = sorted((self._current.start, self._current.stop - self._page))
        distance = max(least, min(self._top, most)) - self._top
        self._scroll(distance)
        return bool(distance)

    def _lay_out(self) -> None:
        """Takes in a change of the form."""
        self._break_lines(self._width)
        self._is_drawn = False
        self._guard.stir(_now())
        self.refresh(layout=True)

    def _draw_anew(self) -> None:
        self._is_drawn = False
        self.refresh()

    def _break_lines(self, width: int) -> None:
        self._width = width
        self._lines, self._current = self._form.lines(width) if self._form and width else ([], range(0))

    def _scroll(self, lines: int) -> None:
        self._scrolled_to = self._top + lines
        self.refresh()


def _now() -> float:
    """The time by the clock that Textual stamps input with."""
    return Message().time


def is_input(event: events.Event) -> bool:
    """Whether the person has just done something, other than move the mouse."""
    kinds = (events.InputEvent, events.Paste, events.Resize, events.AppFocus, events.AppBlur)
    return isinstance(event, kinds) and not (event.is_forwarded or isinstance(event, events.MouseMove))
