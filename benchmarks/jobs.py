"""`sbatch` and `watch`, on a real Slurm with accounting."""

import time

from tests.rigs import programs
from tests.rigs.cluster.slurm import Slurm

from .bench import medians, report


def on_slurm(bench):
    slurm = bench.enter_context(Slurm(bench.folder / "slurm"))
    host = bench.machine("host", programs.python36())
    host.install_host_side()
    tailbell = host.home / ".local/bin/tailbell"
    slurm.admit(host)

    def ms(*command):
        started = time.monotonic()
        done = host.execute(*command, env=slurm.env)
        assert done.returncode == 0, done.stderr
        return (time.monotonic() - started) * 1000

    def watching(job_ids):
        for followed in host.home.glob(".tailbell/journal/jobs-v1/*"):
            followed.unlink()
        return ms(tailbell, "watch", *job_ids)

    held = ("sbatch", "--parsable", "--hold", "--wrap", "true")
    cost = medians(15, ours=lambda: ms(tailbell, *held), bare=lambda: ms(*held))
    report("`sbatch`, Python 3.6", f"{cost['ours']:.0f} ms; Slurm's own {cost['bare']:.0f} ms")

    job_ids = [host.execute(*held, env=slurm.env).stdout.strip().partition(";")[0] for _ in range(1000)]
    cost = medians(9, **{f"{count:,}": lambda count=count: watching(job_ids[:count]) for count in (1, 100, 1000)})
    report("`watch`, by the number of jobs", "; ".join(f"{count}: {ms:.0f} ms" for count, ms in cost.items()))
