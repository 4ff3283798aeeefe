"""What the tests of the login plugins share."""
import json
import sqlite3
from urllib.parse import parse_qs

# No client may look for a metadata service, on the host or inside.
NO_METADATA = {
    "AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true",
    "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false", "CLOUDSDK_METRICS_ENVIRONMENT": "test",
}
JSON = {"Content-Type": "application/json"}


def disable_metadata(box, **policy):
    box.env.update(NO_METADATA)
    box.configure({"env": [f"{name}={value}" for name, value in NO_METADATA.items()], **policy})


def host_program(box, name, script):
    """Puts a shell script on PATH, outside the project."""
    box.env["PATH"] += f":{box.home}/tools"
    return box.write(f"~/tools/{name}", f"#!/bin/sh\n{script}\n", 0o755)


def rules(box, plugin, *arguments, **options):
    """The hosts that a plugin allows, as (host, port)."""
    plan = box.plan(*arguments, "true", **options)
    return {(rule["host"], rule["port"]) for rule in plan["rules"] if rule["by"] == plugin}


def everything_at_home(box, *hutch_options, **options):
    """The environment inside, and the bytes of every file in the home folder."""
    return box.inside("env; find ~ -type f -exec cat {} +", *hutch_options, **options).out


def google_user(refresh_token):
    return {"type": "authorized_user", "client_id": "id", "client_secret": "client",
            "refresh_token": refresh_token}


def google_tokens(request):
    """An OAuth server that gives "access-for-R" for the refresh token R."""
    refresh_token = parse_qs(request.body.decode())["refresh_token"][0]
    reply = {"access_token": f"access-for-{refresh_token}", "expires_in": 3600}
    return 200, json.dumps(reply), JSON


def gcloud_folder(box, folder="~/.config/gcloud", settings=""):
    """Two configurations with an account each, as `gcloud auth login` leaves them."""
    database = sqlite3.connect(box.write(f"{folder}/credentials.db", b"", 0o600))
    database.execute('CREATE TABLE "credentials" (account_id TEXT PRIMARY KEY, value BLOB)')
    for name in ("work", "other"):
        account, login = f"{name}@example.com", google_user(f"secret-{name}")
        database.execute("INSERT INTO credentials VALUES (?, ?)", (account, json.dumps(login)))
        box.write(f"{folder}/legacy_credentials/{account}/adc.json", login)
        box.write(f"{folder}/configurations/config_{name}",
                  f"[core]\naccount = {account}\nproject = {name}-project\n{settings}")
    database.commit()
    database.close()
    box.write(f"{folder}/active_config", "work")
    return box.path(folder)
