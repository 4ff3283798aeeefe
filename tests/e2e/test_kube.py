"""--kube, with kubectl against a mock API server."""
import json
import ssl

import pytest

from harness.cloud import disable_metadata, everything_at_home, host_program, rules
from harness.servers import Handler

WHO = "kubectl get --raw /who"
CONFIG = """\
apiVersion: v1
kind: Config
current-context: dev  # the usual one
contexts:
- name: dev
  context: {cluster: dev, user: dev, namespace: team}
- name: prod
  context: {cluster: prod, user: prod}
clusters:
- name: dev
  cluster:
    server: %s
    certificate-authority: certs/ca.pem
    %s
- name: prod
  cluster:
    server: https://prod.example
users:
- name: prod
  user:
    token: secret-prod
- name: dev
  user: %s
"""
EXEC_VERSION = "client.authentication.k8s.io/v1beta1"


def who(request):
    certificate = request.connection.getpeercert()
    if certificate:
        return certificate["subject"][0][0][1]
    return request.headers.get("Authorization", "")


def cluster(internet, host="api.example", port=6443, name=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(internet.authority.issue(name or host))
    context.load_verify_locations(internet.ca_file)
    context.verify_mode = ssl.CERT_OPTIONAL
    return internet.serve(host, port, Handler, who, context)


def configure(box, server="https://api.example:6443", extra="", **user):
    user = json.dumps(user or {"token": "secret-dev"})
    return box.write("~/.kube/config", CONFIG % (server, extra, user), 0o600)


def exec_user(box, script, **settings):
    host_program(box, "get-token", script)
    configure(box, exec={"apiVersion": EXEC_VERSION, "command": "get-token", **settings})


def printing(**status):
    reply = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status}
    return f"cat <<END\n{json.dumps(reply)}\nEND"


@pytest.fixture(autouse=True)
def files(box, authority):
    disable_metadata(box)
    box.write("~/.kube/certs/ca.pem", authority.certificate)
    configure(box)


def test_absent_without_and_works_with(box, internet):
    server = cluster(internet)
    assert box.outside(WHO).out == "Bearer secret-dev"
    assert "current-context is not set" in box.inside("kubectl config current-context").stderr
    assert box.inside("curl -s https://api.example:6443; echo $?").out == "6"
    assert [request.path for request in server.requests].count("/who") == 1
    assert box.inside(WHO, "--kube").out == "Bearer secret-dev"


def test_the_context_comes_alone(box, internet):
    cluster(internet, "prod.example", 443)
    seen = everything_at_home(box, "--kube")
    assert "secret-dev" in seen and "team" in seen and "prod" not in seen
    assert box.inside("curl -s https://prod.example; echo $?", "--kube").out == "6"
    assert box.inside(WHO, "--kube=prod").out == "Bearer secret-prod"


def test_a_change_of_namespace_works_and_stays_inside(box):
    before = box.read("~/.kube/config")
    script = """kubectl config set-context --current --namespace other >/dev/null
                kubectl config view -o 'jsonpath={..namespace}'"""
    assert box.inside(script, "--kube").out == "other"
    assert box.read("~/.kube/config") == before


@pytest.mark.parametrize("host, address", [
    ("api.example", "10.0.0.7"), ("192.168.49.2", None), ("127.0.0.1", None),
    ("localhost", "127.0.0.1")])
def test_private_and_local_servers(box, internet, host, address):
    internet.host(host, address)
    cluster(internet, host, 8443)
    other = cluster(internet, host, 8444)
    configure(box, f"https://{host}:8443")
    script = f"{WHO}; curl -s https://{host}:8444; echo ' '$?"
    assert box.inside(script, "--kube").out == "Bearer secret-dev 7"
    assert not other.requests


def test_where_private_hosts_are_forbidden_a_public_server_still_works(box, internet):
    cluster(internet)
    box.organisation({"forbid": ["allow-private-host"]})
    assert box.inside(WHO, "--kube").out == "Bearer secret-dev"
    configure(box, "https://10.0.0.7:6443")
    box.hutch("--kube", "true").refused("private address")


def test_a_server_with_another_tls_name_or_on_all_addresses(box, internet):
    cluster(internet, port=443, name="kubernetes")
    configure(box, "https://api.example", "tls-server-name: kubernetes")
    assert box.inside(WHO, "--kube").out == "Bearer secret-dev"
    cluster(internet, "127.0.0.1", 6550, name="0.0.0.0")
    configure(box, "https://0.0.0.0:6550")
    assert box.inside(WHO, "--kube").out == "Bearer secret-dev"


def test_a_proxy_is_allowed_in_place_of_the_server(box):
    configure(box, extra="proxy-url: http://proxy.example:3128")
    assert rules(box, "kube", "--kube") == {("proxy.example", 3128)}


def test_certificate_and_token_files_are_inlined(box, internet, authority):
    cluster(internet)
    pem = box.write("~/.minikube/client.pem", authority.issue("the-client").read_text())
    configure(box, **{"client-certificate": str(pem), "client-key": "../.minikube/client.pem"})
    assert box.inside(f"test ! -e {pem} && {WHO}", "--kube").out == "the-client"
    box.write("~/.kube/token", "from-file\n")
    configure(box, tokenFile="token")
    assert box.inside(WHO, "--kube").out == "Bearer from-file"


def test_files_merge_as_kubectl_merges_them(box, internet):
    cluster(internet)
    first = box.write("~/first", {"users": [{"name": "dev", "user": {"token": "first"}}]})
    last = box.write("~/last", "\ufeffcurrent-context: prod\r\nusers: null\r\n")
    paths = [box.path("~/absent"), first, "", box.write("~/empty"), configure(box), last]
    env = {"KUBECONFIG": ":".join(map(str, paths))}
    assert box.inside(WHO, "--kube", env=env).out == box.outside(WHO, env=env).out == "Bearer first"


def test_an_exec_credential_is_fetched_on_the_host_and_not_for_a_dry_run(box, internet):
    cluster(internet)
    exec_user(box, 'echo "$KUBERNETES_EXEC_INFO" >~/asked\n' + printing(
        token="$1-$WORD-$AWS_EC2_METADATA_DISABLED", expirationTimestamp="2099-01-01T00:00:00Z"),
        args=["one"], env=[{"name": "WORD", "value": "two"}], provideClusterInfo=True)
    assert ".kube/config" in box.hutch("--dry-run", "--kube", "true").out
    assert not box.path("~/asked").exists()
    result = box.inside(WHO, "--kube", env={"AWS_EC2_METADATA_DISABLED": None})
    assert result.out == "Bearer one-two-true"
    asked = json.loads(box.read("~/asked"))
    assert (asked["apiVersion"], asked["spec"]["interactive"]) == (EXEC_VERSION, False)
    assert asked["spec"]["cluster"]["server"] == "https://api.example:6443"


def test_an_exec_credential_may_be_a_certificate_from_a_relative_command(box, internet, authority):
    cluster(internet)
    pem = authority.issue("exec-client").read_text()
    exec_user(box, printing(clientCertificateData=pem, clientKeyData=pem),
              command="../tools/get-token")
    assert box.inside(WHO, "--kube").out == "exec-client"


def test_a_failing_exec_credential_is_explained_without_its_output(box):
    exec_user(box, "echo secret-half; echo 'session expired' >&2; exit 3")
    result = box.hutch("--kube", "true")
    result.refused("status 3", "session expired")
    assert "secret-half" not in result.stderr
    disable_metadata(box, kube=True)
    result = box.inside("echo ran")
    assert result.out == "ran" and "session expired" in result.stderr


def test_an_auth_provider_gives_its_token_and_not_its_refresh_token(box):
    configure(box, **{"auth-provider": {
        "name": "oidc", "config": {"id-token": "secret-id", "refresh-token": "secret-refresh"}}})
    seen = everything_at_home(box, "--kube")
    assert "secret-id" in seen and "secret-refresh" not in seen


def test_nothing_that_the_sandbox_can_change_is_read_or_run(box):
    planted = box.write("get-token", f"#!/bin/sh\ntouch {box.home}/ran\n", 0o755)
    for command in ("get-token", str(planted)):
        configure(box, exec={"apiVersion": EXEC_VERSION, "command": command})
        path = f"{box.project}:{box.env['PATH']}"
        box.hutch("--kube", "true", env={"PATH": path}).refused("outside the project")
    assert not box.path("~/ran").exists()

    box.write("kubeconfig", configure(box).read_text())
    box.hutch("--kube", "true", env={"KUBECONFIG": "kubeconfig"}).refused("can change")
    box.link("~/.kube/token", box.link("hop", box.write("~/private", "secret-private")))
    configure(box, tokenFile="token")
    box.hutch("--kube", "true").refused("can change", ".kube/token")


def test_what_is_missing_or_broken_is_named(box):
    box.hutch("--kube=test", "true").refused('no context "test"', "~/.kube/config")
    box.path("~/.kube/certs/ca.pem").unlink()
    box.hutch("--kube", "true").refused("certs/ca.pem does not exist")
    box.write("~/.kube/config", "users:\n- name: a\n\tuser: {}\n")
    box.hutch("--kube", "true").refused(".kube/config:3:1:")
    box.path("~/.kube/config").unlink()
    box.hutch("--kube", "true").refused("no current context")
