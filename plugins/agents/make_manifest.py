#!/usr/bin/env python3
"""Usage: make_manifest.py MANIFEST PRESET...

Prints the manifest with the presets' project lists as its "shares". Any agent may be started in a
project later, so the guard needs all the lists, and this way a launch reads no preset for them."""
import json
import re
import sys
from pathlib import Path
from typing import Any


def load(path: str) -> Any:
    return json.loads(re.sub(r"(?m)^ *//.*", "", Path(path).read_text(encoding="utf-8")))


def main() -> None:
    manifest, *presets = map(load, sys.argv[1:])
    manifest["shares"] = {
        f"guard-{kind}": sorted({path for preset in presets
                                 for path in preset.get("project", {}).get(kind, [])})
        for kind in ("checked", "local", "listed")}
    print(json.dumps(manifest))


main()
