"""Made-up toolchains in the user's home folder."""


def program(box, name, script=""):
    return box.write(name, f"#!/bin/sh\n{script}\n", 0o755)


def on_path(box, *folders):
    box.env["PATH"] = ":".join([*(str(box.path(folder)) for folder in folders), box.env["PATH"]])


def install(box, name, script=""):
    on_path(box, program(box, f"~/bin/{name}", script).parent)


def hosts(box, *options, **arguments):
    """The hosts that the toolchains plugin allows."""
    return {rule["host"] + (f":{rule['port']}" if rule["port"] else "")
            for rule in box.plan(*options, "true", **arguments)["rules"]
            if rule["by"] == "toolchains"}


def unreadable(box, *names, options=()):
    """Asserts that the files hold SECRET outside, and that a command inside finds none."""
    script = "cat " + " ".join(f"'{box.path(name)}'" for name in names) + "; echo ran"
    assert box.outside(script).out.count("SECRET") == len(names)
    assert box.inside(script, *options).out == "ran"
