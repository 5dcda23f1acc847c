"""Stand-ins for the programs of macOS and Windows: tools.py NAME ARGUMENT...

Each refuses, or misreads, what the real one does according to its source or manual.
"""

import argparse
import base64
import hashlib
import itertools
import json
import os
import plistlib
import re
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

from centre import Centre

centre = Centre()


def terminal_notifier(*arguments):
    """Version 3, or with the switch "terminal-notifier 2" that one."""
    is_old, is_allowed = centre.has("terminal-notifier 2"), not centre.has("terminal-notifier not asked")
    if arguments == ("-version",):
        return print(f"terminal-notifier {2 if is_old else 3}.0.0.")
    if arguments == ("-diagnose",) and not is_old:
        print("authorization: " + ("authorized" if is_allowed else "not requested yet"))
        sys.exit(0 if is_allowed else 3)
    options = {}
    for flag, value in zip(arguments[::2], arguments[1::2], strict=True):
        if flag not in ("-title", "-message", "-sound", "-group", "-remove", "-list", "-execute"):
            sys.exit(f"unwanted option {flag}")
        if not value.startswith(tuple("-[({<\"'")):  # NSUserDefaults takes these for syntax
            options[flag] = value.removeprefix("\\")
    if "-message" not in options:
        options["-message"] = sys.stdin.read()
    if "-remove" in options:
        for name in centre.up() if options["-remove"] == "ALL" else [options["-remove"]]:
            centre.remove(name)
    elif "-list" in options:
        print("".join(f"{name}\t...\n" for name in centre.up() if name == options["-list"]), end="")
    elif not (is_old or options["-message"]):
        sys.exit("Usage: terminal-notifier -[message|list|remove] [VALUE|ID|ID] [options]")
    elif not (is_old or is_allowed):
        centre.note("prompts")
        time.sleep(60)
    else:
        title, sound = options.get("-title", "Terminal"), options.get("-sound")
        centre.post("terminal-notifier", options["-group"], title, options["-message"], sound, run=options["-execute"])
    return None


def osascript(*arguments):
    lines, rest = [], list(arguments)
    while rest and rest[0].startswith("-") and (flag := rest.pop(0)) != "--":
        if flag != "-e":
            sys.exit(f"osascript: illegal option -- {flag[1:2]}")
        lines.append(rest.pop(0))
    item = r"\(item (\d) of argv\)"
    display = f"display notification {item} with title {item}(?: sound name {item})?"
    script = re.fullmatch(f"return|on run argv\n{display}\nend run", "\n".join(lines))
    if not script:
        sys.exit("syntax error (-2741)")
    if script[1] and not centre.has("Script Editor is not allowed"):  # which it does not report
        body, title, sound = (number and rest[int(number) - 1] for number in script.groups())
        centre.post("osascript", os.urandom(4).hex(), title, body, sound)


def alerter(*arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--version", action="version", version="26.5")
    for name in ("message", "title", "group", "remove", "sound", "actions"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    if not (options.message or sys.stdin.read() or options.remove):
        sys.exit("At least one of --message, --remove, or --list is required.")
    if options.remove:
        return centre.remove(options.remove)
    assert options.json
    buttons = [{"label": label} for label in options.actions.split(",")] if options.actions else []
    centre.post(
        "alerter", options.group, options.title, options.message, options.sound, buttons=buttons, pid=os.getpid()
    )
    while (is_latest := centre.latest(options.group)["pid"] == os.getpid()) and options.group in centre.up():
        time.sleep(0.05)
    outcome = {"activationType": "closed"}
    for _, button in centre.take_clicks("alerter", options.group) if is_latest else ():
        outcome = {"activationType": "contentsClicked" if button is None else "actionClicked"}
        if button is not None and len(buttons) > 1:
            outcome["activationValueIndex"] = str(button)
    return print(json.dumps(outcome, indent=2), end="")


def hs(*arguments):
    """Runs the code in a real Lua. Hammerspoon keeps its state, so all earlier calls are run again first."""
    *flags, code = arguments
    if flags != ["-a", "-q", "-c"]:
        sys.exit("hs: illegal option")
    earlier = [each["code"] for each in centre.notes("lua")]
    api = Path(__file__).with_name("hammerspoon.lua").read_text()
    script = "\n".join([api, *earlier, "is_live = true", code])
    done = subprocess.run(["lua5.4", "-"], input=script, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    centre.note("lua", code=code)
    for action, name, *texts in (line.split("\t") for line in done.stdout.splitlines()):
        centre.post("hammerspoon", name, *texts[:2]) if action == "show" else centre.remove(name)


def powershell(*arguments):
    """It runs no PowerShell: it looks at which call the script makes, and at the variables that would reach it."""
    *flags, encoded = arguments
    if flags != ["-NoProfile", "-NonInteractive", "-EncodedCommand"]:
        sys.exit("unknown option")
    script = base64.b64decode(encoded).decode("utf-16-le")
    crossing = os.environ["WSLENV"].split(":") if "WSL_DISTRO_NAME" in os.environ else os.environ
    given = {name: os.environ[name] for name in re.findall(r"\$env:(\w+)", script) if name in crossing}
    centre.note("scripts", script=script)
    if ".Show(" in script:
        toast = ElementTree.fromstring(given["TOAST_XML"])
        title, body = (each.text or "" for each in toast.iter("text"))
        audio = toast.find("audio").attrib
        sound = None if audio.get("silent") else audio["src"]
        centre.post("wsl", given["TOAST_TAG"], title, body, sound, urgent=toast.get("duration") == "long")
    elif "History.GetHistory(" in script:
        print("\r\n".join(centre.up()))
    elif "History.Remove(" in script:
        centre.remove(given["TOAST_TAG"])
    elif ".Speak(" in script:
        centre.note("spoken", text=given["TOAST_TEXT"], voice=given["TOAST_VOICE"])


def speaker(*arguments):
    options = dict(itertools.pairwise(arguments))
    voice = options.get("-v") or options.get("-y") or ""
    if voice == "Nobody":
        sys.exit("Voice `Nobody' not found.")
    centre.note("spoken", text=options.get("--") or sys.stdin.read(), voice=voice)


def player(file):
    centre.note("played", by=sys.argv[1], file=str(Path(file).resolve(strict=True)))


def codesign(*arguments):
    *flags, bundle = arguments
    contents = Path(bundle, "Contents")
    executable = contents / "MacOS" / plistlib.loads((contents / "Info.plist").read_bytes())["CFBundleExecutable"]
    if executable.is_symlink() or executable.read_bytes().startswith(b"#!"):
        sys.exit("the main executable or Info.plist must be a regular file")
    if loose := {path.name for path in contents.iterdir() if path.is_file()} - {"Info.plist", "_CodeSignature"}:
        sys.exit(f"code object is not signed at all. In subcomponent: {loose}")
    files = sorted(path for path in contents.rglob("*") if path.is_file() and path.name != "_CodeSignature")
    seal = json.dumps([hashlib.sha1(path.read_bytes()).hexdigest() for path in files])
    if flags == ["--sign", "-", "--force"]:
        (contents / "_CodeSignature").write_text(seal)
    elif flags != ["--verify", "--strict"] or (contents / "_CodeSignature").read_text() != seal:
        sys.exit("a sealed resource is missing or invalid")


def lsregister(option, bundle):
    assert Path(bundle, "Contents/Info.plist").exists()
    if centre.has("registration is lost once"):
        centre.set("registration is lost once", on=False)
    else:
        centre.set("registered", on={"-f": True, "-u": False}[option])


def open_address(address):
    centre.note("opened", address=address)


if __name__ == "__main__":
    import services

    name = sys.argv[1]
    if centre.refuses(name):
        sys.exit(f"{name} is out of order")
    programs = {
        "terminal-notifier": terminal_notifier,
        "osascript": osascript,
        "alerter": alerter,
        "hs": hs,
        "powershell.exe": powershell,
        "codesign": codesign,
        "lsregister": lsregister,
        "open": open_address,
        "launchctl": services.launchctl,
        "systemctl": services.systemctl,
        **dict.fromkeys(["say", "spd-say", "espeak-ng"], speaker),
        **dict.fromkeys(["afplay", "pw-play", "paplay", "aplay"], player),
    }
    programs[name](*sys.argv[2:])
