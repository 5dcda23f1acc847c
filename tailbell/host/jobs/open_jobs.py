"""The Slurm jobs whose end is still to ring: one file each, since a job may outlast the journal."""

import collections
import contextlib
import os
import time

from ...common import bare_os, fault_log, home
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.records import from_json, to_json
from ...core.wording import SLURM
from ..lease import Lease
from ..workers import start
from . import FOLDER, INTERVAL_SECONDS, cluster_of, file_names, key_of, scripts
from .slurm import NoAccountingError, Site, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeVar

    T = TypeVar("T")

_PERSON_WAITS_SECONDS = 5.0
_FOLLOWER_WAITS_SECONDS = 30.0
_TURN_WORTH_WAITING_SECONDS = 5.0  # or one who asks each minute would miss every other turn by a hair
_JOBS_PER_CALL = 5000  # their ids make one argument
_GIVE_UP_SECONDS = 60 * 24 * 3600
_COMPLETED, _CANCELLED, _UNKNOWN = "job_completed", "job_cancelled", "job_unknown"


class Job(Event):
    """The event of its submission, and what it takes to learn its end."""

    job_id: str = ""
    tasks: int = 1
    ends: "dict[str, str]" = {}  # of tasks that a cluster without accounting will forget
    forbids_watch: bool = False  # by its shell's environment, which a follower does not have


class Entry:
    """A job's file. Its name is KEY.json at first, and KEY.TOKEN.json once it has been claimed."""

    def __init__(self, name: str, job: Job, site: Site) -> None:
        self.name, self.job, self.site = name, job, site

    def save(self) -> None:
        home.replace(f"{FOLDER}/{self.name}", to_json({"job": self.job, "site": self.site}).encode())

    def claim(self) -> bool:
        """Renames the file, at which only one of several succeeds. If that one is killed, the next look finds it."""
        name = f"{key_of(self.name)}.{home.new_id()}.json"
        try:
            os.rename(f"{FOLDER}/{self.name}", f"{FOLDER}/{name}")
        except FileNotFoundError:
            return False
        self.name = name
        return True

    def ring(self, tasks: "dict[str, Task]", missing: str = _UNKNOWN) -> None:
        """Tells the job's end, once. `missing` is the end of those tasks that Slurm no longer lists."""
        if self.claim():
            start.publish(_end(self.job, tasks, missing), home.settings(), may_wait=False)
            bare_os.remove(f"{FOLDER}/{self.name}")


def submitted(job_id: str, cluster: str) -> None:
    """Follows a job that sbatch has just reported."""
    site, tasks = Site.here(cluster, _PERSON_WAITS_SECONDS), {}
    with contextlib.suppress(TailbellError):  # the name can wait until the end
        tasks = site.queued([job_id], _PERSON_WAITS_SECONDS)[job_id]
    _follow(job_id, site, tasks)


def watch(job_ids: "list[str]", cluster: str) -> "Iterator[tuple[str, bool | TailbellError]]":
    """Follows jobs that were submitted earlier. Says of each whether it is still to end; if not, it rings now."""
    site = Site.here(cluster, _FOLLOWER_WAITS_SECONDS)
    for asked in _per_call(job_ids):
        answer = _Answer(site, asked)
        followed = {key_of(name): name for name in file_names()}
        for job_id in asked:
            tasks, name = answer.tasks(job_id), followed.get(_key(job_id, site))
            if not tasks:
                yield job_id, answer.error or TailbellError(f"Slurm knows no job {job_id}")
                continue
            entry = (_load(name) if name else None) or _follow(job_id, site, tasks)
            if _have_ended(tasks):
                entry.ring(tasks)
            yield job_id, not _have_ended(tasks)


def _key(job_id: str, site: Site) -> str:
    return f"{job_id}@{home.file_name(site.cluster or 'slurm').replace('.', '_')}"


def _per_call(jobs: "list[T]") -> "Iterator[list[T]]":
    return (jobs[start : start + _JOBS_PER_CALL] for start in range(0, len(jobs), _JOBS_PER_CALL))


def _follow(job_id: str, site: Site, tasks: "dict[str, Task]") -> Entry:
    settings, key = home.settings(), _key(job_id, site)
    event = scripts.sign(Event(type=events.SUBMITTED, text=_name(tasks)), SLURM, f"Slurm {job_id}", key)
    event = event.but(id=home.new_id(), time=time.time(), host=bare_os.hostname(), muted=settings.mute)
    event.job = f"{event.label} {event.text}".rstrip()
    job = Job(job_id=job_id, tasks=len(tasks) or 1, **vars(event))
    job.forbids_watch = "TAILBELL_JOB_WATCH" in settings.environ and not settings.job_watch
    entry = Entry(key + ".json", job, site)
    entry.save()
    start.publish(event, settings)
    return entry


def turn(cluster: str) -> Lease:
    """Returns the right to ask a cluster's Slurm, which comes once a minute for all followers and watches."""
    return Lease("turn@" + cluster, INTERVAL_SECONDS)


def look_in_turn() -> None:
    """Looks at the jobs of each cluster that nobody else has asked in the last minute."""
    for cluster in sorted(set(map(cluster_of, file_names()))):
        try:
            held = turn(cluster).take_within(_TURN_WORTH_WAITING_SECONDS)
            if held and not look(cluster):
                bare_os.remove(held)  # another node may fare better, and must not be kept from trying
        except Exception as error:
            _note(error)


def look(cluster: str = "") -> bool:
    """Asks Slurm about the open jobs, of one cluster or of all, and rings those that have ended.

    Returns whether it told of every one.
    """
    batches = collections.defaultdict(list)
    for entry in _entries(cluster):
        # Shells differ in their PATH, and still reach the same cluster.
        variables = {name: value for name, value in entry.site.variables.items() if name.startswith("SLURM")}
        batches[to_json(entry.site.but(variables=variables))].append(entry)
    answered: "list[bool]" = []
    for entries in batches.values():
        entries.sort(key=lambda entry: -entry.job.time)
        answered += map(_settle, _per_call(entries))
    return all(answered)


def may_be_watched_here(cluster: str) -> bool:
    """Returns False if its jobs forbid a watch, or if this node lacks Slurm or belongs to another cluster."""
    site = next((entry.site for entry in _entries(cluster) if not entry.job.forbids_watch), None)
    if not (site and os.path.exists(site.squeue or site.sacct)):
        return False
    return site.is_elsewhere or site.own_cluster(_FOLLOWER_WAITS_SECONDS) in ("", site.cluster) or not site.cluster


def _entries(cluster: str) -> "Iterator[Entry]":
    return filter(None, (_load(name) for name in file_names() if cluster in ("", cluster_of(name))))


def _load(name: str) -> "Entry | None":
    fields = from_json(bare_os.read(f"{FOLDER}/{name}")) or {}
    job, site = fields.get("job"), fields.get("site")
    return Entry(name, Job.read(job), Site.read(site)) if isinstance(job, dict) and isinstance(site, dict) else None


def _settle(entries: "list[Entry]") -> bool:
    """Rings those of the jobs that have ended. Returns whether Slurm told of them all."""
    answer = _Answer(entries[0].site, [entry.job.job_id for entry in entries])
    if answer.error:
        _note(answer.error)
    for entry in entries:
        job = entry.job
        tasks = answer.tasks(job.job_id)
        is_over = _have_ended(tasks) if tasks else answer.is_whole or time.time() - job.time > _GIVE_UP_SECONDS
        ends = {**job.ends, **{task_id: task.end for task_id, task in tasks.items()}}
        ends = {task_id: end for task_id, end in ends.items() if end}
        if is_over:
            # An array's task that is cancelled while it waits leaves no record, even with accounting.
            is_array = job.tasks > 1 if tasks else "_" in job.job_id
            missing = _CANCELLED if answer.is_accounted and is_array else _UNKNOWN
            entry.ring({**{task_id: Task(end=end) for task_id, end in ends.items()}, **tasks}, missing)
        elif not answer.is_accounted and ends != job.ends and entry.claim():
            job.ends = ends
            entry.save()
    return answer.is_whole or all(answer.tasks(entry.job.job_id) for entry in entries)


class _Answer:
    """What sacct says of some jobs. The controller is asked only about those that sacct does not show as going on."""

    def __init__(self, site: Site, job_ids: "list[str]") -> None:
        self.error: "TailbellError | None" = None
        self.is_whole = False  # a job that it lacks is one that Slurm has forgotten
        self._accounted: "dict[str, dict[str, Task]]" = {}
        self._queued: "dict[str, dict[str, Task]]" = {}
        try:
            self._accounted = site.accounted(job_ids, _FOLLOWER_WAITS_SECONDS)
        except NoAccountingError:
            pass
        except TailbellError as error:
            self.error = error
        self.is_accounted = bool(self._accounted)

        doubtful = [job_id for job_id in job_ids if _have_ended(self._accounted.get(job_id, {}))]
        if doubtful and (site.is_elsewhere or site.cluster in ("", site.own_cluster(_FOLLOWER_WAITS_SECONDS))):
            try:
                self._queued = site.queued(doubtful, _FOLLOWER_WAITS_SECONDS)
                self.is_whole = self.error is None
            except TailbellError as error:
                self.error = error

    def tasks(self, job_id: str) -> "dict[str, Task]":
        """Returns a job's tasks, and believes the controller about those that go on.

        The database lags: it may show an end though the job was requeued, or lack an array's last tasks.
        """
        queued = self._queued.get(job_id, {})
        going_on = {task_id: task for task_id, task in queued.items() if not (task.end or task.has_moved)}
        return {**queued, **self._accounted.get(job_id, {}), **going_on}


def _have_ended(tasks: "dict[str, Task]") -> bool:
    return all(task.end for task in tasks.values())


def _name(tasks: "dict[str, Task]") -> str:
    return next((task.name for task in tasks.values() if task.name), "")


def _end(job: Job, tasks: "dict[str, Task]", missing: str) -> Event:
    counts = collections.Counter(task.end for task in tasks.values())
    counts += collections.Counter({missing: job.tasks - len(tasks)})
    # The name as submitted comes first, since a database that is not in UTF-8 gives it back as "??".
    event = Event.read(vars(job)).but(type=events.TOLD, time=0.0, text=job.text or _name(tasks))
    event.id = home.digest(job.id.encode())  # the same from every follower
    event.kind = events.DONE if set(counts) == {_COMPLETED} else events.ERROR
    if sum(counts.values()) > 1:
        return event.but(reason=",".join(f"{end}={count}" for end, count in counts.most_common()))
    task = next(iter(tasks.values()), Task(end=missing))
    if task.end == "job_failed":
        event.reason = scripts.failure(-task.signal or task.status)
    elif task.end != _COMPLETED:
        event.reason = task.end
    return event.but(seconds=task.seconds or -1.0)


def _note(error: Exception) -> None:
    """Logs each kind of failure at most once an hour, or it would crowd everything else out of the log."""
    is_due = True
    with contextlib.suppress(OSError):
        is_due = bool(Lease("logged@" + type(error).__name__, 3600.0).take())
    if is_due:
        fault_log.note("jobs", error)
