"""`listen --json`: one object per line in place of drawing."""

import json

from ...core.outlet import Banner, Outlet


class JsonScreen(Outlet):
    def ready(self, source: str) -> None:
        _print(action="ready", source=source)

    def show(self, banner: Banner) -> str:
        notice = banner.notice
        about = {name: getattr(notice, name) for name in ("agent", "project", "host", "session", "silent")}
        about["name"] = notice.name or notice.project
        _print(action="show", id=notice.id, kind=notice.kind, title=banner.title, body=banner.body, **about)
        return f"json {notice.id}"

    def redraw(self, handle: str, banner: Banner) -> str:
        return self.show(banner) if handle.startswith("json ") else handle

    def withdraw(self, handle: str) -> None:
        if handle.startswith("json "):
            _print(action="withdraw", id=handle.removeprefix("json "))


def _print(**message: object) -> None:
    print(json.dumps(message), flush=True)
