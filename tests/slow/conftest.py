import pytest

from tests.rigs.claude import Claude
from tests.rigs.codex import Codex
from tests.rigs.scene import Scene


def _scene(machine, agent):
    scene = Scene(machine, agent)
    yield scene
    print(scene.describe())


@pytest.fixture
def claude(laptop):
    yield from _scene(laptop, Claude(laptop))


@pytest.fixture
def codex(laptop):
    agent = Codex(laptop)
    yield from _scene(laptop, agent)
    agent.remove_sockets()
