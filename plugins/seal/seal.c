/* Stops a launch in which something cannot be sealed. The secret plugin does the sealing. */
#include "helpers/sdk.h"

static const struct {
    const char *option, *why;
} unsealable[] = {
    {"network", "has no gateway to judge requests"},
    {"inherit-env", "gives in every key in your environment"},
    {"ssh", "opens hosts where hutch cannot see which key is used"},
    {"ssh-keys", "gives in your private keys"},
    {"docker", "starts containers outside the sandbox"},
    {"nix", "starts builds outside the sandbox"},
    {"systemd-user", "starts programs outside the sandbox"},
    {"tailscale", "opens a network that hutch cannot judge"},
    {"x11", "can type into your other windows"},
};

/* These give in credentials, so each must say that it has sealed them. */
static const char *const must_seal[] = {"agents", "aws", "docker-config", "gcloud", "kube", NULL};

static int32_t plan(hutch *h)
{
    for (size_t i = 0; i < COUNT(unsealable); i++)
        if (hutch_enabled(h, unsealable[i].option))
            return hutch_fail(h, "--seal cannot hold with --%s, which %s; drop one of them",
                              unsealable[i].option, unsealable[i].why);
    if (!hutch_enabled(h, "private-home") || hutch_access(h, hutch_fact(h, "home")) != HUTCH_HIDDEN)
        return hutch_fail(h, "--seal cannot hold while your home folder, with its logins, shows "
                             "inside; drop --no-private-home or the map");
    return 0;
}

static int32_t planned(hutch *h)
{
    const char *const *reasons = hutch_facts(h, "unsealed");
    if (*reasons)
        return hutch_fail(h, "--seal cannot hold: %s", *reasons);
    const char *text = hutch_fact(h, "plan");
    const struct json *plan =
        json_parse(hutch_arena(h), text, strlen(text), &(struct json_error){0});
    const char *const *active = json_strings(hutch_arena(h), json_get(plan, "plugins"));
    if (!list_has(active, "seal"))
        return hutch_fail(h, "--seal: the plan does not list its plugins");
    for (const char *const *name = must_seal; *name; name++)
        if (list_has(active, *name) && !list_has(hutch_facts(h, "sealed"), *name))
            return hutch_fail(h,
                              "--seal cannot hold: the plugin \"%s\" does not seal its "
                              "credentials here; drop one of them",
                              *name);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .planned = planned)
