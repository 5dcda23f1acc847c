"""What the agent pays."""

import json
import re
import sys
import time

from tailbell.host import agents
from tests.rigs import programs

from .bench import adopting_orphans, cpu_ms, hook, medians, orphans_cpu_ms, pythons, report
from .peers import Agentbell, Baseline


def one_hook(bench):
    """Four hooks on each Python. On the system's, those of 0.1.0 take turns with them."""
    system = programs.debian("python3")
    _compare_hooks(system, {"Python 3.11": bench.installed("3.11"), "0.1.0": bench.with_first_release()})
    for name, python in pythons().items():
        _compare_hooks(python, {f"Python {name}": bench.installed(name, python)})


def _compare_hooks(python, machines):
    measures = {name: _measures_of_hooks(machine, python) for name, machine in machines.items()}
    cost = medians(40, **{f"{name}: {kind}": each for name in machines for kind, each in measures[name].items()})
    for name in machines:
        bare, *hooks = (cost[f"{name}: {kind}"] for kind in measures[name])
        measured = f"{', '.join(f'{ms / bare:.2f}x' for ms in hooks)} a bare {bare:.1f} ms; at most {max(hooks):.1f} ms"
        report(
            f"CPU of a hook for a prompt, an answer, a stop and a permission, {name}",
            measured,
            "1.44x",
            max(hooks) <= 1.44 * bare,
        )


def _measures_of_hooks(machine, python):
    session, tool = machine.session(), {"tool_name": "Bash", "tool_input": {"command": "make"}}
    machine.write(f".tailbell/waiting/{session.id}.open", "")
    return {
        "bare": lambda: cpu_ms(machine, [python, "-I", "-S", "-c", "pass"]),
        "prompt": lambda: cpu_ms(*hook(session, "UserPromptSubmit", prompt="Tidy up")),
        "answer": lambda: cpu_ms(*hook(session, "PostToolUse", **tool)),
        "stop": lambda: cpu_ms(*hook(session, "Stop", background_tasks=[])),
        "ask": lambda: _asking(machine.session(), tool),
    }


def large_payloads(bench):
    session = bench.installed("laptop").session()
    session.machine.write(f".tailbell/waiting/{session.id}.open", "")
    sizes = medians(9, **{f"{mb} MB": lambda mb=mb: _with_payload(session, mb) for mb in (1, 5, 50)})
    report("CPU of one hook with a large payload", "; ".join(f"{size}: {ms:.0f} ms" for size, ms in sizes.items()))


def _asking(session, tool):
    cost = cpu_ms(*hook(session, "PermissionRequest", **tool))
    for courier in session.machine.running("host.hook"):
        courier.kill()
    return cost


def _with_payload(session, megabytes):
    content = "a line {of} text\n" * (megabytes * 1_000_000 // 18)
    return cpu_ms(*hook(session, "PostToolUse", tool_name="Write", tool_input={"content": content}))


def one_turn(bench):
    """The first turn of a session, which also starts the watcher. Half of the calls are Reads, half Bash."""
    machine = bench.installed("laptop")
    machine.provide("/bin/true", "notify-send")
    agentbell, baseline = Agentbell(machine), Baseline(machine)

    def tailbell(machine):
        registered = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]
        matchers = {event: group.get("matcher") for event, (group,) in registered.items()}
        session = machine.session().with_process().set_status("busy", time.time())
        cost = cpu_ms(*hook(session, "UserPromptSubmit"))
        for tool in ("Read", "Bash") * 10:
            for event in ("PreToolUse", "PostToolUse", "PostToolBatch"):
                if event in matchers and re.fullmatch(matchers[event] or ".*", tool):
                    cost += cpu_ms(*hook(session, event, tool_name=tool))
        cost += cpu_ms(*hook(session, "Stop"))
        detached = machine.running("host.hook")
        for process in (*detached, session.agent):
            process.kill()
        return cost + orphans_cpu_ms(detached)

    def peer(notifier):
        payload = machine.session().payload("Stop")
        return sum(cpu_ms(*notifier.hook(event, payload)) for event in ("UserPromptSubmit", "Stop"))

    machines = {"default": machine} | {name: bench.installed(name, python) for name, python in pythons().items()}
    machines["0.1.0"] = bench.with_first_release()
    turns = {name: lambda each=each: tailbell(each) for name, each in machines.items()}
    with adopting_orphans():
        cost = medians(20, **turns, agentbell=lambda: peer(agentbell), baseline=lambda: peer(baseline))
    ours, pinned = cost.pop("default"), {name: cost.pop(name) for name in pythons()}
    others = "; ".join(f"{name} {ms:.0f} ms ({ms / ours:.2f}x)" for name, ms in cost.items())
    is_met = cost["baseline"] >= 2.2 * ours and cost["agentbell"] >= 5 * ours
    report("CPU of a turn with 20 tool calls", f"{ours:.1f} ms; {others}", "5x and 2.2x less", is_met)
    leads = (f"{name}: {ms:.0f} ms (baseline {cost['baseline'] / ms:.2f}x)" for name, ms in pinned.items())
    report("The same turn with conda-forge's Pythons", "; ".join(leads))


def each_agent(bench):
    """With a recorded payload of each agent that has been recorded."""
    machine = bench.installed("laptop", sys.executable)
    payloads = {
        "cursor": {"hook_event_name": "stop", "conversation_id": "k7", "workspace_roots": ["/proj"]},
        "aider": None,
        "generic": {"event": "done", "session": "k7"},
    }
    for name in agents.NAMES:
        for trace in sorted((programs.ROOT / "tests/traces/agents").glob(f"{name}-*.jsonl"))[:1]:
            payloads[name] = json.loads(trace.read_text().splitlines()[0])["payload"]
    payloads["kilo"] = payloads["opencode"]  # it runs the same plug-in
    assert payloads.keys() >= set(agents.NAMES) - {"claude"}
    commands = {name: (["sh", machine.home / ".tailbell/hook.sh", name], each) for name, each in payloads.items()}
    commands["`tailbell hook generic`"] = ([machine.tailbell, "hook", "generic"], payloads["generic"])
    commands["bare"] = ([sys.executable, "-I", "-S", "-c", "pass"],)
    cost = medians(30, **{name: lambda each=each: cpu_ms(machine, *each) for name, each in commands.items()})
    assert machine.faults() == []
    bare = cost.pop("bare")
    report("CPU of the other agents' hooks", "; ".join(f"{name} {ms / bare:.2f}x" for name, ms in cost.items()))
