"""Which registries are allowed, and what of the user's configuration is repeated inside."""
import os
import shutil
from urllib.parse import urlsplit

import pytest


def hosts(box, *options, **arguments):
    return {rule["host"] + (f":{rule['port']}" if rule["port"] else "")
            for rule in box.plan(*options, "true", **arguments)["rules"]
            if rule["by"] == "toolchains"}


def install(box, name, script=""):
    path = box.write(f"~/bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)
    box.env["PATH"] = f"{path.parent}:{box.env['PATH']}"


@pytest.fixture
def asked(box):
    """Puts a wrapper before the real npm, and returns a count of its runs."""
    log = box.write("/tmp/npm-runs")
    install(box, "npm", f"echo >> {log}; exec {shutil.which('npm', path=box.env['PATH'])} \"$@\"")
    return lambda: log.read_text().count("\n")


def test_github_and_the_usual_registries_are_reachable_unless_closed(box, internet):
    install(box, "cargo")
    for host in ("github.com", "pypi.org", "index.crates.io", "unrelated.test"):
        internet.https(host)
    script = "for host in github.com pypi.org index.crates.io unrelated.test; " \
             "do curl -s https://$host >/dev/null && echo $host; done; echo ran"
    assert box.inside(script).out.split() == ["github.com", "pypi.org", "index.crates.io", "ran"]
    assert "unrelated.test" in box.outside(script).out
    for option in ("--no-toolchains", "--no-network", "--lockdown"):
        assert box.inside(script, option).out == "ran"
    assert "github.com" not in box.inside(script, "--deny-host", "github.com").out


def test_a_toolchain_that_is_not_installed_has_no_registry(box):
    assert "jsr.io" not in hosts(box)
    install(box, "deno")
    assert "jsr.io" in hosts(box)


def test_a_program_in_the_project_installs_nothing(box):
    planted = box.write("bin/npm", "#!/bin/sh\ntouch /tmp/ran\n", 0o755)
    box.write("bin/deno", "", 0o755)
    assert "jsr.io" not in hosts(box, env={"PATH": f"{planted.parent}:{box.env['PATH']}"})
    assert not box.path("/tmp/ran").exists()


URL = "https://me:SECRET@mirror.test/x/"
# The program, its file, a text with credentials, where it is inside, and the registry it replaces.
FILES = {
    "pip": ("pip", "~/.config/pip/pip.conf",
            f"[global]\nIndex_URL: {URL}\nproxy = http://me:SECRET@proxy.test\n", None, "pypi.org"),
    "old pip": ("pip", "~/.pip/pip.conf", f"[install]\nextra-index-url =\n  {URL}\n",
                "~/.config/pip/pip.conf", None),
    "uv": ("uv", "~/.config/uv/uv.toml",
           f"publish-url = 'SECRET'\n[[index]]\nurl = '{URL}'\ndefault = true\n", None, None),
    "cargo": ("cargo", "~/.cargo/config.toml",
              f"[source.crates-io]\nreplace-with = 'm'\n[registries.m]\nindex = 'sparse+{URL}'\n"
              "token = 'SECRET'\n", "/.cargo/config.toml", "index.crates.io"),
    "go": ("go", "~/.config/go/env", f"GOPROXY={URL},direct\nGOAUTH=SECRET\n", None,
           "proxy.golang.org"),
    "npm": ("npm", "~/.npmrc", f"@team:registry={URL}\n//mirror.test/:_authToken=SECRET\n", None,
            None),
    "bun": ("bun", "~/.bunfig.toml",
            f"[install]\nregistry = {{ url = '{URL}', token = 'SECRET' }}\n", None, None),
    "maven": ("java", "~/.m2/settings.xml",
              "<settings>\n<servers><server><password>SECRET</password></server></servers>\n"
              f"<mirrors><mirror><url>{URL}</url></mirror></mirrors>\n</settings>\n", None, None),
    "gem": ("gem", "~/.gemrc", f":sources:\n- {URL}\n:rubygems_api_key: SECRET\n", None, None),
    "bundler": ("bundle", "~/.bundle/config",
                f'---\nBUNDLE_MIRROR__ALL: "{URL}"\nBUNDLE_GEMS__TEST: "SECRET"\n', None, None),
}


@pytest.mark.parametrize("tool", FILES)
def test_a_mirror_comes_along_without_credentials(box, tool):
    program, name, text, inside, replaced = FILES[tool]
    install(box, program)
    before = hosts(box)
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n\r\n")):
        box.write(name, saved)
        assert hosts(box) == before - {replaced} | {"mirror.test"}
        result = box.inside(f"cat {inside or name}; env", "--verbose")
        assert "https://mirror.test/x/" in result.out
        assert "SECRET" not in result.stdout + result.stderr


def test_a_variable_names_a_mirror(box):
    box.env["PIP_INDEX_URL"] = "http://me:SECRET@mirror.test:3141/simple"
    assert "mirror.test:3141" in hosts(box) and "pypi.org" not in hosts(box)
    assert box.inside("echo $PIP_INDEX_URL").out == "http://mirror.test:3141/simple"


def test_the_projects_mirrors_are_not_allowed(box):
    install(box, "cargo")
    before = hosts(box)
    box.write(".npmrc", "registry=https://project.test/\n")
    box.write("package.json", {})
    box.write(".cargo/config.toml", "[registries.p]\nindex = 'https://project.test/'\n")
    box.env["PIP_CONFIG_FILE"] = box.write("pip.conf", "[global]\nindex-url=https://project.test/")
    assert box.run("npm", "config", "get", "registry").out == "https://project.test/"
    assert hosts(box) == before


def test_a_dotfile_that_lives_in_the_project_is_the_projects(box):
    box.link("~/.npmrc", box.write("npmrc", "registry=https://mirror.test/\n"))
    assert "mirror.test" in hosts(box, cwd=box.mkdir("~/other"))
    assert "mirror.test" not in hosts(box)
    assert "--allow-host" in box.hutch("true").stderr


def test_a_mapped_file_shows_as_it_is(box):
    box.write("~/.npmrc", "registry=https://mirror.test/\n//mirror.test/:_authToken=SECRET\n")
    assert "SECRET" in box.inside("cat ~/.npmrc", "--map", "~/.npmrc").out


@pytest.mark.parametrize("text, words", [
    ("[registries.m]\nindex = 'https://mirror.test/'\noops\n", "config.toml:3: not valid toml"),
    ("[registries.m]\nindex = 'https://mirror.test/'\n".encode("utf-16"), "not UTF-8"),
    ("#" * 70000, "larger than 64 KiB"),
    ("[registries.m]\nindex = 'https://me:SECRET/x@mirror.test/'", "m/index is left out"),
], ids=["syntax", "utf-16", "huge", "url"])
def test_a_broken_file_is_named_and_the_command_still_runs(box, text, words):
    install(box, "cargo")
    box.write("~/.cargo/config.toml", text)
    result = box.inside("echo ran")
    assert result.out == "ran" and words in result.stderr and "SECRET" not in result.stderr
    assert "mirror.test" not in hosts(box)


def test_a_fifo_in_place_of_a_file_holds_nothing_up(box):
    os.mkfifo(box.mkdir("~/.pip") / "pip.conf")
    assert "pypi.org" in hosts(box)


def test_npms_own_default_is_allowed(box):
    default = box.run("npm", "config", "get", "registry").out
    assert urlsplit(default).hostname in {host.split(":")[0] for host in hosts(box)}


def test_planning_writes_nothing(box, asked):
    def files():
        return {path for folder in (box.home, box.path("/tmp")) for path in folder.rglob("*")}
    before = files()
    hosts(box)
    assert asked() == 1 and files() == before


def test_npm_is_asked_again_only_after_a_change(box, asked):
    def registry(**env):
        return box.inside("sed -n s/^registry=//p ~/.npmrc", env=env).out, asked()
    box.env["NPM_CONFIG_GLOBALCONFIG"] = box.write("~/global", "registry=https://one.test/\n")
    assert registry() == registry() == ("https://one.test/", 1)
    box.write("~/global", "registry=https://second.test/\n")
    assert registry() == registry() == ("https://second.test/", 2)
    box.write("~/.npmrc", "registry=https://three.test/\n")
    assert registry() == registry() == ("https://three.test/", 3)
    assert registry(npm_config_registry="https://four.test/") == ("https://four.test/", 4)
    box.write("~/bin/npm", box.read("~/bin/npm") + "# upgraded\n", 0o755)
    assert registry() == registry() == ("https://three.test/", 5)
    for memory in box.path("~/.local/state/hutch/toolchains").iterdir():
        memory.write_text("{broken")
    assert registry() == registry() == ("https://three.test/", 6)


def test_an_npm_registry_with_a_password(box):
    box.write("~/.npmrc", f"registry={URL}\n")
    assert box.inside("npm config get registry").out == "https://mirror.test/x/"
    assert "mirror.test" in hosts(box)
    assert box.outside("grep -r SECRET ~/.local ~/.cache").stdout == ""
