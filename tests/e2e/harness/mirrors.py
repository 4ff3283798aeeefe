"""Package mirrors, each with a package "greeting" whose text is "hello from MANAGER"."""
import base64
import hashlib
import io
import json
import subprocess
import tarfile
import zipfile


def tarball(files, mode="w:gz"):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode=mode) as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as folder:
        for name, text in files.items():
            folder.writestr(name, text)
    return archive.getvalue()


def serving(files):
    return lambda request: files.get(request.path, (404, "{}"))


def npm_files(url, name="greeting", **more):
    manifest = {"name": name, "version": "1.0.0", **more}
    archive = tarball({"package/package.json": json.dumps(manifest),
                       "package/index.js":
                           "#!/usr/bin/env node\nmodule.exports = 'hello from npm'"})
    path = f"/{name}/-/{name}-1.0.0.tgz"
    digest = base64.b64encode(hashlib.sha512(archive).digest()).decode()
    version = {**manifest, "dist": {"tarball": url + path, "integrity": f"sha512-{digest}"}}
    listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version},
               "time": {"1.0.0": "2020-01-01T00:00:00.000Z"}}
    return {path: archive,
            f"/{name}": (200, json.dumps(listing), {"Content-Type": "application/json"})}


def pip_files():
    name = "greeting-1.0-py3-none-any.whl"
    parts = {"METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
             "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}
    files = {"greeting.py": "TEXT = 'hello from pip'",
             **{f"greeting-1.0.dist-info/{part}": text for part, text in parts.items()}}
    record = "greeting-1.0.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    link = f'<a href="/{name}">{name}</a>'
    return {"/simple/greeting/": (200, link, {"Content-Type": "text/html"}),
            f"/{name}": zipped(files)}


def crate_mirror(box, internet):
    """Serves https://mirror.test/index, a git index, which every cargo reads."""
    crate = tarball({"greeting-1.0.0/Cargo.toml": "[package]\nname='greeting'\nversion='1.0.0'\n",
                     "greeting-1.0.0/src/lib.rs": 'pub const TEXT: &str = "hello from cargo";'})
    index = box.write("/tmp/index/config.json", {"dl": "https://mirror.test/crates"}).parent
    box.write(index / "gr/ee/greeting", json.dumps({
        "name": "greeting", "vers": "1.0.0", "deps": [], "features": {},
        "cksum": hashlib.sha256(crate).hexdigest()}))
    box.outside("git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm index",
                cwd=index).out

    def answer(request):
        if request.path == "/crates/greeting/1.0.0/download":
            return crate
        listing = request.command == "GET"
        output = subprocess.run(
            ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * listing, index],
            input=request.body, capture_output=True, check=True, user=index.stat().st_uid,
            env={"PATH": "/usr/bin:/bin"}).stdout
        kind = "advertisement" if listing else "result"
        return (200, b"001e# service=git-upload-pack\n0000" * listing + output,
                {"Content-Type": f"application/x-git-upload-pack-{kind}"})

    return internet.https("mirror.test", answer)
