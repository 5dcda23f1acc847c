"""Where the listener keeps its things."""

from platformdirs import user_state_path

STATE = user_state_path("tailbell", appauthor=False)
DATABASE = STATE / "history.sqlite"
LOG = STATE / "listener.log"
LOCK = STATE / "listener.lock"


def make_state_folder() -> None:
    STATE.mkdir(mode=0o700, parents=True, exist_ok=True)
