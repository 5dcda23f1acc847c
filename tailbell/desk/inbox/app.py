"""The inbox's screen, and what its keys do. It learns everything from the listener, and acts only through it."""

import codecs
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input, Static

from ...common import mute
from ...core.errors import TailbellError
from ...core.wording import plain, tag
from ...host.board import phrases, sessions
from ..listener.control import client
from ..listener.control.messages import GO_SECONDS, Go, MarkSeen, Reply, Request, SessionRow, State
from ..transport import DOWN
from . import bars
from .answering import Answering
from .detail import Detail
from .help import Help
from .request_pane import is_input
from .session_list import SessionList

_REMARK_SECONDS = 20.0
_RETRY_SECONDS = 2.0
_MAX_REMARK = 2000


class _News(Message):
    """Carries work from another thread to the screen's."""

    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self.action = action


class Inbox(App[None], inherit_bindings=False):
    CSS_PATH = "inbox.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "SessionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "go"),
        Binding("x", "mark_seen"),
        Binding("X", "mark_all_seen"),
        Binding("slash", "filter", priority=True),  # or the letters that follow at once would be taken for keys
        Binding("escape", "clear"),
        Binding("left_square_bracket", "scroll_detail(-1)"),
        Binding("right_square_bracket", "scroll_detail(1)"),
        Binding("m", "mute"),
        Binding("r", "reconnect"),
        Binding("question_mark", "help"),
        Binding("q", "quit"),
        Binding("ctrl+c", "quit", priority=True),
    ]

    def __init__(self, state: State, reconnect: Callable[[Sequence[str]], str]) -> None:
        """`reconnect` has the terminal to itself while it logs in to those hosts, and returns what went wrong."""
        super().__init__(ansi_color=True)
        _tolerate_bad_bytes()
        self.theme = "ansi-dark"  # but inbox.tcss leaves out all that assumes a dark background
        self.animation_level = "none"
        self._state, self._reconnect = state, reconnect
        self.sessions, self.detail = SessionList(), Detail()
        self._answering = Answering(self)
        self._counts, self._links, self._keys = Static(id="counts"), Static(id="links"), Static(id="keys")
        self._remark, self._filter = Static(id="remark"), Input(id="filter", select_on_focus=False)
        self._filter_line = HorizontalGroup(Static("Filter", id="label"), self._filter)
        self._remark.display = self._filter_line.display = self._filter.cursor_blink = False
        self._remark_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._counts, self.sessions, self.detail, self._answering.pane)
        yield VerticalGroup(self._remark, self._links, self._filter_line, self._keys, id="foot")

    def on_mount(self) -> None:
        self._show(self._state)
        threading.Thread(target=self._follow_listener, daemon=True).start()

    async def on_event(self, event: events.Event) -> None:
        """Shows all input to the request pane first, which has to know of any that came beside an answer key."""
        if is_input(event):
            has_keyboard = len(self.screen_stack) == 1 and not self._filter.has_focus
            if self._answering.pane.take_input(event, has_keyboard):
                return
        await super().on_event(event)

    def say(self, remark: str) -> None:
        """Shows a sentence for a while, in place of the last."""
        self._remark.update(Text(plain(remark, _MAX_REMARK)))
        self._remark.display = bool(remark)
        if self._remark_timer:
            self._remark_timer.stop()
        self._remark_timer = self.set_timer(_REMARK_SECONDS, lambda: self.say("")) if remark else None

    def ask(
        self,
        request: Request[Reply],
        link: str,
        then: Callable[[Reply], None] = lambda _: None,
        seconds: float = 3 * client.DEADLINE_SECONDS,
    ) -> None:
        """Asks the listener without waiting. `then` runs on the screen's thread, and a refusal is shown."""

        def work() -> None:
            try:
                reply = client.ask(request, link, seconds)
                self.post_message(_News(lambda: then(reply)))
            except (TailbellError, OSError) as error:
                refusal = str(error)
                self.post_message(_News(lambda: self.say(refusal[:1].upper() + refusal[1:])))

        threading.Thread(target=work, daemon=True).start()

    def offered_keys(self) -> list[tuple[str, str, str]]:
        """The keys that are of use just now: each with what it does, and its action."""
        row = self.sessions.current
        if self._filter.has_focus:
            return [("Enter", "keep the filter", "keep_filter"), ("Esc", "clear it", "clear")]
        offers = (
            (row, ("Enter", "go", "go")),
            (row and row.activity.unseen, ("x", "seen", "mark_seen")),
            (self._links_down(), ("r", "reconnect", "reconnect")),
            (True, ("Esc", "clear filter", "clear") if self._filter.value else ("/", "filter", "filter")),
            (True, ("m", "unmute" if self._state.quiet == "muted" else "mute", "mute")),
            (True, ("?", "help", "help")),
            (True, ("q", "quit", "quit")),
        )
        return [offer for is_of_use, offer in offers if is_of_use]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Lets a slash be typed into the filter, and keeps the filter out of the help."""
        return action != "filter" or self.focused is self.sessions or self.focused is None

    @on(SessionList.Chosen)
    def action_go(self) -> None:
        if row := self.sessions.current:
            self.say("")
            request, went = Go(link=row.link, key=row.key), f"Went to {row.activity.name}."
            self.ask(request, row.link, lambda arrival: self.say(arrival.remark or went), GO_SECONDS)

    def action_mark_seen(self) -> None:
        self._mark_seen([self.sessions.current] if self.sessions.current else [])

    def action_mark_all_seen(self) -> None:
        self._mark_seen(self.sessions.rows)

    def action_filter(self) -> None:
        self._filter_line.display = True
        self.screen.set_focus(self._filter)

    @on(Input.Submitted)
    def action_keep_filter(self) -> None:
        self._filter_line.display = bool(self._filter.value)
        self.screen.set_focus(self.sessions)

    def action_clear(self) -> None:
        self._filter.value = ""
        self.action_keep_filter()
        self.say("")

    def action_scroll_detail(self, pages: int) -> None:
        self.detail.scroll_relative(y=pages * max(1, self.detail.size.height - 1), animate=False)

    def action_mute(self) -> None:
        try:
            mute.unmute() if mute.muted_until() else mute.mute(mute.UNTIL_UNMUTED)
        except OSError as error:
            self.say(f"Cannot mute: {error.strerror}")
        threading.Thread(target=client.state, daemon=True).start()  # which has the listener look at once

    def action_reconnect(self) -> None:
        if not (down := self._links_down()):
            self.say("No link is down.")
            return
        with self.suspend():
            trouble = self._reconnect(down)
        self.say(trouble)

    def action_help(self) -> None:
        self.push_screen(Help())

    @on(_News)
    def _take_news(self, news: _News) -> None:
        news.action()

    @on(Input.Changed)
    def _filter_changed(self) -> None:
        self._show(self._state)

    @on(SessionList.Moved)
    def _cursor_moved(self) -> None:
        self.detail.show(self.sessions.current)
        self._answering.follow_cursor()
        self.show_keys()

    def on_descendant_focus(self) -> None:
        self.show_keys()

    def show_keys(self) -> None:
        _update(self._keys, bars.keys(self.offered_keys()))

    def _follow_listener(self) -> None:
        while True:
            try:
                for state in client.subscribe():
                    self.post_message(_News(partial(self._show, state)))
            except (TailbellError, OSError) as error:  # as when the listener has been upgraded
                self.post_message(_News(partial(self._show, State(listener="blocked", troubles=[str(error)]))))
                time.sleep(_RETRY_SECONDS)

    def _show(self, state: State) -> None:
        self._state = state
        named = sessions.named_apart([row.activity for row in state.sessions])
        rows = [row.but(activity=activity) for row, activity in zip(state.sessions, named, strict=True)]
        rows.sort(key=lambda row: (row.is_stale, sessions.urgency(row.activity)))
        words = self._filter.value.casefold().split()
        listed = [row for row in rows if not words or _fits(row, words)]
        nothing = "No session fits the filter." if rows else "No sessions. One appears here when you prompt an agent."
        self.sessions.show(listed, nothing if state.listener == "running" else "")
        _update(self._counts, bars.counts(rows, state))
        _update(self._links, bars.links(state))

    def _links_down(self) -> list[str]:
        return [link.name for link in self._state.links if link.state == DOWN and link.over_ssh and link.fix]

    def _mark_seen(self, rows: Sequence[SessionRow]) -> None:
        for row in rows:
            if row.activity.unseen:
                self.ask(MarkSeen(link=row.link, key=row.key, finish=row.activity.unseen), row.link)


def _tolerate_bad_bytes() -> None:
    """Has Textual replace input that is not UTF-8. It would crash on it, and has no setting for that."""
    if sys.platform != "win32":
        from textual.drivers import linux_driver

        lenient = partial(codecs.getincrementaldecoder("utf-8"), errors="replace")
        vars(linux_driver)["getincrementaldecoder"] = lambda _: lenient


def _update(line: Static, text: Text) -> None:
    """Leaves a line alone that has not changed, since each update lays the screen out again."""
    if line.content != text:
        line.update(text)
    line.display = bool(text)


def _fits(row: SessionRow, words: list[str]) -> bool:
    """Whether each word is in its name, or begins another of its words. So "ki" finds a kite, and not all "working"."""
    session = row.activity
    about = (session.project, session.label, tag(session.session), row.link, phrases.state(session))
    text = " ".join(["", *about, phrases.what(session), phrases.where(session)]).casefold()
    return all(sessions.is_in_name(word, session) or f" {word}" in text for word in words)
