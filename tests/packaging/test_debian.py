"""A release's Debian packages: what is in them, and what they do on a new system."""
import platform
import re
import shutil
from pathlib import Path

import pytest

from tools import CHECKOUT, ENV, assert_hardened, bundled_plugins, clone_to, release, run

# The kernel refuses a user namespace to a process in a chroot, so this changes the real root.
ENTER = """
mount --bind "$0" "$0" && cd "$0"
mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
pivot_root . mnt && umount --lazy /mnt && exec "$@"
"""


@pytest.fixture(scope="module")
def debs(released):
    return {path.name.split("_")[0]: path for path in released.glob("*.deb")
            if "-dbgsym_" not in path.name}


def plugins_in(deb):
    return re.findall(r"hutch/plugins/([\w-]+)\.json$", run("dpkg-deb", "-c", deb).out, re.M)


def depends(deb):
    return set(re.findall(r"(?:^|, )(\S+?)(?= |,|$)", run("dpkg-deb", "-f", deb, "Depends").out))


def test_each_plugin_is_in_one_package(debs):
    assert sorted(name for deb in debs.values() for name in plugins_in(deb)) == bundled_plugins()
    assert plugins_in(debs["hutch-core"]) == []
    assert plugins_in(debs["hutch-plugin-docker"]) == ["docker"]


def test_heavy_libraries_stay_with_their_plugins(debs):
    assert depends(debs["hutch-core"]) <= {"libc6", "libnl-3-200"}
    # These read settings and lists of sessions, and are loaded only when there is one to read.
    assert {re.sub(r"[-\d]*(t64)?$", "", name) for name in depends(debs["hutch-plugins"])} <= {
        "hutch-core", "libc", "libgcc-s", "libstdc++", "libtomlplusplus", "libyaml", "libexpat",
        "libsqlite"}
    assert any(name.startswith("libssl") for name in depends(debs["hutch-plugin-secret"]))


def test_the_recipes_agree_on_version_and_packages(debs):
    version = re.search(r" version: '(.*?)'", (CHECKOUT / "meson.build").read_text())[1]
    apart = sorted(name.removeprefix("hutch-plugin-") for name in debs if "-plugin-" in name)
    arch = (CHECKOUT / "contrib/arch/PKGBUILD").read_text()
    rpm = (CHECKOUT / "contrib/rpm/hutch.spec").read_text()
    assert run("dpkg-deb", "-f", debs["hutch-core"], "Version").out == version
    assert f"pkgver={version}\n" in arch and re.search(rf"Version: +{version}\n", rpm)
    assert re.search(r"_apart=\((.*)\)", arch)[1].split() == apart
    assert re.findall(r"^%plugin_package.* (\S+)$", rpm, re.M) == apart
    assert re.findall(r"^%exclude %{plugindir}/(\S+)\.\*$", rpm, re.M) == apart


def test_the_recipes_name_every_library_that_the_build_needs():
    rows = [line.split() for line in (CHECKOUT / "contrib/packages").read_text().splitlines()
            if line.startswith(("build ", "plugins "))]
    given = {"-", "gcc", "g++", "libc6-dev", "pkgconf-pkg-config"}  # in every build root
    for column, recipe in enumerate(["debian/control", "rpm/hutch.spec", "arch/PKGBUILD"], 1):
        named = set(re.findall(r"[\w+.-]+", (CHECKOUT / "contrib" / recipe).read_text()))
        assert {name for row in rows for name in row[column].split(",")} - named - given == set()


def test_a_plugins_package_brings_the_plugins_that_it_needs(debs):
    package_of = {plugin: name for name, deb in debs.items() for plugin in plugins_in(deb)}
    for package in set(package_of.values()):
        needed = run(CHECKOUT / "contrib/read-manifests.py", "needs", CHECKOUT / "plugins",
                     *(plugin for plugin in package_of if package_of[plugin] == package))
        brought = {package, *depends(debs[package])}
        assert {package_of[name] for name in needed.out.split()} <= brought


def test_the_binaries_are_hardened(debs, tmp_path):
    for deb in debs.values():
        run("dpkg-deb", "--extract", deb, tmp_path).out
    assert_hardened(tmp_path)


def test_another_folder_time_locale_and_umask_give_the_same_bytes(clone, released, tmp_path):
    (tmp_path / "lintian").symlink_to("/bin/true")  # it is slow, and has judged these bytes
    again = release(clone_to(tmp_path / "other", clone), tmp_path, umask=0o002, TZ="Asia/Tokyo",
                    LANG="C", PATH=f"{tmp_path}:{ENV['PATH']}")
    assert (again / "SHA256SUMS").read_text() == (released / "SHA256SUMS").read_text()
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=again).out.splitlines()
    assert len(checked) == len(list(again.iterdir())) - 1


class System:
    """A new minimal system of the host's release, from the host's mirror."""

    def __init__(self, root):
        self.root = root
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Identifier: Packages",
                     f"Release: {release}", "Component: main").out.split()[0]
        proxy = run("apt-config", "dump", "--format", "%v", "Acquire::http::Proxy").out
        run("debootstrap", "--variant=minbase", release, root, mirror,
            env={"http_proxy": proxy} if proxy else {}).out
        shutil.copy("/etc/hosts", root / "etc")
        (root / "etc/apt/apt.conf").write_text(run("apt-config", "dump", "Acquire").out + "\n")
        self.run("useradd --create-home tester && apt-get update -qq").out

    def run(self, script, *user):
        return run("unshare", "--mount", "--pid", "--fork", "sh", "-ec", ENTER, self.root,
                   *user, "sh", "-ec", script, env={"DEBIAN_FRONTEND": "noninteractive"})

    def as_user(self, script):
        return self.run(f"mkdir -p ~/project; cd ~/project; {script}", "setpriv", "--reuid=tester",
                        "--regid=tester", "--clear-groups", "--reset-env")

    def install(self, *packages):
        names = [f"/tmp/{Path(shutil.copy(package, self.root / 'tmp')).name}"
                 if isinstance(package, Path) else package for package in packages]
        self.run(f"apt-get install -y -qq --no-install-recommends {' '.join(names)}").out


def check_the_core_alone(system):
    script = "sh -c 'echo ran >file; cat file ~/private; true' 2>/dev/null"
    assert system.as_user(f"echo key >~/private; {script}").out == "ran\nkey"
    assert system.as_user(f"rm file; hutch {script}; cat file").out == "ran\nran"
    system.as_user("hutch --gpu true").refused("plugin", '"gpu"')
    system.as_user("hutch plugins new demo").refused("development files")
    for path in ("etc/apparmor.d/hutch", "usr/share/hutch/policy.schema.json",
                 "usr/share/man/man1/hutch.1.gz", "usr/share/zsh/vendor-completions/_hutch"):
        assert (system.root / path).is_file(), path


def check_the_plugins(system):
    assert "--gpu" in system.as_user("hutch --help=words").out
    assert system.as_user("hutch --ptrace echo ran").out == "ran"
    system.as_user("hutch --docker true").refused("plugin", '"docker"')


def check_the_template(system):
    system.as_user("hutch plugins new demo; cd demo; meson setup build --prefix ~/.local;"
                   "meson test -C build --print-errorlogs; meson install -C build").out
    assert system.as_user("hutch --demo printenv DEMO_ENABLED").out == "1"


def test_a_new_system_takes_the_packages_one_by_one(debs, tmp_path):
    system = System(tmp_path / "system")
    system.install(debs["hutch-core"])
    check_the_core_alone(system)
    system.install(debs["hutch-plugins"])
    check_the_plugins(system)
    system.install(*debs.values(), "gcc", "libc6-dev", "meson", "pkg-config")
    system.as_user("for it in /usr/lib/hutch/plugins/*.json; do hutch plugins check $it; done").out
    check_the_template(system)
    system.run(f"apt-get purge -y -qq {' '.join(debs)}").out
    assert system.run("find /usr /etc -name '*hutch*'").out == ""
    shutil.rmtree(system.root)
