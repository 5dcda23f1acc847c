import contextlib

import pytest

from tests.rigs.channels.services import Slack


@pytest.fixture
def slack():
    with contextlib.closing(Slack()) as service:
        yield service
