"""Stand-ins for Slurm's commands, which answer in the words of Slurm 22.05. slurm.py has the real one."""

import json
import sys

from tailbell.core import events

_STAND_IN = """#!/bin/sh
echo "$*" >>"$SLURM_CONF/{name}.calls"
. "$SLURM_CONF/{name}.answer"
"""
LOOK = (sys.executable, "-c", "from tailbell.host.jobs import open_jobs; open_jobs.look()")
NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1"


class ScriptedSlurm:
    """Only the user's shell has its commands on PATH, and the variable that they need."""

    def __init__(self, machine):
        self.machine, self.folder = machine, machine.root / "slurm"
        self.folder.mkdir()
        self.env = {"PATH": f"{self.folder}:{machine.bin}", "SLURM_CONF": str(self.folder)}
        for name in ("sbatch", "sacct", "squeue", "scontrol"):
            (self.folder / name).write_text(_STAND_IN.format(name=name))
            (self.folder / name).chmod(0o755)
            self.does(name, ":")
        self.says("scontrol", "ClusterName             = kestrel")

    def does(self, name, script):
        (self.folder / f"{name}.answer").write_text(script)

    def says(self, name, *lines):
        self.does(name, "cat <<'END'\n" + "".join(line + "\n" for line in lines) + "END\n")

    def calls(self, name):
        log = self.folder / f"{name}.calls"
        return log.read_text().splitlines() if log.exists() else []

    def run(self, *arguments, **options):
        return self.machine.run(*arguments, env=self.env, **options)

    def submit(self, job_id="7", tasks="", name="train"):
        self.says("sbatch", f"Submitted batch job {job_id}")
        self.says("squeue", f"{job_id}{tasks}|{job_id}|PENDING|0:00||{name}")
        assert self.run("sbatch", "train.sh").stdout == f"Submitted batch job {job_id}\n"
        self.says("squeue")

    def look(self):
        """What a follower has done once a minute. Returns the ends that have been told so far."""
        assert self.machine.execute(*LOOK).returncode == 0
        return self.ends()

    def ends(self):
        lines = [line for path in self.machine.home.glob(".tailbell/journal/v1/*") for line in path.open()]
        told = [each for each in map(json.loads, filter(str.strip, lines)) if each["type"] == events.TOLD]
        return [(each["kind"], each.get("reason", "")) for each in told]
