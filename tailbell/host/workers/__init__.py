"""The processes that a hook leaves running: a `courier` per notice, and a `watcher` per session.

`start` starts them, and is on the hook's path.
"""
