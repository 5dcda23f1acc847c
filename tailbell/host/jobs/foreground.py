"""Runs a program so that neither it nor its caller can tell that tailbell stands between them."""

import errno
import os
import select
import signal
import subprocess
import sys

from ...common import bare_os


def _named(*names: str) -> "set[int]":
    return {getattr(signal, name) for name in names if hasattr(signal, name)}


_STOPS = _named("SIGTSTP", "SIGTTIN", "SIGTTOU")
_FROM_TERMINAL = _named("SIGINT", "SIGQUIT", "SIGWINCH", "SIGINFO") | _STOPS  # it sends these to the program too
_FAULTS = _named("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE")
_REAL_TIME = range(getattr(signal, "SIGRTMIN", 1), getattr(signal, "SIGRTMAX", 0) + 1)
_SIGNALS = {*range(1, 32), *_REAL_TIME} - _named("SIGKILL", "SIGSTOP")
_AFTER_A_FAILED_WRITE = (1, 120)  # the exit statuses of Python and Node, which ignore SIGPIPE


class Program:
    """A running program. Raises OSError if it cannot be started."""

    def __init__(self, command: "list[str]", stdout: "int | None" = None) -> None:
        self.was_interrupted = False  # by Ctrl-C
        self.was_terminated = False  # by a SIGTERM that was sent to this process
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
                if is_from_kernel and number in _FROM_TERMINAL:
                    self.was_interrupted |= number == signal.SIGINT
                elif number != signal.SIGCHLD:
                    self.was_terminated |= number == signal.SIGTERM
                    self._send(number)
                if number in _STOPS:
                    _stop_too(number)
            for number in _SIGNALS - _FAULTS:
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


def _stop_too(number: int) -> None:
    """Lets the signal stop this process, which is how a shell sees that its job has stopped."""
    if sys.platform != "win32":
        os.kill(os.getpid(), number)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        signal.pthread_sigmask(signal.SIG_BLOCK, [number])


def _next_signal() -> "tuple[int, bool]":
    """Waits for a signal. Returns it, and whether the kernel sent it, where that can be told."""
    if sys.platform == "linux":
        info = signal.sigwaitinfo(_SIGNALS)
        return info.si_signo, info.si_code > 0
    if sys.platform == "win32":
        raise NotImplementedError
    return signal.sigwait(_SIGNALS), any(map(os.isatty, range(3)))


def _environment() -> "dict[str, str] | None":
    """This process's environment as it was given. In the C locale, Python adds LC_CTYPE to its own."""
    pairs = (entry.partition("=") for entry in os.fsdecode(bare_os.read("/proc/self/environ")).split("\0"))
    return {name: value for name, _, value in pairs if name} or None


def refusal(program: str, error: OSError) -> int:
    """Says why a program did not start, and returns the status that a shell would."""
    is_missing = isinstance(error, FileNotFoundError)
    print(f"tailbell: {program}: {'command not found' if is_missing else error.strerror}", file=sys.stderr)
    return 127 if is_missing else 126


def was_cut_short(status: int) -> bool:
    """Whether a program ended only because its reader had read enough, as `head` has."""
    if sys.platform == "win32" or status not in (-signal.SIGPIPE, 128 + signal.SIGPIPE, *_AFTER_A_FAILED_WRITE):
        return False
    if not hasattr(select, "poll"):  # Apple's own Python
        return status < 0
    outputs = select.poll()
    for descriptor in (1, 2):
        outputs.register(descriptor, select.POLLOUT)
    return any(happened & (select.POLLERR | select.POLLHUP) for _, happened in outputs.poll(0))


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
