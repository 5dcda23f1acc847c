"""aider. It runs one command, with no payload, whenever it wants input after a reply."""

from ...common import home
from ...common.bare_os import native
from ...core import events
from ...core.events import Event
from ...core.settings import Settings
from .base import Agent
from .fields import call_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..registration.base import Registration
    from .fields import Payload


class Aider(Agent):
    name = label = "aider"
    sends_payload = False  # stdin is the user's keyboard
    advice = "Restart aider."
    hook_path = ".aider.conf.yml"

    def translate(self, payload: "Payload", settings: Settings, parent_pid: int) -> Event:
        cwd = native.getcwd()
        return self.sign(Event(type=events.STOPPED), call_digest(cwd, parent_pid), cwd)

    def traces(self) -> "list[str]":
        return [self.hook_file(), home.USER + "/.aider"]

    def registration(self) -> "Registration":
        from ..registration.hook_commands import system_shell_command
        from ..registration.yaml_keys import YamlKeys

        command = system_shell_command(self.name)
        return YamlKeys(self.hook_file(), {"notifications": True, "notifications-command": command})


AGENT = Aider()
