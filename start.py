"""Sets Kinepatch up in .venv beside this file, if need be, and runs it. It needs only Python.

python start.py run origin    any kinepatch command
python start.py test          the tests
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(extras: str) -> None:
    """Install once, and again when the project's requirements or its place have changed."""
    stamp = HOME / "installed.txt"
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() in (state + extras, state + "[dev]"):
        return
    print("Setting Kinepatch up. This takes a minute or two, once.", file=sys.stderr, flush=True)
    stamp.unlink(missing_ok=True)
    # uv is much faster than pip, and also works where Python came without pip. `uv run` names itself in UV.
    if uv := os.environ.get("UV") or shutil.which("uv"):
        create = [uv, "venv", "--quiet", "--seed", "--allow-existing", "--python", sys.executable]
        install = [uv, "pip", "install", "--compile-bytecode", "--python", str(PYTHON)]
    else:
        create = [sys.executable, "-m", "venv"]
        install = [str(PYTHON), "-m", "pip", "install", "--quiet"]
    if Path(sys.prefix).resolve() != HOME.resolve():  # Windows cannot replace a Python that is running.
        subprocess.run([*create, HOME], check=True)
    # Where the newest release has no wheel, as with numba on Intel Macs, take an older one instead of compiling.
    wheels_only = [] if extras else ["--only-binary", ":all:"]
    subprocess.run([*install, *wheels_only, "--editable", f".{extras}"], check=True, cwd=ROOT, stdout=sys.stderr)
    stamp.write_text(state + extras)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Kinepatch needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    try:
        set_up("[dev]" if testing else "")
    except subprocess.CalledProcessError:
        sys.exit("Setting up failed, for the reason above. It needs a network connection.")
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", "-q", "-n", "auto", *arguments[1:]], cwd=ROOT)
    words = [str(PYTHON), "-m", "kinepatch.runtime", *arguments]
    # On POSIX the command replaces this process, so that signals reach it.
    return subprocess.call(words) if os.name == "nt" else os.execv(PYTHON, words)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
