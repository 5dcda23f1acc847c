"""Stand-ins for WinRT, the registry and plyer's balloon, so that desktop-notifier's own Windows code runs."""

import contextlib
import os
import threading
import time
from types import SimpleNamespace
from xml.etree import ElementTree

from centre import Centre

centre = Centre()

HKEY_CURRENT_USER = REG_SZ = None
ConnectRegistry = SetValueEx = lambda *_: None
CreateKeyEx = lambda *_: contextlib.nullcontext()  # noqa: E731

Object = ToastActivatedEventArgs = ToastDismissedEventArgs = ToastFailedEventArgs = object
unbox_string = str
CoreApplication = SimpleNamespace(id="")
NotificationSetting = SimpleNamespace(ENABLED=0)
ToastDismissalReason = SimpleNamespace(USER_CANCELED=0, TIMED_OUT=2)
ToastNotificationPriority = SimpleNamespace(DEFAULT=0, HIGH=1)


class XmlDocument:
    def load_xml(self, text):
        self.root = ElementTree.fromstring(text)


class ToastNotification:
    def __init__(self, document):
        self.root = document.root

    def add_activated(self, handler):
        self.on_activated = handler

    def add_dismissed(self, handler):
        self.on_dismissed = handler

    def add_failed(self, handler):
        pass


class ToastNotificationManager:
    """Also its own notifier and history."""

    def __init__(self):
        self.history, self._toasts = self, {}
        threading.Thread(target=self._deliver_clicks, daemon=True).start()

    @classmethod
    def get_default(cls):
        return cls()

    def create_toast_notifier_with_id(self, app_id):
        return self

    @property
    def setting(self):
        return int(centre.refuses("desktop-notifier"))

    def show(self, toast):
        buttons = [{"label": each.get("content")} for each in toast.root.iter("action")]
        if len(toast.tag) > 64 or len(buttons) > 5:
            raise OSError("The size of the notification content is too large")
        title, body = (each.text or "" for each in toast.root.iter("text"))
        sound = toast.root.find("audio").get("src")
        self._toasts[toast.tag] = toast
        centre.post("desktop-notifier", toast.tag, title, body, sound, urgent=bool(toast.priority), buttons=buttons)
        # Every toast leaves the screen after some seconds, and can still be clicked in the notification centre.
        toast.on_dismissed(toast, SimpleNamespace(reason=ToastDismissalReason.TIMED_OUT))

    def get_history_with_id(self, app_id):
        return [SimpleNamespace(tag=name) for name in centre.up()]

    def remove_grouped_tag_with_id(self, tag, group, app_id):
        centre.remove(tag)

    def _deliver_clicks(self):
        while True:
            time.sleep(0.05)
            for given, button in centre.take_clicks("desktop-notifier") if self._toasts else ():
                toast = self._toasts[given["name"]]
                actions = [each.get("arguments") for each in toast.root.iter("action")]
                event = SimpleNamespace(arguments=toast.root.get("launch") if button is None else actions[button])
                toast.on_activated(toast, SimpleNamespace(as_=lambda _, event=event: event))


class WindowsBalloonTip:
    def __init__(self, title, message, app_name, timeout):
        self._name = os.urandom(4).hex()
        if len(title.encode("utf-16-le")) > 128 or len(message.encode("utf-16-le")) > 512:
            raise ValueError("string too long")
        if centre.refuses("plyer"):
            raise Exception("Shell_NotifyIconW failed.")
        centre.post("plyer", self._name, title, message)

    def remove_notify(self):
        centre.remove(self._name)

    __del__ = remove_notify
