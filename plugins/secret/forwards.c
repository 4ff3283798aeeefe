#include "forwards.h"

static bool is_forwarded_host(const char *host)
{
    return list_has(LIST("localhost", "127.0.0.1"), host);
}

/* On the same number inside, the forward gets the connections. On another it leaves a secret
 * working, but is a way round the rules. */
static int32_t check_named(hutch *h, const struct sites *sites, const struct origins *origins,
                           const struct json *forward)
{
    unsigned long inside = strtoul(dotted_text(forward, "inside"), NULL, 10);
    unsigned long host = strtoul(dotted_text(forward, "host"), NULL, 10);
    for (size_t i = 0; i < origins->count; i++) {
        const struct origin *origin = &origins->items[i];
        if (!is_forwarded_host(origin->host))
            continue;
        bool ruled = site_at(hutch_arena(h), sites, origin).allowed.count > 0;
        if (origin->port == inside || (ruled && origin->port == host))
            return hutch_fail(h,
                              "the forward of port %lu would bypass --%s for %s:%u; drop it, and "
                              "use --allow-private-host %s:%u",
                              host, ruled ? "allow-http" : "secret", origin->host, origin->port,
                              origin->host, origin->port);
    }
    return 0;
}

static void check_sealed(hutch *h, const struct json *plan, const char *port)
{
    JSON_EACH (rule, json_get(plan, "rules")) {
        if (text_equal(dotted_text(rule, "action"), "intercept") &&
            text_equal(dotted_text(rule, "by"), "secret") &&
            is_forwarded_host(dotted_text(rule, "host")) &&
            text_equal(dotted_text(rule, "port"), port)) {
            hutch_say(h, HUTCH_WARNING,
                      "--seal: port %s is forwarded, so the login for %s:%s stays a placeholder "
                      "there; drop the forward",
                      port, dotted_text(rule, "host"), port);
            return;
        }
    }
}

int32_t forwards_check(hutch *h, const struct sites *sites, const struct origins *origins)
{
    if (!*hutch_facts(h, "forwarded") || hutch_enabled(h, "lockdown"))
        return 0;
    const struct json *plan = dotted_parse(hutch_arena(h), hutch_fact(h, "plan"));
    JSON_EACH (port, json_get(plan, "ports")) {
        if (!text_equal(dotted_text(port, "kind"), "forward"))
            continue;
        if (check_named(h, sites, origins, port) < 0)
            return -ECANCELED;
        check_sealed(h, plan, dotted_text(port, "inside"));
    }
    return 0;
}
