"""--aws, with the AWS CLI against a mock STS."""
import hashlib
import json
import re

import pytest

from harness.cloud import JSON, disable_metadata, everything_at_home, host_program, rules

WHO = "aws sts get-caller-identity --query UserId --output text"
KEYS = """\
[default]
aws_access_key_id = KEYDEFAULT
aws_secret_access_key = secret-default
[dev]
aws_access_key_id = KEYDEV
aws_secret_access_key = secret-dev
"""
CONFIG = """\
[default]
region = eu-west-1
[profile dev]
region = eu-west-1
s3 =
  addressing_style = path
[profile role]
region = eu-west-1
role_arn = arn:aws:iam::123456789012:role/agent
source_profile = dev
[profile sso]
region = eu-west-1
sso_start_url = https://login.example/start
sso_region = eu-west-1
sso_account_id = 123456789012
sso_role_name = agent
"""


def answer_sts(request):
    """The caller's identity is the key that signed, and its session token."""
    if b"Action=AssumeRole" in request.body:
        return """<AssumeRoleResponse><AssumeRoleResult><Credentials>
            <AccessKeyId>KEYROLE</AccessKeyId><SecretAccessKey>secret-role</SecretAccessKey>
            <SessionToken>session</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration>
            </Credentials></AssumeRoleResult></AssumeRoleResponse>"""
    key = re.search(r"Credential=(\w+)/", request.headers["Authorization"])[1]
    user = "+".join(filter(None, [key, request.headers["X-Amz-Security-Token"]]))
    return f"""<GetCallerIdentityResponse><GetCallerIdentityResult><UserId>{user}</UserId>
        </GetCallerIdentityResult></GetCallerIdentityResponse>"""


@pytest.fixture(autouse=True)
def sts(box, internet):
    disable_metadata(box)
    box.write("~/.aws/credentials", KEYS, 0o600)
    box.write("~/.aws/config", CONFIG)
    return internet.https("sts.eu-west-1.amazonaws.com", answer_sts)


def test_absent_without_and_works_with(box, sts):
    assert box.outside(WHO).out == "KEYDEFAULT"
    assert "Unable to locate credentials" in box.inside(f"{WHO} --region eu-west-1").stderr
    assert box.inside("curl -s https://sts.eu-west-1.amazonaws.com; echo $?").out == "6"
    assert len(sts.requests) == 1
    assert box.inside(WHO, "--aws").out == "KEYDEFAULT"


def test_a_named_profile_comes_alone_with_its_settings(box):
    script = f"{WHO}; {WHO} --profile dev; aws configure get s3.addressing_style"
    assert box.inside(script, "--aws=dev").out.split() == ["KEYDEV", "KEYDEV", "path"]
    seen = everything_at_home(box, "--aws=dev")
    assert "secret-dev" in seen and "secret-default" not in seen and "role_arn" not in seen


def test_a_role_is_assumed_on_the_host(box):
    result = box.inside(WHO, "--aws=role")
    assert result.out == "KEYROLE+session"
    seen = everything_at_home(box, "--aws", env={"AWS_PROFILE": "role"})
    assert "secret-role" in seen and "secret-dev" not in seen


def test_an_sso_login_is_exported_and_its_token_stays_outside(box, internet):
    keys = {"accessKeyId": "KEYSSO", "secretAccessKey": "secret-sso", "sessionToken": "session",
            "expiration": 4070908800000}
    internet.https("portal.sso.eu-west-1.amazonaws.com",
                   lambda request: (200, json.dumps({"roleCredentials": keys}), JSON))
    box.hutch("--aws=sso", "true").refused('log in to the profile "sso"', "SSO")
    cache = hashlib.sha1(b"https://login.example/start").hexdigest()
    box.write(f"~/.aws/sso/cache/{cache}.json",
              {"accessToken": "sso-bearer", "expiresAt": "2099-01-01T00:00:00Z"})
    result = box.inside(f"{WHO}; grep -r sso-bearer ~/.aws | wc -l", "--aws=sso")
    assert result.out.split() == ["KEYSSO+session", "0"]


def test_a_dry_run_starts_nothing_and_the_cli_is_kept_from_the_metadata_service(box):
    box.env["PATH"] = "/srv/hutch/bin"
    host_program(box, "aws", 'echo "$AWS_EC2_METADATA_DISABLED" >~/ran\n'
                 """echo '{"AccessKeyId": "K", "SecretAccessKey": "secret-export"}'""")
    for option in ("--aws=role", "--aws=dev"):
        result = box.hutch("--dry-run", option, "/bin/true")
        assert ".aws/credentials" in result.out and "secret-" not in result.out + result.stderr
    assert not box.path("~/ran").exists()
    unset = {"AWS_EC2_METADATA_DISABLED": None}
    keys = box.hutch("--aws=role", "/bin/cat", box.path("~/.aws/credentials"), env=unset).out
    assert "secret-export" in keys and box.read("~/ran") == "true\n"


def test_the_variables_choose_as_they_do_for_the_cli(box):
    env = {"AWS_ACCESS_KEY_ID": "KEYENV", "AWS_SECRET_ACCESS_KEY": "secret-env"}
    assert box.inside(WHO, "--aws", env=env).out == "KEYENV"
    assert box.inside(WHO, "--aws=dev", "--inherit-env", env=env).out == "KEYDEV"
    moved = {"AWS_SHARED_CREDENTIALS_FILE": box.write("~/keys", KEYS.replace("KEYDEV", "MOVED")),
             "AWS_CONFIG_FILE": "/dev/null", "AWS_PROFILE": "dev", "AWS_REGION": "eu-west-1"}
    assert box.inside(WHO, "--aws", env=moved).out == "MOVED"


@pytest.mark.parametrize("host", ["localhost", "stack.example"])
def test_an_endpoint_replaces_the_hosts_of_aws(box, internet, host):
    internet.host(host, "127.0.0.1" if host == "localhost" else "10.1.2.3")
    internet.http(host, answer_sts, 4566)
    box.write("~/.aws/config", f"[default]\nregion=eu-west-1\nendpoint_url=http://{host}:4566\n")
    # The CLI reads this setting by itself only from version 2.13.
    script = f"""{WHO} --endpoint-url $(aws configure get endpoint_url)
                 curl -s https://sts.eu-west-1.amazonaws.com; echo $?"""
    assert box.inside(script, "--aws").out.split() == ["KEYDEFAULT", "6"]


def test_the_hosts_follow_the_region_and_the_services_section(box):
    box.write("~/.aws/config", "[default]\nregion = cn-north-1\nservices = mine\n"
              "[services mine]\ns3 =\n  endpoint_url = https://s3.example:9000/x\n"
              "[services other]\ns3 =\n  endpoint_url = https://other.example\n")
    assert rules(box, "aws", "--aws", env={"AWS_ENDPOINT_URL_SQS": "https://sqs.example"}) == {
        ("amazonaws.com.cn", 0), ("api.amazonwebservices.com.cn", 0), ("s3.example", 9000),
        ("sqs.example", 0)}
    assert "s3.example" in box.inside("cat ~/.aws/config", "--aws").out


def test_the_profiles_certificate_bundle_comes_along(box, authority):
    bundle = box.write("~/certs/ca.pem", authority.certificate)
    box.write("~/.aws/config", f"[default]\nregion = eu-west-1\nca_bundle = {bundle}\n")
    assert box.inside(WHO, "--aws").out == "KEYDEFAULT"


def test_files_as_people_save_them(box):
    box.write("~/.aws/config", '\ufeff; mine\r\n[profile  "my dev"] # x\r\n\tREGION: eu-west-1\r\n')
    box.write("~/.aws/credentials", KEYS.replace("[dev]", "[my dev]").replace("\n", " \r\n"))
    assert box.inside(WHO, "--aws=my dev").out == "KEYDEV"
    box.write("~/.aws/credentials", "[default]\nsecret-pasted\n")
    result = box.hutch("--aws", "true")
    result.refused(".aws/credentials:2:")
    assert "secret-pasted" not in result.stderr


def test_a_missing_profile_stops_when_typed_and_warns_from_a_file(box):
    box.hutch("--aws=nobody", "true").refused('"nobody"', box.path("~/.aws/config"))
    disable_metadata(box, aws="nobody")
    result = box.inside("echo ran")
    assert result.out == "ran" and '"nobody"' in result.stderr


def test_a_project_can_only_turn_it_off(box):
    box.write(".hutch.json", {"aws": "dev"})
    assert "secret-" not in everything_at_home(box)
    disable_metadata(box, aws=True)
    assert "secret-default" in everything_at_home(box)
    box.write(".hutch.json", {"aws": False})
    assert "secret-" not in everything_at_home(box)


def test_settings_that_the_sandbox_can_change_are_refused(box):
    box.write("config", f"[default]\ncredential_process = touch {box.home}/ran\n")
    box.hutch("--aws", "true", env={"AWS_CONFIG_FILE": "config"}).refused("can change")
    box.hutch("--aws", "--rw-map", "~/.aws", "true").refused("can change")
    assert not box.path("~/ran").exists()


def test_the_files_of_the_host_are_left_alone_in_a_shared_home(box):
    script = "aws configure set output text; ls -A ~/.aws; grep -c KEYDEFAULT ~/.aws/credentials; :"
    result = box.inside(script, "--aws=dev", "--no-private-home")
    assert result.out.split() == ["config", "credentials", "0"]
    assert (box.read("~/.aws/config"), box.read("~/.aws/credentials")) == (CONFIG, KEYS)
