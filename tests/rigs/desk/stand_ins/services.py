"""Stand-ins for launchctl and systemctl --user. They read the plist or unit, and start what it names."""

import configparser
import os
import plistlib
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from centre import Centre

centre = Centre()
_PID = centre.folder / "service pid"


def launchctl(verb, target, *rest):
    domain = f"gui/{os.getuid()}"
    if not target.startswith(domain) or centre.has("no session"):
        sys.exit("Could not find domain")
    label = target.removeprefix(domain).lstrip("/")
    if verb == "bootstrap":
        agent = plistlib.loads(Path(*rest).read_bytes())
        if _PID.exists() or centre.has("disabled") or Path(*rest).stat().st_mode & 0o022:
            sys.exit("Bootstrap failed: 5: Input/output error")
        _start(agent["ProgramArguments"], agent["EnvironmentVariables"])
    elif verb == "enable":
        centre.set("disabled", on=False)
    elif verb == "print-disabled":
        print('"io.github.tailbell.listener" => ' + ("disabled" if centre.has("disabled") else "enabled"))
    elif verb not in ("print", "bootout") or (label and not _PID.exists()):
        sys.exit("Could not find service")
    elif verb == "bootout":
        _stop()
    elif label:
        print("state = " + ("running" if _is_running() else "not running"))


def systemctl(scope, *arguments):
    assert scope == "--user"
    folder = Path.home() / ".config/systemd/user"
    match arguments:
        case ("is-active", "tailbell.service"):
            sys.exit(0 if _is_running() else 3)
        case ("is-active", _):
            sys.exit(3 if centre.has("no session") else 0)
        case ("stop", _):
            _stop()
        case ("enable", "--now", name):
            unit = read_unit(folder / name)
            link = folder / f"{unit['Install']['WantedBy']}.wants" / name
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(folder / name)
            command, assignments = (words(unit["Service"][key]) for key in ("ExecStart", "Environment"))
            if not _is_running():
                _start(command, dict(each.split("=", 1) for each in assignments))
        case _:
            assert arguments == ("daemon-reload",)


def read_unit(path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(path.read_text())
    return unit


def words(line):
    assert "%" not in line.replace("%%", ""), "a specifier"
    return shlex.split(line.replace("%%", "%"))


def _start(command, variables):
    assert os.path.isabs(command[0])
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    # The rest of the environment is the test's own, which points ssh and ntfy away from anything real.
    process = subprocess.Popen(command, env=os.environ | variables, cwd=Path.home(), start_new_session=True, **nowhere)
    _PID.write_text(str(process.pid))
    centre.note("started", pid=process.pid)


def _is_running():
    if not _PID.exists():
        return False
    state = subprocess.run(["ps", "-o", "stat=", "-p", _PID.read_text()], capture_output=True, text=True, check=False)
    return state.stdout.strip()[:1] not in ("", "Z")


def _stop():
    if _is_running():
        os.kill(int(_PID.read_text()), signal.SIGTERM)
    while _is_running():
        time.sleep(0.05)
    _PID.unlink(missing_ok=True)
