"""Checks each agent: that its hooks are registered, that they may run, and that they do."""

import os
import time
from typing import Iterator

from ...common.bare_os import as_utf8
from ...common.files import pretty
from ...core.errors import TailbellError
from .. import agents
from ..agents.base import Agent
from ..journal.reader import Reader
from ..setup import detection, installer
from .findings import Finding, broken, note, ok

_SESSION_ID_START = 8  # all that some agents put in a file's name
_LONG_TURN_SECONDS = 3600


def check(install: str) -> "Iterator[Finding]":
    memos = installer.memos()
    registered = {memo["agent"] for memo in memos.values()}
    found = [agent for agent in agents.load_all() if agent.name in registered or detection.is_present(agent)]
    if not found:
        yield note("agents", "none found here")
    last_heard: "dict[str, dict[str, float]]" = {agent.name: {} for agent in found}
    for event in Reader().poll():
        last_heard.get(event.agent, {})[event.session] = event.time
    for agent in found:
        yield from _check_agent(agent, memos, last_heard[agent.name], install)


def _check_agent(
    agent: Agent, memos: "dict[str, installer.Memo]", heard: "dict[str, float]", install: str
) -> "Iterator[Finding]":
    """Checks one agent. `heard` holds the time of each session's latest event."""
    registration = agent.registration()
    if registration.path not in memos:  # installed with a folder override that this shell lacks
        registration.path = next((path for path in memos if memos[path]["agent"] == agent.name), registration.path)
    path, memo = pretty(registration.path), memos.get(registration.path, {})
    fix, sessions = f"{install} --agent {agent.name}", detection.sessions(agent)
    is_used = bool(sessions or heard or not agent.session_files())
    # Whoever named their agents to `install` may have left this one out on purpose.
    report = broken if memo or (is_used and not memos) else note
    try:
        is_current = registration.is_current()
    except TailbellError as error:
        yield report(agent.label, str(error), f"mend that; then {fix}")
        return
    findings = [report(agent.label, obstacle) for obstacle in agent.obstacles()]
    if not is_current:
        findings.append(report(agent.label, f"its hooks in {path} are missing or out of date", fix))
    elif not findings and installer.awaits_trust(agent, memo):
        unused = note(agent.label, "it has not been used here yet", agent.advice)
        findings.append(broken(agent.label, agent.advice) if is_used else unused)
    elif not findings and os.path.exists(registration.path):
        since = max(os.stat(registration.path).st_mtime, time.time() - installer.RECENT_SECONDS)
        under_way = set(map(as_utf8, memo.get("under_way", ())))
        later = {name: at for name, at in sessions.items() if at > since and as_utf8(name) not in under_way}
        findings += _check_latest_session(agent, later, heard)
    yield from findings or [ok(agent.label, f"hooks in {path}")]
    problem = agent.state_problem()
    if problem:
        yield note(agent.label, f"{problem}, so its hooks alone decide what rings", "upgrade tailbell")


def _check_latest_session(agent: Agent, sessions: "dict[str, float]", heard: "dict[str, float]") -> "list[Finding]":
    """Catches what no setting shows: an option, a policy held elsewhere, a folder that is not trusted."""
    if not sessions:
        return []
    written, path = max((written, path) for path, written in sessions.items())
    # By time too, since a subagent may have a file, and an id, of its own.
    ids = (session.rpartition("_")[2][:_SESSION_ID_START] for session in heard)  # less any prefix
    if any(id_ in path for id_ in ids) or max(heard.values(), default=0.0) > written - _LONG_TURN_SECONDS:
        return []
    detail = f"it ran at {time.strftime('%H:%M', time.localtime(written))} without its hooks"
    advice = agent.advice or "Restart it."
    return [broken(agent.label, detail, f"{advice} If that does not help, an option or a policy turns hooks off.")]
