"""What only the real tools can show."""
import re
from urllib.parse import urlsplit

import pytest

import samples
from harness.mirrors import npm_files, serving
from harness.toolchains import hosts, on_path

STORE = "~/.local/share/pnpm/store"


@pytest.mark.parametrize("tools", ["classic", "modern"])
def test_pnpm_has_a_store_of_its_own_where_the_host_has_one(box, internet, tools):
    samples.pnpm(box, internet, tools)
    box.outside("pnpm install").out
    box.write(f"{STORE}/private", "SECRET")
    result = box.inside(f"pnpm store path; ls {STORE}")
    assert result.out.split()[0] == box.outside("pnpm store path").out
    assert "private" not in result.out and "hard links to pnpm's store" in result.stderr

    mend, = re.findall("`(.*)`", result.stderr)
    box.env["PNPM_HOME"] = box.path("~/.local/share/pnpm")
    on_path(box, "~/.local/share/pnpm", "~/.local/share/pnpm/bin")
    box.outside(f"{mend} && rm -r node_modules && pnpm install").out
    assert box.path("node_modules/greeting/index.js").stat().st_nlink == 1
    assert "private" not in box.inside(f"pnpm add second && ls {STORE}").out


@pytest.mark.parametrize("tools", ["classic", "modern"])
def test_pnpms_global_programs_run(box, internet, tools):
    samples.mount_tool(box, tools, "~/.npm-global")
    url = "http://localhost:4873"
    internet.http("127.0.0.1", serving(npm_files(url, bin="index.js")), 4873)
    box.write("~/.npmrc", f"registry={url}/\n")
    box.env["PNPM_HOME"] = box.path("~/.local/share/pnpm")
    on_path(box, "~/.local/share/pnpm", "~/.local/share/pnpm/bin")
    box.outside("pnpm add -g greeting && greeting", cwd="~").out
    assert box.inside("greeting && echo ran").out == "ran"


def test_pnpms_store_for_a_project_on_another_disk(box, internet):
    samples.pnpm(box, internet, "modern")
    project = box.mkdir("/tmp/disk/app")
    box.outside(f"cp package.json {project} && cd {project} && pnpm install").out
    inside = box.inside("pnpm add second >&2 && pnpm store path", cwd=project).out
    assert inside == box.outside("pnpm store path", cwd=project).out
    assert inside.startswith("/tmp/.pnpm-store")


@pytest.mark.parametrize("tools, setting",
                         [("classic", "registry"), ("modern", "npmRegistryServer")])
def test_yarns_own_registry_is_allowed_beside_a_mirror(box, tools, setting):
    samples.mount_tool(box, tools, "~/.npm-global")
    box.write("package.json", {"license": "MIT"})
    own = urlsplit(box.run("yarn", "config", "get", setting).out).hostname
    box.write("~/.npmrc", "registry=https://mirror.test/\n")
    assert {own, "mirror.test"} <= hosts(box)


def test_an_active_conda_environment_is_as_outside(box, internet):
    root = samples.install_conda(box)
    script = "python -c 'import ssl; print(len(ssl.create_default_context().get_ca_certs()))'; " \
             "echo $CONDA_PREFIX"
    count, prefix = box.inside(script).out.split()
    assert [count, prefix] == box.outside(script).out.split() and int(count) > 0

    shown = box.run("conda", "config", "--show", "channel_alias", "default_channels").out
    assert set(re.findall(r"https://([\w.]+)", shown)) <= hosts(box)

    samples.conda_channel(internet)
    box.write("~/.condarc", f"channels: [{samples.URL}/team]\nssl_verify: {internet.ca_file}\n")
    box.inside("conda install -y --no-deps --solver=classic greeting", timeout=600).out
    assert box.inside(f"sh {prefix}/bin/greeting.sh").out == "hello from conda"
    assert not (root / "bin/greeting.sh").exists()
