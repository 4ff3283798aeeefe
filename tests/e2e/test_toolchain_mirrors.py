"""Which registries are allowed, and what of the user's configuration is repeated inside."""
import os
import re

import pytest

from harness.box import wait_for
from harness.toolchains import hosts, install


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
           "proxy.golang.org storage.googleapis.com"),
    "npm": ("npm", "~/.npmrc", f"@team:registry={URL}\n//mirror.test/:_authToken=SECRET\n", None,
            None),
    "bun": ("bun", "~/.bunfig.toml",
            f"[install]\nregistry = {{ url = '{URL}', token = 'SECRET' }}\n", None, None),
    "maven": ("java", "~/.m2/settings.xml",
              "<settings>\n<servers><server><password>SECRET</password></server></servers>\n"
              f"<mirrors><mirror><url>{URL}</url></mirror></mirrors>\n</settings>\n", None, None),
    "yarn": ("yarn", "~/.yarnrc", f'registry "{URL}"\n"//mirror.test/:_authToken" SECRET\n', None,
             None),
    "yarn 4": ("yarn", "~/.yarnrc.yml", f"npmScopes:\n  a:\n    npmRegistryServer: {URL}\n"
               "    npmAuthToken: SECRET\n", None, None),
    "conda": ("conda", "~/.condarc", "channels:\n  - https://mirror.test/t/SECRET/x/\n", None,
              None),
    "nuget": ("dotnet", "~/.nuget/NuGet/NuGet.Config",
              f'<configuration><packageSources><clear/><add key="m" value="{URL}"/>'
              '</packageSources>\n'
              '<config><add key="http_proxy.password" value="SECRET"/></config></configuration>',
              None, "api.nuget.org globalcdn.nuget.org"),
    "composer": ("composer", "~/.config/composer/config.json",
                 f'{{"repositories": [{{"type": "composer", "url": "{URL}"}}],\n'
                 '"config": {"bearer": {"mirror.test": "SECRET"}}}', None, None),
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
        assert hosts(box) == before - set((replaced or "").split()) | {"mirror.test"}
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


def test_a_broken_file_of_each_library_is_named_with_its_line(box):
    install(box, "gem")
    box.write("~/.gemrc", ":sources:\n- [SECRET\n")
    box.write("~/.m2/settings.xml", "<settings>\n<a>SECRET</b>")
    result = box.inside("echo ran")
    assert result.out == "ran" and "SECRET" not in result.stderr
    assert ".gemrc:3: not valid yaml" in result.stderr
    assert "settings.xml:2: not valid xml" in result.stderr


def test_a_library_is_loaded_only_for_a_file_of_its_format(box):
    def loaded():
        trace = box.run("strace", "-etrace=openat", "hutch", "--dry-run", "true",
                        env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert trace.out
        return set(re.findall(r"/lib(tomlplusplus|yaml|expat)", trace.stderr))
    install(box, "gem")
    assert loaded() == set()
    box.write("~/.cargo/config.toml", "[registries.m]\nindex = 'https://one.test/'\n")
    box.write("~/.gemrc", ":sources: []")
    box.write("~/.m2/settings.xml", "<settings/>")
    assert loaded() == {"tomlplusplus", "yaml", "expat"}
    box.hutch("true").out
    assert "tomlplusplus" not in loaded() and "one.test" in hosts(box)
    box.write("~/.cargo/config.toml", "[registries.m]\nindex = 'https://two.test/'\n")
    assert hosts(box) & {"one.test", "two.test"} == {"two.test"}


def test_a_new_program_is_found_in_a_folder_that_was_remembered(box):
    install(box, "other")
    memory = box.path("~/.local/state/hutch/toolchains/memory")
    inode = f" {box.path('~/bin').stat().st_ino:x} ".encode()
    wait_for(lambda: box.hutch("true").out or inode in memory.read_bytes())
    assert "jsr.io" not in hosts(box)
    install(box, "deno")
    assert "jsr.io" in hosts(box)
    memory.write_bytes(memory.read_bytes()[:40])
    assert "jsr.io" in hosts(box)


@pytest.mark.parametrize("program, names", [
    ("composer", "repo.packagist.org codeload.github.com"),
    ("dotnet", "api.nuget.org globalcdn.nuget.org"),
    ("npm", "nodejs.org"),
    ("go", "proxy.golang.org storage.googleapis.com"),
    ("java", "services.gradle.org github.com release-assets.githubusercontent.com"),
])
def test_a_download_is_followed_to_each_host_that_it_is_sent_to(box, internet, program, names):
    install(box, program)
    first, *others = names.split()
    for name, following in zip([first, *others], [*others, None]):
        internet.https(name, lambda _, to=following:
                       (302, "", {"Location": f"https://{to}/"}) if to else "the file")
    download = f"curl -sL https://{first}/; echo"
    assert box.inside(download).out == "the file"
    assert box.inside(download, "--no-toolchains").out == ""


# The program, its file, and a setting that only tightens, as the user writes it and as inside.
TIGHTENING = [
    ("npm", "~/.npmrc", "min-release-age=7\nminimum-release-age-exclude[]=a", None),
    ("pnpm", "~/.config/pnpm/rc", "minimum-release-age=1440", None),
    ("pnpm", "~/.config/pnpm/config.yaml", "minimumReleaseAge: 1440", None),
    ("yarn", "~/.yarnrc", '"--install.ignore-scripts" true', None),
    ("yarn", "~/.yarnrc.yml", "enableScripts: false", None),
    ("bun", "~/.bunfig.toml", "install.minimumReleaseAge = 60", '"minimumReleaseAge" = 60'),
    ("pip", "~/.config/pip/pip.conf", "[install]\nrequire-hashes=true", None),
    ("uv", "~/.config/uv/uv.toml", "exclude-newer = '7 days'", '"exclude-newer" = "7 days"'),
    ("go", "~/.config/go/env", "GOFLAGS=-mod=readonly", None),
]


def test_settings_that_only_tighten_come_along(box):
    for program, name, text, _ in TIGHTENING:
        install(box, program)
        box.write(name, text + "\n")
    session = box.session(env={"PIP_REQUIRE_HASHES": "1", "NPM_CONFIG_IGNORE_SCRIPTS": "true"})
    for _, name, text, inside in TIGHTENING:
        assert (inside or text) in session.run(f"cat {name}").out
    assert session.run("echo $PIP_REQUIRE_HASHES $NPM_CONFIG_IGNORE_SCRIPTS").out == "1 true"
    session.end()


def test_a_mirror_may_be_a_folder(box):
    install(box, "go")
    box.write("~/wheels/a.whl", "wheel ")
    box.write("/srv/modules/list", "module")
    box.write("~/private", "SECRET")
    box.write("~/.config/pip/pip.conf", f"[global]\nfind-links = ~/wheels file://{box.home}\n")
    script = "cat ~/wheels/a.whl /srv/modules/list ~/private; :"
    assert box.inside(script, env={"GOPROXY": "file:///srv/modules,off"}).out == "wheel module"
