"""Signed commits: --sign, ssh signing under --ssh, and the notice without either."""
import pytest

from harness.box import wait_for
from harness.git import make_repository
from harness.secrecy import places_with

COMMIT = "echo more >>file && git commit -qam more"
SIGNER = "/run/hutch-sign"
GPG = "gpg --batch --quiet --passphrase ''"


def configure(box, *settings, where="--global"):
    for setting in settings:
        box.run("git", "config", where, *setting.split("=", 1)).out


def verdict(box):
    """G for a good signature on the host, and N for none."""
    return box.outside("git log -1 --format=%G?").out


@pytest.fixture
def ssh_key(box):
    """A repository, and a user who signs everything with an ssh key. Returns its public half."""
    make_repository(box)
    box.mkdir("~/.ssh")
    box.outside("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/signing").out
    public = box.read("~/.ssh/signing.pub").strip()
    box.write("~/.ssh/signers", f"tester@example.com {public}\n")
    configure(box, "gpg.format=ssh", "user.signingKey=~/.ssh/signing.pub", "commit.gpgSign=true",
              "tag.gpgSign=true", "gpg.ssh.allowedSignersFile=~/.ssh/signers")
    return public


def start_agent(box, *keys):
    socket = box.env["SSH_AUTH_SOCK"] = f"{box.env['XDG_RUNTIME_DIR']}/agent"
    box.start("ssh-agent", "-D", "-a", socket)
    wait_for(box.path(socket).exists)
    for key in keys:
        box.run("ssh-add", box.path(key)).out
        box.path(key).unlink()


@pytest.fixture
def gpg_key(box):
    make_repository(box)
    box.outside(f"{GPG} --quick-generate-key 'Test User <tester@example.com>' ed25519").out
    configure(box, "commit.gpgSign=true")


def test_an_ssh_key_signs_commits_and_tags_and_stays_outside(box, ssh_key):
    configure(box, "user.signingKey=~/.ssh/signing")
    script = f"{COMMIT} && git tag -m one v1 && git verify-commit HEAD && git verify-tag v1"
    secret = box.read("~/.ssh/signing").splitlines()[4]
    assert places_with(box, secret, "--sign", first=script) == []
    assert verdict(box) == "G"
    box.outside("git verify-tag v1").out
    assert list(box.path("~/.local/state/hutch/sign").iterdir()) == []
    assert box.plan("--sign", "true")["rules"] == box.plan("true")["rules"]


@pytest.mark.parametrize("option", ["--sign", "--ssh"])
@pytest.mark.parametrize("naming", ["public", "private", "literal", "command"])
def test_a_key_in_the_agent_signs(box, ssh_key, option, naming):
    start_agent(box, "~/.ssh/signing")
    if naming == "private":
        box.write("~/.ssh/signing", "locked", 0o600)
        configure(box, "user.signingKey=~/.ssh/signing")
    elif naming == "literal":
        configure(box, f"user.signingKey=key::{ssh_key}")
    elif naming == "command":
        box.outside("git config --global --unset user.signingKey").out
        configure(box, "gpg.ssh.defaultKeyCommand=ssh-add -L")
    result = box.inside(f'{COMMIT} && echo "${{SSH_AUTH_SOCK:+agent}}"', option)
    assert result.out == ("agent" if option == "--ssh" else "")
    assert verdict(box) == "G" and "unsigned" not in result.stderr


def test_ssh_with_another_key_in_the_agent_commits_unsigned(box, ssh_key):
    box.outside("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/login").out
    start_agent(box, "~/.ssh/login")
    result = box.inside(COMMIT, "--ssh")
    assert (result.out, verdict(box)) == ("", "N") and "unsigned" in result.stderr


def test_ssh_keys_signs_with_the_file(box, ssh_key):
    box.inside(COMMIT, "--ssh-keys").out
    assert verdict(box) == "G"


def test_gpg_signs_through_a_rebase_and_a_merge(box, gpg_key):
    box.inside(f"""{COMMIT} && {COMMIT} && git rebase -qf HEAD~2 && git switch -qc side &&
                   {COMMIT} && git tag -sm one v1 && git switch -q main &&
                   git merge -q --no-ff --no-edit v1 && test ! -e ~/.gnupg/private-keys-v1.d
               """, "--sign").out
    assert box.outside("git log -4 --format=%G?").out.split() == ["G"] * 4
    box.outside("git verify-tag v1").out


def test_only_commits_and_tags_are_signed(box, gpg_key):
    session = box.session("--sign")
    sign = f"{SIGNER}/gpg --status-fd=2 -bsau tester"
    assert "BEGIN PGP SIGNATURE" in session.run(f"git cat-file commit HEAD | {sign}").out
    for text, why in [("echo Dear bank", "only commits and tags"),
                      ("git cat-file commit HEAD; printf '\\0'", "only commits and tags"),
                      ("git cat-file commit HEAD; yes | head -c 2M", "over 1 MiB")]:
        refused = session.run(f"({text}) | {sign}")
        assert refused.returncode == 1 and why in refused.stdout
    session.end()


def test_nothing_is_decrypted(box, gpg_key):
    box.outside(f"""{GPG} --quick-generate-key other@example.com future-default &&
                    echo SECRET | gpg -qer other@example.com >sealed""").out
    assert box.outside("gpg -qd sealed").out == "SECRET"
    result = box.inside(f"{SIGNER}/gpg -d sealed", "--sign")
    assert result.stdout == "" and "No secret key" in result.stderr


@pytest.mark.parametrize("where", ["--global", "--local"])
def test_without_a_key_commits_are_unsigned_and_that_is_said_once(box, gpg_key, where):
    box.outside("git config --global --unset commit.gpgSign").out
    assert box.inside(COMMIT).stderr == ""
    configure(box, "commit.gpgSign=true", "tag.gpgSign=true", where=where)
    result = box.inside(f"{COMMIT} && {COMMIT} && git tag -m one v1")
    assert (result.out, verdict(box)) == ("", "N")
    assert result.stderr.count("\n") == 1 and "unsigned; --sign" in result.stderr
    result = box.inside(COMMIT, "--sign")
    assert (result.out, result.stderr, verdict(box)) == ("", "", "G")


def test_a_repository_that_does_not_sign_is_left_so(box, ssh_key):
    configure(box, "commit.gpgSign=false", "tag.gpgSign=false", where="--local")
    for options in [], ["--sign"]:
        assert (box.inside(COMMIT, *options).stderr, verdict(box)) == ("", "N")


def test_the_repository_chooses_neither_key_nor_program(box, ssh_key):
    box.outside("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/login").out
    program = box.write("signer", f"#!/bin/sh\ntouch {box.home}/ran\n", 0o755)
    configure(box, "user.signingKey=~/.ssh/login", f"gpg.ssh.program={program}", where="--local")
    assert "is not used" in box.inside(COMMIT, "--sign").stderr
    assert not box.path("~/ran").exists()
    box.outside("git config --unset gpg.ssh.program").out
    assert verdict(box) == "G"

    configure(box, f"include.path={box.write('settings')}")
    box.hutch("--sign", "true").refused("the sandbox can change", "settings")


def test_the_users_own_program_signs_and_its_failure_is_shown(box, ssh_key):
    box.write("~/bin/vault", """#!/bin/sh
        test -e ~/open || { echo the vault is locked >&2; exit 1; }; exec ssh-keygen "$@"
        """, 0o755)
    configure(box, f"gpg.ssh.program={box.home}/bin/vault")
    session = box.session("--sign")
    assert "the vault is locked" in session.run(COMMIT).stdout
    box.write("~/open")
    session.run(COMMIT).out
    session.end()
    assert verdict(box) == "G"


def test_no_key_stops_a_typed_option_and_warns_for_a_policy(box, ssh_key):
    box.path("~/.ssh/signing.pub").unlink()
    box.hutch("--sign", "true").refused("signing.pub is missing")
    box.configure({"sign": True})
    result = box.inside(COMMIT)
    assert (result.out, verdict(box)) == ("", "N") and "is missing" in result.stderr
