import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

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
