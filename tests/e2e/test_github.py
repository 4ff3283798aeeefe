"""--github, with the real gh and git against a stand-in for GitHub."""
import base64
import io
import json
import subprocess
import zipfile

import pytest

from harness.secrecy import places_with

TOKEN = "gho_" + "MadeUpForTests" * 3
ENTERPRISE = "git.corp.example"
LOGIN = "gh api user --jq .login"
COMMIT = "git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m"


class Forge:
    """Gives git-http-backend and a little of the API to those who have the token."""

    def __init__(self, box):
        self.box, self.writes = box, []
        box.outside(f"""git init -q -b main ~/seed && cd ~/seed && {COMMIT} first &&
                        git clone -q --bare . ~/forge/me/app.git""").out

    def latest(self):
        return self.box.outside("git -C ~/forge/me/app.git log -1 --format=%s").out

    def __call__(self, request):
        scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            credential = base64.b64decode(credential).decode().partition(":")[2]
        if credential != TOKEN:
            return 401, "{}", {"WWW-Authenticate": 'Basic realm="GitHub"'}
        if request.path.startswith("/me/"):
            return self.git(request)
        if request.command != "GET" and not request.body.startswith(b'{"query":"query'):
            self.writes.append(request.path)
        reply = {"login": "me"}
        if request.path.endswith("/graphql"):
            reply = {"data": {"repository": {"name": "app"}}}
        return 200, json.dumps(reply), {"Content-Type": "application/json"}

    def git(self, request):
        path, _, query = request.path.partition("?")
        output = subprocess.run(
            ["git", "http-backend"], input=request.body, capture_output=True, check=True,
            user=self.box.home.stat().st_uid, cwd="/",
            env={**self.box.env, "GIT_PROJECT_ROOT": f"{self.box.home}/forge", "REMOTE_USER": "me",
                 "GIT_HTTP_EXPORT_ALL": "1", "REQUEST_METHOD": request.command, "PATH_INFO": path,
                 "QUERY_STRING": query, "CONTENT_TYPE": request.headers.get("Content-Type", ""),
                 "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
                 "GIT_PROTOCOL": request.headers.get("Git-Protocol", "")}).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        return 200, body, dict(line.split(": ", 1) for line in head.decode().split("\r\n"))


@pytest.fixture
def forge(box, internet):
    forge = Forge(box)
    internet.host(ENTERPRISE, "10.9.8.7")
    for host in ("github.com", "api.github.com", ENTERPRISE):
        internet.https(host, forge)
    return forge


def push(url):
    return f"""git clone -q {url} /tmp/app && cd /tmp/app && git log --format=%s &&
               head -c 3M /dev/urandom >big && git add big && {COMMIT} second && git push -q"""


def without_gh(box):
    """A gh on the host that has no token to give."""
    box.write("~/bin/gh", "#!/bin/sh\nexit 1\n", 0o755)
    box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"


@pytest.mark.parametrize("url", ["https://github.com/me/app.git", "git@github.com:me/app.git"])
def test_gh_and_git_work_and_the_token_stays_outside(box, forge, url):
    box.env["GH_TOKEN"] = TOKEN
    assert box.inside(push(url), "--allow-host", "github.com").returncode != 0
    script = f"{push(url)} && gh api -X DELETE repos/me/old && gh auth token"
    assert places_with(box, TOKEN, "--github", "--inherit-env", first=script) == []
    assert (forge.latest(), forge.writes) == ("second", ["/repos/me/old"])


@pytest.mark.parametrize("source", ["GITHUB_TOKEN", "env file", "gh", "keyring", "command"])
def test_where_the_token_comes_from(box, forge, source):
    options = ["--github", "--inherit-env", "--map", box.mkdir("~/.config/gh")]
    if source == "env file":
        options += ["--env-from-file", box.write("~/tokens", f"GH_TOKEN={TOKEN}\n")]
    elif source == "gh":
        box.write("~/.config/gh/hosts.yml", f"github.com:\n  user: me\n  oauth_token: {TOKEN}\n")
    elif source == "keyring":
        box.write("~/keyring", TOKEN)
        without_gh(box)
        box.write("~/bin/gh", '#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && '
                              'cat ~/keyring\n', 0o755)
    elif source == "command":
        box.configure({"secret-command": {"GH_TOKEN": f"cat {box.write('~/store', TOKEN)}"}})
    else:
        box.env[source] = TOKEN
    assert places_with(box, TOKEN, *options, first=f"/usr/bin/{LOGIN} | grep -x me") == []


@pytest.mark.parametrize("text", [
    f"\ufeff# mine\r\nGitHub.com:\r\n    oauth_token: '{TOKEN}'\r\n",
    f"github.com:\n  users:\n    old: {{oauth_token: gho_other}}\n    me:\n"
    f"      oauth_token: {TOKEN}\n  user: me\n"])
def test_hosts_yml_is_read_when_gh_gives_nothing(box, forge, text):
    without_gh(box)
    box.env["GH_CONFIG_DIR"] = str(box.write("~/elsewhere/hosts.yml", text).parent)
    assert box.inside(f"/usr/bin/{LOGIN}", "--github").out == "me"


def test_a_gh_in_the_project_never_runs_on_the_host(box, forge):
    box.write("~/.config/gh/hosts.yml", f"github.com:\n  oauth_token: {TOKEN}\n")
    box.write("bin/gh", f"#!/bin/sh\ntouch {box.home}/ran\n", 0o755)
    box.env["PATH"] = f"{box.project}/bin:{box.env['PATH']}"
    assert box.inside(f"/usr/bin/{LOGIN}", "--github").out == "me"
    assert not box.path("~/ran").exists()


@pytest.mark.parametrize("host", ["github.com", ENTERPRISE])
def test_read_allows_fetches_and_queries_but_no_writes(box, forge, host):
    box.env.update(GH_HOST=host, GH_TOKEN=TOKEN if host == "github.com" else "gho_public",
                   GH_ENTERPRISE_TOKEN=TOKEN)
    session = box.session("--github=read")
    assert session.run(LOGIN).out == "me"
    assert session.run("gh repo view me/app --json name --jq .name").out == "app"
    pushed = session.run(push(f"https://{host}/me/app.git"))
    assert pushed.stdout.startswith("first\n") and "403" in pushed.stdout
    writes = ["gh api repos/me/app/issues -f title=x", "gh api graphql -f query='mutation{x}'"]
    for script in writes:
        refused = session.run(script)
        assert refused.returncode != 0 and "--allow-http 'POST " in refused.stdout
    assert f"refused POST {host}/me/app.git/git-receive-pack" in session.end().stderr
    assert (forge.latest(), forge.writes) == ("first", [])

    box.inside(" && ".join([push(f"https://{host}/me/app.git"), *writes]), "--github").out
    assert (forge.latest(), len(forge.writes)) == ("second", 2)


def test_a_rule_adds_one_kind_of_write_to_read(box, forge):
    box.env["GH_TOKEN"] = TOKEN
    box.inside("gh api repos/me/app/issues -f title=x && ! gh api -X DELETE repos/me/app",
               "--github=read", "--allow-http", "POST api.github.com/repos/me/*/issues").out
    assert forge.writes == ["/repos/me/app/issues"]


def test_lfs_downloads_under_read_and_uploads_without(box, internet):
    forge, objects = Forge(box), {}
    stores = {"download": "github-cloud.githubusercontent.com",
              "upload": "github-cloud.s3.amazonaws.com"}

    def github(request):
        if not request.path.endswith("/objects/batch") or "Authorization" not in request.headers:
            return (404, "{}") if "/locks" in request.path else forge(request)
        batch = json.loads(request.body)
        operation = batch["operation"]
        for item in batch["objects"]:
            item["actions"] = {operation: {"href": f"https://{stores[operation]}/{item['oid']}"}}
        return 200, json.dumps(batch), {"Content-Type": "application/vnd.git-lfs+json"}

    internet.https("github.com", github)
    for host in stores.values():
        internet.https(host, lambda request: objects.setdefault(request.path, request.body))
    box.env["GH_TOKEN"] = TOKEN
    box.outside("git lfs install --skip-repo").out
    clone = "git clone -q https://github.com/me/app.git /tmp/app && cd /tmp/app"
    add = f"git lfs track '*.bin' && date +%N >>a.bin && git add -A && {COMMIT} big"
    box.inside(f"{clone} && echo large >a.bin && {add} && git push -q", "--github").out
    assert len(objects) == 1
    upload = "git -c lfs.locksverify=false lfs push origin main"
    result = box.inside(f"{clone} && head -1 a.bin && {add} && {upload}", "--github=read")
    assert result.stdout.startswith("large\n") and result.returncode != 0
    assert "objects/batch" in result.stderr and len(objects) == 1


@pytest.mark.parametrize("store", ["results-receiver.actions.githubusercontent.com",
                                   "productionresultssa19.blob.core.windows.net"])
def test_a_workflows_log_can_be_read(box, internet, store):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as logs:
        logs.writestr("build/1_make.txt", "all is well\n")
    done = {"status": "completed", "conclusion": "success"}
    step = {"name": "make", "number": 1, **done}
    reply = {"id": 7, "jobs_url": "https://api.github.com/jobs", **done,
             "jobs": [{"id": 8, "name": "build", "steps": [step], **done}]}
    internet.https("api.github.com", lambda request: (
        (302, "", {"Location": f"https://{store}/log"}) if request.path.endswith("/logs")
        else (200, json.dumps(reply), {"Content-Type": "application/json"})))
    server = internet.https(store, lambda _: archive.getvalue())
    result = box.inside("gh run view 7 --log -R me/app", "--github=read", env={"GH_TOKEN": TOKEN})
    assert result.out == "build\tmake\tall is well"
    assert TOKEN not in str(server.requests[0].headers)


def test_no_token_stops_a_typed_option_and_warns_for_a_policy(box):
    box.hutch("--github", "echo", "ran").refused("GH_TOKEN", "hosts.yml", "gh auth login")
    box.configure({"github": "read"})
    result = box.inside('echo "${GH_TOKEN-none}"')
    assert result.out == "none" and "gh auth login" in result.stderr


def test_mistakes_stop_the_launch(box):
    box.hutch("--github=write", "true").refused("--github=read")
    box.hutch("--github", "true", env={"GH_HOST": "a.example,b.example"}).refused("GH_HOST")
    box.write("~/.config/gh/hosts.yml", "github.com:\n\toauth_token: [\n")
    box.hutch("--github", "true").refused("hosts.yml:2")


def test_it_fails_clearly_where_secret_is_denied(box):
    box.env["GH_TOKEN"] = TOKEN
    assert box.hutch("--github", "echo", "ran").out == "ran"
    policy = box.organisation({"deny-plugins": ["secret"]})
    box.hutch("--github", "echo", "ran").refused("secret", policy)


def test_it_fails_clearly_where_secret_is_missing(box):
    box.env["GH_TOKEN"] = TOKEN
    box.outside("cp -r $(dirname $(dirname $(command -v hutch))) ~/copy && "
                "rm ~/copy/lib/hutch/plugins/secret.*").out
    box.run(box.path("~/copy/bin/hutch"), "--github", "echo", "ran").refused("github", "secret")
