"""The journal on real NFS, versions 3 and 4.2, with default caching. It prints the benchmark's figures."""

import math
import os
import statistics

import pytest

from ..rigs import nfs

pytestmark = pytest.mark.slow

_SERIES = {
    "follower": 40,
    "follower, a node's first event": 20,
    "tail -F": 40,
    "tail -F -s 0.25 --max-unchanged-stats=0": 40,
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return nfs.run_guest(tmp_path_factory.mktemp("nfs"))


@pytest.fixture(params=["3", "4.2"])
def version(request):
    return request.param


@pytest.fixture
def found(findings, version):
    return findings[version]


def p95(values):
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


def test_events_show_promptly_among_a_thousand_nodes(found, version, capsys):
    with capsys.disabled():
        print(f"\nNFS {version}, seconds from the append. Load {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
        for name in _SERIES:
            delays = found[name]
            print(f"  {name:42}median {statistics.median(delays):.2f}  p95 {p95(delays):.2f}  worst {max(delays):.2f}")
    assert {name: len(found[name]) for name in _SERIES} == _SERIES
    ours = found["follower"] + found["follower, a node's first event"]
    assert p95(ours) <= 0.3
    assert max(ours) <= 1.5


def test_waiting_costs_few_requests_and_no_more_with_age(found, version, capsys):
    with capsys.disabled():
        print(f"\nNFS {version}, idle requests a second: {found['requests']}; day one {found['requests on day one']}")
    assert 0 < max(found["requests"].values()) <= 15
    assert found["requests"]["follower"] <= 2 * found["requests on day one"]


@pytest.mark.parametrize(
    "situation",
    [
        "first event ever",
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


def test_the_faults_were_real(found, version):
    # In version 4 the server keeps a file for whoever has it open.
    assert found["error of a held file"] == ("Stale file handle" if version == "3" else None)
    assert found["error of a full disk"] == "No space left on device"
