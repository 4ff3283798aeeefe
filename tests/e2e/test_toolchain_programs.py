"""The programs on the user's PATH run inside, and their caches are the sandbox's own."""
import pytest

from harness.toolchains import on_path, program, unreadable

TABLE = "~/.config/hutch/toolchains/table.json"


# The folder on PATH, a file that its programs need, and a credential file nearby.
LAYOUTS = {
    "cargo": (".cargo/bin", ".cargo/bin/data", ".cargo/credentials.toml"),
    "nvm": (".nvm/versions/node/v22/bin", ".nvm/versions/node/v20/lib/data",
            ".nvm/versions/node/v22/etc/npmrc"),
    "volta": (".volta/bin", ".volta/tools/image/node/22/data", ".volta/hooks.json"),
    "bun": (".bun/bin", ".bun/install/global/node_modules/data", ".bun/install/cache/private"),
    "deno": (".deno/bin", ".deno/bin/data", ".deno/tokens"),
    "pyenv": (".pyenv/shims", ".pyenv/libexec/data", ".pyenv/versions/3.12/pip.conf"),
    "go": ("go/bin", "go/bin/data", "go/src/private/main.go"),
    "sdkman": (".sdkman/candidates/java/current/bin", ".sdkman/candidates/java/21/data",
               ".sdkman/etc/config"),
    "rbenv": (".rbenv/shims", ".rbenv/versions/3.3/lib/data", ".rbenv/vars"),
    "asdf": (".asdf/shims", ".tool-versions", ".asdf/installs/nodejs/22/etc/npmrc"),
    "mise": (".local/share/mise/shims", ".local/share/mise/installs/jq/1/data",
             ".local/share/mise/installs/node/22/etc/npmrc"),
    "homebrew": ("../linuxbrew/.linuxbrew/bin", "../linuxbrew/.linuxbrew/Cellar/jq/1/data",
                 "../linuxbrew/.linuxbrew/var/postgres/table"),
    "local": (".local/bin", ".local/lib/python3.12/data", ".local/share/keyrings/login"),
    "bin": ("bin", "bin/data", "lib/notes"),
    "any prefix": ("my tools/x 1/bin", "my tools/x 1/share/data", "my tools/x 1/.env"),
    "conda": ("miniforge3/envs/a/bin", "miniforge3/envs/b/ssl/data", "miniforge3/.condarc"),
    "dotnet": (".dotnet", ".dotnet/sdk/8/data", ".dotnet/corefx/cryptography/key"),
    "composer": (".config/composer/vendor/bin", ".config/composer/vendor/a/data",
                 ".config/composer/auth.json"),
    "pnpm": (".local/share/pnpm", ".local/share/pnpm/global/5/data", ".local/share/pnpm/store/x"),
    "elan": (".elan/bin", ".elan/toolchains/4/data", ".elan-notes"),
    "plenv": (".plenv/shims", ".plenv/versions/5/data", ".pause"),
    "tfenv": (".tfenv/bin", ".tfenv/versions/1/data", ".terraformrc"),
    "go sdk": ("sdk/go/bin", "sdk/go/pkg/tool/data", "sdk/private"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_toolchain_runs_unchangeable_and_without_its_credentials(box, layout):
    folder, needed, secret = (box.path(f"~/{name}").resolve() for name in LAYOUTS[layout])
    program(box, folder / "tool", f"cat '{box.write(needed, 'works')}'")
    box.write(secret, "SECRET")
    on_path(box, folder)
    assert box.inside("tool").out == "works"
    assert box.inside("tool", "--no-toolchains").returncode == 127
    unreadable(box, secret)
    change = f"echo changed > '{needed}'; touch '{folder}/new'"
    assert box.inside(f"{change}; echo ran").out == "ran"
    assert box.outside("tool").out == "works" and not (folder / "new").exists()
    assert box.outside(f"{change}; tool").out == "changed"


def test_fnm_is_reached_through_its_link_for_this_shell(box):
    version = "~/.local/share/fnm/node-versions/v22/installation"
    program(box, f"{version}/lib/tool.js", "echo works")
    box.link(f"{version}/bin/tool", "../lib/tool.js")
    alias = box.link("~/.local/share/fnm/aliases/default", box.path(version))
    on_path(box, box.link(box.env["XDG_RUNTIME_DIR"] + "/fnm_multishells/1_2", alias) / "bin")
    assert box.inside("tool").out == "works"


@pytest.mark.parametrize("venv", [".local/share/pipx/venvs/tool", ".local/pipx/venvs/tool",
                                  ".local/share/uv/tools/tool", "elsewhere/venv"])
def test_a_link_brings_its_virtual_environment(box, venv):
    venv = box.path(f"~/{venv}")
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", venv).out
    box.write(next(venv.glob("lib/*/site-packages")) / "only_here.py", "print('works')")
    script = box.write(venv / "bin/tool", f"#!{venv}/bin/python\nimport only_here", 0o755)
    on_path(box, box.link("~/.local/bin/tool", script).parent)
    box.write("~/.local/share/uv/credentials/credentials.toml", "SECRET")
    assert box.inside("tool").out == "works"
    unreadable(box, "~/.local/share/uv/credentials/credentials.toml")


def test_only_links_to_programs_are_followed(box):
    box.link("~/bin/tool", "../dotfiles/tool")
    program(box, "~/dotfiles/tool", "echo works")
    box.write("~/dotfiles/netrc", "SECRET")
    box.link("~/bin/key", box.write("~/keys/key", "SECRET"))
    for name, target in {"folder": "../keys", "dangling": "../gone", "loop": "./loop"}.items():
        box.link(f"~/bin/{name}", target)
    on_path(box, "~/bin")
    assert box.inside("tool").out == "works"
    unreadable(box, "~/dotfiles/netrc", "~/bin/key", "~/bin/folder/key")


def test_a_root_may_be_a_link_or_be_moved_by_its_variable(box):
    program(box, "/srv/tools/cargo/bin/one", "echo one")
    box.write("/srv/tools/cargo/credentials.toml", "SECRET")
    box.link("~/.cargo", "/srv/tools/cargo")
    program(box, "/srv/tools/pyenv/shims/two", 'cat "$PYENV_ROOT/version"')
    box.env["PYENV_ROOT"] = box.write("/srv/tools/pyenv/version", "two").parent
    on_path(box, "~/.cargo/bin", "/srv/tools/pyenv/shims")
    assert box.inside("one; two").out == "one\ntwo"
    unreadable(box, "~/.cargo/credentials.toml", "/srv/tools/cargo/credentials.toml")


def test_a_home_that_is_reached_through_a_link(box):
    program(box, "~/.cargo/bin/tool", "echo works")
    box.env["HOME"] = box.link("/home/alias", box.home)
    on_path(box, "/home/alias/.cargo/bin")
    assert box.inside("tool").out == "works"


@pytest.mark.parametrize("folder", ["~", "~/.cargo", "~/.local/share", "/home"])
def test_a_broad_folder_on_path_stays_hidden(box, folder):
    secrets = [box.write(name, "SECRET") for name in ("~/.cargo/credentials", "~/.local/share/x")]
    on_path(box, folder)
    unreadable(box, *secrets)


def test_a_variable_that_names_a_broad_folder_does_not_show_it(box):
    on_path(box, program(box, "~/.local/bin/gem", "echo works").parent)
    box.env["GEM_HOME"] = box.path("~/.local")
    assert box.inside("gem").out == "works"
    unreadable(box, box.write("~/.local/share/keyrings/login", "SECRET"))


def test_links_in_the_project_lead_nowhere(box):
    secret = program(box, "~/private/script", "SECRET")
    box.link("tools", secret.parent)
    box.link("bin/script", secret)
    box.link("~/bin/through", box.path("bin/script"))
    box.env["PYENV_ROOT"] = box.path("tools")
    on_path(box, "tools", "bin", "~/bin", box.link("~/shortcut", box.project) / "tools")
    unreadable(box, secret)


def test_a_folder_that_the_organisation_forbids_is_left_out(box):
    on_path(box, program(box, "~/bin/one", "echo one").parent,
            program(box, "~/other/two", "echo two").parent)
    box.organisation({"never-map": ["~/bin"]})
    assert box.inside("one; two").out == "two"


def test_mise_gets_its_shims_and_tools_but_not_its_variables(box):
    on_path(box, program(box, "~/.local/bin/mise", "echo mise").parent)
    program(box, "~/.local/share/mise/shims/tool",
            'echo "$MISE_TRUSTED_CONFIG_PATHS"; cat ~/.config/mise/config.toml')
    box.write("~/.config/mise/config.toml", "[env]\nTOKEN = 'SECRET'\n[tools]\nnode = '22'\n")
    assert box.inside("tool").out == f'{box.project}\n["tools"]\n"node" = "22"'
    on_path(box, "~/.local/share/mise/shims")
    assert box.inside("tool", "--no-mise").returncode == 127


def test_caches_last_and_belong_to_one_project(box):
    box.write("~/.cache/pip/host", "SECRET")
    box.inside("mkdir ~/.cache/pip && echo kept > ~/.cache/pip/entry").out
    assert box.inside("cat ~/.cache/pip/*").out == "kept"
    assert [path.name for path in box.path("~/.cache/pip").iterdir()] == ["host"]
    deep = "~/" + "/".join(["long" * 50] * 3)
    for other in ("~/other/project", "below", "~/project+below", deep):
        assert box.inside("ls -A ~/.cache; touch ~/.cache/mine", cwd=box.mkdir(other)).out == ""
        assert box.inside("ls ~/.cache", cwd=other).out == "mine"
    assert box.inside("ls ~/.cache").out == "pip"
    assert box.inside("ls ~/.cache/pip || echo none", "--no-toolchains").out == "none"


def test_the_users_own_map_of_the_cache_wins(box):
    box.write("~/.cache/pip/host", "from the host")
    assert box.inside("cat ~/.cache/pip/host", "--map", "~/.cache/pip").out == "from the host"
    assert box.inside("cat ~/.cache/pip/host", "--rw-map", "~/.cache").out == "from the host"


def test_the_cache_is_writable_in_a_read_only_view_of_home(box):
    box.inside("echo kept > ~/.cache/entry").out
    for options in (["--no-private-home"], ["--map", "~"]):
        assert box.inside("touch ~/.cache/entry && cat ~/.cache/entry", *options).out == "kept"


def test_a_cache_that_cannot_be_made_does_not_stop_the_launch(box):
    box.mkdir("~/.cache").chmod(0o500)
    assert box.inside("echo ran").out == "ran"


def test_lockdown_grants_nothing(box):
    on_path(box, program(box, "~/bin/tool", "echo works").parent)
    assert box.inside("tool").out == "works"
    assert box.inside("tool", "--lockdown").returncode == 127


def test_the_users_table_adds_and_replaces_toolchains(box, internet):
    internet.https("packages.zig.test")
    program(box, "~/.zvm/bin/zig", 'cat "$ZVM/0.14/std"; curl -sS https://packages.zig.test')
    box.write("~/.zvm/0.14/std", "std, ")
    on_path(box, "~/.zvm/bin")
    box.write(TABLE, {"version": 1, "hosts": [], "toolchains": {"pip": {}, "zvm": {
        "roots": "~/.zvm", "set": {"ZVM": "$ROOT"}, "hosts": ["packages.zig.test"]}}})
    assert box.inside("zig").out == "std, hello from packages.zig.test"
    assert not {"github.com", "pypi.org"} & {rule["host"] for rule in box.plan("true")["rules"]}


def test_the_users_table_grants_nothing_that_the_organisation_forbids(box):
    on_path(box, program(box, "~/bin/tool", "cat ~/papers/a; echo $TOKEN ran").parent)
    box.write("~/papers/a", "paper ")
    box.env["TOKEN"] = "token"
    box.write(TABLE, {"version": 1, "hosts": ["one.test"], "toolchains": {"x": {
        "programs": "tool", "also": "~/papers", "variables": "TOKEN", "hosts": "two.test"}}})

    def granted():
        rules = {rule["host"] for rule in box.plan("true")["rules"]}
        return box.inside("tool").out, rules & {"one.test", "two.test", "pypi.org"}
    assert granted() == ("paper token ran", {"one.test", "two.test", "pypi.org"})
    box.organisation({"forbid": ["map", "env", "allow-host"]})
    assert granted() == ("ran", {"pypi.org"})


def test_a_table_of_the_first_release_keeps_working(box):
    box.write(TABLE, box.read("/srv/source/tests/e2e/stored/toolchains/0.1.0/table.json"))
    on_path(box, program(box, "~/.cargo/bin/cargo", "echo $CARGO_HOME").parent)
    box.write("~/.npmrc", "registry=https://me:SECRET@mirror.test/")
    box.write("~/.m2/settings.xml", "<settings><mirrors><mirror><url a='b'>https://m.test/</url>"
                                    "</mirror></mirrors></settings>")
    inside = box.inside("cargo; cat ~/.npmrc ~/.m2/settings.xml").out
    for text in (f"{box.home}/.cache/cargo", "registry=https://mirror.test/",
                 "<url>https://m.test/</url>", "<localRepository>${user.home}/.cache/maven<"):
        assert text in inside


@pytest.mark.parametrize("text, words", [
    ('{"toolchains": {}}', '"version": 1'),
    ('{"version": 1,\n "toolchains": {"x": {"rots": []}}}', 'table.json:2:23: "rots" is an'),
    ('{"version": 1, "toolchains": {"x": {"roots": [1]}}}', "takes a list of strings"),
    ('{"version": 1, "toolchains": {"x": true}}', "takes an object"),
    ('{"version": 1, "toolchains": {"x": {"format": "csv"}}}', "one of env"),
    ('{"version": 1', "table.json:1:"),
])
def test_a_mistake_in_the_users_table_is_named(box, text, words):
    box.write(TABLE, text)
    box.hutch("true").refused(words)


def test_the_shipped_table_passes_the_checks_of_a_users(box):
    before = box.plan("true")
    box.write(TABLE, box.read("/srv/source/plugins/toolchains/table.json"))
    assert box.plan("true") == before
