"""--gcloud, with Google's Python library against a mock. tests/gcloud runs gcloud itself."""
import pytest

from harness.cloud import (disable_metadata, everything_at_home, gcloud_folder, google_tokens,
                           google_user, rules)

ADC = "~/.config/gcloud/application_default_credentials.json"
# Old versions of the library ignore NO_GCE_CHECK, so its metadata lookup is taken out.
CALL = """/usr/bin/python3 -W ignore -c '
import google.auth, google.auth.transport.requests as transport
google.auth._default._get_gce_credentials = lambda *_, **__: (None, None)
session = transport.AuthorizedSession(google.auth.default()[0])
print(session.get("https://storage.googleapis.com/").text)'"""


@pytest.fixture(autouse=True)
def google(box, internet):
    disable_metadata(box)
    internet.https("oauth2.googleapis.com", google_tokens)
    internet.https("storage.googleapis.com", lambda request: request.headers["Authorization"])


def test_absent_without_and_works_with(box):
    box.write(ADC, google_user("secret-adc"), 0o600)
    assert box.outside(CALL).out == "Bearer access-for-secret-adc"
    assert "DefaultCredentialsError" in box.inside(CALL).stderr
    assert box.inside("curl -s https://storage.googleapis.com; echo $?").out == "6"
    assert box.inside(CALL, "--gcloud").out == "Bearer access-for-secret-adc"


@pytest.mark.parametrize("active, hidden", [("work", "other"), ("other", "work")])
def test_the_active_account_comes_alone(box, active, hidden):
    gcloud_folder(box)
    box.write("~/.config/gcloud/logs/1.log", "secret-log")
    env = {"CLOUDSDK_ACTIVE_CONFIG_NAME": "other"} if active == "other" else {}
    seen = everything_at_home(box, "--gcloud", env=env)
    assert seen.count(f"secret-{active}") == 2 and f"{active}-project" in seen
    assert f"secret-{hidden}" not in seen and "secret-log" not in seen


def test_the_copy_is_writable_and_private(box):
    folder = gcloud_folder(box, "~/odd ?#% name")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    script = 'cd "$CLOUDSDK_CONFIG" && echo >credentials.db && mkdir logs && cat active_config'
    assert box.inside(script, "--gcloud", env={"CLOUDSDK_CONFIG": folder}).out == "work"
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_a_key_file_is_shown_unless_a_project_link_leads_to_it(box):
    key = box.write("~/keys/key.json", google_user("secret-key"))
    env = {"GOOGLE_APPLICATION_CREDENTIALS": key}
    assert box.inside(CALL, "--gcloud", env=env).out == "Bearer access-for-secret-key"
    env = {"GOOGLE_APPLICATION_CREDENTIALS": box.link("key.json", key)}
    assert "No such file" in box.inside("cat key.json", "--gcloud", env=env).stderr


def test_the_hosts_include_overridden_endpoints_and_a_dry_run_shows_no_secret(box):
    gcloud_folder(box, settings="[api_endpoint_overrides]\nspanner = https://db.example:9020/\n")
    assert rules(box, "gcloud", "--gcloud") == {("googleapis.com", 0), ("db.example", 9020)}
    assert "secret-" not in box.hutch("--dry-run", "--gcloud", "true").out
    quoted = {"CLOUDSDK_API_ENDPOINT_OVERRIDES_RUN": '"https://run.example/"'}
    assert "not an http or https URL" in box.hutch("--gcloud", "true", env=quoted).stderr


def test_what_is_missing_or_broken_is_named(box):
    box.hutch("--gcloud", "true").refused(box.path("~/.config/gcloud"), "gcloud auth login")
    env = {"CLOUDSDK_CONFIG": gcloud_folder(box, "settings")}
    box.hutch("--gcloud", "true", env=env).refused("can change")
    gcloud_folder(box)
    box.write("~/.config/gcloud/credentials.db", "something else, of some length")
    box.hutch("--gcloud", "true").refused("credentials.db", "not a database")
    disable_metadata(box, gcloud=True)
    result = box.inside("echo ran")
    assert result.out == "ran" and "not a database" in result.stderr


def test_under_seal_the_library_refreshes_through_hutch(box, internet):
    box.write(ADC, google_user("secret-adc"), 0o600)
    storage = next(server for server in internet.servers if server.function is not google_tokens)
    stranger = "curl -s -d 'grant_type=refresh_token&refresh_token=planted' " \
               "https://oauth2.googleapis.com/token"
    seen = box.inside(f"{CALL}; {stranger}; cat {ADC}", "--seal", "--gcloud").out
    assert storage.requests[0].headers["Authorization"] == "Bearer access-for-secret-adc"
    assert "secret-adc" not in seen and "did not give" in seen
