"""The command line. Only the chosen command's module is imported."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from types import ModuleType

COMMANDS = {
    "install": "set up this machine, or a host",
    "uninstall": "remove what install added",
    "connect": "log in to a host once, and hold a link to it",
    "listen": "follow this machine and your hosts, and show banners",
    "inbox": "every session on every host, live",
    "go": "go to the session that has waited longest",
    "status": "who works and who waits, on all hosts",
    "history": "what rang, and what did not and why",
    "doctor": "check every link in the chain, and print each fix",
    "mute": "ring nothing for a while",
    "unmute": "end a mute",
    "dismiss": "withdraw every banner",
    "ring": "ring from a script",
    "run": "run a command, and ring when it ends",
    "sbatch": "submit a Slurm job, and ring when it ends",
    "watch": "ring when a Slurm job or a running process ends",
    "phone": "set up pushes to a phone, through ntfy or Telegram",
    "register": "answer prompts from the desktop, or from the phone",
    "config": "show or change settings",
    "completion": "print a shell's completion script",
    "hook": "take one payload from an agent on stdin",
}
_EXAMPLES = """\
examples:
  tailbell install            this machine's agents, and the listener
  tailbell install cluster    the agents on the host that you reach with: ssh cluster
  tailbell doctor --test      when nothing rings

tailbell COMMAND --help says more."""


def main(argv: "list[str] | None" = None, host_only: bool = False) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["hook"] and argv[1:2] not in (["-h"], ["--help"]):
        from .host import hook  # before argparse, whose errors would block the agent

        hook.main("".join(argv[1:2]))

    import os

    from .core.errors import TailbellError

    _print_utf8()
    try:
        return _run(argv, host_only)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except (TailbellError, OSError) as error:
        print(f"tailbell: {error}", file=sys.stderr)
        return 1


def _print_utf8() -> None:
    """Makes both streams UTF-8, which they are not for Python 3.6 in the C locale, nor in a Windows pipe."""
    import codecs
    import io

    def as_it_came(error: UnicodeError) -> "tuple[bytes, int]":
        """The bytes of a path or an argument that Python could not decode; "?" for half a character."""
        assert isinstance(error, UnicodeEncodeError)
        codes = map(ord, error.object[error.start : error.end])
        return bytes(code - 0xDC00 if 0xDC80 <= code <= 0xDCFF else ord("?") for code in codes), error.end

    codecs.register_error("as_it_came", as_it_came)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            stream = io.TextIOWrapper(stream.detach(), "utf-8", "as_it_came", line_buffering=True)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)  # Textual writes there, and the old one is now unusable


def _run(argv: "list[str]", host_only: bool) -> int:
    from .core.errors import TailbellError

    name = argv[0] if argv else ""
    if name not in COMMANDS:
        parser = build_parser({})
        parser.parse_args(argv)
        parser.print_help()
        return 2 if argv else 0
    from .host.answers import mailbox

    mailbox.sweep()  # a killed agent's request must not outlast the next command
    module = load(name, host_only)
    if module is None:
        raise TailbellError(f"this is the host side alone. Run tailbell {name} on your own computer.")
    from .host.jobs import job_watch  # any command makes up for one that was killed. `uninstall` removes the module

    if hasattr(module, "run_raw") and argv[1:] not in (["-h"], ["--help"]):
        job_watch.start_missing()
        return int(module.run_raw(argv[1:]))  # its arguments are another program's
    arguments = build_parser({name: module}).parse_args(argv)
    try:
        return int(module.run(arguments))
    finally:
        if not getattr(arguments, "dry_run", False):
            job_watch.start_missing()  # afterwards, since the command may have added a job or a channel


def load(command: str, host_only: bool = False) -> "ModuleType | None":
    import importlib
    import os

    for side in ("host",) if host_only else ("desk", "host"):
        if os.path.exists(os.path.join(os.path.dirname(__file__), side, "commands", command + ".py")):
            return importlib.import_module(f"{__package__}.{side}.commands.{command}")
    return None


def build_parser(modules: "dict[str, ModuleType | None]") -> "argparse.ArgumentParser":
    """Knows every command's name, and the options of those in `modules`."""
    import argparse

    from . import __version__

    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "tailbell",
        description="Tells you when a coding agent finishes or waits for you.",
        epilog=_EXAMPLES,
        formatter_class=layout,
    )
    parser.add_argument("-V", "--version", action="version", version=f"tailbell {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in modules or COMMANDS:
        module = modules.get(name)
        description, _, examples = (module.__doc__ or "" if module else "").partition("\n\nexample")
        command = commands.add_parser(
            name,
            help=COMMANDS[name],
            description=description,
            epilog=examples and "example" + examples,
            formatter_class=layout,
        )
        if module:
            module.configure(command)
    return parser
