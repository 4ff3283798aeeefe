"""--gcloud, with gcloud itself against mock APIs."""
import json

from harness.cloud import JSON, disable_metadata, gcloud_folder, google_tokens
from harness.machine import SOURCE, bind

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


def test_absent_without_and_works_with(box, internet, authority):
    bind(SOURCE / "build/gcloud", "/opt", write=False)
    # The package's own launcher names the folder that it was installed in.
    box.write("/etc/bin/gcloud", LAUNCHER, 0o755)
    box.env["PATH"] = f"/etc/bin:{box.env['PATH']}"
    disable_metadata(box)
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
