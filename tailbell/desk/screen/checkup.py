"""Whether banners reach the person: what `doctor` finds, and what `install` asks where no backend can tell."""

import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from ...core.errors import UndeliveredError
from ...core.notices import Notice
from ...core.outlet import Banner
from ...core.settings import Settings
from ...core.wording import Wording
from ...host.doctor.findings import Finding, broken, note, ok
from .chooser import Screen


def examine(settings: Settings) -> Iterator[Finding]:
    """Finds the backend that would draw. A fall to one that cannot tell whether it drew is a fault."""
    with closing(Screen(settings)) as screen:
        if problem := screen.check():
            yield broken("backend", problem)
            return
        *passed_over, (name, _) = screen.reasons().items()
        for better, reason in passed_over:
            yield note("backend", f"not {better}: {reason}")
        with screen.using(name) as backend:
            if not (doubt := backend.doubt("")):
                yield ok("backend", name)
            elif passed_over:
                yield broken(
                    "backend", f"fell to {name}, whose banners are unconfirmed: {doubt}", passed_over[0][1] or ""
                )
            else:
                yield note(
                    "backend", f"{name}, whose banners are unconfirmed: {doubt}", "if you see none: " + backend.remedy
                )
            yield from (note("backend", advice) for advice in backend.advice())


def follow_up(notice: Notice, doubt: str, settings: Settings) -> bool:
    """Reports on the test banner, and asks a person at a terminal about one in doubt. False if they saw none."""
    if doubt:
        print(f"A test notification was sent, but is unconfirmed: {doubt}.")
    else:
        print("A test notification was shown.")
    with closing(Screen(settings)) as screen:
        if not doubt:
            _print_advice(screen)
        elif not (sys.stdin and sys.stdin.isatty()):
            _print_remedies(screen)
        else:
            return _is_seen_in_the_end(Wording(settings).banner(notice), screen)
    return True


def _is_seen_in_the_end(banner: Banner, screen: Screen) -> bool:
    while not _says_yes("Did you see it?"):
        _print_remedies(screen)
        with suppress(UndeliveredError), screen.using(next(iter(screen.reasons()))) as best:
            best.open_settings()
        if not _says_yes("Send another, once you have done that?"):
            return False
        screen.show(banner)
    return True


def _print_advice(screen: Screen) -> None:
    for name, reason in screen.reasons().items():
        with suppress(UndeliveredError), screen.using(name) as backend:
            for line in [f"Not through {name}: {reason}"] if reason else backend.advice():
                print(f"{line}.")


def _print_remedies(screen: Screen) -> None:
    print("If you saw none, mend one of these. The first is the best:")
    for name, reason in screen.reasons().items():
        with suppress(UndeliveredError), screen.using(name) as backend:
            print(f"- {name}: {reason or backend.remedy}.")


def _says_yes(question: str) -> bool:
    """Asks until the answer is yes or no. The end of the input is a no."""
    with suppress(EOFError):
        while (answer := input(f"{question} [y/n] ").strip().lower()) not in ("y", "yes", "n", "no"):
            pass
        return answer.startswith("y")
    return False
