"""`tailbell inbox`: every session on every host, live. Nothing else may import it, since Textual is slow to load.

`app` holds the keys and what they do, `session_list` the list and its cursor, `detail` the pane under it, `bars` the
lines around them, and `help` the page behind `?`.
"""
