import pytest

from tests.rigs.agents.claude import Claude
from tests.rigs.agents.codex import Codex
from tests.rigs.agents.scene import Scene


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
