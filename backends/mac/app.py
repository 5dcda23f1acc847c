"""Native banners, through desktop-notifier inside Tailbell.app."""

import collections
import contextlib
import json
import queue
import shutil
import sys
import threading
from collections.abc import Callable

from tailbell.common.files import Changes, pretty, read_text
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk import paths
from tailbell.desk.backend import DEADLINE_SECONDS, HungError
from tailbell.desk.screen import sound
from tailbell.desk.screen.tools import Call

from . import bundle
from .base import OWN_SOUNDS, MacBackend, notice_id, sound_file, token

_PASSED = paths.STATE / "app-tested"  # the fingerprint of the Python with which the self-test passed
_SOUND_PREFIX = "tailbell-"
_TEST_SECONDS = 30.0  # macOS scans a new application at its first start
_PERSON_SECONDS = 600.0  # a prompt that is abandoned may count as a refusal for good


class App(MacBackend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._process: _Process | None = None
        with contextlib.suppress(UndeliveredError):
            self._running()

    @classmethod
    def install(cls, changes: Changes) -> None:
        if _is_tested():
            return
        name = pretty(str(bundle.APP))
        if changes.dry_run:
            changes.report(f"Built and tested {name}, for native banners")
            return
        try:
            changes.remove(str(_PASSED))
            if not bundle.is_current():
                bundle.build()
                changes.report(f"Built {name}, for native banners")
            _self_test()
        except (UndeliveredError, OSError) as error:
            print(f"{name} is not in use: {error}. Until then, banners come from terminal-notifier or osascript.")
        else:
            changes.write(str(_PASSED), bundle.fingerprint())
            changes.report(f"{name} passed its self-test")

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        for file in (_PASSED, *OWN_SOUNDS.glob(_SOUND_PREFIX + "*")):
            changes.remove(str(file))
        if bundle.is_ours():
            if not changes.dry_run:
                shutil.rmtree(bundle.APP)
            changes.report(f"Removed {pretty(str(bundle.APP))}")

    def probe(self) -> None:
        self._running().request("probe")

    def show(self, banner: Banner) -> str:
        process, handle = self._running(), token(banner.notice)
        name = sound.chosen(self.settings, banner.notice)
        process.request("show", handle, banner.title, banner.body, _playable(name) if name else "")
        return handle

    def withdraw(self, handle: str) -> None:
        self._running().request("withdraw", handle)

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _running(self) -> "_Process":
        if not (self._process and self._process.is_running()):
            if not _is_tested():
                raise UndeliveredError("Tailbell.app has not passed its self-test here. Run: tailbell install")
            self._process = _Process(self.on_click)
        return self._process


class _Process:
    """Tailbell.app, running inside.py."""

    def __init__(self, on_click: Callable[[str], None]) -> None:
        argv = [str(bundle.EXECUTABLE), "-B", "-P", "-m", f"{__package__}.inside"]
        self._call = Call(argv, variables={"__PYVENV_LAUNCHER__": sys.executable})  # so it finds this environment
        self._child = self._call.start()
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(on_click,), daemon=True).start()

    def is_running(self) -> bool:
        return self._child.poll() is None

    def request(self, name: str, *arguments: str, seconds: float = DEADLINE_SECONDS) -> None:
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError):  # the answer then says how it ended
            print(json.dumps([name, arguments]), file=self._child.stdin, flush=True)
        try:
            error = self._answers.get(timeout=seconds)
        except queue.Empty:
            self.close()
            raise HungError("Tailbell.app", seconds) from None
        if error:
            raise UndeliveredError(error)

    def close(self) -> None:
        self._child.kill()
        self._child.wait()

    def _read(self, on_click: Callable[[str], None]) -> None:
        assert self._child.stdout
        last_words: collections.deque[str] = collections.deque(maxlen=1)
        draining = threading.Thread(target=last_words.extend, args=(self._child.stderr,), daemon=True)
        draining.start()
        for message in (json.loads(line) for line in self._child.stdout if line.startswith("{")):
            if "clicked" in message:
                on_click(notice_id(message["clicked"]))
            else:
                self._answers.put(message["error"])
        draining.join(1)
        self._answers.put(str(self._call.failure(self._child.wait(), "".join(last_words))))


def _is_tested() -> bool:
    return read_text(str(_PASSED)) == bundle.fingerprint() and bundle.is_current()


def _self_test() -> None:
    with contextlib.closing(_Process(on_click=lambda _: None)) as process:
        if sys.stdin and sys.stdin.isatty():
            print("If macOS asks whether Tailbell may send notifications, choose Allow.", flush=True)
            process.request("ask", seconds=_PERSON_SECONDS)
        process.request("test", seconds=_TEST_SECONDS)


def _playable(name: str) -> str:
    """Notification Center plays only what is in ~/Library/Sounds, and wants the file's name."""
    source = sound_file(name)
    if not source or source.parent == OWN_SOUNDS:
        return source.name if source else name
    copy = OWN_SOUNDS / (_SOUND_PREFIX + source.name)
    with contextlib.suppress(OSError):  # macOS then plays its default sound
        if not copy.exists():
            OWN_SOUNDS.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    return copy.name
