"""Stand-ins for the programs that find and raise windows but cannot run here. Each refuses what the real one would."""

import json
import sys

_FRAME = """#!{python} -IS
import json, os, re, sys
arguments, state = sys.argv[1:], json.load(open({state!r}))
def need(condition):
    if not condition:
        sys.exit("usage")
{body}
with open({log!r}, "a") as log:
    print(json.dumps([os.path.basename(sys.argv[0]), *arguments]), file=log)
"""
_EDITOR = """
need(len(arguments) == 2 and arguments[0] in ("--folder-uri", "--file-uri"))
remote = r"vscode-remote://(ssh-remote|dev-container)(\\+|%2B)[\\w.@-]+"
need(re.fullmatch("(file://|" + remote + r")/[\\w%/.~-]*", arguments[1], re.ASCII))
"""
_BODIES = {
    "code": _EDITOR,
    "cursor": _EDITOR,
    "open": """
is_bundle = len(arguments) == 2 and arguments[0] == "-b" and re.fullmatch(r"\\w+(\\.[\\w-]+)+", arguments[1])
need(is_bundle or len(arguments) == 1 and re.fullmatch(r"iterm2:reveal\\?sessionid=[\\w:-]+", arguments[0]))
""",
    "ioreg": """
if arguments == ["-c", "IOHIDSystem", "-d", "4"]:
    print('    | |   "HIDIdleTime" = %d' % (state["idle"] * 10**9))
else:
    need(arguments == ["-n", "Root", "-d", "1"])
    locked = '"CGSSessionScreenIsLocked"=Yes,' * state["locked"]
    print('  "IOConsoleUsers" = ({"kCGSSessionOnConsoleKey"=Yes,%s"kCGSSessionUserIDKey"=501})' % locked)
""",
    "lsappinfo": """
if arguments == ["front"]:
    print("ASN:0x0-0x1b01b:")
else:
    need(arguments == ["info", "-only", "bundleid", "ASN:0x0-0x1b01b:"])
    print('"CFBundleIdentifier"="%s"' % state["front"])
""",
    "osascript": """
need(arguments[0] == "-e" and not any(each.startswith("-") for each in arguments[2:]))
if state["script"] is None:
    sys.exit("execution error: Not authorized to send Apple events. (-1743)")
print(state["script"])
""",
    "wezterm": """
need(arguments[:2] == ["cli", "--no-auto-start"] and os.environ["WEZTERM_UNIX_SOCKET"])
if arguments[2:] == ["list-clients", "--format", "json"]:
    print(json.dumps([{"pid": 7, "workspace": "default", "focused_pane_id": state["pane"]}]))
else:
    need(arguments[2:4] == ["activate-pane", "--pane-id"] and len(arguments) == 5 and arguments[4].isdigit())
""",
}


class Lookalikes:
    def __init__(self, machine, *names):
        self._machine, self._log, self._file = machine, machine.root / "calls", machine.root / "lookalikes.json"
        self._state = {"idle": 0, "locked": False, "front": "", "script": None, "pane": 0}
        self.set()
        self._log.touch()
        for name in names or _BODIES:
            fields = {"python": sys.executable, "state": str(self._file), "log": str(self._log)}
            machine.script(name, _FRAME.format(body=_BODIES[name], **fields))

    def set(self, **state):
        self._state |= state
        self._file.with_suffix(".new").write_text(json.dumps(self._state))
        self._file.with_suffix(".new").replace(self._file)

    def calls(self):
        """Those that were accepted."""
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def editor_has(self, *uris, editor="Code"):
        """Writes the editor's list of windows, which is empty while there is only one."""
        windows = [
            {"workspaceIdentifier": {"id": "1f", "configURIPath": uri}}
            if uri.endswith("workspace")
            else {"folder": uri}
            for uri in uris
        ]
        state = {"lastActiveWindow": windows[0], "openedWindows": windows if windows[1:] else []}
        self._machine.write(f".config/{editor}/User/globalStorage/storage.json", json.dumps({"windowsState": state}))
