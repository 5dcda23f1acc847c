"""The listener's one door: a socket, or a named pipe on Windows, that only its user can open.

`messages` declares what passes, `client` is for commands, `server` for the listener, and `sockets`
holds what differs between systems.
"""
