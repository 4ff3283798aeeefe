"""Builds plugins as their author would: as the ordinary user, from the installed SDK."""
import shlex

from .machine import PREFIX

PLUGINS = PREFIX / "lib/hutch/plugins"
USER_PLUGINS = "~/.local/lib/hutch/plugins"
SDK_ENV = {"PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")}
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def pkg_config(box, *options):
    return shlex.split(box.run("pkg-config", *options, "hutch-plugin", env=SDK_ENV).out)


def manifest(name, **changes):
    return {"name": name, "abi": 1, "summary": f"The {name} fixture", "risk": "None.",
            "options": [{"name": name, "type": "switch", "help": f"turn {name} on"}], **changes}


def install_plugin(box, name, source, *flags):
    """Compiles a C file into the user's plugin folder, and returns the shared object."""
    target = box.mkdir(USER_PLUGINS) / f"{name}.so"
    box.run("cc", *WARNINGS, "-shared", "-fPIC", "-fvisibility=hidden", *flags, "-o", target,
            source, *pkg_config(box, "--cflags", "--libs")).out
    return target


def exports(box, shared_object):
    return box.run("nm", "--dynamic", "--defined-only", "--format=just-symbols",
                   shared_object).out.split()
