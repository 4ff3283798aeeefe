import pytest

from harness.box import wait_for
from harness.git import make_repository
from harness.processes import adopting_orphans, orphans


@pytest.fixture(autouse=True)
def project(box):
    """Every test runs in a git project with a masked file, and may leave no process behind."""
    make_repository(box)
    box.write(".env", "masked")
    box.write("~/private", "private")
    box.configure({"mask": [".env"]})
    with adopting_orphans():
        yield
        wait_for(lambda: not orphans(box))
