"""A real ntfy server on loopback, and a scripted phone."""

import json
import re
import sys
import urllib.request
from pathlib import Path

from tests.rigs import programs
from tests.rigs.agents.claude import Claude
from tests.rigs.waiting import free_port, until

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Ntfy:
    def __init__(self, machine, private=False, **options):
        """A private server refuses all but `token`, and anonymous writes to reply topics."""
        self._machine, self._program = machine, programs.conda("ntfy", "ntfy") / "bin/ntfy"
        self.port, self.socket, self.token = free_port(), machine.root / "ntfy.sock", ""
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {
            "listen-http": f"127.0.0.1:{self.port}",
            "listen-unix": self.socket,
            "cache-file": machine.root / "cache.db",
            "visitor-request-limit-burst": 100_000,
        }
        if private:
            settings |= {"auth-file": machine.root / "auth.db", "auth-default-access": "deny-all"}
        settings |= {name.replace("_", "-"): value for name, value in options.items()}
        self._config = machine.write("server.yml", "".join(f"{name}: {value}\n" for name, value in settings.items()))
        self.start()
        if private:
            self.admin("user", "add", "--role=admin", "me")
            self.token = re.search(r"tk_\w+", self.admin("token", "add", "me"))[0]
            self.admin("access", "everyone", "approve-*-reply", "write-only")

    def start(self):
        self._process = self._machine.start(self._program, "serve", "-c", self._config, "--log-level=error")
        until(self._is_up, 60)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def admin(self, command, *arguments):
        done = self._machine.execute(self._program, command, "-c", self._config, *arguments, env={"NTFY_PASSWORD": "x"})
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def serve(self, machine, **settings):
        """Points a machine's tailbell at this server, as for a phone that understands clears."""
        machine.env.pop("TAILBELL_NTFY_SERVER", None)
        machine.configure(**{"ntfy_server": self.url, "ntfy_token": self.token, "ntfy_clear": 1} | settings)

    def post(self, topic, text):
        _DIRECT.open(f"{self.url}/{topic}", text.encode(), timeout=20).close()

    def events(self, topic):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with _DIRECT.open(
            urllib.request.Request(f"{self.url}/{topic}/json?poll=1", None, headers), timeout=20
        ) as lines:
            return [json.loads(line) for line in lines]

    def _is_up(self):
        try:
            _DIRECT.open(self.url + "/v1/health", timeout=5).close()
        except OSError:
            return False
        return True


class Phone:
    """Subscribed to one topic."""

    def __init__(self, server, topic):
        self._server, self.topic = server, topic

    @property
    def pushes(self):
        return [each for each in self._server.events(self.topic) if each["event"] == "message"]

    def got(self, text="", count=1, timeout=60):
        """Waits for pushes that hold `text`, and returns the last."""

        def found():
            return [each for each in self.pushes if text in json.dumps(each, ensure_ascii=False)][count - 1 :]

        return until(found, timeout, lambda: self.pushes)[-1]

    def is_cleared(self, push):
        clear = {"event": "message_clear", "sequence_id": push["sequence_id"]}
        return any(clear.items() <= each.items() for each in self._server.events(self.topic))

    def cleared(self, push):
        until(lambda: self.is_cleared(push), 60)

    @staticmethod
    def button(push, label):
        return next(action for action in push["actions"] if action["label"] == label)

    def press(self, push, label):
        """As the app does: the button's own request, and nothing of the phone's account."""
        button = self.button(push, label)
        request = urllib.request.Request(
            button["url"], button["body"].encode(), button.get("headers", {}), method=button["method"]
        )
        _DIRECT.open(request, timeout=20).close()


class IPhone(Phone):
    """As the source of ntfy's iOS app, of June 2026, has it. It knows no sequence ids."""

    @property
    def rows(self):
        """The topic's list once the app is opened: it stores every event that it polls, whatever its kind."""
        return [(each.get("title", ""), each.get("message", "")) for each in self._server.events(self.topic)]

    @property
    def rings(self):
        """The titles of the pushes that light the screen."""
        return [each["title"] for each in self.pushes if each.get("priority", 3) > 2]

    def press_on_banner(self, push, label):
        """All banners share the newest buttons, and a press counts only if that button's id is in the banner's push."""
        newest = [each for each in self.pushes if each.get("actions")][-1]
        if self.button(newest, label)["id"] == self.button(push, label)["id"]:
            self.press(push, label)


class ClaudeBesideNtfy(Claude):
    """Its network namespace has one way out: the ntfy server's Unix socket, behind the server's port."""

    def __init__(self, machine, server, **options):
        super().__init__(machine, **options)
        self.env["CLAUDE_CODE_MAX_RETRIES"] = "3"  # 2.1.160 may reuse a connection that the scripted API has closed
        self._relay = [sys.executable, Path(__file__).with_name("relay.py"), str(server.port), server.socket]

    def command(self, *arguments):
        command = super().command(*arguments)
        at = command.index(self.program)
        return [*command[:at], *self._relay, *command[at:]]
