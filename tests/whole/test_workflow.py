import subprocess

import pytest

from tests.rigs import programs


@pytest.mark.system
def test_the_github_workflows_pass_actionlint():
    actionlint = programs.conda("actionlint", "actionlint") / "bin/actionlint"
    workflows = (programs.ROOT / ".github/workflows").iterdir()
    done = subprocess.run([actionlint, *workflows], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")
