import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("KINEPATCH_MODELS", str(Path(__file__).resolve().parents[2] / "shared" / "models"))


def _qt_problem():
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        return str(error)
    return ""


# pytest-qt would stop the whole run on a machine that lacks Qt's system libraries.
QT_PROBLEM = _qt_problem()
pytest_plugins = [] if QT_PROBLEM else ["pytestqt.plugin"]
collect_ignore = ["gui"] if QT_PROBLEM else []


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"SKIPPED tests/gui: Qt cannot load ({QT_PROBLEM}). See docs/install.md.")


settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keep each test away from the user's own marker sets, recent files and autosaves."""
    monkeypatch.setenv("KINEPATCH_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def declare(monkeypatch):
    """Register nodes for one test."""
    from kinepatch.runtime import registry

    monkeypatch.setattr(registry, "_registered", dict(registry._registered))

    def register(**nodes):
        for name, declared in nodes.items():
            registry.register(name, declared)

    return register
