"""Runs a program so that neither it nor its caller can tell that tailbell stands between them."""

import errno
import os
import signal
import subprocess
import sys

from ...common import bare_os

_FROM_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGWINCH")  # a terminal sends these to the program too
_PASSED_ON = (*_FROM_KEYBOARD, "SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGCONT", "SIGURG", "SIGXCPU")
_SIGNALS = {getattr(signal, name) for name in (*_PASSED_ON, "SIGCHLD") if hasattr(signal, name)}


class Program:
    """Raises OSError if it cannot be started."""

    def __init__(self, command: "list[str]", stdout: "int | None" = None) -> None:
        self.was_interrupted = False  # by Ctrl-C
        if sys.platform == "win32":
            signal.signal(signal.SIGINT, _carry_on)
            self.process = subprocess.Popen(command, stdout=stdout)
            return
        signal.signal(signal.SIGCHLD, _carry_on)  # if it were ignored, the exit status would be lost
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        try:
            self.process = self._start(command, stdout)
        except OSError:
            self._unblock()
            raise

    def _start(self, command: "list[str]", stdout: "int | None") -> "subprocess.Popen[bytes]":
        try:
            # Further open files are the caller's, such as those of <(...) and of make's job server.
            return subprocess.Popen(
                command,
                stdout=stdout,
                env=_environment(),
                close_fds=False,
                preexec_fn=self._unblock,  # noqa: PLW1509 (there is no other thread yet)
            )
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            return self._start(["/bin/sh", "-c", 'exec "$@"', "sh", *command], stdout)  # a script with no "#!"

    def _unblock(self) -> None:
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def wait(self) -> int:
        """Passes signals on until it ends. Returns its exit status, or minus the signal that ended it."""
        if sys.platform != "win32":
            while self.process.poll() is None:
                number, is_from_kernel = _next_signal()
                if is_from_kernel and signal.Signals(number).name in _FROM_KEYBOARD:
                    self.was_interrupted |= number == signal.SIGINT
                elif number != signal.SIGCHLD:
                    self._send(number)
            for number in _SIGNALS:
                signal.signal(number, _carry_on)  # one that comes now must cost neither the ring nor the status
            self._unblock()
        return self.process.wait()

    def _send(self, number: int) -> None:
        try:
            self.process.send_signal(number)
        except PermissionError:
            return  # it has become another user, so the sender could not have reached it either


def _carry_on(*_: object) -> None:
    pass


def _next_signal() -> "tuple[int, bool]":
    """And whether the kernel sent it, where that can be told."""
    if sys.platform == "linux":
        info = signal.sigwaitinfo(_SIGNALS)
        return info.si_signo, info.si_code > 0
    if sys.platform == "win32":
        raise NotImplementedError
    return signal.sigwait(_SIGNALS), any(map(os.isatty, range(3)))


def _environment() -> "dict[str, str] | None":
    """As it was given. In the C locale, Python adds LC_CTYPE to its own."""
    pairs = (entry.partition("=") for entry in os.fsdecode(bare_os.read("/proc/self/environ")).split("\0"))
    return {name: value for name, _, value in pairs if name} or None


def refusal(program: str, error: OSError) -> int:
    """Says why a program did not start, and returns the status that a shell would."""
    is_missing = isinstance(error, FileNotFoundError)
    print(f"tailbell: {program}: {'command not found' if is_missing else error.strerror}", file=sys.stderr)
    return 127 if is_missing else 126


def end_like(status: int) -> int:
    """Dies of the signal that the program died of, which is how a shell knows to leave a loop."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # or this core would replace the program's
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
        return 128 - status
    return status
