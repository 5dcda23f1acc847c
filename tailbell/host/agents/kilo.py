"""Kilo, the CLI and the editor extension. It is built on OpenCode 1, and takes the same plugin."""

from .opencode import OpenCode


class Kilo(OpenCode):
    name = "kilo"
    label = "Kilo"
    advice = "Restart kilo."
    subfolder = "kilo"
    takes_answers = False  # it may store "always" elsewhere than OpenCode does
    hook_path = "plugin/tailbell.js"
    packages = ("@kilocode/", "/.kilo/bin/")
    other_traces = (".local/share/kilo", ".vscode*/extensions/kilocode.kilo-code-*")


AGENT = Kilo()
