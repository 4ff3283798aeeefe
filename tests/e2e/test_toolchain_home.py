"""What works outside by way of the home folder: variables, environments and writable layers."""
import os

import pytest

from harness.box import wait_for
from harness.toolchains import hosts, install, on_path, program, unreadable


def test_variables_lead_to_programs_libraries_and_data(box):
    box.write("~/code/shared/only_here.py", "print('python')")
    box.write("~/opt/z/include/z.h", "header\n")
    program(box, "~/jdk/bin/java", 'cat "$JAVA_HOME/release"')
    box.write("~/jdk/release", "java\n")
    box.write("~/llvm/lib/data", "compiler\n")
    box.env.update(PYTHONPATH=f"src:{box.home}/code/shared", JAVA_HOME=box.path("~/jdk"),
                   PKG_CONFIG_PATH=box.mkdir("~/opt/z/lib/pkgconfig"),
                   CC=program(box, "~/llvm/bin/cc", "cat ~/llvm/lib/data"))
    script = "python3 -Bc 'import only_here'; $JAVA_HOME/bin/java; $CC; " \
             "cat $PKG_CONFIG_PATH/../../include/z.h"
    assert box.inside(script).out.split() == ["python", "java", "compiler", "header"]
    unreadable(box, *(box.write(name, "SECRET") for name in ("~/code/other", "~/opt/z/notes")))


@pytest.mark.parametrize("value", ["~", "~/.config", "~/.local/share", "~/.cargo", "link"])
def test_a_variable_shows_no_broad_folder_and_follows_no_link_of_the_project(box, value):
    secrets = [box.write(f"~/{folder}/key", "SECRET")
               for folder in (".config", ".local/share", ".cargo", "private")]
    box.link("link", box.path("~/private"))
    box.env["PYTHONPATH"] = box.path(value)
    unreadable(box, *secrets)


def test_a_managers_variable_is_enough(box):
    box.env["NVM_DIR"] = box.write("~/tools/nvm/nvm.sh", "echo loaded").parent
    assert box.inside('. "$NVM_DIR/nvm.sh"').out == "loaded"


@pytest.mark.parametrize("root", ["miniconda3", "apps/my conda"])
def test_an_active_conda_environment(box, root):
    prefix = box.mkdir(f"~/{root}/envs/science/conda-meta").parent
    box.mkdir(f"~/{root}/conda-meta")
    program(box, prefix / "bin/tool", 'cat "$CONDA_PREFIX/ssl/cacert.pem" "$ATLAS_DATA/map"')
    box.write(prefix / "ssl/cacert.pem", "certificates, ")
    box.write(f"~/{root}/.condarc", "channels: [https://me:SECRET@mirror.test/main]\n")
    on_path(box, prefix / "bin", program(box, f"~/{root}/condabin/conda").parent)
    box.env.update(CONDA_PREFIX=prefix, ATLAS_DATA=box.write(prefix / "share/map", "data").parent,
                   ELSEWHERE=box.mkdir("~/other"))
    assert box.inside("tool; echo $ELSEWHERE").out == "certificates, data"
    assert box.inside('touch "$CONDA_PREFIX/new" && ls "$CONDA_PREFIX/new"').out
    assert not (prefix / "new").exists() and "mirror.test" in hosts(box)
    unreadable(box, f"~/{root}/.condarc")


@pytest.mark.parametrize("python", [".pyenv/versions/3.12", ".local/share/uv/python/cpython-3.12",
                                    "miniforge3/envs/a", ".local/share/mise/installs/python/3"])
def test_the_projects_environment_chooses_among_known_installations(box, python):
    box.env["PATH"] = box.env["PATH"].replace("/usr/local/bin:", "")  # it may have a conda or uv
    data = box.write(f"~/{python}/lib/data", "works")
    before = hosts(box)
    assert box.inside(f"cat {data} || echo hidden").out == "hidden"
    box.link(".venv/bin/python", program(box, f"~/{python}/bin/python3", f"cat {data}"))
    assert box.inside(".venv/bin/python").out == "works"
    assert hosts(box) == before


@pytest.mark.parametrize("target", ["private/bin/python", ".pyenv/../private/bin/python",
                                    ".cargo/credentials.toml", ".local/share/keyrings/login"])
def test_the_projects_link_reveals_no_other_folder(box, target):
    box.mkdir("~/.pyenv")
    secret = box.write(os.path.normpath(box.home / target), "SECRET", 0o755)
    box.link(".venv/bin/python", box.home / target)
    unreadable(box, secret, ".venv/bin/python")
    assert "is not shown" in box.hutch("true").stderr


@pytest.mark.parametrize("folder, sign", [
    ("ms-playwright", ".bin/playwright"), ("Cypress", ".bin/cypress"), ("puppeteer", "puppeteer")])
def test_a_projects_file_chooses_its_browsers(box, folder, sign):
    browser = program(box, f"~/.cache/{folder}/chromium-1/chrome", "echo works")
    assert box.inside(f"{browser} || echo hidden").out == "hidden"
    box.write(f"node_modules/{sign}")
    assert box.inside(browser).out == "works"


@pytest.mark.parametrize("base", [None, "~/apps/python"])
def test_the_users_own_python_packages_show(box, base):
    box.env["PYTHONUSERBASE"] = base and box.path(base)
    folder = box.outside("python3 -m site --user-site").out
    box.write(f"{folder}/only_here.py", "print('works')")
    assert box.inside("python3 -Bc 'import only_here'").out == "works"
    unreadable(box, box.write(f"{base or '~/.local'}/lib/other", "SECRET"))


@pytest.mark.parametrize("place", ["~/.virtualenvs/a", "~/.cache/pypoetry/virtualenvs/a",
                                   "~/.pyenv/versions/3/envs/a", ".venv"])
def test_an_active_virtual_environment_takes_installs(box, place):
    venv = box.path(place)
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", venv).out
    module = next(venv.glob("lib/*/site-packages")) / "added.py"
    on_path(box, venv / "bin", program(box, "~/.pyenv/shims/shim", "echo shim").parent)
    box.env.update(VIRTUAL_ENV=venv, PYENV_ROOT=box.path("~/.pyenv"))
    result = box.inside(f"echo 'print(7)' >{module}; shim")
    assert (result.out, result.stderr) == ("shim", "")
    assert box.inside("python -Bc 'import added'").out == "7"
    assert box.hutch("python", "-Bc", f"import added; open('{module}', 'a')").out == "7"
    assert module.exists() == (place == ".venv")
    if place != ".venv":
        unreadable(box, box.write(venv / "bin/postactivate", "SECRET"))


@pytest.fixture
def flutter(box):
    """Like the real one, it keeps a count in its own folder, and fails if it cannot."""
    box.write("~/sdk/flutter/bin/internal/shared.sh")
    box.write("~/sdk/flutter/.git/HEAD")
    count = box.write("~/sdk/flutter/bin/cache/runs")
    script = f"echo >>{count} && wc -l <{count}"
    on_path(box, program(box, "~/sdk/flutter/bin/flutter", script).parent)
    return count


def test_a_layer_is_private_and_lasts_for_its_project(box, flutter):
    assert [box.hutch("flutter").out for _ in range(3)] == ["1", "2", "3"]
    assert box.hutch("flutter", cwd=box.mkdir("~/other")).out == "1"
    assert flutter.read_text() == ""


def test_runs_that_overlap_have_a_layer_each_and_the_first_layer_lasts(box, flutter):
    session = box.session()
    assert session.run("flutter; flutter").out == "1\n2"
    assert box.hutch("flutter").out == "1"
    assert session.run("flutter").out == "3"
    session.end()
    assert box.hutch("flutter").out == "4"


def test_a_layer_is_dropped_when_the_host_updates_the_tool(box, flutter):
    assert box.inside("flutter; mkdir -m 0 ~/sdk/flutter/closed").out == "1"
    lock, = box.path("~/.cache/hutch/toolchains").glob("*=layer-*/*/lock")
    wait_for(lambda: box.write("~/sdk/flutter/.git/HEAD", "new").stat().st_ctime_ns
             > lock.stat().st_mtime_ns)
    result = box.hutch("flutter")
    assert result.out == "1" and "sdk/flutter has changed" in result.stderr
    assert box.hutch("flutter").out == "2"


def test_a_version_manager_is_writable_where_the_project_names_a_version(box):
    on_path(box, program(box, "~/.cargo/bin/rustup", "mkdir ~/.rustup/toolchains/1.80").parent)
    box.mkdir("~/.rustup/toolchains")
    assert "Read-only" in box.hutch("rustup").stderr
    box.write("rust-toolchain.toml")
    assert box.inside("rustup && ls ~/.rustup/toolchains").out == "1.80"
    assert not box.path("~/.rustup/toolchains/1.80").exists()


@pytest.mark.parametrize("tool, file", [
    ("pnpm", "node_modules/.pnpm/a@1/node_modules/a/package.json"),
    ("uv", ".venv/lib/python3.12/site-packages/a-1.dist-info/METADATA")])
def test_hard_links_to_the_hosts_store_are_named_once(box, tool, file):
    install(box, tool)
    path = box.write(file)
    assert box.hutch("true").stderr == ""
    os.link(path, box.mkdir("~/store") / "file")
    warning = box.hutch("--quiet", "true").stderr
    assert f"hard links to {tool}'s store" in warning and "install again" in warning
    assert box.hutch("true").stderr == ""


def test_fakeroot(box):
    script = "touch f && fakeroot sh -c 'chown root:root f && chown 7:8 f && stat -c %u:%g f'"
    assert box.inside(script).out == box.outside(script).out == "7:8"
    assert "Invalid argument" in box.inside(script, "--no-toolchains").stderr


@pytest.mark.parametrize("name, data, other", [
    ("Rscript", "~/R/x86_64-pc-linux-gnu-library/4.2/data", "~/R/thesis/notes"),
    ("mix", "~/.mix/archives/hex/data", "~/.hex/hex.config")])
def test_a_program_brings_its_packages(box, name, data, other):
    install(box, name, f"cat {box.write(data, 'works')}")
    assert box.hutch(name).out == "works"
    unreadable(box, box.write(other, "SECRET"))
