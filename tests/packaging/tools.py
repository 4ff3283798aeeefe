"""What the packaging tests share. They run as root."""
import os
import re
import subprocess
from pathlib import Path

from harness.box import Result
from harness.machine import CHECKOUT

ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


def run(*argv, env=None, **options):
    """Runs a program with the system's tools alone, and the proxies that apt may need."""
    proxies = {name: value for name, value in os.environ.items() if name.endswith("_proxy")}
    done = subprocess.run([str(word) for word in argv], env={**ENV, **proxies, **(env or {})},
                          capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    # Compilers driven by ninja complain on standard output.
    errors = done.stderr + (done.stdout if done.returncode not in (0, 125) else "")
    errors = re.sub(r"^\[\d+/\d+\].*\n", "", errors, flags=re.M)[-6000:]
    return Result(done.args, done.returncode, done.stdout, errors)


def clone_to(folder, source=CHECKOUT):
    home = folder.parent
    (home / ".gitconfig").write_text("[safe]\ndirectory = *\n")  # root clones a user's repository
    run("git", "clone", "--quiet", source.as_uri(), folder, env={"HOME": str(home)}).out
    return folder


def release(clone, folder, umask=0o022, **env):
    (folder / "tmp").mkdir()
    run(clone / "contrib/release", folder / "release", umask=umask,
        env={"TMPDIR": str(folder / "tmp"), "CC": "gcc", "CXX": "g++", **env}).out
    return folder / "release"


def bundled_plugins():
    return sorted(path.stem for path in CHECKOUT.glob("plugins/*/*.json")
                  if path.stem == path.parent.name)


def elf_files(folder):
    return [path for path in sorted(Path(folder).rglob("*"))
            if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]


def assert_hardened(folder, optimised=True):
    """Checks the program and each plugin below a folder."""
    files = elf_files(folder)
    with_code = {path.stem for path in Path(folder).rglob("hutch/plugins/*.json")
                 if any(CHECKOUT.glob(f"plugins/{path.stem}/*.c"))}
    assert {"hutch", *with_code} <= {path.stem for path in files}
    # The guest of --vm starts these before it has any library.
    for path in (path for path in files if path.parent.name != "vm"):
        elf = run("readelf", "--wide", "--file-header", "--segments", "--dynamic", "--dyn-syms",
                  path).out
        stack, = (line.split() for line in elf.splitlines() if "GNU_STACK" in line)
        assert stack[-2] == "RW", path
        assert [word for word in ("DYN (", "GNU_RELRO", "BIND_NOW") if word not in elf] == [], path
        assert [word for word in ("TEXTREL", "RPATH", "RUNPATH") if word in elf] == [], path
        if path.name == "hutch":
            assert "__stack_chk_fail" in elf and ("printf_chk" in elf) == optimised
