"""`config set` and `config unset`, and settings on the machine that does not read them."""

import json

import pytest

from tests.rigs.cluster.sshd import Sshd, log_in


def config(machine):
    return (machine.home / ".tailbell/config").read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "when_set", "when_unset"),
    [
        (
            "# mine\nTAILBELL_TITLE=a  # why\n",
            '# mine\nTAILBELL_TITLE="b #c"  # why\n',
            "# mine\n#TAILBELL_TITLE=  # why\n",
        ),
        (
            '\ufeffexport tailbell_title = "x # y" # why\r\n',
            '\ufeffexport TAILBELL_TITLE="b #c" # why\r\n',
            "\ufeff#TAILBELL_TITLE= # why\r\n",
        ),
        ("#TAILBELL_TITLE=\n# end", 'TAILBELL_TITLE="b #c"\n# end', "#TAILBELL_TITLE=\n# end"),
        ("# a\r\n# b", '# a\r\n# b\r\nTAILBELL_TITLE="b #c"\r\n', "# a\r\n# b\r\n#TAILBELL_TITLE=\r\n"),
        (
            "TAILBELL_TITLE=1\nTAILBELL_TITLE=2",
            'TAILBELL_TITLE=1\nTAILBELL_TITLE="b #c"',
            "#TAILBELL_TITLE=\n#TAILBELL_TITLE=",
        ),
        (
            "#TAILBELL_TITLE=old\n#TAILBELL_TITLE=  # keep\n",
            '#TAILBELL_TITLE=old\n#TAILBELL_TITLE=  # keep\nTAILBELL_TITLE="b #c"\n',
            "#TAILBELL_TITLE=old\n#TAILBELL_TITLE=  # keep\n#TAILBELL_TITLE=\n",
        ),
        ("# a\rTAILBELL_TITLE=a\r", '# a\rTAILBELL_TITLE="b #c"\r', "# a\r#TAILBELL_TITLE=\r"),
        ("\xa0TAILBELL_TITLE\xa0=\xa0'a #b'\n", '\xa0TAILBELL_TITLE="b #c"\n', "\xa0#TAILBELL_TITLE=\n"),
        ("TAILBELL_TITLE='a'b\t# why", 'TAILBELL_TITLE="b #c"\t# why', "#TAILBELL_TITLE=\t# why"),
        ('TAILBELL_TITLE="\\""#\\"why', 'TAILBELL_TITLE="b #c" #\\"why', '#TAILBELL_TITLE= #\\"why'),
        ('TAILBELL_TITLE="open #a', 'TAILBELL_TITLE="b #c"', "#TAILBELL_TITLE="),
    ],
)
def test_set_and_unset_keep_every_comment(laptop, before, when_set, when_unset):
    laptop.write(".tailbell/config", before)
    assert laptop.run("config", "set", "title", "b #c").stdout == "TAILBELL_TITLE is now b #c.\n"
    assert config(laptop) == when_set
    laptop.run("config", "unset", "TAILBELL_TITLE")
    assert config(laptop) == when_unset


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("set", "PREVEIW", "1"), "Did you mean TAILBELL_PREVIEW?"),
        (("set", "PREVIEW", "maybe"), "use 1 or 0"),
        (("set", "KINDS", "done,dome"), "choose from"),
        (("set", "TITLE", "a\nTAILBELL_PREVIEW=1"), "line break"),
        (("set", "PREVIEW"), "config set NAME VALUE"),
        (("unset", "NOTHING"), "is not a setting"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(laptop, words, said):
    laptop.write(".tailbell/config", "# mine\n")
    assert said in laptop.run("config", *words, status=1).stderr
    assert config(laptop) == "# mine\n"


def test_a_secret_is_neither_printed_nor_left_behind_and_a_variable_that_wins_is_named(laptop):
    assert "hunter2" not in laptop.run("config", "set", "NTFY_TOKEN", "hunter2").stdout
    assert "TAILBELL_NTFY_TOKEN=hunter2\n" in config(laptop)
    said = laptop.run("config", "unset", "NTFY_TOKEN", env={"TAILBELL_NTFY_TOKEN": "other"}).stdout
    assert "environment variable TAILBELL_NTFY_TOKEN is set here, and wins" in said
    assert "hunter2" not in config(laptop)


@pytest.mark.system
def test_a_hosts_settings_and_those_on_the_wrong_machine(laptop, host, cluster):
    def notes():
        checks = json.loads(laptop.run("doctor", "--json", status=None).stdout)["checks"]
        return [each for each in checks if (each["check"], each["state"]) in (("config", "note"), ("sharing", "note"))]

    log_in(laptop)
    assert "ControlMaster" not in laptop.run("install", "cluster", "--agent=claude", "--no-trial").stdout
    fix = "tailbell config set TAILBELL_PREVIEW 1 --host cluster"
    assert fix in laptop.run("config", "set", "PREVIEW", "1").stdout
    assert [each["fix"] for each in notes()] == [fix]

    assert laptop.run(*fix.split()[1:]).stdout == "cluster: TAILBELL_PREVIEW is now 1.\n"
    assert "\nTAILBELL_PREVIEW=1\n" in config(host)
    assert "does nothing on a host" in laptop.run("config", "set", "SOUND", "0", "--host", "cluster").stdout
    assert [each["detail"].split()[0] for each in notes()] == ["TAILBELL_SOUND"]
    laptop.run("config", "unset", "SOUND", "--host", "cluster")
    host.run("config", "set", "TITLE", "好 {name}")
    assert "好 {name}" in laptop.run("config", "--host", "cluster").stdout
    assert "does nothing" not in host.run("config").stdout


@pytest.mark.system
def test_install_and_doctor_say_what_sharing_a_connection_would_add(scratch, laptop, host):
    Sshd(scratch / "sshd", host).introduce(laptop, shares=False)
    for command in (("install", "cluster", "--agent=claude", "--no-trial"), ("doctor",)):
        said = laptop.run(*command, status=None).stdout
        assert "the link would come back with each login" in said
        assert '"ControlMaster auto"' in said
