"""Real package managers and compilers, against mirrors that the user's configuration names."""
import os

import pytest

from harness.mirrors import crate_mirror, npm_files, pip_files, serving, zipped
from harness.toolchains import program


@pytest.mark.parametrize("where", ["public", "private", "localhost"])
def test_npm_install(box, internet, where):
    files, settings = {}, "audit=false\n"
    if where == "localhost":
        url, server = "http://localhost:4873", internet.http("127.0.0.1", serving(files), 4873)
    else:
        internet.host("mirror.test", "10.1.2.3" if where == "private" else None)
        url, server = "https://mirror.test", internet.https("mirror.test", serving(files))
        settings += f"cafile={box.write('~/company/ca.pem', internet.authority.certificate)}\n"
    files.update(npm_files(url))
    box.write("~/.npmrc", f"{settings}registry={url}/\n{url.split(':', 1)[1]}/:_authToken=SECRET\n")
    box.write("package.json", {"dependencies": {"greeting": "1.0.0"}})
    use = "npm install --fetch-retries=0 {} >&2 && node -p 'require(\"greeting\")'"

    assert box.inside(use.format(""), "--no-network").returncode != 0 and not server.requests
    assert box.inside(use.format("")).out == "hello from npm"
    assert not any(request.headers["Authorization"] for request in server.requests)
    again = "rm -r node_modules; " + use.format("--offline")
    assert box.inside(again, "--no-network").out == "hello from npm"
    assert not box.path("~/.npm").exists()


def test_pip_install(box, internet):
    server = internet.https("mirror.test", serving(pip_files()))
    box.write("~/ca.pem", internet.authority.certificate)
    box.write("~/.config/pip/pip.conf",
              "[global]\nindex-url = https://me:SECRET@mirror.test/simple\ncert = ~/ca.pem\n")
    script = "python3 -m venv .venv && .venv/bin/pip install -q greeting >&2 && " \
             ".venv/bin/python -c 'import greeting; print(greeting.TEXT)'"
    assert box.inside(script, timeout=300).out == "hello from pip"
    assert not any(request.headers["Authorization"] for request in server.requests)
    assert not box.path("~/.cache/pip").exists()


@pytest.fixture
def crates(box, internet):
    """A project that needs one crate, and a mirror of it."""
    crate_mirror(box, internet)
    box.write("~/.cargo/config.toml", "[source.crates-io]\nreplace-with = 'company'\n"
                                      "[source.company]\nregistry = 'https://mirror.test/index'\n")
    box.write("Cargo.toml", "[package]\nname='app'\nversion='0.1.0'\nedition='2021'\n"
                            "[dependencies]\ngreeting='1'\n")
    box.write("src/main.rs", 'fn main() { println!("{}", greeting::TEXT); }')


def test_cargo_build(box, crates):
    assert box.inside("cargo build && target/debug/app", timeout=300).out == "hello from cargo"
    offline = "rm -r target; cargo build --offline && target/debug/app"
    assert box.inside(offline, "--no-network", timeout=300).out == "hello from cargo"
    assert [path.name for path in box.path("~/.cargo").iterdir()] == ["config.toml"]


def test_what_is_installed_for_the_user_lasts_and_replaces_no_command(box):
    box.write("npm/package.json", {"name": "tool", "version": "1.0.0",
                                   "bin": {"by-npm": "run", "cat": "run"}})
    program(box, "npm/run", "echo npm")
    box.write("Cargo.toml", "[package]\nname='by-cargo'\nversion='0.1.0'\n")
    box.write("src/main.rs", 'fn main() { println!("cargo"); }')
    box.write("tool-1-py3-none-any.whl", zipped({
        "tool.py": "import mine\ndef main(): print(mine.TEXT)", "tool-1.dist-info/RECORD": "",
        "tool-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tool\nVersion: 1\n",
        "tool-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "tool-1.dist-info/entry_points.txt": "[console_scripts]\nby-pip = tool:main\n"}))
    box.write(box.outside("python3 -m site --user-site").out + "/mine.py", "TEXT = 'pip'")
    box.write("~/.config/pip/pip.conf", "[global]\nbreak-system-packages = true\n")
    use = "by-npm && by-pip && by-cargo && echo real | cat"
    script = "(npm install -g --offline ./npm && pip install --user --no-index *.whl && " \
             f"cargo install --offline --debug --path .) >&2 && {use}"
    for command in (script, use):
        assert box.inside(command, "--no-network").out.split() == ["npm", "pip", "cargo", "real"]
    assert box.inside(use, cwd=box.mkdir("~/other")).returncode == 127
    assert not list(box.path("~/.local").rglob("by-*")) and not box.path("~/.cargo").exists()

    elsewhere = box.mkdir("~/elsewhere")
    box.inside(f"rm -r ~/.cache/python && ln -s {elsewhere} ~/.cache/python").out
    result = box.inside("echo ran")
    assert result.out == "ran" and "will not find" in result.stderr and not os.listdir(elsewhere)


def test_what_the_host_built_with_the_users_flags_is_fresh_inside(box):
    box.write("~/.cargo/config.toml", "[alias]\nquick = 'build -v'\n"
              "[target.'cfg(unix)']\nrustflags = ['--cfg', 'mine']\n")
    box.write("Cargo.toml", "[package]\nname='app'\nversion='0.1.0'\n")
    box.write("src/main.rs", "#[cfg(mine)] fn main() {}")
    assert "Compiling app" in box.outside("cargo quick 2>&1").out
    assert "Fresh app" in box.inside("cargo quick 2>&1").out


def test_cargo_build_through_rustups_proxies(box, crates):
    box.write("~/.cargo/bin/rustup", '#!/bin/sh\nroot=${RUSTUP_HOME:-~/.rustup}\n'
              'exec "$root/toolchains/$(cat "$root/settings.toml")/bin/${0##*/}" "$@"\n',
              0o755)
    box.write("~/.rustup/settings.toml", "stable")
    for name in ("cargo", "rustc"):
        box.link(f"~/.cargo/bin/{name}", "rustup")
        box.write(f"~/.rustup/toolchains/stable/bin/{name}",
                  f'#!/bin/sh\necho {name} >> {box.project}/used\nexec /usr/bin/{name} "$@"', 0o755)
    box.env["PATH"] = f"{box.home}/.cargo/bin:{box.env['PATH']}"
    assert box.hutch("cargo", "run", timeout=300).out == "hello from cargo"
    assert set(box.read("used").split()) == {"cargo", "rustc"}


def test_maven_fetches_from_its_mirror(box, internet):
    parent = "<groupId>team</groupId><artifactId>parent</artifactId><version>1</version>"
    pom = "<project><modelVersion>4.0.0</modelVersion>{}<packaging>pom</packaging></project>"
    internet.http("127.0.0.1", serving({"/team/parent/1/parent-1.pom": pom.format(parent)}), 8081)
    box.write("~/.m2/settings.xml",
              "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf>"
              "<url>http://localhost:8081</url></mirror></mirrors></settings>")
    box.write("pom.xml", pom.format(f"<parent>{parent}</parent><artifactId>app</artifactId>"))
    script = "mvn -q validate >&2 && cat ~/.cache/maven/team/parent/1/parent-1.pom"
    assert box.inside(script, timeout=300).out == pom.format(parent)


def test_make(box):
    box.write("main.c", "int puts(const char *), other(void);\n"
                        'int main(void) { puts("hello from make"); return other(); }\n')
    box.write("other.c", "int other(void) { return 0; }\n")
    box.write("Makefile", "check: main\n\t./main\nmain: main.o other.o\n")
    assert box.hutch("make", "-s", "-j2").out == "hello from make"
    assert box.run("./main").out == "hello from make"


def test_a_java_http_client(box, internet):
    internet.https("api.test")
    box.write("Get.java", """
        import java.net.URI;
        import java.net.http.*;
        class Get {
            public static void main(String[] arguments) throws Exception {
                var request = HttpRequest.newBuilder(URI.create("https://api.test/")).build();
                System.out.println(HttpClient.newHttpClient()
                    .send(request, HttpResponse.BodyHandlers.ofString()).body());
            }
        }""")
    box.inside("javac Get.java && keytool -importcert -noprompt -storepass secret -keystore trust "
               f"-file {internet.ca_file}", timeout=300).out
    java = ["java", "-Djavax.net.ssl.trustStore=trust", "-Djavax.net.ssl.trustStorePassword=secret",
            "Get"]
    assert box.hutch("--allow-host", "api.test", *java).out == "hello from api.test"
    assert "ConnectException" in box.hutch(*java).stderr
