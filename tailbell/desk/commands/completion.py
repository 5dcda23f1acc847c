"""Print a shell's completion script.

examples:
  eval "$(tailbell completion bash)"                                     in ~/.bashrc
  eval "$(tailbell completion zsh)"                                      in ~/.zshrc, after compinit
  tailbell completion fish > ~/.config/fish/completions/tailbell.fish
"""

import argparse

import shtab

from ... import cli


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(arguments: argparse.Namespace) -> int:
    print(shtab.complete(cli.build_parser({name: cli.load(name) for name in cli.COMMANDS}), arguments.shell))
    return 0
