"""Puts notices into words, in English or Simplified Chinese."""

from . import events
from .notices import Notice
from .outlet import Banner
from .settings import Settings

SLURM = "slurm"  # stands in for the agent of a batch job

_MAX_TITLE, _MAX_BODY, MAX_NAME = 120, 400, 60
_MAX_SUBJECT = 80  # a name, and what tells it from its like
_NAMED_PROJECTS = 8

_PHRASES = {
    "done": ("done", "已完成"),
    "done in": ("done in {}", "已完成，用时 {}"),
    "question": ("has a question", "有问题等你回答"),
    "permission": ("needs your permission", "需要你的授权"),
    "guess": ("may need your permission", "可能需要你的授权"),
    "error": ("failed", "出错了"),
    "idle": ("is waiting for you", "正在等你"),
    "on": ("{} on {}", "{}（{}）"),
    "one running": ("1 task still runs", "还有 1 个任务在运行"),
    "running": ("{} tasks still run", "还有 {} 个任务在运行"),
    "seconds": ("{} s", "{} 秒"),
    "minutes": ("{} min {} s", "{} 分 {} 秒"),
    "hours": ("{} h {} min", "{} 小时 {} 分"),
    "days": ("{} d {} h", "{} 天 {} 小时"),
    "done count": ("{} finished", "{} 个已完成"),
    "info count": ("{} messages", "{} 条消息"),
    "error count": ("{} failed", "{} 个出错"),
    "more": ("and {} more", "及另外 {} 个"),
    "also waiting": ("Also waiting: {}", "也在等你：{}"),
    "no longer waits": ("No longer waiting", "已不再等你"),
    "buttons are over": ("These buttons no longer work", "这些按钮已失效"),
    "allow": ("Allow", "允许"),
    "deny": ("Deny", "拒绝"),
    "go there": ("Go there", "前往"),
    "way to": ("The way to {}", "如何前往 {}"),
    "no link": ("No link to {}", "与 {} 的连接已断开"),
    "stale": ("No link: this may be stale", "连接已断开，此信息可能已过时"),
    "mend link": ("Its agents cannot ring. Run: {}", "那里的代理无法提醒你。请运行：{}"),
}
_REASONS = {
    "silent": ("no sign of life from the agent or its node", "代理及其节点已无响应"),
    "killed": ("the agent was killed", "代理进程被终止"),
    "rate_limit": ("rate limit reached", "已达到速率限制"),
    "authentication_failed": ("authentication failed", "身份验证失败"),
    "billing_error": ("billing error", "计费错误"),
    "server_error": ("server error", "服务器错误"),
    "slow_command": ("a slow command ended", "一条耗时的命令已结束"),
    "background_agent": ("a background agent ended", "一个后台代理已结束"),
    "ended": ("has ended", "已结束"),
    "answer_refused": ("Your answer did nothing", "你的回答未生效"),
    "answer_unconfirmed": ("Your answer may not have arrived", "你的回答可能未送达"),
    "ran_before_denial": ("Deny came too late: the call ran", "拒绝得太晚：该调用已执行"),
    "exit": ("exit status {}", "退出状态 {}"),
    "signal": ("signal {}", "信号 {}"),
    "unknown": ("", ""),
}
# Each for a job, and for a number of an array's tasks.
_JOB_ENDS = {
    "job_completed": (("completed", "已完成"), ("{} completed", "{} 个已完成")),
    "job_failed": (("failed", "出错了"), ("{} failed", "{} 个出错")),
    "job_timeout": (("timed out", "已超时"), ("{} timed out", "{} 个超时")),
    "job_out_of_memory": (("ran out of memory", "内存不足"), ("{} out of memory", "{} 个内存不足")),
    "job_cancelled": (("was cancelled", "已取消"), ("{} cancelled", "{} 个已取消")),
    "job_preempted": (("was preempted", "被抢占"), ("{} preempted", "{} 个被抢占")),
    "job_node_failed": (("lost its node", "所在节点故障"), ("{} lost a node", "{} 个遇到节点故障")),
    "job_unknown": (("ended; Slurm has forgotten how", "已结束，Slurm 已无其记录"), ("{} unknown", "{} 个结果未知")),
}


def plain(text: str, limit: int = _MAX_BODY) -> str:
    """One line with nothing in it that a terminal or a notification daemon would act on."""
    text = text[: limit * 4]
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def tag(session: str) -> str:
    """Four characters that tell sessions apart. Only a random UUID starts with such."""
    is_random_uuid = len(session) == 36 and session[14] == "4"
    return plain(session[:4] if is_random_uuid else session[-4:])


class Wording:
    def __init__(self, settings: Settings, language: str = "") -> None:
        self._settings = settings
        self._language = language

    def banner(self, notice: Notice) -> Banner:
        project, host = plain(notice.project, MAX_NAME), plain(notice.host, MAX_NAME)
        agent = plain(notice.label or notice.agent, MAX_NAME)
        took = self.duration(notice.seconds) if notice.seconds >= 0 else ""
        reason = self.reasons("silent" if notice.guess and notice.reason == "killed" else notice.reason)
        session = "" if notice.agent == SLURM else tag(notice.session)  # a job's label has its id
        details = [self._say("on", agent, host) if agent else host, session, notice.tool]

        if notice.kind == events.INFO:
            headline = notice.text or reason
            details += [took, notice.text if len(notice.text) > MAX_NAME else ""]
        elif notice.reason == "ended":
            headline = _about(notice, reason)
        elif notice.kind == events.DONE:
            headline = _about(notice, self._say("done in", took) if took else self._say("done"))
            details += [reason]
        elif notice.reason in _JOB_ENDS:
            headline = _about(notice, reason)
            details += [took]
        elif notice.kind == events.ERROR:
            headline = _about(notice, self._say("error"))
            details += [reason, took]
        else:
            headline = self._say("guess" if notice.guess else notice.kind)
            details += [reason, notice.text, took]
        if notice.running:
            details.append(self._say("running", notice.running) if notice.running > 1 else self._say("one running"))

        # A job's name is in its headline. A third party's notice has no `name`, and so keeps the project.
        subject = project if notice.job else plain(notice.name, _MAX_SUBJECT) or project
        fields = {
            "title": ": ".join(filter(None, [subject, headline])),
            "body": " · ".join(filter(None, [*details, notice.preview or notice.topic])),
            "kind": notice.kind,
            "name": plain(notice.name or notice.given_name, _MAX_TITLE) or project,
            "project": project,
            "agent": agent,
            "host": host,
            "tag": tag(notice.session),
            "duration": took,
            "tool": notice.tool,
            "preview": notice.preview,
        }
        title = plain(_fill(self._settings.title, fields), _MAX_TITLE) or plain(fields["title"], _MAX_TITLE)
        return Banner(notice, title, plain(_fill(self._settings.body or "{body}", fields)))

    def summary(self, notice: Notice, members: "list[Notice]") -> Banner:
        if len(members) == 1:
            only = self.banner(members[0])
            return Banner(notice, only.title, only.body)
        kinds = [member.kind for member in members]
        counts = [(f"{kind} count", kinds.count(kind)) for kind in (events.DONE, events.ERROR, events.INFO)]
        # Projects with an error come first, so that they are among those named.
        ranked = sorted(members, key=lambda member: member.kind != events.ERROR)
        return Banner(notice, ", ".join(self._say(*count) for count in counts if count[1]), self._projects(ranked))

    def also_waiting(self, prompts: "list[Notice]") -> str:
        """Names the prompts whose own banners the desktop keeps out of sight."""
        return self._say("also waiting", self._projects(prompts))

    def no_longer_waits(self) -> str:
        """Takes the place of a prompt where a service cannot take one back."""
        return self._say("no longer waits")

    def buttons_are_over(self) -> str:
        """Follows buttons that a phone cannot take away."""
        return self._say("buttons are over")

    def go_there(self) -> str:
        """The label of a click, where a desktop draws that as a button."""
        return self._say("go there")

    def allow_and_deny(self) -> "tuple[str, str]":
        """The labels of a permission prompt's buttons."""
        return self._say("allow"), self._say("deny")

    def outage(self, notice: Notice) -> Banner:
        """Words a lost link. The notice's `text` is the command that mends it."""
        banner = Banner(notice, plain(self._say("no link", notice.host)), plain(self._say("mend link", notice.text)))
        banner.stays = True
        return banner

    def directions(self, notice: Notice) -> Banner:
        """Words a notice whose `text` says how to get to a session."""
        return Banner(notice, plain(self._say("way to", notice.name), _MAX_TITLE), plain(notice.text))

    def stale(self, banner: Banner) -> Banner:
        """The banner of a prompt whose host is out of reach. It has no buttons, since no answer would arrive."""
        return Banner(banner.notice, banner.title, plain(f"{self._say('stale')} · {banner.body}"))

    def duration(self, seconds: float) -> str:
        whole = max(0, round(seconds))
        for phrase, large, small in (("days", 86400, 3600), ("hours", 3600, 60), ("minutes", 60, 1)):
            if whole >= large:
                return self._say(phrase, whole // large, whole % large // small)
        return self._say("seconds", whole)

    def reasons(self, codes: str) -> str:
        return ", ".join(map(self._reason, codes.split(",")))

    def _projects(self, notices: "list[Notice]") -> str:
        projects = list({plain(notice.name or notice.project or notice.host, MAX_NAME): None for notice in notices})
        if len(projects) > _NAMED_PROJECTS:
            projects[_NAMED_PROJECTS:] = [self._say("more", len(projects) - _NAMED_PROJECTS)]
        return ", ".join(projects)

    def _reason(self, reason: str) -> str:
        """A code, perhaps with a number: "rate_limit", "exit=3", "job_failed=2"."""
        code, _, number = reason.partition("=")
        phrases = _JOB_ENDS[code][bool(number)] if code in _JOB_ENDS else _REASONS.get(code)
        return phrases[self._column()].format(number) if phrases else reason.replace("_", " ")

    def _say(self, phrase: str, *values: object) -> str:
        return _PHRASES[phrase][self._column()].format(*values)

    def _column(self) -> int:
        environ = self._settings.environ
        locale = environ.get("LC_ALL") or environ.get("LC_MESSAGES") or environ.get("LANG") or ""
        return int((self._language or self._settings.language or locale).startswith("zh"))


def _about(notice: Notice, outcome: str) -> str:
    """Puts the name of a program or a job before its outcome."""
    is_named = notice.job and notice.agent != SLURM  # a batch job's id is in the body
    return f"{plain(notice.name if is_named else notice.text, MAX_NAME)} {outcome}".lstrip()


def _fill(template: str, fields: "dict[str, str]") -> str:
    """Fills in a template, in one pass and without `format`, so that no text can do more than stand there."""
    first, *parts = template.split("{")
    for part in parts:
        name, closed, rest = part.partition("}")
        first += fields[name] + rest if closed else "{" + part
    return first
