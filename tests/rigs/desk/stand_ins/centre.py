"""The notification centre behind every stand-in: a folder, with a file for each banner that is up."""

import json
import os
import time
from pathlib import Path


class Centre:
    def __init__(self, folder=None):
        self.folder = Path(folder or os.environ["CENTRE"])
        (self.folder / "up").mkdir(parents=True, exist_ok=True)

    def note(self, topic, **fields):
        with (self.folder / f"{topic}.jsonl").open("a") as file:
            file.write(json.dumps(fields) + "\n")

    def notes(self, topic):
        file = self.folder / f"{topic}.jsonl"
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []

    def post(self, by, name, title, body, sound=None, **more):
        self.note("given", by=by, name=name, title=title, body=body, sound=sound, **more)
        (self.folder / "up" / name).touch()

    def remove(self, name):
        (self.folder / "up" / name).unlink(missing_ok=True)

    def latest(self, name):
        return next(each for each in reversed(self.notes("given")) if each["name"] == name)

    def click(self, name, button=None):
        """Clicks a banner, or presses its button of that index. It then goes."""
        (self.folder / "click").write_text(json.dumps([self.latest(name), button]))
        (self.folder / "click").rename(self.folder / f"clicked {self.latest(name)['by']} {name}")
        self.remove(name)

    def take_clicks(self, by, name="*"):
        """Yields what was given and the button's index, for each click that no process has taken yet."""
        for file in self.folder.glob(f"clicked {by} {name}"):
            click = json.loads(file.read_text())
            file.unlink()
            yield click

    def up(self):
        return sorted(os.listdir(self.folder / "up"))

    def set(self, switch, on=True):
        (self.folder / switch).touch() if on else (self.folder / switch).unlink(missing_ok=True)

    def has(self, switch):
        return (self.folder / switch).exists()

    def refuses(self, program):
        """Whether the program is out of order. It also hangs, if the test has asked for that."""
        if self.has(f"{program} hangs"):
            self.note("hung", program=program, pid=os.getpid())
            time.sleep(600)
        return self.has(f"{program} refuses")
