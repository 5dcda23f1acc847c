"""Every setting: its name, default, meaning and how its text is read."""

from . import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any, TypeVar

    T = TypeVar("T")

PREFIX = "TAILBELL_"
CHANNELS = ("terminal", "tmux", "ntfy", "telegram", "slack", "discord", "feishu")
TEMPLATE_FIELDS = ("title", "body", "kind", "name", "project", "agent", "host", "tag", "duration", "tool", "preview")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off", "none")


class _PartlyValidError(ValueError):
    """One misspelt word must not turn off the rest of a list."""

    def __init__(self, valid: "list[str]", choices: "tuple[str, ...]") -> None:
        super().__init__("choose from " + ", ".join(choices))
        self.valid = ",".join(valid)


def _flag(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise ValueError("use 1 or 0")
    return text.lower() in _YES


def duration(text: str) -> float:
    """Seconds from "90", "45m", "45 min" or "1h30m"."""
    total, rest = 0.0, text.lower().replace(" ", "")
    while True:
        number = rest[: len(rest) - len(rest.lstrip("0123456789."))]
        after = rest[len(number) :]
        rest = after.lstrip("abcdefghijklmnopqrstuvwxyz")
        unit = after[: len(after) - len(rest)]
        names = ("seconds", "secs", "minutes", "mins", "hours", "hrs", "days")
        spelt_right = unit != "ms" and any(name.startswith(unit) for name in names)
        if not number.replace(".", "", 1).isdigit() or not spelt_right or (total and not unit):
            raise ValueError("use seconds, or a time such as 45m or 1h30m")
        total += float(number) * _UNITS[unit[:1] or "s"]
        if not rest:
            return total


def _duration_or_off(text: str) -> float:
    return 0.0 if text.lower() in _NO else duration(text)


def _words(text: str) -> "list[str]":
    return text.replace(",", " ").split()


def _some_of(text: str, choices: "tuple[str, ...]") -> "list[str]":
    chosen = [word for word in _words(text.lower()) if word not in _NO]
    if not set(chosen) <= set(choices):
        raise _PartlyValidError([word for word in chosen if word in choices], choices)
    return sorted(set(chosen), key=choices.index)


def _kinds(text: str) -> "list[str]":
    return list(events.KINDS) if text.lower() in ("all", *_YES) else _some_of(text, events.KINDS)


def _channels(text: str) -> "list[str]":
    return [name for name in _some_of(text, (*CHANNELS, "apprise", "file", "desktop")) if name in CHANNELS]


def _language(text: str) -> str:
    if text.lower()[:2] not in ("", "en", "zh"):
        raise ValueError("use en or zh")
    return text.lower()[:2]


def _template(text: str) -> str:
    if any(part.partition("}")[0] not in TEMPLATE_FIELDS for part in text.split("{")[1:] if "}" in part):
        raise ValueError("the fields are " + " ".join("{" + name + "}" for name in TEMPLATE_FIELDS))
    return text


def _hours(text: str) -> "tuple[int, int] | None":
    """The first and last minute of the day."""
    if text.lower() in ("", *_NO):
        return None
    try:
        times = [end.strip().partition(":") for end in text.replace("\u2013", "-").split("-")]
        start, end = [range(25).index(int(hour)) * 60 + range(60).index(int(minute or 0)) for hour, _, minute in times]
    except ValueError:
        raise ValueError("use a 24-hour range such as 22:00-07:00") from None
    return start, end


class Problem:
    """A line of the config, or a variable, that could not be read in full. Only its `str` may be shown."""

    def __init__(self, sentence: str, name: str, line: str, is_malformed: bool = False) -> None:
        self._sentence = sentence
        self.name = name
        self.line = line  # as it was written, so it may hold a secret
        self.is_malformed = is_malformed  # so `name` is only a guess

    def __str__(self) -> str:
        return self._sentence


class Setting:
    name = ""

    def __init__(self, read: "Callable[[str], object]", default: str, meaning: str, secret: bool) -> None:
        self.read, self.default, self.meaning, self.secret = read, default, meaning, secret

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.name = PREFIX + attribute.upper()

    def __get__(self, settings: "Settings", owner: type) -> object:
        return self.read(settings.lookup(self.name)[0])


def _setting(read: "Callable[[str], T]", default: str, meaning: str, secret: bool = False) -> "T":
    descriptor: "Any" = Setting(read, default, meaning, secret)
    return descriptor  # type: ignore[no-any-return]


class Settings:
    """The environment, over the config file, over the defaults. A bad value falls to the next of these."""

    min_seconds = _setting(duration, "60", "The shortest turn whose end rings")
    max_age = _setting(duration, "300", "After a gap, older finishes and errors become one summary")
    kinds = _setting(_kinds, "all", "What rings on the desktop and terminal: " + ", ".join(events.KINDS))
    remind = _setting(_duration_or_off, "off", "A prompt that still waits after this long rings again")
    preview = _setting(_flag, "0", "Show the question or command on the desktop and terminal")
    slow_command_seconds = _setting(_duration_or_off, "off", "A quiet notice when a shell command this slow ends")
    background_agents = _setting(_flag, "0", "A quiet notice when one background agent ends")
    mute = _setting(_flag, "0", "Mute the agents started from one shell")
    quiet_hours = _setting(_hours, "", "Ring nothing in these hours, such as 22:00-07:00")
    language = _setting(_language, "", "en or zh; by default the locale's")
    title = _setting(_template, "", "Your own title, such as {project}: {kind}")
    body = _setting(_template, "", "Your own body, such as {body} ({duration})")

    renderer = _setting(str.lower, "auto", "The backend that draws banners")
    sound = _setting(_flag, "1", "Play sounds")
    sound_done = _setting(str, "Glass", "The sound for a finished turn")
    sound_question = _setting(str, "Ping", "The sound for a question")
    sound_permission = _setting(str, "Sosumi", "The sound for a permission prompt")
    sound_error = _setting(str, "Basso", "The sound for an error")
    sound_idle = _setting(str, "Tink", "The sound for an idle agent")
    voice = _setting(_kinds, "0", "Speak banners: 1, or a list of kinds")
    voice_name = _setting(str, "", "The voice that speaks")
    respect_focus = _setting(_flag, "1", "No sound or speech during Do Not Disturb")

    hosts = _setting(_words, "", "Also follow these hosts, by their ssh aliases")
    host_pattern = _setting(_words, "", "Also follow linked hosts that match, such as login* or *.hpc.example.edu")
    ssh_config = _setting(str, "", "Another ssh config file, as with ssh -F")

    channels = _setting(_channels, "", "Where else to ring: " + ", ".join(CHANNELS))
    phone_kinds = _setting(_kinds, "done,question,permission,error,info", "What rings on a phone or in a chat")
    phone_delay = _setting(_duration_or_off, "0", "How long a notice must stand before it goes to a phone or chat")
    job_watch = _setting(_flag, "1", "While jobs are open and a channel is set, a process on the host asks Slurm")
    relay = _setting(_flag, "0", "The listener sends its hosts' notices to this machine's phone and chat channels")
    ntfy_topic = _setting(str, "", "The ntfy topic; whoever knows it can read it", secret=True)
    ntfy_server = _setting(str, "https://ntfy.sh", "The ntfy server")
    ntfy_token = _setting(str, "", "An ntfy access token", secret=True)
    ntfy_clear = _setting(_flag, "0", "Clear a push that is over. An iPhone shows each clear as a blank row")
    ntfy_listen = _setting(_flag, "0", "The listener also takes notices from the ntfy topic")
    ntfy_bastion = _setting(str, "", "The listener reaches ntfy through this SSH host: [user@]host[:port]")
    telegram_token = _setting(str, "", "A Telegram bot's token", secret=True)
    telegram_chat = _setting(str, "", "The chat that it writes to")
    telegram_server = _setting(str, "https://api.telegram.org", "The Bot API server")
    slack_webhook = _setting(str, "", "A Slack incoming webhook", secret=True)
    discord_webhook = _setting(str, "", "A Discord webhook", secret=True)
    feishu_webhook = _setting(str, "", "A Feishu or Lark bot's webhook", secret=True)
    feishu_secret = _setting(str, "", "That bot's signing secret", secret=True)
    apprise_urls = _setting(str, "", "The listener also sends notices to these apprise URLs", secret=True)
    http_proxy = _setting(str, "", "A proxy for these services; by default the environment's", secret=True)
    http_timeout = _setting(duration, "8", "How long to wait for a service")

    answer = _setting(_flag, "0", "Let the desktop answer this machine's prompts; set by register --answer")
    approve = _setting(_flag, "0", "Put Allow and Deny buttons on the phone")
    approve_topic = _setting(str, "", "The ntfy topic for approvals; whoever reads it can answer", secret=True)
    approve_token = _setting(str, "", "An ntfy access token for that topic", secret=True)
    approve_ttl = _setting(duration, "90", "How long the buttons work")
    approve_tools = _setting(_words, "", "The tools that the phone may approve; required")

    def __init__(self, config: str, environ: "Mapping[str, str]") -> None:
        self.environ = environ
        self.load(config)

    def load(self, config: str) -> None:
        """Replaces what came from the file, so that a running listener follows an edit."""
        given = list(_assignments(config))
        for name, value in self.environ.items():
            # An empty one brings the default back, which must not put a public server in place of the user's own.
            if name.startswith(PREFIX) and (value.strip() or not name.endswith("_SERVER")):
                given.append((name, value.strip(), "environment", f"{name}={value}"))
        values, problems = {}, []
        for name, text, source, line in given:
            if text is None:
                problems.append(Problem(f"{source}: expected one NAME=value, with any quote closed", name, line, True))
            elif name not in ALL:
                problems.append(Problem(f"{source}: {name} is not a setting", name, line))
            elif text:
                try:
                    ALL[name].read(text)
                    values[name] = (text, source)
                except ValueError as error:
                    valid = error.valid if isinstance(error, _PartlyValidError) else ""
                    fate = "read as " + valid if valid else "ignored"
                    problems.append(Problem(f"{source}: {name}={text} is {fate}: {error}", name, line))
                    if valid:
                        values[name] = (valid, source)
            else:
                values.pop(name, None)
        self._values: "dict[str, tuple[str, str]]" = values
        self.problems: "list[Problem]" = problems

    def lookup(self, name: str) -> "tuple[str, str]":
        """A setting's text and its source: "environment", "config line N" or "default"."""
        return self._values.get(name) or (ALL[name].default, "default")

    def is_set(self, name: str) -> bool:
        return name in self._values


ALL = {setting.name: setting for setting in vars(Settings).values() if isinstance(setting, Setting)}


def closest_name(written: str, likeness: float = 0.6) -> str:
    """The setting that a misspelt name, with or without the prefix, may stand for. Empty if none is so alike."""
    import difflib  # not on the hook's path

    close = difflib.get_close_matches(written.replace(PREFIX, ""), [name[len(PREFIX) :] for name in ALL], 1, likeness)
    return PREFIX + close[0] if close else ""


_QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}  # editors on a Mac curl them


def _assignments(config: str) -> "Iterator[tuple[str, str | None, str, str]]":
    """Yields the name, value, place and text of each line that is not blank or a comment."""
    for number, line in enumerate(config.lstrip("\ufeff").splitlines(), 1):
        parsed = parse_line(line)
        if parsed:
            yield parsed[0], parsed[1], f"config line {number}", line.strip()


def parse_line(line: str) -> "tuple[str, str | None, str] | None":
    """A line's name, its value (None if malformed) and the comment after that. None for a blank line or a comment.

    Not `shlex`, which would double the hook's start-up time.
    """
    line = line.lstrip("\ufeff").strip()
    if not line or line.startswith("#"):
        return None
    left, equals, right = line.partition("=")
    words = left.upper().split()
    if words[:1] == ["EXPORT"]:
        del words[0]
    text, comment = _value_and_comment(right)
    well_formed = equals and len(words) == 1 and words[0].isidentifier()  # or it might be a secret
    holds_another = text and "=" in text.upper().partition(PREFIX)[2]  # two lines have run together
    return "".join(words), text if well_formed and not holds_another else None, comment


def _value_and_comment(written: str) -> "tuple[str | None, str]":
    """Splits what follows the equals sign. The comment keeps the spaces before it."""
    value = written.replace("\t", " ")
    closer = _QUOTES.get(value.lstrip()[:1])
    if closer is None:
        text = value.partition(" #")[0].rstrip()
        return text.lstrip(), written[len(text) :]
    inside = value.lstrip()[1:]
    if closer == '"':
        inside = inside.replace('\\"', "\0")
    text, closed, rest = inside.partition(closer)
    rest = written[len(written) - len(rest.replace("\0", '\\"')) :]
    unread = rest.partition("#")[0].rstrip()
    comment = rest[len(unread) :]
    goes_on = unread[:1] not in ("", " ", "\t", ";") or "=" in unread  # with more of the value, or another setting
    value_in_quotes = text.replace("\0", '"') if closed and not goes_on else None
    return value_in_quotes, " " + comment if comment.startswith("#") else comment
