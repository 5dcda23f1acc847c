"""The pane under the list, which says all that is known of the session under the cursor."""

import time

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from ...core import notices
from ...core.wording import plain, tag
from ...host import agents
from ...host.board import phrases
from ..listener.control.messages import SessionRow
from ..transport import LOCAL
from . import styles


class Detail(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._facts, self.request = Static(), Request()
        self._row: SessionRow | None = None

    def compose(self) -> ComposeResult:
        yield self._facts
        yield self.request

    def show(self, row: SessionRow | None) -> None:
        before, self._row = self._row, row
        self.display = row is not None
        if row == before:
            return
        if not (row and before and (row.link, row.key) == (before.link, before.key)):
            self.scroll_home(animate=False)
        self.border_title = Text(f" {row.activity.name} " if row else "", styles.STRONG)
        self._facts.update(_facts(row) if row else "")
        self.request.show(row)


class Request(Static):
    """What the session asks of the person."""

    def show(self, row: SessionRow | None) -> None:
        waits = row is not None and row.activity.state == notices.WAITING
        self.display = waits
        if row and waits:
            prompts = ", ".join(plain(prompt.tool or prompt.kind) for prompt in row.activity.prompts)
            lines = [_labelled("Asks", plain(row.activity.preview))] if row.activity.preview else []
            lines += [_labelled("Open", prompts)] if len(row.activity.prompts) > 1 else []
            lines += _how_to_answer(row)
            self.update(Text("\n").join(lines))
            self.display = bool(lines)


def _how_to_answer(row: SessionRow) -> list[Text]:
    session = row.activity
    can_be_turned_on = session.agent in agents.NAMES and agents.load(session.agent).takes_answers
    if row.is_stale or not can_be_turned_on or any(prompt.offer for prompt in session.prompts):
        return []
    command = "tailbell register --answer" + ("" if row.link == LOCAL else f" {row.link}")
    return [_labelled("Answer", f"In the session. If answering is off, run: {command}")]


def _facts(row: SessionRow) -> Text:
    session = row.activity
    since = time.localtime(max(0.0, session.since))
    when = time.strftime("%H:%M" if since[:3] == time.localtime()[:3] else "%a %H:%M", since)
    state = [f"{phrases.state(session)} since {when}", phrases.what(session, with_preview=False)]
    where = [phrases.where(session), "" if row.link == LOCAL else f"link {row.link}", session.folder]
    if job := session.place.get("SLURM_JOB_ID"):
        where.append(f"Slurm job {job}")
    facts = {
        "State": [*state, "its link is down, so this may be stale" * row.is_stale],
        "Where": where,
        "Agent": [] if session.job else [session.label, f"session {tag(session.session)}", session.topic],
    }
    return Text("\n").join(
        _labelled(label, plain(" · ".join(filter(None, parts)), 1200)) for label, parts in facts.items() if parts
    )


def _labelled(label: str, text: str) -> Text:
    return Text.assemble((f"{label:<7}", styles.FAINT), text)
