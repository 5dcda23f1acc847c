"""A real one-node Slurm with cgroup tracking, in process, mount and network namespaces of its own.

Its programs are unpacked, and laid over /usr inside. What it takes for the root of each cgroup
hierarchy is a child, made and removed here, of the cgroup that the tests run in.
"""

import contextlib
import os
import shlex
import subprocess
from pathlib import Path

import psutil

from tests.rigs import debs, programs
from tests.rigs.waiting import until

_CONTROLLERS = ("freezer", "memory", "cpuset")
_CONFIG = """\
ClusterName={name}
SlurmctldHost=localhost
SlurmUser=root
SlurmdUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
DefMemPerCPU=200
KillWait=5
MessageTimeout=60
MinJobAge={min_job_age}
ReturnToService=2
AccountingStorageType=accounting_storage/{storage}
AccountingStoragePass={folder}/munge.socket
NodeName=localhost CPUs=32 RealMemory=16000
PartitionName=all Nodes=localhost Default=YES State=UP
"""
_DATABASE_CONFIG = """\
AuthInfo=socket={folder}/munge.socket
DbdHost=localhost
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""
_CGROUP_CONFIG = "CgroupPlugin=cgroup/v1\nConstrainRAMSpace=yes\nConstrainSwapSpace=yes\n"
_SET_UP = """
set -e
hostname localhost
ip link set lo up
ip link add near type veth peer name far  # Slurm resolves no name on a machine that has only loopback
ip address add 10.9.9.1/24 dev near
ip link set near up
mkdir -p links/sbin
for daemon in slurmctld slurmd slurmstepd; do ln -s $daemon-wlm links/sbin/$daemon; done
mount -t overlay overlay -o lowerdir="$PWD/links:$TREE/usr:/usr" /usr
mount -t tmpfs tmpfs /sys/fs/cgroup
for controller in $CONTROLLERS; do
    mkdir /sys/fs/cgroup/$controller
    mount -t cgroup -o $controller cgroup /sys/fs/cgroup/$controller
done
mungekey -c -k munge.key
munged -Ff --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file=munged.pid --seed-file=munged.seed &
until [ -e munge.socket ]; do sleep 0.1; done
if [ -e slurmdbd.conf ]; then
    mariadbd --no-defaults --user=root --skip-grant-tables --bind-address=127.0.0.1 --datadir="$PWD/database" \\
        --socket="$PWD/database.socket" --innodb-flush-log-at-trx-commit=0 &
    until [ -e database.socket ]; do sleep 0.1; done
    slurmdbd -D &
    until sacctmgr -n list cluster 2>/dev/null; do sleep 0.5; done
fi
slurmctld -D &
slurmd -D -N localhost &
touch started
wait
"""


class Slurm:
    """Use it in a `with`. Without accounting, it forgets a job a few seconds after its end."""

    def __init__(self, folder, name="kestrel", accounting=True):
        self.folder, self.name = Path(folder), name
        if os.geteuid() or not all(Path("/sys/fs/cgroup", each, "tasks").exists() for each in _CONTROLLERS):
            programs.missing("root, and the cgroup v1 controllers " + ", ".join(_CONTROLLERS))
        programs.debian("ip", "iproute2")
        packages = ("slurmctld", "slurmd", "slurmdbd", "slurm-client", "munge", "mariadb-server-core")
        self._tree = debs.unpacked("slurm", *packages)
        for each in ("state", "spool", "database"):
            (self.folder / each).mkdir(parents=True)
        options = {"storage": "slurmdbd", "min_job_age": 300} if accounting else {"storage": "none", "min_job_age": 20}
        (self.folder / "slurm.conf").write_text(_CONFIG.format(folder=self.folder, name=name, **options))
        (self.folder / "cgroup.conf").write_text(_CGROUP_CONFIG)
        if accounting:
            (self.folder / "slurmdbd.conf").touch(0o600)
            (self.folder / "slurmdbd.conf").write_text(_DATABASE_CONFIG.format(folder=self.folder))
        self.env = {"PATH": programs.SYSTEM_PATH, "SLURM_CONF": str(self.folder / "slurm.conf")}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            joins = [f"echo $$ >{shlex.quote(str(stack.enter_context(_cgroup(each))))}/tasks" for each in _CONTROLLERS]
            unshare = 'exec unshare --cgroup --mount --net --uts --ipc --pid --mount-proc --kill-child sh -c "$0"'
            variables = {"HOME": str(self.folder), "TREE": str(self._tree), "CONTROLLERS": " ".join(_CONTROLLERS)}
            with (self.folder / "log").open("w") as log:
                command = ["/bin/sh", "-ec", "\n".join([*joins, unshare]), _SET_UP]
                options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                outer = subprocess.Popen(command, env=self.env | variables, **options)
            stack.callback(outer.wait)
            stack.callback(outer.kill)  # and with it, everything in the namespace
            until(lambda: (self.folder / "started").exists() or outer.poll() is not None, 180, self.log)
            assert outer.poll() is None, self.log()
            (inner,) = psutil.Process(outer.pid).children()
            self._nsenter = [programs.debian("nsenter", "util-linux"), f"-t{inner.pid}", "-m", "-n", "-u", "-i", "-p"]
            until(lambda: self.ask("sinfo", "-h", "-o", "%T") == "idle", 60, self.log)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def log(self):
        return (self.folder / "log").read_text()[-4000:]

    def ask(self, *command):
        done = subprocess.run([*self._nsenter, *command], env=self.env, capture_output=True, text=True, check=False)
        return done.stdout.strip()

    def states(self, job_id):
        return set(self.ask("squeue", "-h", "-t", "all", "-j", job_id, "-o", "%T").split())

    def admit(self, machine):
        """From now on the machine runs everything on the cluster. Only `env` makes Slurm's commands work there."""

        def inside(launch):
            def launch_inside(*command, cwd=machine.home, **options):
                return launch(*self._nsenter, f"--wdns={cwd}", *command, **options)

            return launch_inside

        machine.execute, machine.start = inside(machine.execute), inside(machine.start)
        return machine


@contextlib.contextmanager
def _cgroup(controller):
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())[controller]
    folder = Path(f"/sys/fs/cgroup/{controller}{own}/tailbell-test-{os.urandom(4).hex()}")
    folder.mkdir()
    try:
        for name in ("cpuset.cpus", "cpuset.mems") if controller == "cpuset" else ():
            (folder / name).write_text((folder.parent / name).read_text())
        yield folder
    finally:
        until(lambda: _remove_cgroups(folder), 60)


def _remove_cgroups(top):
    with contextlib.suppress(OSError):  # busy, until the last process has gone
        for state in top.rglob("freezer.state"):
            state.write_text("THAWED")
        for folder, _, _ in os.walk(top, topdown=False):
            os.rmdir(folder)
    return not top.exists()
