"""A session's window on this machine: whether it is in front, and bringing it there on a click.

Of a host's notice only two things count here: which known editor it names, and its folder, as a
path in a URI. Window ids, sockets and bundle ids come from this machine's own processes.
"""

import logging
import threading
from typing import TYPE_CHECKING

from ...common.bare_os import hostname
from ...common.terminal import emulators, tmux
from ...core.notices import Notice
from ..remote.ssh import shells
from ..transport import LOCAL
from . import editors, tabs, window_systems
from .editors import EDITORS
from .window_systems import WindowSystem

if TYPE_CHECKING:
    from ...core.place import Place

log = logging.getLogger(__name__)


def bring_forward(notice: Notice, link: str) -> None:
    """`link` is "local", or this machine's own ssh alias for the host. All of `notice` is untrusted."""

    def work() -> None:
        try:
            go_to(notice, link, window_systems.current())
        except Exception:
            log.exception("could not return to a session")

    threading.Thread(target=work, daemon=True).start()


def go_to(notice: Notice, link: str, system: WindowSystem) -> None:
    if not notice.place:
        return
    if _is_here(notice, link):
        place, _ = _outermost(notice.place)
        editor = EDITORS.get(place.get("editor", ""))
        if not (editor and editors.show(editor, notice.folder, link)):
            _raise_terminal(place, system)
    elif link != LOCAL:
        editor = EDITORS.get(notice.place.get("editor", ""))
        if editor:
            if not editors.show(editor, notice.folder, link):
                system.activate({"__CFBundleIdentifier": editor.bundle_id})
        elif places := shells.places(link):
            if pane := tmux.find(places[0]):
                pane.select()
            _raise_terminal(_outermost(places[0])[0], system)
        else:
            any(editors.show(each, notice.folder, link, is_its_editor=False) for each in EDITORS.values())


def is_in_front(notice: Notice, link: str, system: WindowSystem) -> bool:
    if _is_here(notice, link):
        place, in_view = _outermost(notice.place)
        editor = EDITORS.get(place.get("editor", ""))
    elif link == LOCAL:
        return False
    elif editor := EDITORS.get(notice.place.get("editor", "")):
        place, in_view = {}, notice.in_view or not ("TMUX" in notice.place or emulators.is_opaque(notice.place))
    else:
        # Of several logins to one host, nothing says which shows the session.
        places = shells.places(link) if notice.in_view else []
        place, in_view = _outermost(places[0]) if len(places) == 1 else ({}, False)
    if not in_view:
        return False
    return (
        editors.is_in_front(editor, notice.folder, link, system) if editor else tabs.is_in_front(place, system.front())
    )


def _is_here(notice: Notice, link: str) -> bool:
    """A shared home brings other machines' notices by the local link too."""
    return link == LOCAL and notice.host == hostname()


def _outermost(place: "Place") -> "tuple[Place, bool]":
    """The terminal around a place of this machine's, and whether that shows it."""
    if "TMUX" not in place:
        return place, not emulators.is_opaque(place)
    pane = tmux.find(place)
    if not (pane and pane.client):
        return {}, False
    outer = pane.client.place()
    return outer, pane.client.shows_pane and not ("TMUX" in outer or emulators.is_opaque(outer))


def _raise_terminal(place: "Place", system: WindowSystem) -> None:
    tabs.select(place)
    system.activate(place)
