"""npm's registry and settings are learnt without waiting for npm."""
import os
import select
import shutil
from urllib.parse import urlsplit

import pytest

from harness.box import wait_for
from harness.disks import slow_to_open
from harness.mirrors import npm_files, serving
from harness.toolchains import hosts, install, on_path, program

REGISTRY = "sed -n s/^registry=//p ~/.npmrc"


@pytest.fixture
def npm(box):
    return shutil.which("npm", path=box.env["PATH"])


@pytest.fixture
def asked(box, npm):
    """Puts a wrapper before the real npm, and returns a count of its runs on the host."""
    log = box.write("/tmp/npm-runs")
    install(box, "npm", f'echo >> {log}; exec {npm} "$@"')
    return lambda: log.read_text().count("\n")


def remembered(box, text):
    memory = box.path("~/.local/state/hutch/toolchains/memory")
    return wait_for(lambda: memory.exists() and text.encode() in memory.read_bytes())


def own_npm(box, prefix):
    """An installation as npm lays it out, whose program only tells that it ran."""
    package = f"{prefix}/lib/node_modules/npm"
    box.write(f"{package}/node_modules/npm-registry-fetch/lib/default-opts.js",
              "module.exports = {\n  registry: 'https://default.test/',\n}\n")
    program(box, f"{package}/bin/npm-cli.js", "touch /tmp/ran")
    return box.link(f"{prefix}/bin/npm", "../lib/node_modules/npm/bin/npm-cli.js").parent


def test_npms_own_default_is_allowed(box):
    default = box.run("npm", "config", "get", "registry").out
    assert urlsplit(default).hostname in {host.split(":")[0] for host in hosts(box)}


def test_each_of_npms_files_is_read_in_its_order_and_npm_is_never_run(box):
    def allowed(**env):
        return {host for host in hosts(box, env=env) if host.endswith(".test")}
    on_path(box, own_npm(box, "~/node"))
    assert allowed() == {"default.test"}
    for name, file in [("own", "~/node/lib/node_modules/npm/npmrc"), ("global", "~/node/etc/npmrc"),
                       ("user", "~/.npmrc")]:
        box.write(file, f"registry=https://{name}.test/\n")
        assert allowed() == {f"{name}.test"}
    assert allowed(NPM_CONFIG_REGISTRY="https://variable.test/") == {"variable.test"}
    box.write("~/.npmrc", "prefix=~/elsewhere\n")
    box.write("~/elsewhere/etc/npmrc", "registry=https://${NAME}/\n")
    assert allowed(NAME="moved.test") == {"moved.test"}
    assert box.inside(f"sleep 0.1; {REGISTRY}", env={"NAME": "a.test"}).out == "https://a.test/"
    assert not box.path("/tmp/ran").exists()


def test_under_nvm_the_prefix_is_where_nvm_does_not_object_to_it(box, npm):
    on_path(box, own_npm(box, "~/.nvm/versions/node/v22"))
    script = f"{npm} prefix -g; (env; cat ~/.npmrc) | grep -ic '^[a-z_]*prefix='; true"
    assert box.inside(script).out.split() == [str(box.path("~/.cache/npm-global")), "0"]
    box.write(".nvmrc", "22")
    assert "npm-global" not in box.inside(script).out


def test_the_files_of_the_npm_behind_a_shim_are_read(box):
    own_npm(box, "~/.asdf/installs/nodejs/22")
    on_path(box, program(box, "~/.asdf/shims/npm").parent)
    assert "default.test" in hosts(box)
    box.write("~/.asdf/installs/nodejs/22/etc/npmrc", "registry=https://global.test/\n")
    assert box.inside(REGISTRY).out == "https://global.test/"


def test_the_first_launch_reaches_the_mirror_while_npm_has_not_answered(box, internet):
    internet.https("mirror.test")
    os.mkfifo(box.path("/tmp/never"))
    install(box, "npm", "read line < /tmp/never")
    box.write("~/.npmrc", "registry=https://mirror.test/\n")
    assert box.inside(f"curl -sS $({REGISTRY})", timeout=25).out == "hello from mirror.test"


def test_a_registry_that_only_a_wrapper_knows_works_in_that_launch(box, internet, npm):
    internet.https("wrapped.test")
    install(box, "npm", f'exec {npm} --registry=https://wrapped.test/ "$@"')
    closed = box.session("--no-network")
    remembered(box, "wrapped.test")
    assert closed.run("curl -s https://wrapped.test/ || echo closed").out == "closed"
    closed.end()
    shutil.rmtree(box.path("~/.local/state/hutch/toolchains"))
    session = box.session()
    remembered(box, "wrapped.test")
    assert session.run("curl -sS https://wrapped.test/").out == "hello from wrapped.test"
    session.end()
    assert "wrapped.test" in hosts(box)


def test_a_slow_disk_under_npms_answer_holds_nothing_up(box, internet):
    internet.https("wrapped.test")
    os.mkfifo(box.path("/tmp/answer"))
    install(box, "npm", "cat /tmp/answer")
    session = box.session()
    with slow_to_open(box.path("~/.local/state/hutch/toolchains")) as disk:
        box.path("/tmp/answer").write_text("registry=https://wrapped.test/\n")
        assert select.select([disk], [], [], 60)[0]
        assert session.run("curl -sS https://wrapped.test/").out == "hello from wrapped.test"
    remembered(box, "wrapped.test")


def test_planning_runs_nothing_and_writes_nothing(box, asked):
    def files():
        return {path for folder in (box.home, box.path("/tmp")) for path in folder.rglob("*")}
    before = files()
    hosts(box)
    assert asked() == 0 and files() == before


def test_a_wrapper_is_asked_again_only_after_a_change(box, asked):
    box.env["NPM_CONFIG_GLOBALCONFIG"] = box.path("~/global")
    for count, name in enumerate(["~/global", "~/global", "~/.npmrc"], 1):
        url = f"https://mirror{count}.test/"
        box.write(name, f"registry={url}\n")
        session = box.session()
        assert session.run(REGISTRY).out == url
        remembered(box, url)
        session.end()
        assert (box.inside(f"sleep 0.1; {REGISTRY}").out, asked()) == (url, count)


def test_an_npm_registry_with_a_password(box):
    box.write("~/.npmrc", "registry=https://me:SECRET@mirror.test/x/\n")
    assert box.inside("npm config get registry").out == "https://mirror.test/x/"
    assert "mirror.test" in hosts(box)
    assert box.outside("grep -r SECRET ~/.local ~/.cache").stdout == ""


def test_ignore_scripts_comes_along(box, internet):
    url = "http://localhost:4873"
    internet.http("127.0.0.1", serving(npm_files(url, scripts={"postinstall": "touch ran"})), 4873)
    box.write("package.json", {"dependencies": {"greeting": "1.0.0"}})
    script = "rm -rf node_modules; npm install --no-audit >&2 && ls node_modules/greeting"
    for setting, ran in [("", True), ("ignore-scripts=true", False)]:
        box.write("~/.npmrc", f"registry={url}/\n{setting}\n")
        assert ("ran" in box.inside(script).out.split()) == ran
