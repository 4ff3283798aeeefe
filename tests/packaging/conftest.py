import pytest

from tools import clone_to, release


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The last commit, so that a file which was never added is missed."""
    return clone_to(tmp_path_factory.mktemp("clone") / "a checkout")


@pytest.fixture(scope="session")
def released(clone, tmp_path_factory):
    """The folder that contrib/release made. It fails on any warning of lintian."""
    return release(clone, tmp_path_factory.mktemp("release"))
