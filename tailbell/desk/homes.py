"""Tells whether two links lead to one home directory, which is then followed only once.

A follower names its home, but a machine that was cloned from another's disk gives the same name. So each follower
leaves a fresh mark in its home, and two are in one home only if one of them finds the other's.
"""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from ..common import home, versioned_json
from ..core import wire
from ..core.errors import TailbellError
from ..core.wording import plain
from . import paths

_MARKS = str(paths.STATE / "marks.json")  # the latest mark that was left in each home


@dataclass(frozen=True)
class Claimant:
    link: str
    hello: wire.Hello
    request: Callable[[wire.Request], Future[wire.Reply]]


class Homes:
    """Which link follows which home. The listener knows a home by the name that `claim` gives it."""

    def __init__(self, last_homes: dict[str, str]) -> None:
        """`last_homes` is where each link has led, in earlier runs too. It is kept up to date."""
        self._last_homes = last_homes
        self._followed: dict[str, Claimant] = {}
        self._claiming = threading.Lock()

    def claim(self, newcomer: Claimant) -> tuple[str, str]:
        """Returns the newcomer's home, and the link that follows it: its own, unless another was first.

        It may wait for another link's reply.
        """
        with self._claiming:
            name = self._last_homes[newcomer.link] = self._identify(newcomer)
            follower = self._followed.setdefault(name, newcomer)
            _save_mark(name, newcomer.hello.mark)
        return name, follower.link

    def release(self, name: str, link: str) -> None:
        if self.follower_of(name) == link:
            del self._followed[name]

    def follower_of(self, name: str) -> str | None:
        follower = self._followed.get(name)
        return follower.link if follower else None

    def _identify(self, newcomer: Claimant) -> str:
        given, followed = "home " + plain(newcomer.hello.home, 100), dict(self._followed)
        marks = _load_marks()
        known = {*self._last_homes.values(), *followed, *marks}
        namesakes = {name for name in known if f"{name} ".startswith(f"{given} ")}
        unasked = namesakes - followed.keys()
        for name in namesakes & followed.keys():
            follower = followed[name]
            if newcomer.hello.mark and follower.hello.knows(wire.FindMark):
                reply = follower.request(wire.FindMark(mark=newcomer.hello.mark)).result()
                if reply.outcome != wire.DONE:  # its link is frozen, or has just ended
                    unasked.add(name)
                elif reply.result.get("mark") == newcomer.hello.mark:
                    return name
        # Where nobody can look for the newcomer's mark: the home that it led to before, or whose latest mark it has.
        if (last_home := self._last_homes.get(newcomer.link, "")) in unasked:
            return last_home
        for name in unasked:
            if marks.get(name) in newcomer.hello.marks.split():
                return name
        return f"{given} {home.new_id()}" if given in namesakes else given


def _load_marks() -> dict[str, str]:
    try:
        return versioned_json.load(_MARKS)
    except (TailbellError, OSError):
        return {}


def _save_mark(name: str, mark: str) -> None:
    """Keeps a home's latest mark. If that fails, a new link to it is a new home while its other links are down."""
    if not mark:
        return
    with contextlib.suppress(TailbellError, OSError):
        paths.make_state_folder()
        versioned_json.save(_MARKS, _load_marks() | {name: plain(mark, 40)})
