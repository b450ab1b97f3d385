import pytest


@pytest.fixture(scope="session")
def qapp(qapp):
    from kinepatch.gui.theme import apply_theme

    apply_theme(qapp)
    return qapp
