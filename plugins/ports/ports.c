/* Forwards and publishes loopback ports. */
#include "ports.h"
#include "claim.h"
#include "discovery.h"
#include "helpers/sdk.h"
#include "opener.h"

static bool parse_port(const char *text, uint16_t *port)
{
    uint64_t number = 0;
    if (!text_number(text, UINT16_MAX, &number) || number == 0)
        return false;
    *port = (uint16_t)number;
    return true;
}

static int32_t read_pair(hutch *h, const char *option, const char *value, struct port_pair *pair)
{
    char *second = text_trim(hutch_arena(h), value);
    const char *first = strsep(&second, ":");
    if (!parse_port(first, &pair->server) || !parse_port(second ? second : first, &pair->shown))
        return hutch_fail(h, "--%s %s: give a port from 1 to 65535, or two such as 3000:8080",
                          option, value);
    return 0;
}

/* A saved port is wanted by every sandbox of the project, and only one can have it. */
static bool gives_way(hutch *h, const char *value, struct port_pair pair)
{
    int32_t source = hutch_on_behalf(h, "publish-port", value);
    hutch_on_behalf(h, NULL, NULL);
    bool listens = !hutch_enabled(h, "lockdown") &&
                   !(hutch_enabled(h, "network") && pair.server == pair.shown);
    if (!listens || claim_port(pair.shown) ||
        (source != HUTCH_FROM_FILE && source != HUTCH_FROM_ORGANISATION))
        return false;
    hutch_say(
        h, HUTCH_NOTE,
        "the host's port %u is taken, so the saved \"publish-port\" is left out; pick another "
        "with `hutch allow --publish %u:PORT`",
        pair.shown, pair.server);
    return true;
}

static bool shows_port(const struct port_pair *pairs, size_t count, uint16_t shown)
{
    for (size_t i = 0; i < count; i++)
        if (pairs[i].shown == shown)
            return true;
    return false;
}

/* Reads an option's values, each N or N:M, into a list that ends with a zeroed pair. */
static int32_t read_pairs(hutch *h, const char *option, const struct port_pair **list)
{
    struct arena *arena = hutch_arena(h);
    struct port_pair *pairs = NULL, pair = {0};
    size_t count = 0;
    for (const char *const *value = hutch_option(h, option); *value; value++) {
        if (read_pair(h, option, *value, &pair) < 0)
            return -ECANCELED;
        if (!text_equal(option, "publish-port") || shows_port(pairs, count, pair.shown) ||
            !gives_way(h, *value, pair))
            *ARENA_PUSH(arena, pairs, count) = pair;
    }
    *list = pairs ? pairs : arena_alloc(arena, sizeof *pairs);
    return 0;
}

static int32_t plan(hutch *h)
{
    const struct port_pair *forwarded = NULL, *published = NULL;
    int32_t result = read_pairs(h, "forward-port", &forwarded);
    if (result == 0)
        result = read_pairs(h, "publish-port", &published);
    if (result < 0 || !forwarded || !published)
        return result;
    for (const struct port_pair *pair = forwarded; pair->server; pair++)
        hutch_forward(h, pair->server, pair->shown);
    for (const struct port_pair *pair = published; pair->server; pair++)
        hutch_publish(h, pair->server, pair->shown, 0);
    return hutch_enabled(h, "open-urls") ? opener_plan(h, forwarded, published) : 0;
}

static int32_t prepare(hutch *h)
{
    /* On the host's network it would find the host's own servers, and have nothing to do. */
    if (hutch_enabled(h, "auto-publish") && !hutch_enabled(h, "network"))
        state_of(h)->discovery = discovery_start(h);
    return 0;
}

static int32_t granted(hutch *h, const char *option, const char *value)
{
    bool forwarding = text_equal(option, "forward-port");
    struct port_pair pair = {0};
    if (!forwarding && !text_equal(option, "publish-port"))
        return 0;
    if (read_pair(h, option, value, &pair) < 0)
        return -ECANCELED;
    int32_t result = forwarding ? hutch_forward(h, pair.server, pair.shown)
                                : hutch_publish(h, pair.server, pair.shown, 0);
    if (result < 0)
        return hutch_fail(h, "use port %u %s: %s", pair.shown,
                          forwarding ? "inside" : "on the host", strerror(-result));
    discovery_skip(state_of(h)->discovery, forwarding ? pair.shown : pair.server);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .connection = opener_connection, .granted = granted)
