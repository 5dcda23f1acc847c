"""Each way to get tailbell, from a copy of this clone into a fresh home."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tailbell import __version__, cli
from tailbell.host.agents.claude import AGENT
from tailbell.host.registration.hook_commands import hook_command
from tailbell.host.registration.hook_file import hook_group
from tests.rigs import programs
from tests.rigs.agents.claude import NEWEST, OLDEST, Claude
from tests.rigs.cluster.sshd import log_in
from tests.rigs.programs import ROOT

pytestmark = pytest.mark.system
UV = str(Path(sys.executable).with_name("uv"))
BASE_PYTHON = os.path.realpath(sys.executable)
# Only what it takes to reach the package index.
INDEX = {name: value for name, value in os.environ.items() if re.search(r"(?i)^(pip|uv)_|proxy|cert|_ca_", name)}
INDEX |= {"UV_CACHE_DIR": str(programs.TOOLS / "uv-cache"), "PIP_CACHE_DIR": str(programs.TOOLS / "pip-cache")}


def succeed(machine, *command, **options):
    done = machine.execute(*command, env=INDEX, timeout=200, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(scratch, laptop):
    """A repository with the files of this one as they are now."""
    folder = scratch / "clone"
    for program in ("git", "sed", "basename", "dirname", "realpath", "uname"):
        laptop.provide(programs.debian(program))
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listing.splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init", "-q"), ("add", "."), (*author, "commit", "-qm", "All")):
        succeed(laptop, "git", *command, cwd=folder)
    return folder


def main_job(laptop, agents_machine, *hosts):
    listener = laptop.listen()
    for name in hosts:
        listener.ready(name)
    session = agents_machine.session(TAILBELL_MIN_SECONDS="0").prompt().ask()
    show = listener.shown(kind="permission")
    session.answer().stop()
    listener.withdrawn(show)
    listener.shown(kind="done")
    return listener


def readme_commands():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


def test_the_readmes_commands_work_in_order(laptop, host, cluster, clone):
    laptop.provide(BASE_PYTHON, "python3")
    laptop.env["PATH"] += f":{laptop.home}/.local/bin"
    laptop.tailbell = str(laptop.home / ".local/bin/tailbell")
    for machine in (laptop, host):
        machine.write(".claude/settings.json", "{}")
    log_in(laptop)
    first, *others = readme_commands()
    assert "tailbell: It works." in succeed(laptop, *first, cwd=clone)
    shutil.rmtree(clone)
    listener = laptop.listen()  # a desktop's login service would have started it
    assert others.pop(1) == ["python3", "check.py"]  # which is what runs this test
    for command in others:
        succeed(laptop, *command)
        if command[:2] == ["tailbell", "install"]:
            listener.stop()
            listener = main_job(laptop, host, "cluster")
    assert laptop.files()[".claude/settings.json"] == host.files()[".claude/settings.json"] == b"{}"


def test_the_readmes_first_command_works_with_python_36_alone(new_machine, clone):
    node = new_machine("node")
    node.provide(programs.python36(), "python3")
    node.write(".claude.json", "{}")
    assert "tailbell: It works." in node.execute(*readme_commands()[0], cwd=clone, env={"LANG": "C"}).stdout
    shutil.rmtree(clone)
    node.tailbell = str(node.home / ".local/bin/tailbell")
    node.session().ask()
    assert "waiting" in node.run("status").stdout
    for name in cli.COMMANDS:
        if cli.load(name, host_only=True):
            assert node.run(name, "--help").stdout.startswith("usage")


def test_every_file_of_the_host_side_imports_under_python_36(host_side):
    modules = (host_side.home / ".tailbell/lib").glob("tailbell/*/**/*.py")
    names = [".".join(path.relative_to(host_side.home / ".tailbell/lib").with_suffix("").parts) for path in modules]
    assert "tailbell.host.follower" in names
    succeed(
        host_side, programs.python36(), "-S", "-c", "import " + ", ".join(names), cwd=host_side.home / ".tailbell/lib"
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", ["pip", "pipx", "uv"])
def test_installed_as_a_package_it_starts_nothing_and_then_does_the_main_job(laptop, clone, tool, source):
    package = f"git+file://{clone}"
    if source == "wheel":
        succeed(laptop, UV, "build", "--wheel", "--python", BASE_PYTHON, cwd=clone)
        (package,) = clone.glob("dist/*.whl")
    laptop.tailbell = str(laptop.home / ".local/bin/tailbell")
    if tool == "pip":
        succeed(laptop, BASE_PYTHON, "-m", "venv", ".local")
        succeed(laptop, laptop.home / ".local/bin/pip", "install", package)
    elif tool == "pipx":
        succeed(laptop, UV, "tool", "run", "--python", BASE_PYTHON, "pipx", "install", "--python", BASE_PYTHON, package)
    else:
        succeed(laptop, UV, "tool", "install", "--python", BASE_PYTHON, package)
    shutil.rmtree(clone)
    assert not (laptop.home / ".tailbell").exists()
    assert laptop.processes() == []

    settings = laptop.write(".claude/settings.json", "{}")
    laptop.run("install")
    main_job(laptop, laptop).stop()
    assert laptop.faults() == []
    laptop.run("uninstall")
    assert settings.read_text() == "{}"


def test_the_plugin_has_the_installers_hooks_and_version():
    hooks = json.loads((ROOT / ".claude-plugin/hooks.json").read_text())["hooks"]
    from_plugin = """claude '' "$CLAUDE_PLUGIN_ROOT"; . "$3/tailbell/host/hook.sh\""""
    expected = {}
    for hook in AGENT.hooks:
        command = hook_command("claude", hook.gate).replace('claude; . "$HOME/.tailbell/hook.sh"', from_plugin)
        expected[hook.name] = [hook_group(command, hook.matcher, timeout=5)]
    assert hooks == expected
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.parametrize("version", [NEWEST, OLDEST])
def test_the_plugin_rings_with_no_install_step_and_once_beside_one(laptop, clone, version):
    laptop.configure(min_seconds=0)
    laptop.provide(BASE_PYTHON, "python3")
    claude, listener = Claude(laptop, version), laptop.listen()
    for command in (("validate", clone), ("marketplace", "add", clone), ("install", "tailbell@tailbell")):
        done = claude.run("plugin", *command)
        assert done.returncode == 0, done.stdout + done.stderr
    claude.run("-p", "RUN:plain")
    listener.shown(kind="done")

    laptop.install()
    terminal = claude.in_terminal()
    terminal.enter("RUN:touch")
    show = listener.shown(kind="permission")
    terminal.shows("Do you want to")
    listener.until(lambda: terminal.press("Enter") or listener.matching(action="withdraw", id=show["id"]))
    listener.shown(kind="done", session=show["session"])
    laptop.session("last").ask()
    listener.shown(project="last")
    assert listener.kinds == ["done", "permission", "done", "permission"]
