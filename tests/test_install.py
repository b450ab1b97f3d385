"""The package as users get it: built, and installed outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

JOB = """
import sys
from kinepatch.runtime import cli
sys.argv = ["kinepatch", "run", "origin"]
try:
    cli.main()
finally:
    print(cli.__file__, [name for name in sys.modules if name.startswith(("PySide6", "pyqtgraph"))])
"""


@pytest.mark.skipif(not os.environ.get("CI") or not shutil.which("git"), reason="slow: runs where CI is set, with git")
def test_a_wheel_built_from_the_git_url_runs_without_qt(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, f"git+{ROOT.as_uri()}"], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run([sys.executable, "-c", JOB], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == f"{tmp_path / 'site/kinepatch/runtime/cli.py'} []"
    assert (tmp_path / "results/synthetic-dancer.origin.png").exists()
