"""Packs table.json into C, as parsing it would take longer than the rest of the plugin's work.

Usage: embed.py INPUT OUTPUT. Comments in the input must have lines of their own. packed.h describes
the result.
"""
import json
import re
import sys
from pathlib import Path
from typing import Union

Value = Union[str, int, list["Value"], dict[str, "Value"]]

# What a launch needs of a toolchain that is not installed.
FINDING_KEYS = ("option", "programs", "roots", "marks", "chosen-by", "show")


def packed(value: Value) -> str:
    if isinstance(value, dict):
        return "{" + "".join(f":{key}\0{packed(item)}" for key, item in value.items()) + "."
    if isinstance(value, list):
        return "[" + "".join(map(packed, value)) + "."
    return f"'{value}\0"


def array(name: str, text: str) -> str:
    return f"const char {name}[] = {{{', '.join(map(str, text.encode('ascii')))}, 0}};\n"


def main(source: str, target: str) -> None:
    table = json.loads(re.sub(r"(?m)^ *//.*", "", Path(source).read_text()))
    index, entries = "", ""
    toolchains = table.pop("toolchains")
    for name, entry in toolchains.items():
        finding = {key: entry[key] for key in FINDING_KEYS if key in entry}
        index += f":{name}\0" + packed({**finding, "at": len(entries)})
        entries += f":{name}\0" + packed(entry)
    Path(target).write_text(array("shipped_top", packed(table)) + array("shipped_index", index)
                            + array("shipped_entries", entries)
                            + f"const unsigned shipped_count = {len(toolchains)};\n")


main(*sys.argv[1:])
