"""`hutch --vm=emulated true`, against bare QEMU booting the same kernel to an init that exits."""
import re

from harness import guests, probes, processes
from measure import race

ROUNDS = 21


def bare_qemu(box, options):
    """The words that hutch gives QEMU, without its devices, and with that init."""
    session = box.session(*options)
    qemu = next(pid for pid in processes.family(session.process.pid)
                if processes.field(pid, "Name") == ["qemu-system-x86"])
    words = open(f"/proc/{qemu}/cmdline").read().split("\0")
    session.end()
    folder = box.mkdir("~/bare")
    probes.compile_c(box, folder / "init",
                     "#include <sys/reboot.h>\nint main(void) { reboot(RB_AUTOBOOT); }", "-static")
    box.outside("echo init | busybox cpio -o -H newc >initramfs", cwd=folder).out
    words[words.index("-initrd") + 1] = str(folder / "initramfs")
    return [re.sub("^/.hutch-vm/images", f"{box.home}/.cache/hutch/vm", word)
            for word in words[:words.index("-sandbox")]]


def test_boot(box, figures):
    options = ["--vm=emulated", "--vm-kernel", str(guests.kernel())]
    commands = {"bare": bare_qemu(box, options), "hutch": ["hutch", *options, "true"]}
    times = race(box, commands, ROUNDS)
    figures.add("--vm=emulated true / bare QEMU (at most 1.25)", times["hutch"] / times["bare"],
                f"{times['hutch']:.2f} s, {times['bare']:.2f} s")
