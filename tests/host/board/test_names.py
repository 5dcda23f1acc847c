"""What sessions and jobs are called, and who gets to know."""

import json
import sys

import pytest

from tailbell import channels
from tailbell.core.notices import Activity, Notice
from tailbell.core.session import names
from tailbell.core.settings import Settings
from tailbell.host.board import sessions as board
from tailbell.host.jobs import command_names
from tests.rigs import programs
from tests.rigs.waiting import until


def listed(machine):
    return sorted(each["name"] for each in json.loads(machine.run("status", "--json").stdout)["sessions"])


def rename(session, name, source):
    content = {"sessionId": session.id, "name": name, "nameSource": source}
    session.machine.write(f".claude/sessions/{session.agent.pid}.json", json.dumps(content))
    return session


@pytest.mark.system
def test_a_repository_is_shown_with_its_worktree_or_branch(installed):
    def git(*arguments):
        done = installed.execute(programs.debian("git"), "-c", "user.name=A", "-c", "user.email=a@b", *arguments)
        assert done.returncode == 0, done.stderr

    for name, branch in (("heron", "main"), ("kite", "fix/登录"), (".dotfiles", "main")):
        git("init", "-b", branch, name)
        git("-C", name, "commit", "--allow-empty", "-m", "First")
    git("-C", "heron", "worktree", "add", "../trees/speed")
    git("-C", "heron", "worktree", "add", ".claude/worktrees/agent-a1")
    git("-C", ".dotfiles", "worktree", "add", "../try")
    git("clone", "--bare", "kite", "wren.git")
    git("-C", "wren.git", "worktree", "add", "../docs")
    listener = installed.listen()
    for folder in ("heron/src", "kite", "docs", "try"):
        installed.session(folder).prompt()
    session = installed.session("trees/speed")
    session.env["CLAUDE_PROJECT_DIR"] = session.cwd
    session.prompt()
    session.cwd = str(installed.home / "heron/.claude/worktrees/agent-a1")
    session.send("PermissionRequest", tool_name="Bash", agent_id="a1")

    banner = listener.shown(kind="permission")
    assert (banner["title"], banner["project"]) == ("heron/speed: needs your permission", "speed")
    assert listed(installed) == [".dotfiles/try", "heron", "heron/speed", "kite/fix/登录", "wren/docs"]


def test_no_two_read_alike():
    def session(id_, **fields):
        return Activity(**{"session": id_, "project": "heron", "host": "login1"} | fields)

    sessions = [
        session("a", window="work:1"),
        session("b", window="work:2"),
        session("c", window="work:2"),
        session("d", host="login2"),
        session("e"),
        session("e"),
        session("f", given_name="Heron #1"),
        session("g", given_name="kite", window="work:3"),
    ]
    apart = ["heron #1 a", "heron #2 b", "heron #2 c", "heron @login2", "heron @login1", "heron @login1 (2)"]
    assert names.told_apart(sessions) == [*apart, "Heron #1 f", "kite"]


def test_go_finds_a_name_that_was_cut_or_has_its_accents_apart():
    branch = "feature/" + "long-" * 12
    named = board.named_apart(
        [
            Activity(session="s0", project="heron", branch=branch + "login-form"),
            Activity(session="s1", project="heron", branch=branch + "login"),
            Activity(session="s2", project="cafe\u0301"),
            Activity(session="s3", project="th\xe9"),
        ]
    )
    wanted = ("login-form", f"heron/{branch}login", "Caf\xe9", "the\u0301")
    assert [board.pick(named, each) for each in wanted] == [0, 1, 2, 3]
    assert [board.pick(named, each.name) for each in named] == [0, 1, 2, 3]


def test_sessions_with_one_id_have_a_handle_each():
    named = board.named_apart([Activity(session="s1", project=project) for project in ("heron", "heron", "kite")])
    assert [board.pick(named, board.handle(each, named)) for each in named] == [0, 1, 2]


@pytest.mark.system
@pytest.mark.parametrize("preview", [0, 1])
def test_a_given_name_shows_at_once_and_one_made_from_the_prompt_is_a_preview(installed, preview):
    installed.configure(min_seconds=0, preview=preview)
    listener = installed.listen()
    session = rename(installed.session().with_process(), "Leak the merger plan", "auto").prompt().stop()
    banner = listener.shown(kind="done")
    assert banner["name"] == "heron"
    assert ("merger" in banner["body"]) == ("merger" in installed.run("status").stdout) == bool(preview)

    rename(session, "login bug", "user")
    until(lambda: listed(installed) == ["login bug"])
    assert listener.shown(name="login bug")["silent"]
    listener.stop()
    holders = {path.split("/")[1] for path, content in installed.files().items() if b"merger" in content}
    assert holders == ({"journal"} if preview else set())


@pytest.mark.parametrize(
    ("template", "given_name", "title"),
    [
        ("", "mine", "heron: python done"),
        ("{title} {body}", "mine", "heron: python done python on login1"),
        ("{name}", "mine", "mine"),
        ("{name}", "", "heron"),
    ],
)
def test_a_third_party_learns_only_a_given_name_and_only_by_its_template(template, given_name, title):
    private = dict.fromkeys(("name", "topic", "job", "repository", "branch", "window"), "private")
    notice = Notice(kind="done", project="heron", host="login1", label="python", text="python", **private)
    settings = Settings(f"TAILBELL_TITLE={template}", {})
    banner = channels.banner_for("ntfy", settings, notice.but(given_name=given_name))
    assert banner.title == title
    assert "private" not in f"{banner.body} {banner.notice}"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("python src/train.py --key secret.py", "python train.py"),
        ("python3.11 -u eval.py", "python3.11 eval.py"),
        ("env -u secret A=secret python train.py", "python train.py"),
        ("srun -J true -n4 --gres gpu:1 --mem=3G --pty env A=1 python train.py", "python train.py"),
        ("uv run python train.py", "uv train.py"),
        ("torchrun --nproc_per_node 4 train.py", "torchrun train.py"),
        ("python -W ignore train.py", "python train.py"),
        ("python -uX dev -Wonce eval.py", "python eval.py"),
        ("bash -e r.sh", "bash r.sh"),
        ("bash -euo pipefail +x r.sh", "bash r.sh"),
        ("node -r secret.js app.js", "node app.js"),
        ("uv run --with torch python -W ignore train.py", "uv train.py"),
        ("python -c secret.py", "python"),
        ("python -umtool secret.py", "python"),
        ("python - secret.py", "python"),
        ("bash -s secret.sh", "bash"),
        ("perl -ne secret.pl", "perl"),
        ("python -m tool secret.py", "python"),
        ("bash -lc secret.sh", "bash"),
        ("python tool secret.py", "python"),
        ("cat secret.py", "cat"),
        ("srun --unheard-of python secret", "srun"),
        ("env", "env"),
    ],
)
def test_a_commands_name_has_its_script_and_no_other_argument(line, name):
    assert command_names.with_script(line.split()) == name


@pytest.mark.system
def test_run_and_watch_name_their_jobs(laptop):
    laptop.configure(min_seconds=0)
    laptop.provide(sys.executable, "python")
    laptop.write("train.py", "")
    listener = laptop.listen()
    laptop.run("run", "--", "env", "A=1", "python", "train.py", "secret")
    assert listener.shown(name="python train.py")["title"].startswith("home: python train.py done in ")
    laptop.run("run", "--name", "sweep 3", "--", "false", status=1)
    assert listener.shown(name="sweep 3")["title"] == "home: sweep 3 failed"

    laptop.write("eval.py", "import time; time.sleep(600)")
    process = laptop.start("python", "eval.py", "secret")
    assert "(python eval.py) will ring" in laptop.run("watch", "--pid", str(process.pid)).stdout
    until(lambda: laptop.run("status", "--line").stdout == "1 done, 1 failed, 1 working\n")
    process.kill()
    assert listener.shown(name="python eval.py")["title"] == "home: python eval.py has ended"
    assert "no process of yours" in laptop.run("watch", "--pid", str(process.pid), status=1).stderr
    assert not any(b"secret" in content for content in laptop.files().values())
