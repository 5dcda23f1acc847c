"""Names a command line without giving its arguments away."""

import os
import re
import shutil

from ...common import bare_os

# Programs that run the rest of their command line, each with its options that take no value.
_WRAPPERS = {
    "env": "- -- -i -0 -v --ignore-environment",
    "nice": "--",
    "nohup": "--",
    "time": "-- -p -v",
    "srun": "-- -l -u -v -k -K -O -Q -s -E -X --pty --label --unbuffered --verbose --quiet --exclusive --overlap"
    " --exact --oversubscribe --overcommit --contiguous --preserve-env --kill-on-bad-exit --no-kill --whole",
}
# Programs that run a script, each with its options after which none comes, and those that take a value.
_INTERPRETERS = {
    r"(python|pypy)[0-9.]*": (r"-[^-WX]*[cm].*", r"-[^-WX]*[WX]"),
    r"(ba|z|k|da)?sh": (r"-[A-Za-z]*[cs][A-Za-z]*", r"[-+][A-Za-z]*[oO]|--rcfile"),
    r"node|perl|ruby|julia|Rscript": (
        r"-[A-Za-z]*[cmeE]|-[cmeE].+|-p|--(eval|print).*",
        r"-[CIJLrt]|--(require|import|load|threads)",
    ),
    r"uv|torchrun|accelerate|deepspeed": (
        r"-[cm].*|--module",
        r"-p|--(with|python|extra|group|project|config.file|hostfile|include|nproc.per.node|master.addr|rdzv.[a-z]+)",
    ),
}
_SCRIPT = re.compile(r"[\w.+-]+\.(py|sh|bash|js|mjs|ts|pl|rb|jl|R|r)")
_BEFORE_SCRIPT = re.compile(r"[-+].+|[0-9]+|run|launch")


def program(word: str) -> str:
    """The program's own name, which channels may be told. Of a whole line in quotes or a NAME=value, the first word."""
    path = word if os.path.isfile(word) else re.split(r"[\s=]", word.strip())[0]
    return bare_os.as_utf8(os.path.basename(path)) or "command"


def with_script(command: "list[str]") -> str:
    """The name for the person's own screen: "python train.py" for `srun -p gpu python src/train.py --lr 3`."""
    first, *rest = _unwrapped(command)
    name = program(first)
    options, words = _options_of(name), iter(rest)
    for word in words:
        if not options or re.fullmatch(options[0], word):
            break
        if re.fullmatch(options[1], word):
            next(words, None)
        elif _options_of(word):
            options = _options_of(word)
        elif not _BEFORE_SCRIPT.fullmatch(word):
            script = bare_os.as_utf8(os.path.basename(word))
            return f"{name} {script}" if _SCRIPT.fullmatch(script) and "=" not in word else name
    return name


def _options_of(name: str) -> "tuple[str, str] | None":
    """The program's row of _INTERPRETERS, if it has one."""
    return next((options for names, options in _INTERPRETERS.items() if re.fullmatch(names, name)), None)


def _unwrapped(command: "list[str]") -> "list[str]":
    """What `env`, `srun` and their like will run. In doubt the wrapper itself, lest an argument pass for a program."""
    flags = _WRAPPERS.get(program(command[0]), "").split()
    rest = command[1:] if flags else []
    while rest and (rest[0].startswith("-") or "=" in rest[0]):
        takes_value = re.fullmatch(r"-[A-Za-z]|--[^=]+", rest[0]) and rest[0] not in flags
        rest = rest[2:] if takes_value else rest[1:]
    is_program = rest and (shutil.which(rest[0]) or _options_of(rest[0]) or rest[0] in _WRAPPERS)
    return _unwrapped(rest) if is_program else command
