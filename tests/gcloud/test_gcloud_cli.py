"""--gcloud, with gcloud itself against mock APIs."""
import json

import pytest

from harness.cloud import JSON, disable_metadata, gcloud_folder, google_tokens
from harness.machine import SOURCE, bind
from harness.secrecy import places_with

WHO = "gcloud projects describe $(gcloud config get project) --format 'value(projectId, name)'"
LAUNCHER = """#!/bin/sh
exec /opt/bin/python /opt/share/google-cloud-sdk-*/lib/gcloud.py "$@"
"""
SETTINGS = """\
custom_ca_certs_file = %s
disable_usage_reporting = true
[component_manager]
disable_update_check = true
"""


def project(request):
    name = request.path.split("?")[0].split("/")[-1]
    return 200, json.dumps({"projectId": name, "name": request.headers["Authorization"]}), JSON


@pytest.fixture(autouse=True)
def gcloud(box):
    bind(SOURCE / "build/gcloud", "/opt", write=False)
    # The package's own launcher names the folder that it was installed in.
    box.write("/etc/bin/gcloud", LAUNCHER, 0o755)
    box.env["PATH"] = f"/etc/bin:{box.env['PATH']}"
    disable_metadata(box)


def test_absent_without_and_works_with(box, internet, authority):
    internet.https("oauth2.googleapis.com", google_tokens)
    api = internet.https("cloudresourcemanager.googleapis.com", project)
    folder = gcloud_folder(box, settings=SETTINGS % box.write("~/ca.pem", authority.certificate))
    expected = ["work-project", "Bearer", "access-for-secret-work"]

    assert "active account" in box.inside("gcloud projects describe work-project").stderr
    assert not api.requests
    script = f"""{WHO}; gcloud auth list --format 'value(account)'
                 gcloud config set core/verbosity info"""
    assert box.inside(script, "--gcloud").out.split() == [*expected, "work@example.com"]
    assert "verbosity" not in box.read(folder / "configurations/config_work")

    # The host's own run leaves an access token, which the next copy uses without a refresh.
    assert box.outside(WHO).out.split() == expected
    result = box.inside(WHO, "--gcloud", "--deny-host", "oauth2.googleapis.com")
    assert result.out.split() == expected


@pytest.mark.parametrize("kind", ["user", "token-file"])
def test_sealed(box, internet, authority, kind):
    """A user's login is refreshed through hutch, and any other comes from gcloud on the host."""
    internet.https("oauth2.googleapis.com", google_tokens)
    api = internet.https("cloudresourcemanager.googleapis.com", project)
    settings = SETTINGS % box.write("~/ca.pem", authority.certificate)
    if kind == "token-file":
        token = box.write("~/token", "access-for-secret-work")
        settings += f"[auth]\naccess_token_file = {token}\n"
    gcloud_folder(box, settings=settings)
    assert places_with(box, "secret-work", "--seal", "--gcloud", first=f"{WHO} >who") == []
    assert box.read("who").startswith("work-project")
    assert api.requests[0].headers["Authorization"] == "Bearer access-for-secret-work"
