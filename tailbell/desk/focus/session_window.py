"""A session's window on this machine: whether it is in front, and bringing it there on a click.

Of a host's notice only two things count here: which known editor it names, and its folder, as a
path in a URI. Window ids, sockets and bundle ids come from this machine's own processes.
"""

from typing import TYPE_CHECKING

from ...common.bare_os import hostname
from ...common.terminal import emulators, tmux
from ...core.events import Origin
from ...core.notices import Notice
from ...core.place import tmux_node
from ..remote.ssh import shells
from ..transport import LOCAL
from . import editors, tabs
from .editors import EDITORS
from .window_systems import Front, WindowSystem

if TYPE_CHECKING:
    from ...core.place import Place


def go_to(session: Origin, link: str, system: WindowSystem) -> bool:
    """Raises a session's window, and returns whether one was found.

    `link` is "local", or this machine's own ssh alias for the host. All of `session` is untrusted.
    """
    if not session.place:
        return False
    if _is_here(session, link):
        place, _ = _outermost(session.place)
        editor = EDITORS.get(place.get("editor", ""))
        return bool(editor and editors.show(editor, session.folder, link)) or _raise_terminal(place, system)
    if link == LOCAL:
        return False
    if editor := EDITORS.get(session.place.get("editor", "")):
        application: Place = {"__CFBundleIdentifier": editor.bundle_id}
        return editors.show(editor, session.folder, link) or system.activate(application)
    if places := shells.places(link):
        is_selected = bool((pane := tmux.find(places[0])) and pane.select())
        return _raise_terminal(_outermost(places[0])[0], system) or is_selected
    return any(editors.show(each, session.folder, link, is_its_editor=False) for each in EDITORS.values())


def is_in_front(notice: Notice, link: str, system: WindowSystem, front: Front | None = None) -> bool:
    """Whether the person has the session's window before them.

    `front` spares a caller with many sessions asking for it each time.
    """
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
    if editor:
        return editors.is_in_front(editor, notice.folder, link, system)
    return tabs.is_in_front(place, front or system.front())


def _is_here(session: Origin, link: str) -> bool:
    """A shared home brings other machines' notices by the local link too."""
    return link == LOCAL and (tmux_node(session.place, session.host) or session.host) == hostname()


def _outermost(place: "Place") -> "tuple[Place, bool]":
    """The terminal around a place of this machine's, and whether that shows it."""
    if "TMUX" not in place:
        return place, not emulators.is_opaque(place)
    pane = tmux.find(place)
    if not (pane and pane.client):
        return {}, False
    outer = pane.client.place()
    return outer, pane.client.shows_pane and not ("TMUX" in outer or emulators.is_opaque(outer))


def _raise_terminal(place: "Place", system: WindowSystem) -> bool:
    is_selected = tabs.select(place)
    return system.activate(place) or is_selected
