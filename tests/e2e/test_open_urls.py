"""--open-urls: xdg-open inside reaches a browser on the host."""
import socket

import pytest

from harness.box import wait_for

LOGIN = "https://login.test/authorize?client_id=x&redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fdone"
LOG_IN = f"""
import http.server, webbrowser

class Callback(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.path)
        self.send_response(204)
        self.end_headers()

server = http.server.HTTPServer(("127.0.0.1", 1455), Callback)
assert webbrowser.open("{LOGIN}")
server.handle_request()
"""


@pytest.fixture
def opened(box):
    """Gives the host an xdg-open, and returns a function that waits for that many URLs."""
    log = box.write("/tmp/opened")
    box.write("/srv/desktop/xdg-open", f'#!/bin/sh\nprintf "%s\\n" "$@" >> {log}\n', 0o755)
    box.env["PATH"] = "/srv/desktop:" + box.env["PATH"]

    def urls(count):
        wait_for(lambda: log.read_text().count("\n") >= count)
        return sorted(log.read_text().splitlines())
    return urls


def test_xdg_open_and_browser_open_on_the_host(box, opened):
    script = "xdg-open 'https://a.test/x y?q=$(id)' && $BROWSER http://b.test"
    assert box.inside(script).returncode != 0
    box.inside(script, "--open-urls").out
    assert opened(2) == ["http://b.test", "https://a.test/x%20y?q=%24(id)"]


def test_xdg_open_may_be_the_command(box, opened):
    box.hutch("--open-urls", "xdg-open", "https://a.test/").out
    assert opened(1) == ["https://a.test/"]


def test_anything_but_a_web_url_is_refused(box, opened):
    session = box.session("--open-urls")
    for word in ("README.md", "file:///etc/hosts", "vscode://x", "--version", "''",
                 "https://a.test@b.test/", "\"$(printf 'https://a.test/\\nb')\""):
        result = session.run(f"xdg-open {word}")
        assert result.returncode == 4 and "only http and https" in result.stdout
    assert "longer than" in session.run("xdg-open https://a.test/" + "x" * 20000).stdout
    session.run("xdg-open https://good.test/").out
    assert opened(1) == ["https://good.test/"]


def test_the_rate_is_limited(box, opened):
    result = box.inside("for n in $(seq 7); do xdg-open https://a.test/$n; done", "--open-urls")
    assert result.stderr.count("at most 5 URLs") == 2
    assert opened(5) == [f"https://a.test/{n}" for n in range(1, 6)]


def test_silent_clients_hold_nothing_up(box, opened):
    box.hutch("--open-urls", "python3", "-c", """if True:
        import socket, subprocess
        clients = [socket.socket(socket.AF_UNIX) for _ in range(30)]
        for client in clients:
            client.connect("/run/open-urls/socket")
        subprocess.run(["xdg-open", "https://a.test/"], check=True)""").out
    assert opened(1) == ["https://a.test/"]


def test_a_login_finishes(box, internet):
    back = {"Location": "http://localhost:1455/done?c=7"}
    internet.https("login.test", lambda request: (302, "", back))
    browser = box.write("/srv/desktop/browser", '#!/bin/sh\nexec curl -sL "$1"\n', 0o755)
    result = box.hutch("--open-urls", "python3", "-c", LOG_IN, env={"BROWSER": browser})
    assert result.out == "/done?c=7"


def test_a_login_may_be_tried_again(box, opened):
    box.inside(f"xdg-open '{LOGIN}' && xdg-open '{LOGIN}'", "--open-urls").out
    assert opened(2) == [LOGIN, LOGIN]


def test_a_login_whose_port_another_program_holds_is_not_opened(box, opened):
    with socket.create_server(("127.0.0.1", 1455)):
        result = box.inside(f"xdg-open '{LOGIN}'; xdg-open https://a.test/", "--open-urls")
    assert "port 1455" in result.stderr
    assert opened(1) == ["https://a.test/"]


def test_a_localhost_url_opens_at_its_published_port(box, opened):
    result = box.inside("xdg-open http://localhost:631/; xdg-open http://localhost:3000/app",
                        "--open-urls", "--publish-port", "3000:8080")
    assert "add --publish-port 631" in result.stderr
    assert opened(1) == ["http://localhost:8080/app"]


def test_an_opener_in_the_project_never_runs(box, opened):
    planted = box.write("bin/xdg-open", "#!/bin/sh\ntouch /tmp/ran\n", 0o755)
    env = {"PATH": f"{planted.parent}:{box.env['PATH']}", "BROWSER": planted}
    box.inside("xdg-open https://a.test/", "--open-urls", env=env).out
    assert opened(1) == ["https://a.test/"] and not box.path("/tmp/ran").exists()


def test_a_host_without_a_browser(box):
    box.hutch("--open-urls", "/bin/true", env={"PATH": "/srv/hutch/bin"}).refused("xdg-utils")
