#!/usr/bin/env python3
"""list-plugins.py PAGE MANIFEST...: prints an scdoc page with the plugins in place of @PLUGINS@.

It reads the manifests itself, because a cross build cannot ask hutch."""
import json
import re
import sys
from pathlib import Path


def read(path):
    text = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/', r"\1", Path(path).read_text("utf-8"))
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])', r"\1", text))


def escape(text):
    return re.sub(r"[\\*_]|^[-.#;|\[\]]", r"\\\g<0>", text)


def describe(option):
    name, value = f"*--{option['name']}*", f"_{escape(option.get('value', 'VALUE'))}_"
    usage = {"switch": name, "optional": f"{name}[={value}]"}.get(option["type"], f"{name} {value}")
    default = " On by default." if option.get("default") is True else ""
    return f"{usage}\n\t{escape(option['help'][0].upper() + option['help'][1:])}.{default}"


def section(manifest):
    options = [option for option in manifest.get("options", []) if not option.get("hidden")]
    return "\n\n".join([f"## {manifest['name']}",
                        f"{escape(manifest['summary'])}. Risk: {escape(manifest['risk'])}",
                        *map(describe, options)])


page, *manifests = sys.argv[1:]
listed = "\n\n".join(section(read(path)) for path in manifests) or "This build has none."
sys.stdout.buffer.write(Path(page).read_text("utf-8").replace("@PLUGINS@", listed).encode())
