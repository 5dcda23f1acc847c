"""The append-only record of events in the home folder. Only `writer` is on the hook's path."""
