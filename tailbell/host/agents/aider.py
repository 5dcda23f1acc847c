"""aider. It runs one command, with no payload, whenever it wants input after a reply."""

from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .. import home
from ..system import bare_os
from . import Agent, call_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..setup.registration import Registration
    from . import Payload


class Aider(Agent):
    name = label = "aider"
    sends_payload = False  # stdin is the user's keyboard
    advice = "Restart aider."

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> Event:
        cwd = bare_os.getcwd()
        return self.sign(Event(type=events.STOPPED), call_digest(cwd, parent_pid), cwd)

    def traces(self) -> "list[str]":
        return [self.hook_file(), home.USER + "/.aider", home.USER + "/.local/bin/aider"]

    def hook_file(self) -> str:
        return home.USER + "/.aider.conf.yml"

    def registration(self) -> "Registration":
        import sys

        from ..setup.hook_commands import shell_command
        from ..setup.yamlkeys import YamlKeys

        command = shell_command(self.name)
        if sys.platform == "win32":  # there it uses cmd
            command = f'powershell -NoProfile -NonInteractive -Command "{command}"'
        return YamlKeys(self.hook_file(), {"notifications": True, "notifications-command": command})


AGENT = Aider()
