"""agentbell from PyPI, and a baseline in the manner of the bash tailbell: bash, jq, `tail -F` and notify-send."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.rigs import programs

_BASELINE_HOOK = """\
payload=$(cat)
IFS=$'\\t' read -r event session cwd < <(jq -r '[.hook_event_name, .session_id, .cwd] | @tsv' <<<"$payload")
now=$(date +%s)
case $event in
UserPromptSubmit) echo "$now" >"$HOME/started.$session" ;;
*) jq -nc --arg title "${cwd##*/}" --arg body "$event at $now" '{$title, $body}' >>"$HOME/events.log" ;;
esac
"""
_BASELINE_DRAW = """\
while IFS= read -r line; do
    IFS=$'\\t' read -r title body < <(jq -r '[.title, .body] | @tsv' <<<"$line")
    notify-send -- "$title" "$body"
done
"""


class Agentbell:
    def __init__(self, machine):
        venv, uv = programs.TOOLS / "agentbell-1.8.0", Path(sys.executable).with_name("uv")
        if not (venv / "bin/agentbell").exists():
            subprocess.run([uv, "venv", "-q", "--python", sys.executable, venv], check=True)
            subprocess.run(
                [uv, "pip", "install", "-q", "--compile-bytecode", "-p", venv, "agentbell==1.8.0"], check=True
            )
        self._machine, self._program = machine, venv / "bin/agentbell"
        config = {"channels": ["os"], "ntfy": {"server": "http://127.0.0.1:9"}}
        machine.write(".config/agentbell/config.json", json.dumps(config))

    def hook(self, event, payload):
        shutil.rmtree(self._machine.home / ".local/state/agentbell", ignore_errors=True)  # or it skips a repeat
        options = "started --silent" if event == "UserPromptSubmit" else "run_completed --min-duration 60"
        return self._machine, ["sh", "-c", f"{self._program} hook {options} --agent claude"], payload


class Baseline:
    def __init__(self, machine):
        self._machine = machine
        for program in ("bash", "jq", "date", "tail"):
            machine.provide(programs.debian(program))
        machine.write("hook.bash", _BASELINE_HOOK)
        self._log = machine.write("events.log", "")

    def hook(self, event, payload):
        return self._machine, ["sh", "-c", 'bash "$HOME/hook.bash"'], payload | {"hook_event_name": event}

    def listen(self, laptop, alias=None):
        for program in ("bash", "jq", "tail"):
            laptop.provide(programs.debian(program))
        ssh = f"ssh -F {shlex.quote(str(laptop.ssh_config))} {alias} " if alias else ""
        laptop.start("bash", "-c", f"{ssh}tail -n0 -F {self._log} | {_BASELINE_DRAW}")
