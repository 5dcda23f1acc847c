"""`history` on a host, which has only its journal to go by."""

import json

import pytest


@pytest.mark.system
def test_a_host_tells_what_was_raised_and_withheld_and_cuts_off_no_kind(host_side):
    host = host_side
    host.configure(preview=1, title="{title} {preview}")
    assert "Nothing yet." in host.run("history").stdout
    host.session("a-project-" + "long" * 10).prompt().ask("secret").answer("secret").stop()
    host.session("kite", TAILBELL_MIN_SECONDS="0").prompt().stop().send("SessionEnd", reason="logout")
    host.run("ring", "hello")

    lines = json.loads(host.run("history", "--json").stdout)
    assert [(each["kind"], each["outcome"], each["reason"]) for each in lines] == [
        ("permission", "raised", ""),
        ("done", "silent", "short turn"),
        ("done", "raised", ""),
        ("info", "raised", ""),
    ]
    table = host.run("history").stdout
    assert "needs your permission" in table
    assert "secret" not in table
    assert [each["title"] for each in json.loads(host.run("history", "-n1", "--json").stdout)] == ["home: hello"]
