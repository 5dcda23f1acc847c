"""Reads a banner's title aloud."""

import threading
from collections.abc import Callable

from .. import systems
from . import sound
from .tools import Call, powershell

_LONGEST_SECONDS = 20.0
_WINDOWS_SCRIPT = """\
Add-Type -AssemblyName System.Speech
$speaker = New-Object System.Speech.Synthesis.SpeechSynthesizer
if ($env:TOAST_VOICE) { $speaker.SelectVoice($env:TOAST_VOICE) }
$speaker.Speak($env:TOAST_TEXT)
"""

_turn = threading.Lock()


def say(text: str, voice: str, is_welcome: Callable[[], bool]) -> None:
    """Speaks in the background, one text after another. One that would come too late is left out."""

    def speak() -> None:
        if _turn.acquire(timeout=_LONGEST_SECONDS):
            try:
                if is_welcome():
                    usual = _speakers(text, "") if voice else []  # for a voice that is not installed
                    sound.first_that_works(_speakers(text, voice) + usual, _LONGEST_SECONDS)
            finally:
                _turn.release()

    threading.Thread(target=speak).start()


def _speakers(text: str, voice: str) -> list[Call]:
    text = text.translate(str.maketrans("[]<>", "    "))  # synthesisers take [[...]] and tags as commands

    def option(flag: str) -> list[str]:
        return [flag, voice] if voice else []

    if systems.current() == systems.MACOS:
        return [Call(["say", *option("-v")], text)]
    if systems.current() == systems.LINUX:
        espeaks = [Call([name, *option("-v"), "--stdin"], text) for name in ("espeak-ng", "espeak")]
        return [Call(["spd-say", "--wait", *option("-y"), "--", text]), *espeaks]
    return [powershell(_WINDOWS_SCRIPT, text=text, voice=voice)]
