"""The lines above and below the list: the counts, the links and the keys."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from ...core.wording import plain
from ...host.board import sessions
from ..listener.control.messages import LinkRow, SessionRow, State
from ..transport import DOWN
from . import styles

_NO_LISTENER = "No listener runs. This comes back when one does. To start it, run: tailbell install"
_MOST_DOWN = 3  # with a line of their own


def counts(rows: Sequence[SessionRow], state: State) -> Text:
    line = Text.assemble((" tailbell ", styles.STRONG))
    for count, standing in sessions.counts([row.activity for row in rows if not row.is_stale]):
        line.append(" ").append(f" {count} {standing} ", styles.OF_STANDING[standing])
    if state.quiet:
        line.append("  ").append(f" {state.quiet} ", styles.CURSOR)
    return line


def links(state: State) -> Text:
    """Each link's state, and all else that keeps the listener from its work."""
    shown = [link for link in state.links if link.is_worth_showing]
    down = [link for link in shown if link.state == DOWN]
    lines = [Text.assemble((f" {plain(link.name)} is down", styles.BAD), _advice(link)) for link in down[:_MOST_DOWN]]
    if others := [link for link in shown if link not in down[:_MOST_DOWN]]:
        states = (
            Text.assemble(plain(link.name), " ", (link.state, styles.BAD if link in down else styles.GOOD))
            for link in others
        )
        lines.append(Text(" ") + Text(" · ").join(states))
    troubles = [_NO_LISTENER] if state.listener == "absent" else state.troubles
    return Text("\n").join([*lines, *(Text(f" {plain(trouble)}", styles.BAD) for trouble in troubles)])


def keys(offered: Sequence[tuple[str, str, str]]) -> Text:
    """The bar of keys. Each is a key, what it does, and the action that a click on it runs."""
    line = Text()
    for key, meaning, action in offered:
        click = Style(meta={"@click": f"app.{action}"})
        line.append(" ").append(key, styles.STRONG + click).append(f" {meaning}", click).append(" ")
    return line


def _advice(link: LinkRow) -> str:
    return f": {plain(link.detail)}" if link.detail else ""
