"""A slip in the config sends nothing to a place that the user did not name."""

import contextlib
import socket

import pytest

from tailbell.channels import slips
from tailbell.core.settings import Settings
from tests.rigs.channels.couriers import all_done, tell
from tests.rigs.channels.services import Slack

OWN = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    "line",
    [
        f'TAILBELL_NTFY_SERVER="{OWN}',
        f"TAILBELL_NTFY_SEVER={OWN}",
        f"TAILBELL_NFTY_SERVER={OWN}",
        f"export TAILBEL_NTFY_SERVER={OWN}",
        "TAILBELL_NFTY_SEVRER=ntfy.lab",
        f"NTFY_SERVER={OWN}",
        f"TAILBELL_NTFY_URL={OWN}",
        "TAILBELL_SERVER=lab",
        f"TAILBELL_NTFY_SERVER {OWN}",
        f"TAILBELL_NTFY_SERVER: {OWN}",
        f"TAILBELL-NTFY-SERVER={OWN}",
        f"TAILBELL_NTFY_SERVER＝{OWN}",
        f"TAILBELL_NTFY_SERVER=\n{OWN}",
        f"TAILBELL_SOUND=0 TAILBELL_NTFY_SERVER={OWN}",
        f"TAILBELL_SOUND=0TAILBELL_NTFY_SERVER={OWN}",
        f"TAILBELL_NTFY_TOKEN=tk_dummy TAILBELL_NTFY_SERVER={OWN}",
        f"TAILBELL_NTFY_TOKEN=tk_dummyTAILBELL_NTFY_SERVER={OWN}",
        f'export TAILBELL_NTFY_TOKEN="tk_dummy" TAILBELL_NTFY_SERVER="{OWN}"',
        f"TAILBELL_SOUND='0'; TAILBELL_NTFY_SERVER={OWN}",
        f'TAILBELL_NTFY_SERVER=""{OWN}""',
        f"TAILBELL_HTTP_PROXI={OWN}",
        f"TAILBELL_NTFY_SERVER={OWN}".encode("utf-16").decode("utf-8", "replace"),
    ],
)
def test_a_line_that_may_be_its_own_turns_a_channel_off(line):
    reason = slips.obstacle("ntfy", Settings(line, {}))
    assert "config line" in reason
    assert "tk_dummy" not in reason


@pytest.mark.parametrize(
    "line",
    [
        "TAILBELL_SOUND=loud",
        "TAILBELL_MIN_SECOND=5",
        f'TAILBELL_SLACK_WEBHOOK="{OWN}',
        "TAILBELL_COLOUR=red",
        "[notes]",
    ],
)
def test_anothers_line_does_not(line):
    assert slips.obstacle("ntfy", Settings(line, {})) is None


def test_nor_does_the_environment_bring_the_public_server_back():
    assert Settings(f"TAILBELL_NTFY_SERVER={OWN}", {"TAILBELL_NTFY_SERVER": ""}).ntfy_server == OWN
    assert slips.obstacle("ntfy", Settings("", {"TAILBELL_NTFY_SEVER": OWN}))


def test_nothing_leaves_and_doctor_says_why_while_other_channels_go_on(installed):
    """The server in the environment stands in for the public default."""
    with socket.create_server(("127.0.0.1", 0)) as public, contextlib.closing(Slack()) as slack:
        installed.env["TAILBELL_NTFY_SERVER"] = f"http://127.0.0.1:{public.getsockname()[1]}"
        installed.configure(**slack.settings | {"channels": "ntfy,slack"}, ntfy_topic="lab", ntfy_server=f'"{OWN}')
        tell(installed)
        all_done(installed)
        assert "ntfy stays off" in installed.run("doctor", "--test", status=1).stdout
        assert "ntfy stays off" in installed.run("phone", status=1).stderr
        assert slack.received("sentinel")
        public.setblocking(False)
        with pytest.raises(BlockingIOError):
            public.accept()
