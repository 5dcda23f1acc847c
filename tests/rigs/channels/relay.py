"""Runs a command while a loopback port leads to a Unix socket: relay.py PORT SOCKET COMMAND..."""

import select
import socket
import socketserver
import subprocess
import sys
import threading


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.socket(socket.AF_UNIX) as far:
            far.connect(sys.argv[2])
            other = {far: self.request, self.request: far}
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    other[end].sendall(data)


if __name__ == "__main__":
    server = socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), _Relay)
    server.daemon_threads, server.handle_error = True, lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[3:], check=False).returncode)
