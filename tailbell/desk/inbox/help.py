"""The page behind `?`."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from . import styles

_KEYS = {
    "↑ ↓  k j": "Move. PgUp, PgDn, Home, End and the mouse work too",
    "Enter": "Go to the session. So does a double click",
    "a   A   d": "Allow, allow from now on, or deny what is asked",
    "1 to 9": "Choose an option. Space scrolls a long request",
    "x   X": "Mark this finish or error as seen, or all that are listed",
    "/": "Filter by name, state, agent or host. Esc clears it",
    "[ ]": "Scroll the pane under the list",
    "m": "Mute all notices, or end the mute",
    "r": "Reconnect the links that are down. You can type a password",
    "q": "Quit",
}
_ORDER = """
The longest waits come first, then the finishes and errors that you have not
seen, then work. A finish counts until you go to it, look at it, mark it or
prompt again. A state with a question mark is from before its link was lost.

To name a session, use /rename in Claude Code, or rename its tmux window."""


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter,space", "dismiss")]

    def compose(self) -> ComposeResult:
        lines = (Text.assemble((f"{key:<11}", styles.STRONG), meaning) for key, meaning in _KEYS.items())
        with VerticalScroll() as page:
            page.border_title, page.border_subtitle = "Keys", "Esc closes this"
            yield Static(Text("\n").join([*lines, Text(_ORDER)]))

    def on_click(self) -> None:
        self.dismiss()
