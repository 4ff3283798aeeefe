"""What --vm needs on a scratch machine. contrib/checks/vm unpacks the kernel."""
from . import machine

PACKAGE = "build/vm/package"
MODES = ["--vm=emulated"] + ["--vm"] * (machine.CHECKOUT / "build/vm/kvm-works").exists()


def kernel():
    return next((machine.SOURCE / PACKAGE / "boot").glob("vmlinuz-*"))
