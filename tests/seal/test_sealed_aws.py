"""--aws with the AWS CLI, sealed and across an expiry. botocore checks the mock's signatures."""
import hashlib
import json
import re
import time
from urllib.parse import parse_qs, urlsplit

import awscli  # noqa: F401 (it brings its own botocore)
import pytest
from botocore import auth, awsrequest, credentials

from harness.box import wait_for
from harness.cloud import disable_metadata, host_program
from harness.secrecy import places_with

SECRET = "real-" + "secret-" * 5
SEALED = ["--seal", "--aws"]
BUCKET = "bucket.s3.eu-west-1.amazonaws.com"
WHO = "aws sts get-caller-identity --query UserId --output text"


def signer_of(request):
    """The key that signed, if its signature is right; the secret of KEY is SECRET + KEY."""
    key, service, names, signature = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/eu-west-1/(\w+)/aws4_request, "
        r"SignedHeaders=(\S+), Signature=(\w+)", request.headers["Authorization"]).groups()
    seen = awsrequest.AWSRequest(
        request.command, f"https://{request.headers['Host']}{request.path}", data=request.body,
        headers={name: request.headers[name] for name in names.split(";")})
    seen.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = (auth.S3SigV4Auth if service == "s3" else auth.SigV4Auth)(
        credentials.Credentials(key, SECRET + key), service, "eu-west-1")
    text = signer.string_to_sign(seen, signer.canonical_request(seen))
    session = request.headers["X-Amz-Security-Token"]
    assert session is None or (session == f"session-{SECRET}{key}" and "security-token" in names)
    return key if signer.signature(text, seen) == signature else None


def answer(request):
    key = signer_of(request)
    if not key:
        return 403, "<Error><Code>SignatureDoesNotMatch</Code></Error>"
    query = parse_qs(urlsplit(request.path).query, keep_blank_values=True)
    if request.headers["Host"].startswith("lambda"):
        return 200, json.dumps({"Tags": {"key": key}})
    if request.headers["Host"].startswith("sts"):
        action = parse_qs(request.body.decode())["Action"][0]
        return f"<R><{action}Result><UserId>{key}</UserId></{action}Result></R>"
    if request.command == "POST":
        return "<Result><UploadId>one/+=</UploadId></Result>"
    return 200, "", {"ETag": f'"{query.get("partNumber", "0")[0]}"'}


@pytest.fixture(autouse=True)
def servers(box, internet):
    disable_metadata(box)
    box.write("~/.aws/config", "[default]\nregion = eu-west-1\n")
    box.write("~/.aws/credentials", "[default]\naws_access_key_id = KEY\n"
                                    f"aws_secret_access_key = {SECRET}KEY\n", 0o600)
    return {name: internet.https(host, answer) for name, host in {
        "sts": "sts.eu-west-1.amazonaws.com", "lambda": "lambda.eu-west-1.amazonaws.com",
        "s3": BUCKET}.items()}


def test_requests_are_signed_again_and_no_key_is_inside(box):
    tags = "aws lambda list-tags --resource arn:aws:lambda:eu-west-1:123456789012:function:a"
    script = f"{WHO} >who && {tags} --query Tags.key --output text >>who"
    assert places_with(box, SECRET, *SEALED, first=script) == []
    assert box.read("who").split() == ["KEY", "KEY"]
    assert places_with(box, SECRET, "--aws") != []
    assert 'profile "default": sealed' in box.hutch("status", *SEALED).out
    assert 'profile "default": readable inside' in box.hutch("status", "--aws").out


def test_plain_and_multipart_uploads(box, servers):
    content = bytes(range(256)) * 70000
    box.write("files/small name+é", "small")
    box.write("files/large", content)
    assert box.inside("aws s3 cp --recursive files s3://bucket/a//b", *SEALED).returncode == 0
    puts = sorted((request.path, request.body) for request in servers["s3"].requests
                  if request.method == "PUT")
    *parts, small = puts
    assert small == ("/a//b/small%20name%2B%C3%A9", b"small") and len(parts) == 3
    whole = b"".join(body for _, body in parts)
    assert hashlib.md5(whole).digest() == hashlib.md5(content).digest()


def test_a_streamed_upload_keeps_its_chunks_and_trailer(box, servers):
    box.write("file", "x" * 1500000)
    upload = "aws s3api put-object --bucket bucket --key a --body file --checksum-algorithm CRC32"
    box.inside(upload, *SEALED).out
    put, = servers["s3"].requests
    assert put.headers["X-Amz-Content-Sha256"] == "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
    body, _, trailer = put.body.partition(b"\r\n0\r\n")
    assert body.count(b"x") == 1500000 and trailer.startswith(b"x-amz-checksum-crc32:")


def test_strangers_keys_presigned_urls_and_new_keys_are_refused(box, servers):
    stranger = f"AWS_ACCESS_KEY_ID=OTHER AWS_SECRET_ACCESS_KEY={SECRET}OTHER"
    assume = "aws sts assume-role --role-arn arn:aws:iam::123456789012:role/a " \
             "--role-session-name ab"
    script = f"""{stranger} {WHO} 2>&1
                 curl -s "$({stranger} aws s3 presign s3://bucket/a)"; {assume} 2>&1; true"""
    lines = [line for line in box.inside(script, *SEALED).out.splitlines() if line]
    assert [re.search("did not give|new credential", line)[0] for line in lines] == \
        ["did not give", "did not give", "new credential"]
    assert not any(server.requests for server in servers.values())
    rule = re.search("--allow-http '(.*)'", lines[-1])[1]
    assert box.inside(assume, *SEALED, "--allow-http", rule).returncode == 0


def test_a_call_for_new_keys_is_known_in_each_of_its_forms(box, servers):
    forms = ["/ -d Action=GetCallerIdentity", "/ -d Operation=AssumeRole",
             f"/ -d Action=AssumeRole{'+' * 300}", "/?Action=GetSessionToken",
             "/ -d {} -H X-Amz-Target:Service.AssumeRole", "/service/STS/operation/AssumeRole -d x"]
    script = """keys=$(sed -n 's/^aws_.* = //p' ~/.aws/credentials | paste -sd:)\n""" + "\n".join(
        "curl -so /dev/null -w '%{http_code} ' --aws-sigv4 aws:amz:eu-west-1:sts -u $keys "
        f"https://sts.eu-west-1.amazonaws.com{form}" for form in forms)
    result = box.inside(script, *SEALED)
    assert result.out.split() == ["200"] + ["403"] * 5 and "signature" not in result.stderr


@pytest.mark.parametrize("options", [SEALED, ["--aws"]], ids=["sealed", "readable"])
def test_the_cli_works_across_an_expiry(box, options):
    def issue(key, seconds):
        until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))
        box.write("~/next", {"Version": 1, "AccessKeyId": key, "SecretAccessKey": SECRET + key,
                             "SessionToken": f"session-{SECRET}{key}", "Expiration": until})
        box.path("~/next").rename(box.path("~/keys"))

    # The first keys last four seconds from when they are fetched, however slow the machine is.
    box.write("~/.aws/credentials")
    box.write("~/.aws/config", "[default]\nregion = eu-west-1\ncredential_process = unused\n")
    host_program(box, "aws", """
        [ "$2" = export-credentials ] || exec /usr/bin/aws "$@"
        [ -e ~/asked ] && exec cat ~/keys
        touch ~/asked
        sed "s/SECOND/FIRST/g; s/20[0-9T:-]*Z/$(date -u -d '4 seconds' +%FT%TZ)/" ~/keys""")
    box.env["PATH"] = f"{box.home}/tools:{box.env['PATH']}"
    issue("SECOND", 3600)
    session = box.session(*options)
    wait_for(lambda: session.run(WHO.replace("aws", "/usr/bin/aws")).stdout.strip() == "SECOND", 60)
    assert session.end().stderr == ""
