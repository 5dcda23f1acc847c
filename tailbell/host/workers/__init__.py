"""The processes that a hook leaves running: a `courier` per notice, a `watcher` per session, an `idle_timer`.

`start` starts them, and is on the hook's path. `lost_sessions` makes up for watchers that died.
"""
