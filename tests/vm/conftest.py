import pytest

from harness import devices, guests


@pytest.fixture(params=guests.MODES)
def vm(request, box):
    """The options for a guest: emulated, and under KVM too where the check found it working."""
    if request.param == "--vm":
        devices.own_devices()
        devices.node("/dev/kvm", 10, 232)
    return [request.param, "--vm-kernel", str(guests.kernel())]
