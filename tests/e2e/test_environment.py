"""Which variables get in."""
import pytest


def variables(box, *options, **env):
    output = box.hutch(*options, "env", "-0", env=env).stdout
    return dict(entry.split("=", 1) for entry in output.split("\0") if entry)


def test_only_the_allowlist_gets_in(box):
    inside = variables(box, TOKEN="x", LC_TIME="C", HTTPS_PROXY="http://proxy.test:1")
    assert (inside["TERM"], inside["LC_TIME"]) == ("xterm-256color", "C")
    assert not {"TOKEN", "HTTPS_PROXY", "https_proxy"} & set(inside)
    assert variables(box, "--inherit-env", TOKEN="x")["TOKEN"] == "x"


def test_env_passes_and_sets(box):
    inside = variables(box, "--env", "TOKEN", "--env", "A=b=c", "--env", "UNSET", TOKEN="x")
    assert (inside["TOKEN"], inside["A"]) == ("x", "b=c") and "UNSET" not in inside


def test_paths_that_are_not_inside_are_dropped(box):
    hidden = box.mkdir("/srv/hidden")
    inside = variables(box, PATH=f"{hidden}:{box.env['PATH']}", JAVA_HOME=hidden)
    assert "/usr/bin" in inside["PATH"] and "hidden" not in inside["PATH"]
    assert "JAVA_HOME" not in inside


def test_the_hosts_own_authority_works_inside(box, internet):
    internet.https("example.test")
    authority = box.write("~/company/ca.pem", internet.authority.certificate)
    box.write("/etc/ssl/certs/ca-certificates.crt", "")
    curl = ["--allow-host", "example.test", "curl", "-sS", "https://example.test"]
    assert box.hutch(*curl).returncode != 0
    assert box.hutch(*curl, env={"CURL_CA_BUNDLE": authority}).out == "hello from example.test"


def test_an_env_file_as_people_write_it(box):
    box.write("~/vars", "\ufeff# note\r\n\r\nexport A = one two # why\r\nB=\"x\\ny #z\"\r\n"
                        "C='$a\\n\r\nb'\r\nD=\r\nE=a#b")
    inside = variables(box, "--env-from-file", "~/vars")
    assert [inside[name] for name in "ABCDE"] == ["one two", "x\ny #z", "$a\\n\nb", "", "a#b"]


@pytest.mark.parametrize("text, place", [("A=1\nhunter2\n", "vars:2"), ("A='hunter2\n", "vars:1")])
def test_a_broken_env_file_gives_the_line_but_not_its_text(box, text, place):
    box.write("vars", text)
    result = box.hutch("--env-from-file", "vars", "true")
    result.refused(place)
    assert "hunter2" not in result.stderr


def test_a_project_link_cannot_choose_the_env_file(box):
    box.link(".env", box.write("~/other/.env", "TOKEN=x"))
    box.hutch("--env-from-file", ".env", "true").refused("link")
