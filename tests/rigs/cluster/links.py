"""Ways to look at a listener's link to a host."""

import json

from tests.rigs.waiting import until


def followers(host):
    return host.running("stdin.buffer")


def link(laptop, name="cluster"):
    links = json.loads(laptop.run("status", "--json").stdout)["links"]
    return next((each for each in links if each["name"] == name), {"state": "", "detail": ""})


def link_says(laptop, words, timeout=30, name="cluster"):
    until(lambda: words in "{state} {detail}".format(**link(laptop, name)), timeout, lambda: link(laptop, name))


def rings(listener, host, project="heron"):
    """A prompt there is shown, and withdrawn at its answer."""
    session = host.session(project).ask()
    show = listener.shown(project=project)
    session.answer()
    listener.withdrawn(show)


def doctor(laptop, where):
    """Each of the findings for one host, as (state, detail) by its check."""
    checks = json.loads(laptop.run("doctor", "--json", status=None).stdout)["checks"]
    return {each["check"]: (each["state"], each["detail"]) for each in checks if each["where"] == where}
