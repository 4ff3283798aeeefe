"""Under --seal a mirror's login works inside, and only a placeholder is there."""
import base64

import pytest

from harness.mirrors import npm_files, serving
from harness.toolchains import install


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("lines, header", [
    (["_authToken=SECRET"], "Bearer SECRET"),
    (["_authToken=${TOKEN}"], "Bearer SECRET"),
    ([f"_auth={encoded('me:SECRET')}"], f"Basic {encoded('me:SECRET')}"),
    (["username=me", f"_password={encoded('SECRET')}"], f"Basic {encoded('me:SECRET')}"),
], ids=["token", "variable", "pair", "password"])
def test_npm_logs_in_to_its_mirror(box, internet, lines, header):
    files = serving(npm_files("https://mirror.test"))
    internet.https("mirror.test", lambda request: files(request)
                   if request.headers["Authorization"] == header else (401, "{}"))
    box.env["TOKEN"] = "SECRET"
    box.write("~/.npmrc", "registry=https://mirror.test/\n//other.test/:_authToken=OTHER\n"
              f"cafile={internet.ca_file}\n"
              + "".join(f"//mirror.test/:{line}\n" for line in lines))
    inside = box.inside("npm view greeting version && cat ~/.npmrc", "--seal").out
    assert inside.startswith("1.0.0") and "other.test" not in inside
    assert not any(word in inside for word in ("SECRET", encoded("SECRET"), encoded("me:SECRET")))


# The program, its files, and a command that prints the login as it is inside.
LOGINS = {
    "pip": ("pip", {"~/.config/pip/pip.conf":
                    "[global]\nindex-url=https://me:SEC%52ET@mirror.test/"},
            r"sed -n 's/.*me:\(.*\)@.*/\1/p' ~/.config/pip/pip.conf"),
    "cargo": ("cargo", {"~/.cargo/config.toml":
                        "registries.m.index = 'sparse+https://mirror.test/'",
                        "~/.cargo/credentials.toml": "registries.m.token = 'SECRET'"},
              r"""sed -n 's/.*"token" = "\([^"]*\).*/\1/p' /.cargo/config.toml"""),
    "maven": ("java", {"~/.m2/settings.xml": """<settings><servers>
                <server><id>x</id><username>me</username><password>OTHER</password></server>
                <server><id>m</id><username>me</username><password>SECRET</password></server>
                </servers><mirrors><mirror><id>m</id><url>https://mirror.test/</url></mirror>
                </mirrors></settings>"""},
              r"sed -n 's/<password>\(.*\)<.*/\1/p' ~/.m2/settings.xml"),
    "nuget": ("dotnet", {"~/.nuget/NuGet/NuGet.Config": """<configuration>
                <packageSources><add key="m" value="https://mirror.test/"/></packageSources>
                <packageSourceCredentials><m><add key="ClearTextPassword" value="SECRET"/></m>
                </packageSourceCredentials></configuration>"""},
              r"""sed -n 's/.*Password" value="\([^"]*\).*/\1/p' ~/.nuget/NuGet/NuGet.Config"""),
}


@pytest.mark.parametrize("tool", LOGINS)
def test_a_mirrors_login_is_swapped_on_the_way_out(box, internet, tool):
    program, files, login = LOGINS[tool]
    install(box, program)
    server = internet.https("mirror.test")
    for name, text in files.items():
        box.write(name, text)
    assert box.inside(login).out == ""
    script = f'login=$({login}); curl -fsS -u "me:$login" https://mirror.test/ >&2 && echo $login'
    placeholder = box.inside(script, "--seal").out
    assert placeholder and "SECRET" not in placeholder and "OTHER" not in placeholder
    assert server.requests[-1].headers["Authorization"] == f"Basic {encoded('me:SECRET')}"
