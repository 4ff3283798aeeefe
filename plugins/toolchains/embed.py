"""Turns table.json into C, as parsing it would take longer than the rest of the plugin's work.

Usage: embed.py INPUT OUTPUT. Comments in the input must have lines of their own.
"""
import json
import re
import sys
from pathlib import Path


def add(nodes, value, key=None):
    """Appends a value's node, then its children's, and returns the index of the first."""
    index, node = len(nodes), {"key": json.dumps(key)} if key else {}
    nodes.append(node)
    if not isinstance(value, (dict, list)):
        node.update(type="JSON_STRING", text=json.dumps(str(value)))
        return index
    named = isinstance(value, dict)
    node["type"] = "JSON_OBJECT" if named else "JSON_ARRAY"
    link = "first"
    for name, item in value.items() if named else ((None, item) for item in value):
        child = add(nodes, item, name)
        node[link] = f"(struct json *)&shipped_table[{child}]"
        node, link = nodes[child], "next"
    return index


def main(source, target):
    nodes = []
    add(nodes, json.loads(re.sub(r"(?m)^ *//.*", "", Path(source).read_text())))
    rows = (", ".join(f".{field} = {text}" for field, text in node.items()) for node in nodes)
    Path(target).write_text('#include "helpers/json.h"\nconst struct json shipped_table[] = {\n'
                            + "".join(f"    {{{row}}},\n" for row in rows) + "};\n")


main(*sys.argv[1:])
