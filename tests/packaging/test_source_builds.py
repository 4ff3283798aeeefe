"""Builds from a release's archive and from a clone: the core alone, with clang, and for aarch64."""
import json
import shutil
import tempfile
from pathlib import Path

from harness import machine
from harness.box import Box
from tools import assert_hardened, bundled_plugins, elf_files, run

QUICKLY = "-Doptimization=0"  # the release is the optimised build of every plugin
CROSS_LIBRARIES = ["libnl-3-200", "libnl-3-dev", "libsodium23", "libsodium-dev", "libsqlite3-0",
                   "libsqlite3-dev", "libssl3", "libssl-dev", "libtomlplusplus3",
                   "libtomlplusplus-dev", "libyaml-0-2", "libyaml-dev", "libexpat1",
                   "libexpat1-dev", "libnghttp2-14", "libnghttp2-dev", "libarchive13",
                   "libarchive-dev"]


def configure(clone, folder, *options, env=None):
    return run("meson", "setup", folder / "build", clone, "--werror", "--prefix=/opt/elsewhere",
               *options, env={"CC": "gcc", "CXX": "g++", **(env or {})})


def install(clone, folder, *options, env=None):
    configure(clone, folder, *options, env=env).out
    run("meson", "install", "-C", folder / "build", "--destdir", folder / "stage").out
    return folder / "stage/opt/elsewhere"


def plugins_in(prefix):
    return sorted(path.stem for path in prefix.glob("lib/hutch/plugins/*.json"))


def sandboxes(prefix, *options):
    """Runs the installed tree as an ordinary user, from a prefix that it was not built for."""
    with machine.scratch(prefix):
        box = Box()
        box.write("~/private", "key\n")
        script = "echo ran; cat ~/private"
        assert box.outside(script).stdout == "ran\nkey\n"
        assert box.inside(script, *options).stdout == "ran\n"


def check_the_policy_under_sysconfdir(prefix):
    with machine.scratch(prefix):
        box = Box()
        machine.overlay("/opt")
        box.write("/opt/elsewhere/etc/hutch/policy.json", {"forbid": "network"})
        assert box.hutch("--network", "echo", "ran").out == "ran"
        run("chown", "-R", "0:0", "/opt/elsewhere").out
        box.organisation({"forbid": "inherit-env"})
        box.hutch("--network", "true").refused("/opt/elsewhere/etc/hutch/policy.json")
        box.hutch("--inherit-env", "true").refused("by /etc/hutch/policy.json")


def test_the_archive_builds_the_core_alone_with_gcc(released, tmp_path):
    archive, = released.glob("*.tar.gz")
    run("tar", "-xf", archive, cwd=tmp_path).out
    prefix = install(tmp_path / archive.name.removesuffix(".tar.gz"), tmp_path, "-Dplugins=")
    assert plugins_in(prefix) == []
    assert_hardened(prefix)
    sandboxes(prefix)
    check_the_policy_under_sysconfdir(prefix)


def test_a_clone_builds_everything_with_clang_and_is_hardened(clone, tmp_path):
    prefix = install(clone, tmp_path, QUICKLY, env={"CC": "clang", "CXX": "clang++"})
    assert plugins_in(prefix) == bundled_plugins()
    assert_hardened(prefix, optimised=False)
    sandboxes(prefix, "--nested")


def test_a_list_chooses_the_plugins(clone, tmp_path):
    configure(clone, tmp_path, "-Dplugins=gpu,github").out
    installed = json.loads(run("meson", "introspect", "--installed", tmp_path / "build").out)
    assert sorted(Path(path).stem for path in installed.values()
                  if path.endswith(".so") and Path(path).parent.name == "plugins") == [
        "github", "gpu", "secret"]
    assert 'no plugin named "gup"' in configure(clone, tmp_path / "typo", "-Dplugins=gup").stdout


def test_a_missing_library_leaves_out_only_a_plugin_that_nobody_named(clone, tmp_path):
    (tmp_path / "pc").mkdir()
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").out.split(":"):
        for file in Path(folder).glob("*.pc"):
            if "sodium" not in file.name:
                shutil.copy(file, tmp_path / "pc")
    env = {"PKG_CONFIG_LIBDIR": str(tmp_path / "pc")}
    assert "left out for a missing library: audit\n" in configure(clone, tmp_path, env=env).stdout
    named = configure(clone, tmp_path / "named", "-Dplugins=audit", env=env)
    assert named.returncode != 0 and '"audit" needs a library' in named.stdout


def arm64_libraries(folder):
    """Unpacks the libraries from the host's mirror, without adding an architecture to the host."""
    (folder / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", "-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64",
           f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}",
           "-oDir::State::status=/dev/null"]
    run(*apt, "update").out
    run(*apt, "download", *CROSS_LIBRARIES, cwd=folder).out
    for package in folder.glob("*.deb"):
        run("dpkg-deb", "--extract", package, folder / "root").out
    if (folder / "root/lib").exists():  # Debian 12 has libnl there, and finds it by the /lib link
        run("cp", "-a", folder / "root/lib", folder / "root/usr").out
    return folder / "root"


def test_everything_cross_compiles_for_aarch64(clone, tmp_path):
    root = arm64_libraries(tmp_path / "arm64")
    libraries = root / "usr/lib/aarch64-linux-gnu"
    headers = [f"-I{root}/usr/include/aarch64-linux-gnu", "-idirafter", "/usr/include"]
    (tmp_path / "cross.ini").write_text(f"""
[binaries]
c = 'aarch64-linux-gnu-gcc'
cpp = 'aarch64-linux-gnu-g++'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
[built-in options]
c_args = {headers}
[properties]
sys_root = '{root}'
pkg_config_libdir = ['{libraries}/pkgconfig', '{root}/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
""")
    prefix = install(clone, tmp_path, QUICKLY, "--cross-file", tmp_path / "cross.ini")
    assert plugins_in(prefix) == bundled_plugins()
    assert all("AArch64" in run("readelf", "--file-header", path).out for path in elf_files(prefix))
    assert_hardened(prefix, optimised=False)
    run("aarch64-linux-gnu-gcc", "-fsyntax-only", "-I", prefix / "include",
        clone / "tests/abi/layout.c").out

    # An emulated process cannot raise the walls, but it can load the plugins and plan.
    with tempfile.TemporaryDirectory() as home:
        (project := Path(home, "project")).mkdir()
        plan = run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E",
                   f"LD_LIBRARY_PATH={libraries}",
                   prefix / "bin/hutch", "--dry-run", "--json", "--ptrace", "true",
                   cwd=project, env={"HOME": home})
    assert json.loads(plan.out)["syscalls"] == ["ptrace"]
