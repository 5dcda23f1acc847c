"""What Gemini CLI's payloads alone would get wrong. The names and times are as 0.72.0 gave them."""

import pytest

from tailbell.common import home
from tests.host.agents.test_agents import played

REPORT = "gemini-client-error-Turn.run-sendMessageStream-2027-01-02T14-20-17-523Z.json"


@pytest.mark.parametrize(
    ("timestamp", "kind"),
    [
        ("2027-01-02T14:20:17.528Z", "error"),
        ("2027-01-02T14:20:17.400Z", "done"),
        ("2027-01-02T14:20:19.000Z", "done"),
        ("2027-01-03T14:20:17.528Z", "done"),
        ("a while ago", "done"),
    ],
)
def test_half_a_reply_is_an_error_if_one_was_reported_just_before(timestamp, kind, tmp_path, monkeypatch):
    (tmp_path / REPORT).touch()
    monkeypatch.setattr(home, "ENVIRON", {"TMPDIR": str(tmp_path)})
    end = {"prompt_response": "Half a", "timestamp": timestamp}
    assert [ring[0] for ring in played("gemini", (0, "BeforeAgent", {}), (70, "AfterAgent", end))] == [kind]


def test_rounds_that_a_hook_demands_are_timed_from_the_persons_prompt():
    def round_(start, end, is_demanded=True):
        return (start, "BeforeAgent", {}), (end, "AfterAgent", {"stop_hook_active": is_demanded})

    assert played("gemini", *round_(0, 70, False), *round_(70.2, 75), *round_(75.2, 80)) == [("done", 81, None)]
