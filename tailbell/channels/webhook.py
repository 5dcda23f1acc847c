"""What the chat services have in common: one secret address that takes JSON."""

from ..core.errors import UndeliveredError
from ..core.events import Event
from ..core.outlet import Banner, Outlet
from ..core.settings import Settings
from .web import Web, address_problem


class Webhook(Outlet):
    service = ""

    def __init__(self, settings: Settings, event: Event) -> None:
        self._settings = settings
        self._setting = f"TAILBELL_{self.service.upper()}_WEBHOOK"
        self._url = settings.lookup(self._setting)[0]
        self._web = Web(self.service, settings)

    def check(self) -> "str | None":
        return self._web.obstacle or address_problem(self._setting, self._url)

    def show(self, banner: Banner) -> str:
        problem = self.check()
        if problem:
            raise UndeliveredError(problem)
        return self._post(banner)

    def _post(self, banner: Banner) -> str:
        raise NotImplementedError
