"""Checks this machine as the host side does, then the listener, and each host."""

import argparse
import shlex
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout, suppress

from ...common import home, mute
from ...core.errors import TailbellError
from ...core.notices import Notice
from ...core.records import from_json
from ...core.settings import Settings
from ...core.wording import plain
from ...host.board import phrases
from ...host.commands import doctor as host_doctor
from ...host.doctor import findings
from ...host.doctor import trial as host_trial
from ...host.doctor.findings import Finding, broken, note, ok
from ...host.setup import scopes
from .. import paths, trial
from ..focus.attention import Attention
from ..listener import apprise_services, database
from ..listener.control import client
from ..listener.control.messages import LinkRow, State
from ..login import service
from ..remote import deploy, hosts, reach
from ..remote.hosts import Host
from ..remote.route import NoSessionError
from ..remote.ssh import routes, sharing
from ..screen import checkup
from ..transport import DOWN, LOCAL, SHARED

__doc__, configure = host_doctor.__doc__, host_doctor.configure


def run(arguments: argparse.Namespace) -> int:
    settings, state = home.settings(), client.state()
    found, notice = host_doctor.examine(arguments.test)
    found += [*_check_listener(state), *_check_desk(settings), *apprise_services.examine(settings, notice)]
    if notice and state.listener == "running":
        found.append(_await_banner(notice.id, notice.time))
    elif notice:
        host_trial.retract(notice)
        with redirect_stdout(sys.stderr if arguments.json else sys.stdout):  # the console backend prints
            found.append(_show_directly(notice, settings))

    links = {link.name: link for link in state.links}
    linked = [name for name, link in links.items() if link.over_ssh and (link.state != DOWN or link.fix)]
    remembered: dict[str, Host] = {}
    with suppress(TailbellError, OSError):
        remembered = hosts.remembered()
    if damage := hosts.damage():
        found.append(broken("hosts", damage))
    aliases = [*remembered, *filter(hosts.is_alias, settings.hosts), *linked]
    others = [link for link in links.values() if not link.over_ssh and link.name not in (LOCAL, *remembered)]
    found += [_check_link(link.name, link) for link in others]

    def check(alias: str) -> list[Finding]:
        results = _check_host(alias, remembered.get(alias, Host()), settings, links.get(alias), arguments.test)
        return [each.but(where=alias) for each in results]

    with ThreadPoolExecutor() as pool:
        found += [finding for results in pool.map(check, dict.fromkeys(aliases)) for finding in results]
    return findings.report(found, arguments.json)


def _check_listener(state: State) -> Iterator[Finding]:
    yield from (broken("listener", trouble) for trouble in state.troubles)
    if state.listener == "absent":
        yield broken("listener", "not running", "tailbell install, or in a terminal: tailbell listen")
    elif not state.troubles:
        yield ok("listener", f"running; its log is {paths.LOG}")
    yield from (note("history", report) for report in database.damage_reports())


def _check_desk(settings: Settings) -> Iterator[Finding]:
    if problem := service.problem():
        yield (broken if service.is_installed() else note)("login service", problem)
    else:
        yield ok("login service", "the listener starts at login")
    try:
        yield from checkup.examine(settings)
    except TailbellError as error:
        yield broken("backend", str(error))
    if advice := Attention().check():
        yield note("focus", advice)
    if until := mute.muted_until():
        yield note("mute", phrases.describe_mute(until))
    elif mute.reason(settings):
        yield note("mute", "quiet hours: nothing rings now")


def _check_link(check: str, link: LinkRow) -> Finding:
    if link.state == DOWN:
        return broken(check, f"the listener has no link: {link.detail}", link.fix)
    return ok(check, "the listener follows it" + (f" ({link.detail})" if link.detail else ""))


def _check_host(alias: str, host: Host, settings: Settings, link: LinkRow | None, test: bool) -> Iterator[Finding]:
    """Runs the host side's checks there. It never logs in."""
    if link and link.state == SHARED:
        yield _check_link("link", link)
        return
    if not host.via and sharing.is_missing(settings, alias):
        yield note("sharing", sharing.GAINS, sharing.fix(alias))
    if not (host.via or routes.CAN_SHARE):
        yield note("ssh", "cannot be checked from here without a login", f"ssh {alias} .local/bin/tailbell doctor")
        return
    try:
        route = reach.without_a_login(settings, alias, host)
        if route is None:
            yield broken("ssh", "no connection is open, or it is frozen", f"tailbell connect {alias}")
            return
        result = deploy.run(route, ["doctor", "--json", f"--known-as={alias}", *["--test"] * test])
    except TailbellError as error:
        yield _explain_failure(alias, host, error)
        return
    answered_at = time.time()
    yield ok("via", shlex.join(host.via)) if host.via else ok("ssh", "a connection is open")
    if link:
        yield _check_link("link", link)
    answer = from_json("".join(result.lines[-1:]).encode()) or {}
    checks = answer.get("checks")
    if not isinstance(checks, list):
        yield broken("doctor", " ".join(result.lines[-3:]), f"tailbell install {alias}")
        return
    yield from (Finding.read(each) for each in checks if isinstance(each, dict))
    set_there = answer.get("settings")
    for name in scopes.for_agents(settings):
        if isinstance(set_there, list) and name not in set_there:
            yield note("config", scopes.unread_for_host(name, alias), scopes.fix_for_host(settings, name, alias))
    test_id, test_age = answer.get("test_id"), answer.get("test_age")
    if isinstance(test_id, str) and isinstance(test_age, float):
        # By its age, since the two clocks differ.
        banner = _await_banner(plain(test_id), answered_at - test_age, alias) if link else None
        yield banner or broken("test screen", "no listener follows this host")


def _explain_failure(alias: str, host: Host, error: TailbellError) -> Finding:
    if not host.via:
        return broken("ssh", str(error), f"tailbell connect {alias}")
    if isinstance(error, NoSessionError) and error.cause == "failed":
        return note("via", f"not running, or not reached: {error}")
    return broken("via", str(error))


def _show_directly(notice: Notice, settings: Settings) -> Finding:
    try:
        doubt = trial.show_directly(notice, settings)
    except TailbellError as error:
        return broken("test screen", str(error))
    return note("test screen", f"sent, but {doubt}") if doubt else ok("test screen", "shown, with no listener")


def _await_banner(notice_id: str, sent_at: float, link: str | None = None) -> Finding:
    try:
        fate = trial.await_listener(notice_id, link)
    except TailbellError as error:
        return broken("test screen", str(error))
    if fate.reason:
        return note("test screen", f"sent, but {fate.reason}")
    delay = fate.time - sent_at
    return ok("test screen", f"shown; from the hook to the listener took about {max(1, delay * 1000):.0f} ms")
