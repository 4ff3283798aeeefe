#!/usr/bin/env python3
"""What the build derives from the plugins' manifests. A cross build cannot ask hutch for it.

manual PAGE MANIFEST...         prints an scdoc page, with the plugins in place of @PLUGINS@
header PLUGINS OUTDIR SYSCONF   prints bundled.h for all plugins in the source, and writes bundled.d
needs PLUGINS NAME...           prints these plugins and those that they need
"""
import json
import re
import sys
from pathlib import Path
from typing import Any, Callable, Dict, Iterable

Manifest = Dict[str, Any]


def read(path: Path) -> Any:
    text = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/', r"\1", path.read_text("utf-8"))
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])', r"\1", text))


def read_all(plugins: str) -> Dict[Path, Manifest]:
    return {path: read(path) for path in sorted(Path(plugins).glob("*/*.json"))
            if path.stem == path.parent.name}


def escape(text: str) -> str:
    return re.sub(r"[\\*_]|^[-.#;|\[\]]", r"\\\g<0>", text)


def describe(option: Manifest) -> str:
    name, value = f"*--{option['name']}*", f"_{escape(option.get('value', 'VALUE'))}_"
    usage = {"switch": name, "optional": f"{name}[={value}]"}.get(option["type"], f"{name} {value}")
    default = " On by default." if option.get("default") is True else ""
    return f"{usage}\n\t{escape(option['help'][0].upper() + option['help'][1:])}.{default}"


def section(manifest: Manifest) -> str:
    options = [option for option in manifest.get("options", []) if not option.get("hidden")]
    return "\n\n".join([f"## {manifest['name']}",
                        f"{escape(manifest['summary'])}. Risk: {escape(manifest['risk'])}",
                        *map(describe, options)])


def manual(page: str, *manifests: str) -> str:
    listed = "\n\n".join(section(read(Path(path))) for path in manifests) or "This build has none."
    return Path(page).read_text("utf-8").replace("@PLUGINS@", listed)


def c_list(texts: Iterable[str]) -> str:
    return "(const char *const[]){" + "".join(f"{json.dumps(text)}, " for text in texts) + "0}"


def c_row(manifest: Manifest) -> str:
    options = manifest.get("options", [])
    always = manifest.get("protects") and any(
        option["name"] == manifest["name"] and option.get("default") is True for option in options)
    vital_with = manifest.get("translates", {}).values() or (["/"] if always else [])
    names = c_list(option["name"] for option in options)
    return f"    {{{json.dumps(manifest['name'])}, {names}, {c_list(vital_with)}}},\n"


def header(plugins: str, output: str, sysconf: str) -> str:
    manifests = read_all(plugins)
    sources = " ".join(str(path).replace(" ", "\\ ") for path in [plugins, *manifests])
    Path(output, "bundled.d").write_text(f"{output}/bundled.h: {sources}\n")
    return f"""#pragma once
#define SYSCONF_FOLDER {json.dumps(sysconf)}
/* A launch depends on a plugin where one of the paths in `vital_with` exists. */
static const struct bundled {{
    const char *name, *const *options, *const *vital_with;
}} bundled[] = {{
{"".join(map(c_row, manifests.values()))}    {{0}},
}};
"""


def needs(plugins: str, *names: str) -> str:
    needed = {path.stem: manifest.get("needs", []) for path, manifest in read_all(plugins).items()}
    chosen = list(dict.fromkeys(names))
    for name in chosen:
        chosen += [other for other in needed.get(name, []) if other not in chosen]
    return " ".join(chosen)


TASKS: Dict[str, Callable[..., str]] = {"manual": manual, "header": header, "needs": needs}
sys.stdout.buffer.write(TASKS[sys.argv[1]](*sys.argv[2:]).encode())
