import os
import signal
from pathlib import Path

import pytest

from harness import machine
from harness.box import Box
from harness.servers import Authority, Internet

# Under nohup or `&` these are ignored, which every command would inherit. A handler is not.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture
def box():
    """A throwaway machine with one ordinary user, a project and hutch installed."""
    with machine.scratch(Path(os.environ["HUTCH_STAGE"])):
        box = Box()
        yield box
        box.close()


@pytest.fixture(scope="session")
def authority():
    return Authority()


@pytest.fixture
def internet(box, authority):
    """Named servers in the box's network namespace, with certificates that the box trusts."""
    internet = Internet(authority)
    yield internet
    internet.close()
