"""Stand-ins for what Codex 0.177.4 publishes, for the quick tests. tests/slow/live/test_codex.py runs the real one."""

import contextlib
import json
import socket
import socketserver
import sqlite3
import threading
import time


class Turns:
    """Its table of turns. The columns that hold the conversation are left out, so selecting one is an error."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "thread_history_1.sqlite"
        self.execute("PRAGMA journal_mode = WAL")
        self.execute(
            "CREATE TABLE thread_turns (thread_id, turn_id, rollout_ordinal, status, error_json, started_at,"
            " completed_at, root_turn_id, PRIMARY KEY (thread_id, turn_id))"
        )
        self.execute("CREATE TABLE thread_items (thread_id, turn_id, item_type)")

    def execute(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            database.execute(statement, values)

    def begin(self, thread, turn, root=None):
        values = (thread, turn, time.monotonic_ns(), int(time.time()), root or turn)
        self.execute("INSERT INTO thread_turns VALUES (?, ?, ?, 'inProgress', NULL, ?, NULL, ?)", *values)

    def end(self, turn, status="completed", code=None):
        error = json.dumps({"message": "what the server said", "codexErrorInfo": code}) if code else None
        statement = "UPDATE thread_turns SET status = ?, error_json = ?, completed_at = ? WHERE turn_id = ?"
        self.execute(statement, status, error, int(time.time()), turn)

    def add_plan(self, thread, turn):
        self.execute("INSERT INTO thread_items VALUES (?, ?, 'plan')", thread, turn)


class Daemon(socketserver.ThreadingUnixStreamServer):
    """Its control socket. Like the real one, it refuses unmasked frames, and requests before "initialize"."""

    daemon_threads = True

    def __init__(self, folder):
        path = folder / "app-server-control/app-server-control.sock"
        path.parent.mkdir(parents=True)
        super().__init__(str(path), _Client)
        self.clients, self._status = [], {"type": "active", "activeFlags": []}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def set_flags(self, *flags):
        self._status = {"type": "active", "activeFlags": flags}
        for client in list(self.clients):
            client.send({"method": "thread/status/changed", "params": {"status": self._status}})

    def thread(self):
        return {"preview": "the first prompt " * 5000, "status": self._status}

    def close(self):
        self.shutdown()
        self.server_close()
        for client in self.clients:
            with contextlib.suppress(OSError):
                client.connection.shutdown(socket.SHUT_RDWR)


class _Client(socketserver.StreamRequestHandler):
    def handle(self):
        greeting = b"".join(iter(self.rfile.readline, b"\r\n")).lower()
        if b"upgrade: websocket" not in greeting or b"sec-websocket-key:" not in greeting:
            return
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\n\r\n")
        while request := self._receive():
            if request["method"] == "initialize":
                self.server.clients.append(self)
                self.send({"id": request["id"], "result": {}})
                self.send({"method": "configWarning", "params": {}})
            elif self in self.server.clients and request["method"] == "thread/read":
                self.send({"id": request["id"], "result": {"thread": self.server.thread()}})
            else:
                self.send({"id": request["id"], "error": {"code": -32600, "message": "Not initialized"}})

    def send(self, message):
        data = json.dumps(message).encode()
        size = len(data)
        length = (
            bytes([size])
            if size < 126
            else b"\x7e" + size.to_bytes(2)
            if size < 1 << 16
            else b"\x7f" + size.to_bytes(8)
        )
        with contextlib.suppress(OSError):
            self.connection.sendall(b"\x81" + length + data)

    def _receive(self):
        head = self.rfile.read(2)
        if len(head) < 2 or head[0] != 0x81 or head[1] < 0x80:
            return None
        length = int.from_bytes(self.rfile.read(2)) if head[1] == 0xFE else head[1] - 0x80
        mask = self.rfile.read(4)
        return json.loads(bytes(byte ^ mask[at % 4] for at, byte in enumerate(self.rfile.read(length))))
