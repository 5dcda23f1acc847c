"""The figures of docs/performance.md. Each is measured through the installed commands, interleaved with its peers."""
