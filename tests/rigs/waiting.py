import os
import socket
import time

SLOWDOWN = float(os.environ.get("TEST_SLOWDOWN", "1"))  # for a guest under emulation


def until(condition, timeout=20.0, what=None):
    """Returns the condition's first true value. `what` describes the state if there is none."""
    deadline = time.monotonic() + timeout * SLOWDOWN
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s in vain" + (f":\n{what()}" if what else "")
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
