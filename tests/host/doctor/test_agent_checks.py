"""`install` and `doctor` tell the truth about each agent."""

import json
import os
import time

import pytest

from tests.host.doctor.test_doctor import doctor
from tests.rigs import programs

pytestmark = pytest.mark.system
INSTALL = ("install", "--no-service", "--no-trial")
CODEX_SESSION = ".codex/sessions/2027/01/02/rollout-2027-01-02T06-04-33-01a2d4ff.jsonl"


def verdict(machine, label):
    (check,) = (each for each in doctor(machine) if each["check"] == label)
    return check["state"], f"{check['detail']} | {check['fix']}"


def use(machine, path):
    """Writes a session's file, as its agent would a little later."""
    os.utime(machine.write(path, "{}"), (time.time() + 2, time.time() + 2))


def trust(machine, mark):
    events = json.loads(machine.files()[".codex/hooks.json"])["hooks"]
    names = ("".join(f"_{char.lower()}" if char.isupper() else char for char in event)[1:] for event in events)
    states = (f'"{machine.home}/.codex/hooks.json:{name}:0:0" = {{ trusted_hash = "{mark}" }}\n' for name in names)
    machine.write(".codex/config.toml", "[hooks.state]\n" + "".join(states))


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude", "claude-code/managed-settings.json", '{"allowManagedHooksOnly": true}'),
        ("claude", "claude-code/managed-settings.d/10-site.json", '{"strictPluginOnlyCustomization": ["hooks"]}'),
        ("codex", "codex/requirements.toml", "allow_managed_hooks_only = true"),
        ("codex", "codex/requirements.toml", "[features]\nhooks = false"),
        ("gemini", "gemini-cli/settings.json", '// ours\n{"hooksConfig": {"enabled": false}}'),
        ("qwen", "qwen-code/settings.json", '{"disableAllHooks": true}'),
    ],
)
def test_a_managed_policy_is_named(laptop, agent, path, text):
    laptop.write("etc/" + path, text)
    unshare = (programs.debian("unshare", "util-linux"), "-m" if os.geteuid() == 0 else "-rm")
    script = f'{programs.debian("mount")} --bind etc /etc && "$0" "$@" && "$0" doctor'
    output = laptop.execute(*unshare, "sh", "-c", script, laptop.tailbell, *INSTALL, f"--agent={agent}").stdout
    by_install, by_doctor = (line for line in output.splitlines() if "a managed policy" in line)
    assert f"/etc/{path}" in by_install
    assert by_doctor.split()[0] == "broken"


def test_an_agent_that_has_run_without_its_hooks_is_broken_until_one_runs(installed):
    session = installed.session()
    assert verdict(installed, "Claude Code")[0] == "ok"
    use(installed, f".claude/projects/-heron/{session.id}.jsonl")
    state, words = verdict(installed, "Claude Code")
    assert (state, "without its hooks" in words) == ("broken", True)
    session.prompt()
    assert verdict(installed, "Claude Code")[0] == "ok"


def test_a_session_that_was_under_way_at_the_install_is_not_held_against_its_agent(laptop):
    laptop.write(".claude/projects/-heron/k7.jsonl", "{}")
    laptop.install()
    use(laptop, ".claude/projects/-heron/k7.jsonl")
    assert verdict(laptop, "Claude Code")[0] == "ok"


def test_an_agent_that_was_found_and_never_used_is_a_note(laptop):
    laptop.write(".codex/config.toml", "")
    assert verdict(laptop, "Codex")[0] == "note"
    laptop.run(*INSTALL)
    state, words = verdict(laptop, "Codex")
    assert (state, "Hooks need review" in words) == ("note", True)
    use(laptop, CODEX_SESSION)
    assert verdict(laptop, "Codex")[0] == "broken"


def test_a_changed_command_needs_codexs_trust_again_and_moves_no_hook_of_the_users(laptop):
    laptop.write(CODEX_SESSION, "{}")
    laptop.install("codex")
    trust(laptop, "sha256:old")
    assert verdict(laptop, "Codex")[0] == "ok"
    settings = json.loads(laptop.files()[".codex/hooks.json"].replace(b"EXIT", b"0"))
    settings["hooks"]["Stop"].append({"hooks": [{"command": "lint-ledger"}]})
    laptop.write(".codex/hooks.json", json.dumps(settings, indent=2))

    assert "trust them again" in laptop.install("codex").stdout
    assert laptop.files()[".codex/hooks.json"].decode() == json.dumps(settings, indent=2).replace('" 0;', '" EXIT;')
    assert verdict(laptop, "Codex")[0] == "broken"
    trust(laptop, "sha256:new")
    assert verdict(laptop, "Codex")[0] == "ok"
    assert "trust" not in laptop.install("codex").stdout


def test_a_program_that_only_has_an_agents_name_is_not_that_agent(laptop):
    laptop.script("gemini", "#!/usr/bin/env python\nfrom gemini.gemini_main import main")
    laptop.provide(laptop.bin / "true", "copilot")
    laptop.write(".local/bin/codex", "#!/bin/sh\necho manuscripts")
    assert "Found no agent" in laptop.run(*INSTALL).stdout

    real = laptop.write("node_modules/@google/gemini-cli/bundle/gemini.js", "#!/usr/bin/env node")
    real.chmod(0o755)
    laptop.provide(real, "gemini")
    laptop.script("copilot", '#!/bin/sh\nexec node /opt/node_modules/@github/copilot/index.js "$@"')
    assert laptop.run(*INSTALL).stdout.count(": registered") == 2


def test_installs_at_once_lose_nothing_and_one_that_was_killed_holds_up_no_other(laptop):
    dead = laptop.start("true")
    dead.wait()
    laptop.write(".tailbell/installing", f"{dead.pid} {os.uname().nodename.partition('.')[0]}")
    names = ("claude", "codex", "gemini", "qwen", "cursor")
    installs = [laptop.start(laptop.tailbell, *INSTALL, f"--agent={name}") for name in names]
    assert [install.wait(120) for install in installs] == [0] * len(names)
    assert len(json.loads(laptop.files()[".tailbell/installed.json"])["entries"]) == len(names)
    laptop.run("uninstall")
    assert not any((laptop.home / f".{name}").exists() for name in (*names, "tailbell"))


def test_python_36_in_the_c_locale_copes_with_a_home_that_is_not_ascii(new_machine):
    host = new_machine("host", home_name="jörg")
    host.tailbell = str(host.home / ".local/bin/tailbell")
    python = host.home / "python3"
    python.symlink_to(programs.python36())
    host.use_python(python)
    host.env["CODEX_HOME"] = str(host.root / "cödex")
    host.install_host_side()
    host.install("codex")
    host.env["LANG"] = "C"  # as in a batch job, after an install from a terminal

    assert "already set up" in host.install().stdout
    assert str(python) in host.run("doctor", "--test").stdout
    asks = {"hook_event_name": "PermissionRequest", "session_id": "k7", "cwd": str(host.home / "prö")}
    host.run("hook", "codex", input=json.dumps(asks))
    assert "prö" in host.run("status").stdout
    assert "nö: command not found" in host.run("run", "--", "nö", status=127).stderr
    for command in (["config"], ["ring", "grüß"], ["mute", "1m"], ["unmute"], ["register", "--no-approve"]):
        host.run(*command)
    assert host.faults() == []
    assert f"{host.root}/cödex/hooks.json" in host.run("uninstall").stdout
