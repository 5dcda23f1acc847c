"""The hook's path, from a payload to an event in the journal. It may import only built-in modules."""
