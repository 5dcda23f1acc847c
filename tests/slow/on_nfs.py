"""Runs inside the NFS guest: the tests of answering, with the agent on one client and sshd on another."""

import copy
import uuid
from pathlib import Path

import pytest

from tests.rigs import programs
from tests.rigs.cluster.sshd import Sshd
from tests.whole.test_answering import scene, test_by_the_buttons_of_a_banner, test_by_the_keys_of_the_inbox

__all__ = ["scene", "test_by_the_buttons_of_a_banner", "test_by_the_keys_of_the_inbox"]


@pytest.fixture(params=["3", "4.2"])
def host(request, scratch, new_machine):
    (scratch / "host").mkdir()
    machine = new_machine("host", home_name=f"/client1/{request.param}/{uuid.uuid4().hex[:6]}")
    machine.use_python(programs.python36())
    return machine


@pytest.fixture
def cluster(scratch, laptop, host):
    """A login node, which has the same home by another client and cannot see the agent's processes."""
    node = copy.copy(host)
    node.home = Path(str(host.home).replace("client1", "client2"))
    node.env = host.env | {"HOME": str(node.home)}
    apart = (programs.debian("unshare", "util-linux"), "--pid", "--fork", "--kill-child", "--mount-proc")
    node.start = lambda *command: host.start(*apart, *command, env=node.env)
    return Sshd(scratch / "sshd", node).introduce(laptop)
