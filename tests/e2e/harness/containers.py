"""A machine with Docker installed, and a registry of images made from this machine's own files.
contrib/checks/containers gets the programs."""
import gzip
import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

from . import devices, machine
from .servers import wait_for_port

TOOLS = machine.SOURCE / "build/containers"
FIRST_ID = 300000
HUB = "registry-1.docker.io"
USERS = "root:x:0:0::/root:/bin/sh\npostgres:x:999:999::/data:/bin/sh\n"


def install(box):
    """As Debian's packages and `useradd` would leave it. The name server is still nobody's."""
    machine.mount("overlay", "/usr", "overlay", options=f"lowerdir={TOOLS}/engine/usr:/usr")
    Path("/etc/docker").mkdir(exist_ok=True)
    devices.own_devices()
    devices.node("/dev/net/tun", 10, 200)
    for name in ("subuid", "subgid"):
        machine.replace(f"/etc/{name}", f"{machine.USER}:{FIRST_ID}:65536\n")
    for name in ("docker-compose", "docker-buildx"):
        box.link(f"~/.docker/cli-plugins/{name}", TOOLS / "client/bin" / name)


def with_libraries(*programs):
    listed = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    return sorted({*map(str, programs), *re.findall(r"(/\S+) \(0x", listed)})


def layer(paths=(), texts=None):
    """A tar file with busybox, copies of those host paths, and those scripts."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as tar:
        def add(name, text="", **fields):
            entry = tarfile.TarInfo(name)
            for field, value in {"size": len(text), "mode": 0o755, **fields}.items():
                setattr(entry, field, value)
            tar.addfile(entry, io.BytesIO(text.encode()))
        paths = ["/bin/busybox", *paths]
        for folder in sorted({folder for path in [*paths, "/etc/passwd", "/root/x"]
                              for folder in Path(path).parents[:-1]}):
            add(str(folder)[1:], type=tarfile.DIRTYPE)
        for path in paths:
            tar.add(path)
        applets = subprocess.check_output(["busybox", "--list"], text=True).split()
        for name in set(applets) - {"busybox"}:
            add(f"bin/{name}", type=tarfile.SYMTYPE, linkname="busybox")
        add("tmp", type=tarfile.DIRTYPE, mode=0o1777)
        for name, text in {"etc/passwd": USERS, "etc/group": "root:x:0:\npostgres:x:999:\n",
                           **(texts or {})}.items():
            add(name, text)
    return packed.getvalue()


class Images:
    """A registry's storage folder."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def write(self, path, content):
        path = self.folder / "docker/registry/v2" / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(content))

    def blob(self, name, kind, media, content):
        digest = hashlib.sha256(content).hexdigest()
        self.write(f"blobs/sha256/{digest[:2]}/{digest}/data", content)
        self.write(f"repositories/{name}/{kind}/sha256/{digest}/link", f"sha256:{digest}")
        return {"mediaType": f"application/vnd.docker.{media}", "size": len(content),
                "digest": f"sha256:{digest}"}

    def add(self, name, tar, **config):
        settings = {"architecture": "amd64", "os": "linux",
                    "config": {"Env": ["PATH=/bin"], "Cmd": ["sh"], **config},
                    "rootfs": {"type": "layers",
                               "diff_ids": ["sha256:" + hashlib.sha256(tar).hexdigest()]}}
        kind = "distribution.manifest.v2+json"
        manifest = self.blob(name, "_manifests/revisions", kind, json.dumps({
            "schemaVersion": 2, "mediaType": f"application/vnd.docker.{kind}",
            "config": self.blob(name, "_layers", "container.image.v1+json",
                                json.dumps(settings).encode()),
            "layers": [self.blob(name, "_layers", "image.rootfs.diff.tar.gzip",
                                 gzip.compress(tar, 1))]}).encode())
        self.write(f"repositories/{name}/_manifests/tags/latest/current/link", manifest["digest"])

    def serve(self, box, internet, host=HUB, port=443, **settings):
        """Debian's docker-registry, under that name: with TLS on port 443."""
        address = internet.host(host)
        http = {"addr": f"{address}:{port}"}
        if port == 443:
            pem = str(internet.authority.issue(host))
            http["tls"] = {"certificate": pem, "key": pem}
        config = box.write(f"/srv/registries/{host}.json", {
            "version": "0.1", "http": http,
            "storage": {"filesystem": {"rootdirectory": str(self.folder)}}, **settings})
        box.start("docker-registry", "serve", config, root=True, stdout=subprocess.DEVNULL,
                  stderr=subprocess.DEVNULL)
        wait_for_port(address, port)
