import re
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "example", re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
)
def test_the_manuals_example_runs(daemon, example):
    done = subprocess.run([sys.executable, "-c", example], cwd=ROOT / "python", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert [row["verdict"] for row in daemon.json("history")][-1] == "allow"
