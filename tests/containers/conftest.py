import tempfile
from pathlib import Path

import pytest

from harness import containers

# As the official image does, it starts as root, takes over its volume, and becomes uid 999.
DATABASE = """#!/bin/sh -e
mkdir -p /data && chown postgres:postgres /data && chmod 700 /data
exec su postgres -c '{bin}/initdb -A trust -N -D /data >/dev/null
    echo host all all all trust >>/data/pg_hba.conf
    exec {bin}/postgres -D /data -h 0.0.0.0 -k /tmp -F'
"""
# Speaks the protocol of Testcontainers' reaper, whose own image no package has: it takes a filter,
# and when its client has gone, removes those containers through the socket that is mounted in it.
REAPER = """#!/bin/sh
printf '#!/bin/sh\\nread filter; echo "$filter" >/tmp/filter; echo ACK; cat >/dev/null' >/tmp/take
chmod +x /tmp/take
(until netstat -ltn | grep -q :8080; do sleep .1; done; echo Started) &
nc -l -p 8080 -e /tmp/take
api() { curl -s --unix-socket /var/run/docker.sock "$@"; }
label=$(cut -d = -f 2- /tmp/filter | tr -d '\\r')
api -G --data-urlencode "filters={\\"label\\":[\\"$label\\"]}" http://engine/containers/json |
    grep -o '"Id":"[0-9a-f]*' | cut -c 7- | while read id; do
        api -X DELETE "http://engine/containers/$id?force=1"
    done
"""


@pytest.fixture(scope="session")
def images():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        images = containers.Images(folder)
        images.add("library/busybox", containers.layer())
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        version = programs.parent.name
        files = containers.with_libraries(
            *(programs / name for name in ("postgres", "initdb", "psql", "pg_isready")),
            *(programs / f"../lib/{name}.so" for name in ("plpgsql", "dict_snowball")))
        files = [str(Path(file).resolve()) if ".." in file else file for file in files]
        images.add("library/postgres", containers.layer(
            [*files, f"/usr/share/postgresql/{version}", "/usr/share/zoneinfo/UTC"],
            {"start": DATABASE.format(bin=programs)}), Cmd=["/start"],
            Env=[f"PATH=/bin:{programs}"])
        images.add("testcontainers/ryuk", containers.layer(
            containers.with_libraries("/usr/bin/curl"), {"reap": REAPER}), Cmd=["/reap"],
            Env=["PATH=/bin:/usr/bin"])
        yield images


@pytest.fixture
def host(box):
    containers.install(box)
    return box


@pytest.fixture
def hub(host, internet, images):
    """The test's own registry, under the name that engines ask by default."""
    images.serve(host, internet)
