import subprocess

import pytest

from tests.rigs import programs


@pytest.mark.system
def test_the_github_workflow_passes_actionlint():
    actionlint = programs.conda("actionlint", "actionlint") / "bin/actionlint"
    workflow = programs.ROOT / ".github/workflows/tests.yml"
    done = subprocess.run([actionlint, workflow], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")
