"""A stand-in for rubicon-objc and the part of macOS behind it, so that desktop-notifier's own macOS code runs.

The names and numbers are those of Apple's UserNotifications headers. It refuses as macOS is reported to:

    switch                        macOS
    (none)                        has never asked. Asked, the person allows
    allowed, refused              has the person's answer
    person refuses, request expires     records a refusal when it asks
    registered (by lsregister)    otherwise refuses all with UNErrorDomain 1, for the life of the process
    style none, style banners, sound off     has those settings
    app is active                 draws no banner unless the delegate asks for one
"""

# ruff: noqa: N802, N803

import asyncio
import json
import os
import plistlib
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from centre import Centre

centre = Centre()
objc_id = objc_block = object
CocoaLifecycle = id
_CONTENTS = Path(sys.orig_argv[0]).parent.parent
_CATEGORIES = centre.folder / "categories.json"
_NOT_ALLOWED = SimpleNamespace(domain="UNErrorDomain", code=1, localizedDescription="Notifications are not allowed")
_CLICK = "com.apple.UNNotificationDefaultActionIdentifier"
_PRESENT_BANNER = 1 << 4
_is_registered = centre.has("registered")
_loaded = set()
load_library = _loaded.add


def objc_method(function):
    return function


def py_from_ns(value):
    return value


def ObjCClass(name):
    assert name != "NSApplication" or "AppKit" in _loaded
    assert not name.startswith("UN") or "UserNotifications" in _loaded
    _loaded.add(name)
    return globals().get(name, NSObject)


class RubiconEventLoop(asyncio.SelectorEventLoop):
    def run_forever(self, lifecycle):
        assert threading.current_thread() is threading.main_thread()
        super().run_forever()


class NSObject(SimpleNamespace):
    @classmethod
    def alloc(cls):
        return cls()

    def init(self):
        return self

    retain = autorelease = init


class NSSet(NSObject):
    members = ()

    @classmethod
    def setWithArray(cls, members):
        return cls(members=members)

    def allObjects(self):
        return self.members


class NSBundle:
    _info = _CONTENTS / "Info.plist"
    _is_one = _info.exists() and not centre.has("no bundle")
    mainBundle = NSObject(  # noqa: N815
        bundleIdentifier=plistlib.loads(_info.read_bytes())["CFBundleIdentifier"] if _is_one else None
    )


class NSApplication:
    sharedApplication = NSObject(setActivationPolicy=int, hide=lambda sender: None)  # noqa: N815


class UNNotificationSound:
    soundNamed = str  # noqa: N815


class UNNotificationAction:
    @staticmethod
    def actionWithIdentifier(identifier, *, title, options):
        return {"identifier": identifier, "label": title, "works_when_locked": not options & 1}


class UNNotificationCategory:
    @staticmethod
    def categoryWithIdentifier(identifier, *, actions, intentIdentifiers, options):
        return NSObject(identifier=identifier, actions=actions)


class UNNotificationRequest:
    @staticmethod
    def requestWithIdentifier(identifier, *, content, trigger):
        return NSObject(identifier=identifier, content=content)


class UNUserNotificationCenter:
    delegate = None

    @classmethod
    def currentNotificationCenter(cls):
        if centre.has("app aborts") or not NSBundle.mainBundle.bundleIdentifier:
            print("NSInternalInconsistencyException: bundleProxyForCurrentProcess is nil", file=sys.stderr, flush=True)
            os._exit(134)
        threading.Thread(target=(made := cls())._deliver_responses, daemon=True).start()
        return made

    def getNotificationSettingsWithCompletionHandler(self, handler):
        style = 0 if centre.has("style none") else 1 if centre.has("style banners") else 2
        sound = 1 if centre.has("sound off") else 2
        _later(lambda: handler(NSObject(authorizationStatus=_status(), alertStyle=style, soundSetting=sound)))

    def requestAuthorizationWithOptions(self, options, *, completionHandler):
        if _is_known() and _status() == 0:
            centre.note("prompts")
            centre.set("refused" if centre.has("person refuses") or centre.has("request expires") else "allowed")
        is_granted = _is_known() and _status() == 2
        error = None if is_granted or centre.has("request expires") else _NOT_ALLOWED
        _later(lambda: completionHandler(is_granted, error))

    def setNotificationCategories(self, categories):
        _CATEGORIES.write_text(json.dumps({each.identifier: each.actions for each in categories.allObjects()}))

    def getNotificationCategoriesWithCompletionHandler(self, handler):
        _later(lambda: handler(NSSet(members=[NSObject(identifier=name) for name in _categories()])))

    def addNotificationRequest(self, request, *, withCompletionHandler):
        is_refused = not _is_known() or _status() != 2 or centre.has("error in scheduling")
        if not (is_refused or centre.has("dropped in silence")) and self._presents(request):
            content = request.content
            more = {"urgent": content.interruptionLevel.value > 1, "category": content.categoryIdentifier}
            more["buttons"] = _categories().get(content.categoryIdentifier, [])
            sound = getattr(content, "sound", None)
            centre.post("desktop-notifier", request.identifier, content.title, content.body, sound, **more)
        _later(lambda: withCompletionHandler(_NOT_ALLOWED if is_refused else None))

    def getDeliveredNotificationsWithCompletionHandler(self, handler):
        _later(lambda: handler([NSObject(request=NSObject(identifier=name)) for name in centre.up()]))

    def removeDeliveredNotificationsWithIdentifiers(self, identifiers):
        for name in identifiers:
            centre.remove(name)

    def _presents(self, request):
        if not centre.has("app is active"):
            return True
        options = [0]
        if ask := getattr(self.delegate, "userNotificationCenter_willPresentNotification_withCompletionHandler_", None):
            ask(self, NSObject(request=request), options.append)
        return options[-1] & _PRESENT_BANNER

    def _deliver_responses(self):
        while True:
            time.sleep(0.05)
            for given, button in centre.take_clicks("desktop-notifier") if self.delegate else ():
                action = _CLICK if button is None else _categories()[given["category"]][button]["identifier"]
                notification = NSObject(request=NSObject(identifier=given["name"]))
                self.delegate.userNotificationCenter_didReceiveNotificationResponse_withCompletionHandler_(
                    self, NSObject(notification=notification, actionIdentifier=action), lambda: None
                )


def _is_known():
    return _is_registered and (_CONTENTS / "_CodeSignature").exists() and "NSApplication" in _loaded


def _status():
    return 1 if centre.refuses("desktop-notifier") or centre.has("refused") else 2 if centre.has("allowed") else 0


def _categories():
    return json.loads(_CATEGORIES.read_text()) if _CATEGORIES.exists() else {}


def _later(call):
    """Completion handlers run on a thread of the system's."""
    threading.Thread(target=call, daemon=True).start()
