"""A third party's plugin that describes its credential for --seal."""
import json

HOST = "api.example.com"
SOURCE = r"""
#include <hutch/plugin.h>
static int32_t plan(hutch *h)
{
    for (const char *const *host = hutch_option(h, "acme-host"); *host; host++)
        hutch_allow_host(h, *host, 0);
    for (const char *const *text = hutch_option(h, "acme"); *text; text++)
        hutch_share(h, "seal", *text);
    return 0;
}
HUTCH_PLUGIN(.plan = plan)
"""


def describe(box, *credentials, hosts=(HOST,), **policy):
    """Installs the plugin, which opens the hosts, and turns it and --seal on."""
    folder = box.mkdir("~/.local/lib/hutch/plugins")
    options = [{"name": name, "type": "list", "value": "TEXT", "help": "for a test"}
               for name in ("acme", "acme-host")]
    box.write(folder / "acme.json", {"name": "acme", "abi": 1, "summary": "A test", "risk": "None.",
                                     "before": ["secret"], "options": options})
    built = box.run("cc", "-shared", "-fPIC", "-I/srv/hutch/include", "-o", folder / "acme.so",
                    "-xc", "-", input=SOURCE)
    assert built.returncode == 0, built.stderr
    texts = [json.dumps({"name": "the Acme key", "hosts": [HOST], **one}) for one in credentials]
    box.configure({"seal": True, "acme": texts, "acme-host": list(hosts), **policy})
