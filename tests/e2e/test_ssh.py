"""--ssh and --ssh-keys, with OpenSSH's own server, agent and client."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import machine
from harness.box import wait_for
from harness.processes import service_of
from harness.servers import wait_for_port

HOST = "git.example.com"
AGENT = "/tmp/agent/socket"
LOGIN = "ssh -o BatchMode=yes {} echo in || echo out"


class Ssh:
    """A user with a key in an agent, and servers that accept that key."""

    def __init__(self, box, internet):
        self.box, self.internet = box, internet
        box.mkdir("~/.ssh").chmod(0o700)
        self.key = self.keygen("~/.ssh/id_ed25519")
        self.host_key = self.keygen("/srv/sshd/host")
        self.accept(self.key)
        box.mkdir(Path(AGENT).parent)
        self.agent = box.start("ssh-agent", "-D", "-a", AGENT)
        self.agent.stdout.readline()
        box.env["SSH_AUTH_SOCK"] = AGENT
        box.run("ssh-add", self.key).out
        Path("/run/sshd").mkdir()

    def keygen(self, name):
        path = self.box.path(name)
        self.box.mkdir(path.parent)
        self.box.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).out
        return path

    def accept(self, key):
        self.box.write("/srv/sshd/authorized", self.box.read(f"{key}.pub"))

    def serve(self, name=HOST, port=22, address=None, known=True):
        address = self.internet.host(name, address)
        self.box.write("/srv/sshd/config", f"""ListenAddress {address}:{port}
            HostKey {self.host_key}
            AuthorizedKeysFile /srv/sshd/authorized
            StrictModes no
            MaxAuthTries 2
            PidFile none""")
        self.host_key.chmod(0o600)
        self.box.start("/usr/sbin/sshd", "-D", "-e", "-f", "/srv/sshd/config", root=True,
                       stderr=subprocess.DEVNULL)
        wait_for_port(address, port)
        if known:
            self.know(name if port == 22 else f"[{name}]:{port}")

    def know(self, pattern, file="~/.ssh/known_hosts"):
        before = self.box.read(file) if self.box.path(file).exists() else ""
        self.box.write(file, f"{before}{pattern} {self.box.read(f'{self.host_key}.pub')}")

    def remote(self, url):
        self.box.outside(f"git init -qb main && git remote add r$(git remote | wc -l) '{url}'").out

    def login(self, destination, *options, **keywords):
        """Whether ssh inside gets in."""
        word = self.box.inside(LOGIN.format(destination), *options, **keywords)
        print(word.stderr)
        return {"in": True, "out": False}[word.out]

    def rules(self, *options):
        rules = self.box.plan(*options, "true")["rules"]
        return {(rule["host"], rule["port"]) for rule in rules if rule["by"] == "ssh"}


@pytest.fixture
def ssh(box, internet):
    return Ssh(box, internet)


def test_git_push_needs_the_one_option(box, ssh):
    ssh.serve()
    box.run("ssh-keygen", "-H").out
    ssh.remote(f"tester@{HOST}:served.git")
    box.outside("git init -q --bare ~/served.git && "
                "git -c user.name=T -c user.email=t@example.com commit --allow-empty -m pushed").out
    assert box.inside("git push r0 main || echo absent").out == "absent"
    box.hutch("--ssh", "git", "push", "-u", "r0", "main").out
    assert box.outside("git -C ~/served.git log --format=%s main").out == "pushed"


def test_no_private_key_and_no_real_socket_is_inside(box, ssh):
    box.write("~/.ssh/mistake.pub", box.read(ssh.key))
    box.write("~/.ssh/notes", "a password")
    box.write("~/.ssh/config", "UserKnownHostsFile ~/.ssh/id_ed25519\n")
    script = f"ls ~/.ssh; test ! -e {AGENT} && ! grep -rs 'PRIVATE KEY' ~ /run /tmp"
    assert box.inside(script, "--ssh").out.split() == ["config", "id_ed25519.pub"]
    assert box.inside("test ! -e ~/.ssh && echo ${SSH_AUTH_SOCK-absent}").out == "absent"


@pytest.mark.parametrize("change", [
    "ssh-add other", "ssh-add -t 60 other", "ssh-add -d ~/.ssh/id_ed25519.pub", "ssh-add -D",
    "SSH_ASKPASS_REQUIRE=force SSH_ASKPASS=./askpass ssh-add -x",
])
def test_the_agent_cannot_be_changed(box, ssh, change):
    ssh.keygen("other")
    box.write("askpass", "#!/bin/sh\necho password\n", 0o755)
    keys = box.run("ssh-add", "-L").out
    assert box.inside(f"! {change} && ssh-add -L", "--ssh").out == keys
    assert box.run("ssh-add", "-L").out == keys
    box.outside(change).out
    assert box.run("ssh-add", "-L").stdout.strip() != keys


def test_signing_works_for_many_clients_beside_an_idle_one(box, ssh):
    box.write("idle.py", """import os, socket, subprocess
idle = socket.socket(socket.AF_UNIX)
idle.connect(os.environ["SSH_AUTH_SOCK"])
idle.send(b"\\0\\0")
subprocess.run("seq 20 | xargs -P 20 -I{} ssh-add -T ~/.ssh/id_ed25519.pub", shell=True, check=True)
print("signed")""")
    assert box.hutch("--ssh", "/usr/bin/python3", "idle.py").out == "signed"


def test_a_key_that_is_bound_to_a_host_works_there_alone(box, ssh):
    ssh.serve()
    ssh.host_key = ssh.keygen("/srv/sshd/second")
    ssh.serve("other.example.com")
    option = f"--ssh={HOST},other.example.com"
    assert ssh.login("other.example.com", option)
    box.outside(f"ssh-add -D && ssh-add -h {HOST} {ssh.key}").out
    assert ssh.login(HOST, option)
    assert not ssh.login("other.example.com", option)


def test_named_hosts_replace_the_remotes(ssh):
    for name, port in [(HOST, 22), ("build.example.com", 2222), ("build.example.com", 22),
                       ("sub.build.example.com", 2222)]:
        ssh.serve(name, port)
    ssh.remote(f"{HOST}:x")
    option = "--ssh=build.example.com:2222"
    assert ssh.login("-p 2222 build.example.com", option)
    for destination in [HOST, "build.example.com", "-p 2222 sub.build.example.com"]:
        assert not ssh.login(destination, option)


@pytest.mark.parametrize("name, address, port", [
    ("office.example.com", "10.1.2.3", 22), ("10.1.2.3", None, 22),
    ("localhost", "127.0.0.1", 2222), ("ssh.example.com", None, 443),
])
def test_a_server_may_be_anywhere(ssh, name, address, port):
    ssh.serve(name, port, address)
    ssh.remote(f"ssh://{name}:{port}/x")
    assert ssh.login(f"-p {port} {name}", "--ssh")
    assert not ssh.login(f"-p {port} {name}", "--ssh", "--no-network")
    assert ssh.login(f"-p {port} {name}", f"--ssh={name}:{port}", "--no-network")
    assert ssh.login(f"-p {port} {name}", "--ssh", "--network")


def test_a_project_cannot_choose_a_host_that_is_not_known(box, ssh):
    for pattern in ["known.example", "@cert-authority *", "@cert-authority *.corp.example",
                    "@revoked revoked.example"]:
        ssh.know(pattern)
    for url in ["known.example:x", "git.corp.example:x", "new.example:x", "revoked.example:x",
                "ssh://known.example:8080/x", "ssh://-oProxyCommand=x/x", "https://a.example/x"]:
        ssh.remote(url)
    assert ssh.rules("--ssh") == {("known.example", 22), ("git.corp.example", 22)}
    assert "--ssh=new.example" in box.hutch("--ssh", "--quiet", "true").stderr


def test_remotes_follow_the_users_rewrites_and_denials(box, ssh):
    ssh.know(HOST)
    ssh.remote("https://example.com/x")
    box.write("~/.gitconfig", f'[url "git@{HOST}:"]\npushInsteadOf = https://example.com/\n')
    assert ssh.rules("--ssh") == {(HOST, 22)}
    ssh.serve()
    assert not ssh.login(HOST, "--ssh", "--deny-host", HOST)


@pytest.mark.parametrize("public", [True, False], ids=["with-pub", "without-pub"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_the_users_configuration_works(box, ssh, public, newline):
    ssh.serve(port=2222, known=False)
    ssh.know(f"[{HOST}]:2222", "~/.ssh/hosts/work")
    key = ssh.keygen("~/my keys/work")
    ssh.accept(key)
    box.outside(f"ssh-add -D && ssh-add '{key}'").out
    if not public:
        box.path(f"{key}.pub").unlink()
    box.link("~/.ssh/config", box.write("~/dotfiles/ssh", f"""INCLUDE conf.d/* # all{newline}
        ControlMaster auto
        ControlPath ~/.ssh/sockets/%C
        IdentityAgent {AGENT}"""))
    box.write("~/.ssh/conf.d/work", newline.join([
        "Host work", f"HostName={HOST}", "Port 2222", 'IdentityFile "~/my keys/work"',
        "IdentitiesOnly yes", "UserKnownHostsFile ~/.ssh/hosts/work", ""]))
    ssh.remote("work:x")
    assert ssh.login("work", "--ssh", env={"SSH_AUTH_SOCK": None})
    assert ssh.login("work", f"--ssh={HOST}:2222")


def test_what_the_project_can_change_is_neither_run_nor_copied(box, ssh):
    ssh.serve()
    box.write("~/.ssh/config", f"Include {box.project}/ssh.conf\n")
    box.write("ssh.conf", 'Match exec "touch ~/ran"\n')
    box.link("~/.ssh/id.pub", box.link("id.pub", box.write("~/token", "secret")))
    result = box.inside(f"test ! -e ~/.ssh/id.pub && ({LOGIN.format(HOST)})", f"--ssh={HOST}")
    assert result.out == "in" and "ssh.conf" in result.stderr
    assert not box.path("~/ran").exists()
    box.run("ssh", "-G", HOST).out
    assert box.path("~/ran").exists()


def test_ssh_goes_by_the_account_when_home_is_moved(box, ssh):
    ssh.serve()
    ssh.remote(f"{HOST}:x")
    assert ssh.login(HOST, "--ssh", env={"HOME": box.mkdir("/srv/elsewhere")})


def test_a_home_and_an_ssh_folder_behind_links(box, ssh):
    ssh.serve()
    ssh.remote(f"{HOST}:x")
    box.path("~/.ssh").rename(box.mkdir("~/dotfiles") / "ssh")
    box.link("~/.ssh", "dotfiles/ssh")
    box.home.rename("/home/real")
    box.link(box.home, "real")
    assert ssh.login(HOST, "--ssh")
    assert ssh.login(HOST, "--ssh-keys")


def test_a_jump_host_is_all_that_is_reached(box, ssh):
    ssh.serve()
    ssh.serve("jump.example.com", 2200)
    box.write("~/.ssh/config", f"""Host {HOST}
        ProxyJump tester@jump:2200
        Host jump
        HostName jump.example.com""")
    assert ssh.rules(f"--ssh={HOST}") == {("jump.example.com", 2200)}
    assert ssh.login(HOST, f"--ssh={HOST}")


def test_a_host_learnt_inside_is_forgotten(box, ssh):
    ssh.know("other.example.com")
    ssh.serve(known=False)
    before = box.read("~/.ssh/known_hosts")
    script = f"ssh -o StrictHostKeyChecking=accept-new {HOST} true && ({LOGIN.format(HOST)})"
    assert box.inside(script, f"--ssh={HOST}").out == "in"
    assert box.read("~/.ssh/known_hosts") == before


def test_without_an_agent_it_names_ssh_keys(box, ssh):
    box.hutch("--ssh", "true", env={"SSH_AUTH_SOCK": None}).refused("no ssh agent", "--ssh-keys")
    ssh.agent.kill()
    ssh.agent.wait()
    box.hutch("--ssh", "true").refused(AGENT, "--ssh-keys")


def test_an_agent_that_restarts_is_found_again(box, ssh):
    session = box.session("--ssh")
    session.run("ssh-add -l").out
    ssh.agent.terminate()
    wait_for(lambda: not Path(AGENT).exists())
    assert session.run("ssh-add -l").returncode != 0
    box.start("ssh-agent", "-D", "-a", AGENT).stdout.readline()
    box.run("ssh-add", ssh.key).out
    assert "ED25519" in session.run("ssh-add -l").out


def test_a_stuck_filter_holds_nothing_else_up(box, ssh):
    box.write("clients.py", """import os, socket
for _ in range(1000):
    client = socket.socket(socket.AF_UNIX)
    client.connect(os.environ["SSH_AUTH_SOCK"])
client.settimeout(30)
print(client.recv(1))""")
    session = box.session("--ssh")
    session.run("ssh-add -l").out
    service = service_of(session.process.pid)
    os.kill(service, signal.SIGSTOP)
    assert session.run("python3 clients.py").out == "b''"
    os.kill(service, signal.SIGCONT)
    wait_for(lambda: "ED25519" in session.run("ssh-add -l").stdout)


def test_ssh_keys_work_without_an_agent_and_are_read_only(box, ssh):
    ssh.serve()
    ssh.remote(f"{HOST}:x")
    box.write("~/.ssh/authorized_keys")
    assert ssh.login(HOST, "--ssh-keys")
    assert ssh.login(HOST, "--ssh-keys", f"--ssh={HOST}", env={"SSH_AUTH_SOCK": None})
    script = "ls ~/.ssh; echo ${SSH_AUTH_SOCK-none}; (echo >> ~/.ssh/id_ed25519) || echo read-only"
    assert box.inside(script, "--ssh-keys").out.split() == [
        "config", "id_ed25519", "id_ed25519.pub", "known_hosts", "none", "read-only"]


def test_an_organisation_can_keep_the_keys_out_and_allow_the_agent(box, ssh):
    ssh.serve()
    box.organisation({"never-map": ["~/.ssh"]})
    box.hutch("--ssh-keys", "true").refused(".ssh")
    assert ssh.login(HOST, f"--ssh={HOST}")
    assert box.inside("ls ~/.ssh", "--ssh").out.split() == \
        ["config", "id_ed25519.pub", "known_hosts"]
    box.inside("! cat ~/.ssh/known_hosts", "--ssh", "--deny-path", "~/.ssh/known_hosts").out


@pytest.mark.parametrize("mapped", ["~/.ssh", "~/.ssh/known_hosts"])
def test_it_works_beside_the_users_own_map(ssh, mapped):
    ssh.serve()
    assert ssh.login(HOST, f"--ssh={HOST}", "--map", mapped)


@pytest.mark.parametrize("guard", ["--mask", "--deny-path"])
@pytest.mark.parametrize("path", ["~/.ssh/config", "/etc/ssh/ssh_config.d/site.conf"])
def test_a_copy_does_not_undo_a_guard(box, ssh, guard, path):
    box.path(path).write_text("User private\n")
    script = f"grep -h private {path} || echo hidden"
    assert box.inside(script, "--ssh").out == "User private"
    assert box.inside(script, "--ssh", guard, path).out == "hidden"


def test_bad_input_is_named(box, ssh):
    for value in ["a:b", "a:0", "-oPort=1", "a/b"]:
        box.hutch(f"--ssh={value}", "true").refused(value, "HOST:PORT")
    box.write("~/.ssh/config", "ProxyJump loop\n")
    box.hutch(f"--ssh={HOST}", "true").refused("--ssh", HOST)
    box.write("~/.ssh/config", "Prot 22\n")
    box.hutch(f"--ssh={HOST}", "true").refused("line 1", "prot")


@pytest.mark.parametrize("options", [[], ["--ssh"], ["--ssh", "--no-toolchains"]], ids=" ".join)
def test_roots_included_files_cause_no_ownership_error(box, ssh, options):
    machine.overlay("/usr")
    Path("/usr/share/policy.txt").write_text("Port 2345\n")
    Path("/etc/policy.config").symlink_to("/usr/share/policy.txt")
    Path("/etc/ssh/ssh_config").write_text("Include ssh_config.d/*.conf\n")
    Path("/etc/ssh/ssh_config.d/50-site.conf").write_text("User site\nInclude /etc/policy.config\n")
    settings = box.hutch(*options, "ssh", "-G", HOST).out.splitlines()
    assert {"user site", "port 2345"} <= set(settings)
