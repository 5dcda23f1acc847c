"""The config file, as people really type and save it."""

import re

import pytest

from tailbell.core.notices import Notice
from tailbell.core.settings import ALL, Settings, duration
from tailbell.core.wording import Wording
from tests.rigs.programs import ROOT

CLEAN = "TAILBELL_MIN_SECONDS=90\nTAILBELL_PREVIEW=1\nTAILBELL_CHANNELS=ntfy,slack\nTAILBELL_SOUND_DONE=Hero\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("=", " = ").replace("\n", " \t\n\n"),
        CLEAN.replace("TAILBELL_", "  export TAILBELL_").rstrip(),
        CLEAN.replace("=", '="').replace("\n", '"  # why\n'),
        CLEAN.replace("=", "='").replace("\n", "'\n"),
        CLEAN.replace("=", "=\u201c").replace("\n", "\u201d\n"),
        CLEAN.replace("\n", "\t# it's a comment\n"),
        CLEAN.replace("=1", "=TRUE").replace("ntfy,slack", "Slack, NTFY, file, desktop").replace("90", "1m30s"),
        CLEAN.replace("=1", "=yes").replace("TAILBELL_PREVIEW", "tailbell_preview"),
        "TAILBELL_MIN_SECONDS=5\n" + CLEAN,
    ],
)
def test_reads_like_a_clean_file(text):
    settings = Settings(text, {})
    assert (settings.min_seconds, settings.preview, settings.sound_done) == (90, True, "Hero")
    assert (settings.channels, settings.problems) == (["ntfy", "slack"], [])


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1.5h", 5400), ("45 min", 2700), ("1h 30m", 5400)])
def test_durations(text, seconds):
    assert duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-5", "1h30", "5 months", "20ms", "nan", "1e9", "1,5"])
def test_what_is_not_clearly_a_duration_is_refused(text):
    with pytest.raises(ValueError, match="such as"):
        duration(text)


def test_one_misspelt_word_leaves_the_rest_of_a_list_on():
    settings = Settings("TAILBELL_CHANNELS=ntfy,slak", {})
    assert (settings.channels, len(settings.problems)) == (["ntfy"], 1)


def test_config_names_each_source_and_each_bad_line_and_hides_secrets(laptop):
    lines = [
        "TAILBELL_MIN_SECONDS=soon",
        "TAILBELL_MAX_AEG=10",
        "TAILBELL_SLACK_WEBHOOK=http://127.0.0.1:9/CANARY-42",
        "TAILBELL_SOUND=0",
        "TAILBELL_VOICE=$(touch executed)",
        "http://127.0.0.1:9/CANARY-42?wait=true",
        "TAILBELL_NTFY_TOKEN='CANARY-42",
    ]
    laptop.write(".tailbell/config", "\n".join(lines))
    done = laptop.run("config", env={"TAILBELL_PREVIEW": "1"})
    for row in ("MIN_SECONDS +60 +default", "SOUND +0 +config line 4", "PREVIEW +1 +environment", r"WEBHOOK +\*+ "):
        assert re.search(row, done.stdout)
    assert re.findall(r"line (\d)", done.stderr) == ["1", "2", "5", "6", "7"]
    assert "Did you mean TAILBELL_MAX_AGE?" in done.stderr
    assert "CANARY" not in done.stdout + done.stderr
    assert "executed" not in laptop.files()


def test_the_file_that_install_writes_holds_every_default(installed):
    text = (installed.home / ".tailbell/config").read_text()
    uncommented = Settings(text.replace("#TAILBELL", "TAILBELL"), {})
    assert uncommented.problems == []
    assert [uncommented.lookup(name)[0] for name in ALL] == [setting.default for setting in ALL.values()]


def test_the_docs_table_matches_the_code():
    rows = [
        line for line in (ROOT / "docs/configuration.md").read_text().splitlines() if line.startswith("| `TAILBELL")
    ]
    default = {name: f"`{each.default}`" if each.default else "none" for name, each in ALL.items()}
    assert rows == [f"| `{name}` | {default[name]} | {each.meaning} |" for name, each in ALL.items()]


DONE = Notice(kind="done", project="heron", label="Codex", host="login4", session="ses_9f3k", seconds=252, running=1)


@pytest.mark.parametrize(
    ("environ", "title", "body"),
    [
        ({}, "heron: done in 4 min 12 s", "Codex on login4 · 9f3k · 1 task still runs"),
        ({"LANG": "zh_CN.UTF-8"}, "heron: 已完成，用时 4 分 12 秒", "Codex（login4） · 9f3k · 还有 1 个任务在运行"),
        ({"LANG": "zh_CN.UTF-8", "TAILBELL_LANGUAGE": "en", "TAILBELL_BODY": "-"}, "heron: done in 4 min 12 s", "-"),
        ({"TAILBELL_TITLE": "{host}/{project} {", "TAILBELL_BODY": "{duration}"}, "login4/heron {", "4 min 12 s"),
        ({"TAILBELL_TITLE": "{project.__class__}", "TAILBELL_BODY": "{tag}"}, "heron: done in 4 min 12 s", "9f3k"),
    ],
)
def test_language_and_templates(environ, title, body):
    banner = Wording(Settings("", environ)).banner(DONE)
    assert (banner.title, banner.body) == (title, body)


def test_a_name_is_never_read_as_a_template():
    assert Wording(Settings("TAILBELL_TITLE={project}", {})).banner(DONE.but(project="{host}")).title == "{host}"


def test_a_running_listener_follows_an_edit(installed):
    listener = installed.listen()
    installed.configure(language="zh")
    projects = (f"try{number}" for number in range(100))
    listener.until(lambda: "授权" in listener.shown(session=installed.session(next(projects)).ask().id)["title"])
