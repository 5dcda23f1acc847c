"""Runs inside the guest of nfs.py, and prints what it finds: nfs_guest.py VERSION PART...

Client 1 writes and client 2 follows. The others run what the follower is compared with, since
programs on one client would refresh each other's caches.
"""

import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

from tailbell.core import wire
from tailbell.core.offers import Offer

VERSION = sys.argv[1]
WRITER, FOLLOWER, THIRD, FOURTH = (f"/client{number}/{VERSION}" for number in (1, 2, 3, 4))
SERVER = "/export"
PATIENCE = 20  # well under the 30 s for which NFS caches a folder at least
IDLE_SECONDS = 15

_FOLLOW = "from tailbell.host import follower; follower.serve()"
_WRITE = """
import socket, sys, time
from tailbell.core.events import Event
from tailbell.common import home; from tailbell.host.workers import start
for line in sys.stdin:
    node, *names = line.split()
    socket.sethostname(node)
    began = time.monotonic()
    try:
        for name in names:
            start.publish(Event(type="told", id=name, session=name), home.settings())
        print(began, flush=True)
    except OSError as error:
        print(error.strerror, flush=True)
"""
_WAIT = """
import json, os, sys, time
from tailbell.core.events import Event
from tailbell.common import bare_os, home
from tailbell.host.journal import writer
from tailbell.host.recording import markers
from tailbell.host.workers import courier, watcher
role, pid = sys.argv[1], os.getpid()
event = Event(type="blocked", agent="claude", id=role, session=role, pid=pid, time=time.time())
event.host = bare_os.hostname()
os.makedirs(home.USER + "/.claude/sessions", exist_ok=True)
with open(f"{home.USER}/.claude/sessions/{pid}.json", "w") as file:
    json.dump({"pid": pid, "sessionId": role, "status": "waiting", "statusUpdatedAt": 1000 * time.time()}, file)
markers.put(markers.prompt(event))
markers.put(markers.watcher(event))
writer.append(event)
{"courier": courier.run, "watcher": watcher.watch}[role](event)
"""
_ASK = """
import json, os, subprocess, sys, time
from tailbell.core.events import Event
from tailbell.core.records import to_json
from tailbell.common import home
from tailbell.host import agents
from tailbell.host.recording import recorder
os.environ["CLAUDE_CODE_ENTRYPOINT"] = "cli"
home.write(home.CONFIG, b"TAILBELL_ANSWER=1")
for name in map(str.strip, sys.stdin):
    payload = {"hook_event_name": "PermissionRequest", "session_id": name, "tool_name": "Bash", "cwd": "/"}
    payload["tool_input"] = {"command": name}
    prompt = agents.load("claude").translate(payload, home.settings(), 0)
    recorder.record(prompt, home.settings())
    code = "from tailbell.host.answers import waiting_hook; waiting_hook.main('claude')"
    hook = subprocess.run(["python3", "-S", "-c", code], input=to_json(payload).encode())
    recorder.record(prompt.followed_by("ended"), home.settings())
"""
_SEND = """
import sys, time
from tailbell.common import bare_os, home
from tailbell.core.delivery import Person
from tailbell.core.events import Event
from tailbell.core.notices import Notice
from tailbell.host.sending.outbox import Outbox
outbox = Outbox("slack", home.settings(), Event())
print("ready", flush=True)
sys.stdin.readline()
def send(turn):
    if turn:
        print(*(notice.id for notice in turn.notices), flush=True)
        turn.claim.close()
    return turn
for name in sys.argv[1:]:
    notice = Notice(id=name, kind="done")
    send(outbox.take_turn(Person(), notice)) or outbox.deposit(notice)
while outbox.has_waiting():
    send(outbox.take_turn(Person())) or time.sleep(0.5)
"""


def report(name, value):
    print("\nFOUND", json.dumps([VERSION, name, value]))


class Home:
    """One home directory, and the processes that use it from several clients."""

    def __init__(self, name):
        self.name, self._processes, self._writers = name, [], {}
        self.path(SERVER).mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def path(self, client, rest=""):
        return Path(client, self.name, rest)

    def start(self, client, *command):
        env = os.environ | {"HOME": str(self.path(client)), "PYTHONPATH": "/code"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self._processes.append(subprocess.Popen(["unshare", "-u", *command], env=env, **pipes))
        return self._processes[-1]

    def delete_tailbell(self):
        """Later events come from new processes, as a hook's do: one that has seen the folder never makes it again."""
        shutil.rmtree(self.path(SERVER, ".tailbell"))
        self._writers.clear()

    def python(self, client, *code):
        return self.start(client, "python3", "-S", "-c", *code)

    def begin_writing(self, node, *names, client=WRITER):
        if client not in self._writers:
            self._writers[client] = self.python(client, _WRITE)
        print(node, *names, file=self._writers[client].stdin)
        return self._writers[client].stdout

    def write(self, node, *names, client=WRITER):
        """Returns when the append began. Its error, if it failed."""
        answer = self.begin_writing(node, *names, client=client).readline().strip()
        return float(answer) if answer[:1].isdigit() else answer

    def follow(self):
        process = self.python(FOLLOWER, _FOLLOW)
        keep_pinging(process)
        output = Output(process, r'"(?:key":"|(?=after_gap))([\w-]+)')
        assert output.wait("after_gap", patience=180)
        return output

    def segment(self, client, node):
        (name,) = self.path(SERVER, ".tailbell/journal/v1").glob(f"*.{node}.jsonl")
        return self.path(client, ".tailbell/journal/v1") / name.name


def keep_pinging(follower):
    def ping():
        with contextlib.suppress(OSError):
            while True:
                follower.stdin.write('{"desk": {}}\n')
                time.sleep(5)

    threading.Thread(target=ping, daemon=True).start()


class Output:
    """When each event's id first came out of a process."""

    def __init__(self, process, pattern=r'"id":"([\w-]+)'):
        self.process, self.times = process, {}
        threading.Thread(target=self._read, args=(re.compile(pattern),), daemon=True).start()

    def _read(self, pattern):
        for line in self.process.stdout:
            if found := pattern.search(line):
                self.times.setdefault(found[1], time.monotonic())

    def wait(self, *names, patience=PATIENCE):
        deadline = time.monotonic() + patience
        while not self.times.keys() >= set(names) and time.monotonic() < deadline:
            time.sleep(0.1)
        return self.times.keys() >= set(names)

    def delays(self, began):
        self.wait(*began)
        return [round(self.times[name] - at, 3) for name, at in began.items() if name in self.times]


def requests_a_second(*clients):
    def counts():
        mounts = Path("/proc/self/mountstats").read_text().split("device ")
        mine = [next(each for each in mounts if f" mounted on {client} " in each) for client in clients]
        return [sum(map(int, re.findall(r"^\s+[A-Z_]+: (\d+)", each, re.MULTILINE))) for each in mine]

    time.sleep(6)
    before = counts()
    time.sleep(IDLE_SECONDS)
    return [round((after - count) / IDLE_SECONDS, 1) for count, after in zip(before, counts(), strict=True)]


def age(home):
    """A week's segments of a thousand nodes, of which thirty wrote within the hour."""
    for node in range(1000):
        at = time.time() - (60 * node if node < 30 else 7200 + 600 * node)
        path = home.path(SERVER, f".tailbell/journal/v1/{int(at // 3600):07d}.old{node}.jsonl")
        path.write_text(f'\n{{"type":"told","id":"old{node}","session":"old{node}","time":{at},"host":"old{node}"}}\n')
        os.utime(path, (at, at))


def idling():
    with Home(f"idle{VERSION}") as home:
        follower = home.follow()
        home.write("login", "first")
        report("first event ever", follower.wait("first"))
        report("requests on day one", *requests_a_second(FOLLOWER))
        follower.process.kill()

        age(home)
        follower = home.follow()
        home.write("newcomer", "new")
        report("a new node among a thousand", follower.wait("new"))
        waiting = [home.python(THIRD, _WAIT, "courier"), home.python(FOURTH, _WAIT, "watcher")]
        assert follower.wait("courier", "watcher", patience=60)
        rates = requests_a_second(FOLLOWER, THIRD, FOURTH)
        assert [process.poll() for process in waiting] == [None, None]
        report("requests", dict(zip(("follower", "courier", "watcher"), rates, strict=True)))


def delays():
    with Home(f"busy{VERSION}") as home:
        home.write("login", "first")
        age(home)
        follower = home.follow()
        tail = Output(home.start(THIRD, "tail", "-F", home.segment(THIRD, "login")))
        options = ("-s", "0.25", "--max-unchanged-stats=0")
        tuned = Output(home.start(FOURTH, "tail", "-F", *options, home.segment(FOURTH, "login")))
        assert tail.wait("first")
        assert tuned.wait("first")
        appended, created, pauses = {}, {}, random.Random(1)
        for number in range(60):
            time.sleep(pauses.uniform(0.3, 3))
            node, began = ("login", appended) if number % 3 else (f"new{number}", created)
            began[f"event{number}"] = home.write(node, f"event{number}")
        report("follower", follower.delays(appended))
        report("follower, a node's first event", follower.delays(created))
        report("tail -F", tail.delays(appended))
        report("tail -F " + " ".join(options), tuned.delays(appended))


def damage():
    with Home(f"small/damaged{VERSION}") as home:
        follower = home.follow()

        def rings(node, name):
            report(name, isinstance(home.write(node, name), float) and follower.wait(name))

        pairs = []
        for number in range(6):
            for name in (f"early{number}", f"late{number}"):
                home.write(name, name)
                time.sleep(0.2)
                pairs.append(name)
        report("new segments within one second", follower.wait(*pairs))

        floods = {client: [f"flood{client[7]}-{number}" for number in range(200)] for client in (WRITER, THIRD)}
        for answer in [home.begin_writing(names[0], *names, client=client) for client, names in floods.items()]:
            answer.readline()
        report("two clients flat out", follower.wait(*floods[WRITER], *floods[THIRD]))

        home.write("login", "before")
        follower.wait("before")
        with home.segment(WRITER, "login").open("ab") as file:
            file.write(b'\n{"id":"torn","ty' + b"\0" * 9000)
        rings("login", "after-a-torn-line")

        segment = home.segment(SERVER, "login")
        with home.segment(FOLLOWER, "login").open("rb", buffering=0) as held:
            shutil.copy(segment, f"{segment}.copy")
            os.replace(f"{segment}.copy", segment)
            report("error of a held file", error_of(held))
        rings("login", "after-a-stale-handle")

        home.delete_tailbell()
        rings("login", "at-once-after-a-deletion")
        home.delete_tailbell()
        time.sleep(2)
        rings("login", "later-after-a-deletion")

        with contextlib.suppress(OSError), home.path(SERVER, "ballast").open("wb", buffering=0) as file:
            while True:
                file.write(b"x" * 4096)
        answers = {f"filler{number}": home.write("login", f"filler{number}") for number in range(50)}
        report("error of a full disk", answers["filler49"])
        report("all that seemed to fit", follower.wait(*(name for name in answers if isinstance(answers[name], float))))
        home.path(SERVER, "ballast").unlink()
        os.sync()
        rings("login", "after-a-full-disk")


def namesakes():
    """Two clients write at the same moment, as the two that wait in `idling` do."""
    with Home(f"namesakes{VERSION}") as home:
        follower = home.follow()
        for situation, nodes in (("two clients", ("one", "two")), ("two clients with one host name", ("twin", "twin"))):
            names = []
            for number in range(20):
                pair = [f"{nodes[0]}{number}-{side}" for side in "ab"]
                writes = zip(nodes, pair, (WRITER, THIRD), strict=True)
                for answer in [home.begin_writing(f"{node}{number}", name, client=at) for node, name, at in writes]:
                    answer.readline()
                names += pair
            follower.wait(*names)
            report(f"events lost of {situation}", len(set(names) - follower.times.keys()))


def answering():
    """The real waiting hook on one client, and a follower that cannot see its process on another."""
    with Home(f"asking{VERSION}") as home:
        asking = Answerer(home)
        offer = asking.ask("idle")
        rates = requests_a_second(WRITER, FOLLOWER)
        report("requests while a prompt waits", dict(zip(("hook", "follower"), rates, strict=True)))
        asking.answer(offer)
        report("seconds to a decision", [asking.answer(asking.ask(f"call{n}"), pause=0.5 + n / 90) for n in range(20)])
        report("left in the mailbox", asking.leftovers())


def answering_coarsely():
    """With timestamps in whole seconds, on homes whose mailbox is made just as the follower misses it."""
    took = []
    for number in range(6):
        with Home(f"small/asking{VERSION}-{number}") as home:
            asking = Answerer(home)
            took += [asking.answer(asking.ask(call)) for call in ("first", "second")]
    report("the same with coarse timestamps", took)


class Answerer:
    def __init__(self, home):
        home.write("login", "first")
        self._home, self._agent, self._offers, self._outcomes = home, home.python(WRITER, _ASK), {}, []
        self._follower = home.start(FOLLOWER, "-p", "-f", "--kill-child", "python3", "-S", "-c", _FOLLOW)
        print('{"hello": {"can": "answer"}}', file=self._follower.stdin)
        keep_pinging(self._follower)
        threading.Thread(target=self._read, daemon=True).start()

    def ask(self, command):
        print(command, file=self._agent.stdin)
        return within(60, lambda: self._offers.get(command))

    def answer(self, offer, pause=0.0):
        """Returns how long the decision took."""
        time.sleep(pause)
        began, self._outcomes = time.monotonic(), []
        self._follower.stdin.write(wire.line(wire.PassOn(id=1, answer=offer.answer("allow", "inbox"))).decode())
        assert '"allow"' in self._agent.stdout.readline()
        took = round(time.monotonic() - began, 3)
        assert within(PATIENCE, lambda: self._outcomes) == ["done"]
        return took

    def leftovers(self):
        time.sleep(1)
        return os.listdir(self._home.path(SERVER, ".tailbell/mailbox-v1"))

    def _read(self):
        for message in (each for line in self._follower.stdout for each in wire.Decoder().feed(line.encode())):
            if isinstance(message, wire.OfferPiece) and message.text:
                offer = Offer.read(json.loads(message.text))
                self._offers[offer.parts[0].text] = offer
            elif isinstance(message, wire.Reply):
                self._outcomes.append(message.outcome)


def within(seconds, condition):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def bursts():
    """Four clients share one outbox, as the couriers of an array's tasks do."""
    with Home(f"bursts{VERSION}") as home:
        home.write("login", "first")
        home.path(SERVER, ".tailbell/key").write_bytes(os.urandom(32))
        names = {client: [f"task{client[7]}-{n}" for n in range(20)] for client in (WRITER, FOLLOWER, THIRD, FOURTH)}
        senders = [home.python(client, _SEND, *own) for client, own in names.items()]
        assert all(sender.stdout.readline() for sender in senders)
        for sender in senders:
            print(file=sender.stdin)
        pushes = [line.split() for sender in senders for line in sender.stdout]
        sent = sorted(name for push in pushes for name in push)
        report("each of a burst is sent once", sent == sorted(name for own in names.values() for name in own))
        report("pushes for a burst of 80", len(pushes))


def error_of(file):
    """The server itself keeps a deleted file open for a few seconds."""
    try:
        for _ in range(PATIENCE):
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            os.pread(file.fileno(), 1, 0)
            time.sleep(1)
    except OSError as error:
        return error.strerror


for part in sys.argv[2:]:
    {each.__name__: each for each in (damage, idling, delays, namesakes, answering, answering_coarsely, bursts)}[part]()
