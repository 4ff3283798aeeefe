"""A sample project for each package manager.

Each function installs the tool as its own installer would, starts a mirror, names that in the
user's configuration, and returns a Sample.
"""
import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import machine
from harness.mirrors import crate_mirror, npm_files, pip_files, serving, tarball, zipped
from harness.servers import BUNDLE, Server
from harness.toolchains import on_path

TOOLS = machine.SOURCE / "build/toolchains"
URL = "https://mirror.test"


@dataclass
class Sample:
    mirror: Server
    script: str  # installs, builds and tests; the tests print "hello from"
    again: str = ""  # what the second side does before that


def mount_tool(box, source, target, programs="bin"):
    machine.bind(TOOLS / source, box.mkdir(target), write=False)
    on_path(box, box.path(target) / programs)


def node_project(box, internet):
    box.env["NODE_EXTRA_CA_CERTS"] = box.env["SSL_CERT_FILE"] = internet.ca_file
    box.write("~/.npmrc", f"registry={URL}/\n")
    box.write("package.json", {
        "name": "app", "version": "1.0.0", "license": "MIT", "dependencies": {"greeting": "1.0.0"},
        "scripts": {"build": "node -p \"require('greeting')\" > built", "test": "node test.js"}})
    box.write("test.js", "const built = require('fs').readFileSync('built', 'utf8').trim()\n"
                         "require('assert').equal(built, require('greeting'))\nconsole.log(built)")
    return internet.https("mirror.test", serving({**npm_files(URL), **npm_files(URL, "second")}))


def npm(box, internet):
    return Sample(node_project(box, internet), "npm install && npm run build && npm test",
                  "npm test && npm install second")


def pnpm(box, internet, tools):
    mount_tool(box, tools, "~/.npm-global")
    return Sample(node_project(box, internet), "pnpm install && pnpm run build && pnpm test",
                  "pnpm test && pnpm add second")


def yarn_1(box, internet):
    mount_tool(box, "classic", "~/.npm-global")
    box.write("~/.yarnrc", f'registry "{URL}"\n')
    return Sample(node_project(box, internet), "yarn install && yarn build && yarn test",
                  "yarn test && yarn add second")


def yarn_4(box, internet):
    mount_tool(box, "modern", "~/.npm-global")
    box.write("~/.yarnrc.yml", f"npmRegistryServer: {URL}\nenableTelemetry: false\n")
    return Sample(node_project(box, internet), "yarn install && yarn build && yarn test",
                  "yarn add second")


def python_tests(box):
    box.write("test_app.py", "import unittest\nimport greeting\n"
                             "class Test(unittest.TestCase):\n"
                             "    def test(self):\n        print(greeting.TEXT)\n")
    return "python -m compileall -q test_app.py && python -m unittest"


def pip(box, internet):
    box.write("~/.config/pip/pip.conf", f"[global]\nindex-url = {URL}/simple\ncert = {BUNDLE}\n")
    box.write("requirements.txt", "greeting==1.0\n")
    return Sample(internet.https("mirror.test", serving(pip_files())),
                  "{ test -d .venv || python3 -m venv .venv; } && . .venv/bin/activate && "
                  f"pip install -r requirements.txt && {python_tests(box)}",
                  ".venv/bin/pip install --force-reinstall greeting")


def uv(box, internet):
    on_path(box, Path(shutil.copy(TOOLS / "others/bin/uv", box.mkdir("~/.local/bin"))).parent)
    box.env["SSL_CERT_FILE"] = internet.ca_file
    box.write("~/.config/uv/uv.toml", f"[[index]]\nurl = '{URL}/simple'\ndefault = true\n")
    box.write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\n"
                                "requires-python = '>=3.8'\ndependencies = ['greeting']\n")
    return Sample(internet.https("mirror.test", serving(pip_files())),
                  f"uv sync && uv run sh -c '{python_tests(box)}'", "uv sync --locked --reinstall")


def install_conda(box):
    """Makes ~/miniforge3 the user's own and writable, and activates it."""
    root = box.mkdir("~/miniforge3")
    machine.bind(TOOLS / "conda", root, write=False)
    machine.overlay(root)
    for folder in (root, root / "bin", root / "conda-meta", root / "conda-meta/history"):
        os.chown(folder, machine.UID, machine.UID)
    activate = f". {root}/etc/profile.d/conda.sh && conda activate && env -0"
    shown = box.run("bash", "-c", activate).out
    box.env = dict(entry.split("=", 1) for entry in shown.split("\0") if entry)
    return root


def conda_channel(internet):
    index = {"name": "greeting", "version": "1.0", "build": "0", "build_number": 0, "depends": [],
             "noarch": "generic", "subdir": "noarch"}
    name = "greeting-1.0-0.tar.bz2"
    package = tarball({"info/index.json": json.dumps(index), "info/files": "bin/greeting.sh\n",
                       "bin/greeting.sh": "echo hello from conda\n"}, "w:bz2")
    record = {**index, "size": len(package), "md5": hashlib.md5(package).hexdigest(),
              "sha256": hashlib.sha256(package).hexdigest()}
    return internet.https("mirror.test", serving({
        "/team/noarch/repodata.json": json.dumps({"packages": {name: record}}),
        f"/team/noarch/{name}": package}))


def conda(box, internet):
    install_conda(box)
    box.write("~/.condarc", f"channels: [{URL}/team]\nssl_verify: {internet.ca_file}\n")
    box.write("environment.yml", "dependencies: [greeting]\n")
    return Sample(conda_channel(internet),
                  "conda env update -p ./env -f environment.yml && "
                  "cp env/bin/greeting.sh built.sh && conda run -p ./env sh built.sh",
                  "conda install -y -p ./env --force-reinstall greeting")


def cargo(box, internet):
    box.write("~/.cargo/config.toml", "[source.crates-io]\nreplace-with = 'company'\n"
                                      f"[source.company]\nregistry = '{URL}/index'\n")
    box.write("Cargo.toml", "[package]\nname='app'\nversion='0.1.0'\nedition='2021'\n"
                            "[dependencies]\ngreeting='1'\n")
    box.write("src/main.rs", 'fn main() { println!("{}", greeting::TEXT); }\n'
                             "#[test] fn greets() { main() }")
    return Sample(crate_mirror(box, internet), "cargo build && cargo test -- --nocapture")


def go(box, internet):
    mount_tool(box, "others/go", "~/sdk/go")
    warm = f"mkdir -p ~/.cache && cp -r {TOOLS}/go-cache ~/.cache/go-build"
    assert box.outside(warm).out == box.inside(warm, "--map", TOOLS).out == ""
    module, text = "example.test/greeting", "module example.test/greeting\n"
    box.write("~/.config/go/env", f"GOPROXY={URL}\nGONOSUMDB=example.test\nCGO_ENABLED=0\n")
    box.write("go.mod", f"module app\n\ngo 1.21\n\nrequire {module} v1.0.0\n")
    box.write("main.go",
              f'package main\nimport "{module}"\nfunc main() {{ println(greeting.Text) }}')
    box.write("main_test.go", 'package main\nimport "testing"\nfunc TestIt(*testing.T) { main() }')
    source = 'package greeting\nconst Text = "hello from go"\n'
    files = {
        f"/{module}/@v/v1.0.0.info": '{"Version": "v1.0.0"}', f"/{module}/@v/v1.0.0.mod": text,
        f"/{module}/@v/v1.0.0.zip": zipped({f"{module}@v1.0.0/go.mod": text,
                                            f"{module}@v1.0.0/greeting.go": source})}
    return Sample(internet.https("mirror.test", serving(files)),
                  "go mod tidy && go build && go test -v -vet=off")


def newest(folder):
    return max(os.listdir(folder), key=lambda version: [int(part) for part in version.split(".")])


def maven(box, internet):
    """The mirror is the distribution's own repository of plugins."""
    repository = Path("/usr/share/maven-repo")

    def answer(request):
        path = repository / request.path[1:].removesuffix(".sha1")
        if not path.is_file():
            return 404, ""
        data = path.read_bytes()
        return hashlib.sha1(data).hexdigest() if request.path.endswith(".sha1") else data

    plugins = "".join(
        f"<plugin><artifactId>{name}</artifactId><version>"
        f"{newest(repository / 'org/apache/maven/plugins' / name)}</version></plugin>"
        for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"))
    box.write("~/.m2/settings.xml", "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf>"
                                    "<url>http://localhost:8081</url></mirror></mirrors>"
                                    "</settings>")
    box.write(".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    box.write("pom.xml", f"""<project><modelVersion>4.0.0</modelVersion>
        <groupId>team</groupId><artifactId>app</artifactId><version>1</version>
        <properties><forkCount>0</forkCount><maven.compiler.source>11</maven.compiler.source>
          <maven.compiler.target>11</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
          <version>4.x</version><scope>test</scope></dependency></dependencies>
        <build><plugins>{plugins}</plugins></build></project>""")
    box.write("src/main/java/App.java", 'class App { static String text = "hello from maven"; }')
    box.write("src/test/java/AppTest.java",
              "public class AppTest { @org.junit.Test "
              "public void greets() { System.out.println(App.text); } }")
    return Sample(internet.http("127.0.0.1", answer, 8081), "mvn -B test", "touch src/*/java/*")


def dotnet(box, internet):
    """The package brings a source file, and the program is its own test."""
    mount_tool(box, "others/lib/dotnet", "~/dotnet", ".")
    box.env.update(DOTNET_ROOT=box.path("~/dotnet"), DOTNET_CLI_TELEMETRY_OPTOUT=1,
                   DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1)
    box.write("~/.nuget/NuGet/NuGet.Config", "\ufeff<configuration><packageSources><clear/>"
              f'<add key="m" value="{URL}/index.json"/></packageSources></configuration>')
    box.write("app.csproj", """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
        <OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup>
        <ItemGroup><PackageReference Include="greeting" Version="1.0.0"/></ItemGroup></Project>""")
    box.write("Program.cs", "System.Console.WriteLine(Greeting.Text);")
    package = zipped({
        "greeting.nuspec": "<package><metadata><id>greeting</id><version>1.0.0</version>"
                           "<authors>a</authors><description>d</description></metadata></package>",
        "build/greeting.targets": '<Project><ItemGroup><Compile Include="'
                                  '$(MSBuildThisFileDirectory)Greeting.cs"/></ItemGroup></Project>',
        "build/Greeting.cs":
            'static class Greeting { public const string Text = "hello from .NET"; }'})
    return Sample(internet.https("mirror.test", serving({
        "/index.json": json.dumps({"version": "3.0.0", "resources": [
            {"@id": f"{URL}/flat/", "@type": "PackageBaseAddress/3.0.0"}]}),
        "/flat/greeting/index.json": '{"versions": ["1.0.0"]}',
        "/flat/greeting/1.0.0/greeting.1.0.0.nupkg": package})),
        "dotnet build --disable-build-servers && dotnet run --no-build", "touch Program.cs")


def composer(box, internet):
    release = {"name": "team/greeting", "version": "1.0.0", "autoload": {"files": ["text.php"]},
               "dist": {"type": "zip", "url": f"{URL}/greeting.zip"}}
    box.write("~/.config/composer/config.json", {
        "repositories": {"team": {"type": "composer", "url": URL}, "packagist.org": False},
        "config": {"cafile": str(internet.ca_file)}})
    box.write("composer.json", {
        "name": "team/app", "require": {"team/greeting": "1.0.0"},
        "scripts": {"test": "php -r 'require \"vendor/autoload.php\"; echo TEXT;'"}})
    return Sample(internet.https("mirror.test", serving({
        "/packages.json": json.dumps({"packages": {"team/greeting": {"1.0.0": release}}}),
        "/greeting.zip": zipped({"a/text.php": "<?php const TEXT = 'hello from php';"})})),
        "composer install && composer dump-autoload -o && composer test",
        "composer reinstall team/greeting")


ALL = {"npm": npm, "pnpm-10": partial(pnpm, tools="classic"),
       "pnpm-12": partial(pnpm, tools="modern"), "yarn-1": yarn_1, "yarn-4": yarn_4, "pip": pip,
       "uv": uv, "conda": conda, "cargo": cargo, "go": go, "maven": maven, "dotnet": dotnet,
       "composer": composer}
