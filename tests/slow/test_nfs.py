"""The journal on real NFS, versions 3 and 4.2, with default caching."""

import pytest

from tests.rigs import programs
from tests.rigs.agents.claude import Claude
from tests.rigs.cluster import nfs
from tests.rigs.desk.desktop import Desktop

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return nfs.run_guest(
        tmp_path_factory.mktemp("nfs"), "damage", "idling", "namesakes", "answering", "answering_coarsely", "bursts"
    )


@pytest.fixture(params=["3", "4.2"])
def version(request):
    return request.param


@pytest.fixture
def found(findings, version):
    return findings[version]


def test_waiting_costs_few_requests_and_no_more_with_age(found):
    assert 0 < max(found["requests"].values()) <= 15
    assert found["requests"]["follower"] <= 2 * found["requests on day one"]


@pytest.mark.parametrize(
    "situation",
    [
        "first event ever",
        "a new node among a thousand",
        "new segments within one second",
        "two clients flat out",
        "after-a-torn-line",
        "after-a-stale-handle",
        "at-once-after-a-deletion",
        "later-after-a-deletion",
        "all that seemed to fit",
        "after-a-full-disk",
    ],
)
def test_events_get_through(found, situation):
    assert found[situation] is True


def test_clients_that_write_at_once_lose_nothing_even_with_one_host_name(found):
    assert found["events lost of two clients"] == found["events lost of two clients with one host name"] == 0


def test_an_answer_reaches_a_hook_on_another_client_which_waits_cheaply(found):
    assert len(found["seconds to a decision"]) == 20
    assert len(found["the same with coarse timestamps"]) == 12
    assert found["left in the mailbox"] == []
    assert 0 < found["requests while a prompt waits"]["hook"] <= 15


def test_a_burst_from_four_clients_becomes_a_few_pushes(found):
    assert found["each of a burst is sent once"]
    assert found["pushes for a burst of 80"] <= 15


def test_the_faults_were_real(found, version):
    # In version 4 the server keeps a file for whoever has it open.
    assert found["error of a held file"] == ("Stale file handle" if version == "3" else None)
    assert found["error of a full disk"] == "No space left on device"


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("which", ["banner and 3", "keys and 4.2"])
def test_the_real_claude_code_is_answered_from_another_client(which, tmp_path, laptop, host, cluster):
    Desktop(laptop), Claude(host), programs.debian("tmux")  # installs what the guest cannot
    console = nfs.run_tests(tmp_path, "tests/slow/on_nfs.py", "-k", which)
    assert "1 passed" in console, console
