"""Every agent but Claude Code: registering with it, the stored command, and what no recording shows."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tailbell.common import home
from tailbell.core.settings import Settings
from tailbell.host import agents
from tailbell.host.registration.hook_commands import powershell_command
from tests.host.agents.test_agent_traces import rows, through_plugin, translated
from tests.rigs import programs
from tests.rigs.agents.others import command_lines
from tests.rigs.replay import rings
from tests.rigs.waiting import until

FILES = {
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
    "copilot": ".copilot/hooks/tailbell.json",
    "opencode": ".config/opencode/plugins/tailbell.js",
    "pi": ".pi/agent/extensions/tailbell.js",
    "kimi": ".kimi-code/config.toml",
    "kilo": ".config/kilo/plugin/tailbell.js",
    "vibe": ".vibe/hooks.toml",
    "grok": ".grok/hooks/tailbell.json",
    "cline": ".cline/hooks/TaskComplete.sh",
    "cursor": ".cursor/hooks.json",
    "aider": ".aider.conf.yml",
}
_COMMON = {"session_id": "k7", "cwd": "/proj/heron"}
CURSOR = {"conversation_id": "k7", "cursor_version": "2.4", "workspace_roots": ["/proj/heron"]}
STOPS = {
    "codex": _COMMON | {"hook_event_name": "Stop"},
    "gemini": _COMMON | {"hook_event_name": "AfterAgent", "prompt_response": "I need your approval."},
    "qwen": _COMMON | {"hook_event_name": "Stop"},
    "copilot": _COMMON | {"hook_event_name": "Stop"},
    "opencode": _COMMON | {"type": "session.status", "properties": {"sessionID": "k7", "status": {"type": "idle"}}},
    "cursor": CURSOR | {"hook_event_name": "stop", "status": "completed"},
    "aider": {},
    "pi": _COMMON | {"hook_event_name": "agent_settled"},
    "kimi": _COMMON | {"hook_event_name": "Stop"},
    "kilo": _COMMON | {"type": "session.status", "properties": {"sessionID": "k7", "status": {"type": "idle"}}},
    "vibe": _COMMON | {"hook_event_name": "notification", "notification_type": "turn_completed"},
    "grok": _COMMON | {"hook_event_name": "Stop", "sessionId": "k7"},
    "cline": {"hookName": "agent_end", "taskId": "k7", "workspaceInfo": {"rootPath": "/proj/heron"}},
}
THEIRS = '{\n\t"hooks": {\n\t\t"Stop": [{"hooks": [{"command": "lint-ledger"}]}],\n\t\t"stop": [ ]\n\t}\n}'
COMMENTED = '// mine\r\n{\r\n  "theme": "a//b", /* why */\r\n  "n": 1.50 // last\r\n}\r\n'
ORIGINALS = [
    {},
    dict.fromkeys(("codex", "gemini", "qwen", "cursor", "aider", "kimi", "vibe"), ""),
    dict.fromkeys(("codex", "gemini", "qwen", "cursor"), THEIRS) | {"aider": "model: 雨燕\nnotifications: true"},
    dict.fromkeys(("gemini", "qwen", "cursor"), COMMENTED) | {"aider": "\ufeff---\r\n# mine\r\nread:\r\n  - a\r\n"},
    {"codex": "\ufeff{ }", "cursor": '{"version":1,"hooks":{}}', "aider": "#notifications-command: xxx\r"},
    {
        "kimi": "\ufeff# 雨燕\r\n[[hooks]]\r\nevent = 'Stop'\r\ncommand = 'lint' # mine\r\n\r\n[models.a]\r\nb = 1",
        "vibe": 'note = """\n[[hooks]]\n"""\n\n\n',
        "cline": "#!/bin/sh\nlint-ledger\n",
    },
]


def stop_command(machine, name):
    text = (machine.home / FILES[name]).read_text()
    if name == "aider":
        return json.JSONDecoder().raw_decode(text.partition("notifications-command: ")[2])[0]
    if name == "cline":
        return f'exec "$HOME/{FILES[name]}"'
    if name in ("kimi", "vibe"):
        return tomllib.loads(text)["hooks"][0]["command"]
    if FILES[name].endswith(".js"):
        return json.JSONDecoder().raw_decode(text.partition("COMMANDS = ")[2])[0]["posix"]
    entry = json.loads(text)["hooks"][STOPS[name]["hook_event_name"]][-1]
    return entry.get("bash") or entry.get("hooks", [entry])[0]["command"]


def run_hook(machine, command, payload, shell=("sh", "-c")):
    done = machine.execute(*shell, command, input=json.dumps(payload))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def tree(machine):
    return {path: path.is_file() and path.read_bytes() for path in machine.home.rglob("*")}


def agents_files(machine):
    wanted = tuple(machine.home / path.partition("/")[0] for path in FILES.values())
    return {path: content for path, content in tree(machine).items() if any(map(path.is_relative_to, wanted))}


@pytest.mark.parametrize("originals", ORIGINALS, ids=["none", "empty", "theirs", "comments", "odd", "more"])
def test_install_changes_nothing_twice_and_uninstall_gives_back_every_byte(laptop, originals):
    for name, text in originals.items():
        laptop.write(FILES[name], text)
    before = agents_files(laptop)
    laptop.install(*FILES)
    after = agents_files(laptop)
    files = FILES | ({"cline": FILES["cline"].replace(".sh", ".bash")} if "cline" in originals else {})
    assert all(b".tailbell/hook.sh" in after[laptop.home / path] for path in files.values())
    assert not any(str(laptop.home).encode() in content for content in after.values() if content)
    assert laptop.install(*FILES).stdout.count("already set up") == len(FILES)
    assert agents_files(laptop) == after
    laptop.run("uninstall")
    assert agents_files(laptop) == before


@pytest.mark.system
def test_python_36_finds_registers_runs_and_removes_them_all(host):
    for name in FILES:
        host.write(agents.load(name).traces()[-1 if name == "aider" else 0][len(home.USER) + 1 :] + "/x", "")
    host.write(FILES["aider"], "# 雨燕\n")
    before = agents_files(host)
    done = host.execute(programs.python36(), "-B", programs.ROOT / "install.py", "--no-trial")
    assert done.stdout.count(": registered") == len(FILES), done.stdout + done.stderr
    assert "Hooks need review" in done.stdout
    assert "not trusted" in done.stdout
    for name in FILES:
        run_hook(host, stop_command(host, name), STOPS[name])
    journal = "".join(path.read_text() for path in host.home.glob(".tailbell/journal/*/*"))
    assert journal.count('"type":"stopped"') == len(FILES)
    host.run("uninstall")
    assert agents_files(host) == before


def test_the_agents_own_folder_variables_are_honoured(laptop):
    names = ("CODEX_HOME", "GEMINI_CLI_HOME", "QWEN_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME")
    wanted = (
        "hooks.json",
        ".gemini/settings.json",
        "settings.json",
        "hooks/tailbell.json",
        "opencode/plugins/tailbell.js",
    )
    paths = [laptop.home / name / path for name, path in zip(names, wanted, strict=True)]
    env = {name: str(laptop.home / name) for name in names}
    laptop.run("install", "--no-service", "--no-trial", *(f"--agent={name}" for name in FILES), env=env)
    assert all(path.exists() for path in paths)
    laptop.run("uninstall")  # without them
    assert not any(path.exists() for path in paths)


def test_a_users_own_notify_command_is_never_replaced(laptop):
    config = laptop.write(".codex/config.toml", '# mine\nnotify = ["say"]\n[sandbox_opts]\n')
    laptop.write(FILES["aider"], "notifications-command: say done\n")
    before = tree(laptop)
    assert "your own notifications-command" in laptop.install("codex", "aider").stdout
    assert all(path.read_bytes() == before[path] for path in (config, laptop.home / FILES["aider"]))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("aider", "{model: x}\n", "notifications: true"),
        ("aider", "model: x\n...\n", "notifications: true"),
        ("codex", "// no comments here\n{}", "line 1, column 1"),
        ("gemini", '{"a": 1,\n}', "settings.json, line "),
        ("copilot", '{"version": 1}', "is not tailbell's"),
        ("kimi", 'api_key = "sk-CANARY\n', "config.toml, line 1: a string is not closed"),
        ("kimi", "hooks = [{ event = 'Stop', command = 'lint-ledger' }]", "Write each of them as such a table"),
        ("kimi", "hooks = []\n", "delete `hooks = []`"),
        ("vibe", "[hooks]\nstop = 1", "another form than plain [[hooks]] tables"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(laptop, name, text, message):
    file = laptop.write(FILES[name], text)
    assert message in laptop.run("install", "--no-service", "--no-trial", f"--agent={name}", status=1).stderr
    assert file.read_text() == text


def test_toml_tables_are_known_after_the_agent_has_written_the_file_anew(laptop):
    laptop.install("kimi")
    hooks = tomllib.loads(laptop.files()[FILES["kimi"]].decode())["hooks"]
    tables = ("[[hooks]]\n" + "".join(f"{key}={json.dumps(hook[key])}\n" for key in sorted(hook)) for hook in hooks)
    file = laptop.write(FILES["kimi"], "a = 1\n" + "".join(tables) + "[later]\nb = 2\n")
    assert "already set up" in laptop.install("kimi").stdout
    file.write_text(file.read_text().replace("timeout=5", "timeout=9"))
    assert "registered" in laptop.install("kimi").stdout
    assert tomllib.loads(file.read_text()) == {"a": 1, "later": {"b": 2}, "hooks": hooks}
    laptop.run("uninstall")
    assert file.read_text() == "a = 1\n[later]\nb = 2\n"


_THEIRS = "make lint; sh ~/.tailbell/hook.sh generic"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cline", f"#!/bin/sh\n{_THEIRS}\n"),
        ("kimi", f"[[hooks]]\nevent = 'Stop'\ncommand = '{_THEIRS}'\n"),
        ("qwen", json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": _THEIRS}]}]}})),
        ("grok", json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": _THEIRS}]}]}})),
    ],
)
def test_a_users_own_hook_that_also_runs_tailbells_stays_theirs(laptop, name, text):
    file = laptop.write(FILES[name], text)
    laptop.run("install", "--no-service", "--no-trial", f"--agent={name}", status=int(name == "grok"))
    assert _THEIRS in file.read_text()
    laptop.run("uninstall")
    assert file.read_text() == text


def test_a_file_in_place_of_an_agents_folder_or_the_reverse_does_not_stop_uninstall(laptop):
    (laptop.home / FILES["kimi"]).mkdir(parents=True)
    files = [laptop.write(name, "mine") for name in (".pi", ".grok", ".vibe", ".cline")]
    laptop.install()
    assert "left as it is" in laptop.run("install", "--no-service", "--no-trial", "--agent=vibe", status=1).stderr
    laptop.run("uninstall")
    assert {file.read_text() for file in files} == {"mine"}


def test_what_keeps_hooks_from_running_is_named(laptop):
    laptop.write(FILES["gemini"], '// mine\n{"hooksConfig": {"enabled": false}}')
    laptop.write(FILES["qwen"], '{"disableAllHooks": true}')
    laptop.write(".copilot/settings.json", '{"disableAllHooks": true}')
    laptop.write(".codex/config.toml", "features = { hooks = false } # it's off\n")
    assert laptop.install("gemini", "qwen", "copilot", "codex").stdout.count("hooks are turned off") == 4


def test_each_stored_command_rings_and_is_harmless_once_tailbell_is_gone(new_machine):
    machine = new_machine("odd", home_name="a \"b' $c")
    machine.install(*FILES)
    listener, commands = machine.listen(), {name: stop_command(machine, name) for name in FILES}
    for name, command in commands.items():
        run_hook(machine, command, ["no", "object"] if name != "aider" else {})
    for name in ("codex", "cursor", "gemini", "qwen"):  # more at once would become a summary
        run_hook(machine, commands[name], STOPS[name])
        assert listener.shown(agent=name, project="heron")["kind"] == "done"
    assert listener.shown(agent="aider")["kind"] == "done"
    (machine.home / ".tailbell/hook.sh").unlink()
    for name, command in commands.items():
        run_hook(machine, command, STOPS[name])


@pytest.mark.system
@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "tcsh"])
def test_the_command_works_in_any_login_shell_and_finds_the_agents_pid(laptop, shell):
    laptop.install("codex", "cursor")
    run = (programs.debian(shell), *(["--no-config"] if shell == "fish" else []), "-c")
    for name in ("codex", "cursor"):
        run_hook(laptop, stop_command(laptop, name), STOPS[name], run)
    lines = [line for path in laptop.home.glob(".tailbell/journal/*/*") for line in path.read_text().split()]
    assert {each["agent"]: each.get("pid") for each in map(json.loads, lines)} == {"codex": os.getpid(), "cursor": None}


@pytest.mark.system
def test_the_command_for_windows_works_in_powershell(laptop):
    laptop.install("gemini")
    laptop.env |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    laptop.env["POWERSHELL_UPDATECHECK"] = "Off"
    powershell = programs.conda("powershell", "powershell") / "powershell/pwsh"
    listener, run = laptop.listen(), (powershell, "-NoProfile", "-NonInteractive", "-Command")
    run_hook(laptop, powershell_command("gemini"), STOPS["gemini"], run)
    listener.shown(agent="gemini", kind="done")
    (laptop.home / ".tailbell/python").unlink()
    run_hook(laptop, powershell_command("gemini"), STOPS["gemini"], run)


def test_aider_keeps_its_keyboard(laptop):
    laptop.install("aider")
    command = stop_command(laptop, "aider")
    assert laptop.execute("sh", "-c", 'sh -c "$0"; cat', command, input="typed").stdout == "typed"


@pytest.mark.parametrize("registered", [["claude"], ["claude", "cursor"]])
def test_cursor_at_claude_codes_hook_is_cursor_and_rings_once(laptop, registered):
    laptop.install(*registered)
    listener = laptop.listen()
    run_hook(laptop, laptop.session().command("Stop"), STOPS["cursor"])
    if "cursor" in registered:
        run_hook(laptop, stop_command(laptop, "cursor"), STOPS["cursor"])
    assert listener.shown(kind="done")["body"].startswith("Cursor on ")
    assert sum(path.read_text().count('"stopped"') for path in laptop.home.glob(".tailbell/journal/*/*")) == 1


def test_a_tool_hook_sees_a_prompt_though_claude_code_started_the_agent(laptop):
    laptop.install("gemini")
    listener, hooks = laptop.listen(), json.loads((laptop.home / FILES["gemini"]).read_text())["hooks"]
    laptop.env["CLAUDE_CODE_SESSION_ID"] = "outer"
    for row in rows("gemini-minimal-config")[1:3]:
        run_hook(laptop, hooks[row["payload"]["hook_event_name"]][0]["hooks"][0]["command"], row["payload"])
        prompt = listener.shown(kind="permission")
    listener.withdrawn(prompt)


def test_any_tool_can_ring_through_the_generic_event(laptop):
    listener, tool = laptop.listen(), laptop.start("sleep", "600")

    def send(event):
        payload = {"event": event, "agent": "make", "session": "k7", "cwd": "/proj/heron", "pid": tool.pid}
        assert laptop.run("hook", "generic", input=json.dumps(payload | {"message": "CANARY"})).stdout == ""

    send("question")
    question = listener.shown(kind="question", agent="make", project="heron")
    send("answered")
    listener.withdrawn(question)
    send("permission")
    permission = listener.shown(kind="permission")
    tool.kill()
    listener.withdrawn(permission)
    until(lambda: not any(" hook " in line for line in command_lines(laptop)))
    send("no such event")
    assert 'needs an "event"' in laptop.faults()[0]
    assert "CANARY" not in str([listener.lines, laptop.files()])


def test_no_agent_makes_the_hook_import_more_than_built_in_modules(laptop):
    program = f"""import sys
sys.path.insert(0, {str(programs.ROOT)!r})
before = set(sys.modules)
from tailbell.common import home
from tailbell.host import agents
for name, payload in {STOPS!r}.items():
    assert agents.load(name).translate(payload, home.settings(), 0)
allowed = ("tailbell", "_json", "_blake2", *sys.builtin_module_names)
print([name for name in set(sys.modules) - before if name.partition(".")[0] not in allowed])
"""
    assert laptop.execute(sys.executable, "-I", "-S", "-B", "-c", program).stdout == "[]\n"


def played(agent, *steps, min_seconds=60):
    """For steps of (time, hook's name, fields): each ring, as (kind, when it showed, when it went)."""
    delivered = [(agent, time, _COMMON | {"hook_event_name": name} | fields) for time, name, fields in steps]
    return [(notice.kind, shown, gone) for notice, shown, gone in rings(translated(delivered), min_seconds)]


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


@pytest.mark.parametrize(
    ("config", "shows_at"),
    [
        ("", [4]),
        ('approvals_reviewer = "user"', [0]),
        ("approvals_reviewer='auto_review' # mine\r\n[tui]\r\n", []),
        ('# approvals_reviewer = "auto_review"', [4]),
        ('notes = """\napprovals_reviewer = "auto_review"\n"""', [4]),
        ('# say """ for a long string\napprovals_reviewer = "user" # it\'s me', [0]),
        ('approvals_reviewer = "auto_review"\nprofiles = { careful = { approvals_reviewer = "user" } }', [4]),
        ('[apps.mail]\napprovals_reviewer = "auto_review"', [4]),
        ('[profiles.fast]\napprovals_reviewer = "auto_review"', [4]),
        ('approvals_reviewer = "auto_review"\n[profiles.careful]\napprovals_reviewer = "user"', [4]),
    ],
)
def test_codexs_reviewer_is_known_from_its_settings_or_waited_for(config, shows_at, tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text(config)
    monkeypatch.setattr(home, "ENVIRON", {"CODEX_HOME": str(tmp_path)})
    assert [shown for _, shown, _ in played("codex", (0, "PermissionRequest", bash("make")))] == shows_at


def test_the_terminal_variables_of_codexs_daemon_are_not_trusted(monkeypatch):
    monkeypatch.setattr(home, "ENVIRON", {"TMUX_PANE": "%1"})

    def place(*arguments):
        command = [sys.executable, "-c", "print(flush=True); input()", *arguments]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as codex:
            codex.stdout.readline()
            return agents.load("codex").translate(STOPS["codex"], Settings("", {}), codex.pid).place

    assert place("app-server") == {}
    assert place("--no-daemon") == ({"TMUX_PANE": "%1"} if Path("/proc").exists() else {})


def test_a_parallel_tool_leaves_a_prompt_and_an_unreported_answer_does_not_mute_the_next():
    def asks(command):
        return {"notification_type": "permission_prompt", "message": f"Run command: {command}"}

    assert played(
        "copilot",
        (0, "Notification", asks("make serve")),
        (1, "Notification", asks("make docs")),
        (5, "PostToolUse", bash("ls")),
        (600, "Notification", asks("make clean")),
        (610, "PostToolUse", bash("make clean")),
    ) == [("permission", 0, 600), ("permission", 600, 610)]


def test_an_error_that_is_retried_slowly_is_taken_back():
    error = {"error_context": "model_call", "recoverable": True, "error": {"message": "429 slow down"}}
    steps = (
        (0, "UserPromptSubmit", {}),
        (1, "ErrorOccurred", error),
        (100, "PostToolUse", bash("ls")),
        (200, "Stop", {}),
    )
    assert played("copilot", *steps) == [("error", 31, 100), ("done", 201, None)]
    assert played("copilot", (1, "ErrorOccurred", error | {"error_context": "tool_execution"})) == []


def test_qwens_turn_is_timed_from_its_first_prompt_and_waits_for_background_agents():
    assert played(
        "qwen",
        (0, "UserPromptSubmit", {"prompt": "go", "prompt_id": "k7########3"}),
        (50, "UserPromptSubmit", {"prompt": "a reminder of Qwen's own", "prompt_id": "k7########3"}),
        (55, "PermissionRequest", bash("make") | {"agent_id": "background"}),
        (61, "Stop", {"background_tasks": [{"status": "running"}]}),
        (62, "Notification", {"notification_type": "idle_prompt"}),
        (70, "Stop", {"background_tasks": [{"status": "completed"}]}),
    ) == [("done", 71, None)]


@pytest.mark.parametrize(("status", "kinds"), [("completed", ["done"]), ("error", ["error"]), ("aborted", [])])
def test_cursors_stop_says_how_the_turn_ended(status, kinds):
    steps = (0, "beforeSubmitPrompt", CURSOR), (90, "stop", CURSOR | {"status": status}), (99, "sessionEnd", CURSOR)
    assert [kind for kind, _, _ in played("cursor", *steps)] == kinds


@pytest.mark.system
def test_an_error_that_opencode_survives_is_not_passed_on():
    recorded = [row for row in rows("opencode-error") if row["payload"]["type"] != "session.updated"]
    busy, error, idle = recorded[1:4]
    sent = [row["payload"]["type"] for row in through_plugin([busy, error, busy, {"argv": [""], "payload": 7}, idle])]
    assert (error["payload"]["type"], sent) == ("session.error", ["session.status", "session.status"])


@pytest.mark.system
def test_kilo_is_not_done_when_it_was_stopped_between_two_steps():
    recorded = rows("kilo-permission")
    session = {"sessionID": recorded[-1]["payload"]["properties"]["sessionID"]}
    recorded.append(recorded[-1] | {"payload": {"type": "session.drain.interrupted", "properties": session}})
    events = translated([("kilo", row["t"], row["payload"]) for row in through_plugin(recorded, "kilo")])
    assert [notice.kind for notice, _, _ in rings(events, 0)] == ["permission"]
