/* Gives the sandbox placeholders, and hands the connections to their hosts to the service. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/random.h>

#include "authority.h"
#include "copies.h"
#include "described.h"
#include "forwards.h"
#include "grants.h"
#include "helpers/base64.h"
#include "refusals.h"
#include "service.h"
#include "stream.h"
#include "trust.h"

enum { STARTS_MAX = 10, START_AHEAD_MS = 50, LAST_REFRESH_MS = 15000 };

struct state {
    struct json *settings; /* for the service, but for what changes */
    struct sites sites;
    struct supply *supplies; /* one for each credential */
    struct origins origins;
    struct making {
        struct arena arena;
        const char *run, *certificate;
        size_t origins; /* how many bound it */
        struct signer authority;
    } making;
    struct trust trust;
    struct link link;
    unsigned starts;
    struct refusals refusals;
};

static int32_t make_authority(hutch *h, void *data)
{
    (void)h;
    struct state *state = data;
    struct making *making = &state->making;
    making->certificate = authority_make(&making->arena, state->origins.items, making->origins,
                                         making->run, &making->authority);
    return 0;
}

static int32_t give_authority(hutch *h, void *data)
{
    struct state *state = data;
    struct arena *arena = hutch_arena(h);
    unsigned char key[WRAP_KEY_SIZE];
    if (!state->making.certificate || getrandom(key, sizeof key, 0) != sizeof key)
        return hutch_fail(h, "OpenSSL cannot make a certificate for the intercepted hosts");
    dotted_set(arena, state->settings, "wrap-key", base64_encode(arena, key, sizeof key));
    trust_give(h, &state->trust, state->making.certificate);
    return 0;
}

/* It is the slowest part of such a launch, so it begins as soon as it is known to be needed. */
static int32_t begin_authority(hutch *h, struct state *state)
{
    bool sealed = hutch_enabled(h, "seal");
    if (state->making.run || (!sealed && state->origins.count == 0))
        return 0;
    authority_start();
    state->making.run = hutch_fact(h, "run");
    /* Under --seal, the hosts are not all known in advance. */
    state->making.origins = sealed ? 0 : state->origins.count;
    return hutch_work(h, make_authority, give_authority, state);
}

static int32_t plan(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    struct state *state = h->data = arena_alloc(arena, sizeof *state);
    state->link.channel = -1;
    state->settings = dotted_object(arena);
    int32_t result = grants_plan(h, &state->sites, state->settings, &state->origins);
    return result < 0 ? result : begin_authority(h, state);
}

static int32_t plan_seal(hutch *h, struct state *state)
{
    struct arena *arena = hutch_arena(h);
    dotted_put(arena, state->settings, "sealed", &(struct json){JSON_BOOLEAN, .text = "true"});
    dotted_set_list(arena, state->settings, "anonymous", hutch_facts(h, "seal-anonymous"));
    dotted_set_list(arena, state->settings, "exchanges", hutch_facts(h, "seal-exchanges"));
    state->sites.sealed = true;
    const char *error = sites_add_rules(arena, &(struct sites){0}, state->settings);
    return error ? hutch_fail(h, "%s", error) : described_collect(h, &state->sites);
}

static int32_t planned(hutch *h)
{
    struct state *state = h->data;
    struct arena *arena = hutch_arena(h);
    const struct sites *sites = &state->sites;
    int32_t result = hutch_enabled(h, "seal") ? plan_seal(h, state) : 0;
    if (result < 0 || (!sites->sealed && state->origins.count == 0))
        return result;
    if (forwards_check(h, sites, &state->origins) < 0)
        return -ECANCELED;
    result = begin_authority(h, state);
    dotted_set(arena, state->settings, "contact", hutch_fact(h, "contact"));
    dotted_set_list(arena, state->settings, "forbidden", hutch_facts(h, "forbidden"));
    state->supplies = arena_alloc(arena, sites->count * sizeof *state->supplies);
    for (size_t i = 0; i < sites->count && result == 0; i++) {
        state->supplies[i] = (struct supply){&sites->credentials[i], &state->link};
        result = described_plan(h, &state->supplies[i]);
    }
    copies_mask_env_files(h, sites);
    trust_plan(h, &state->trust);
    state->refusals.unreported = hutch_facts(h, "optional-hosts");
    return result;
}

static void drop_service(hutch *h, struct state *state)
{
    link_stop(h, &state->link);
    for (size_t i = 0; i < state->sites.count; i++)
        supply_forget(h, &state->supplies[i]);
}

/* Returns as link_receive does. */
static int hear_notice(hutch *h, struct state *state)
{
    auto_arena struct arena scratch = {0};
    struct notice notice;
    const char *text = NULL;
    int result = link_receive(&state->link, &scratch, &notice, &text);
    if (result < 0)
        return result;
    if (notice.kind < NOTICE_RULE && notice.credential >= state->sites.count)
        return -EPROTO;
    if (notice.kind >= NOTICE_RULE)
        refusals_hear(h, &state->refusals, &notice);
    else if (notice.kind == NOTICE_USED)
        refusals_hear_use(h, &notice, state->sites.credentials[notice.credential].name);
    else if (!supply_ask(h, &state->supplies[notice.credential], &notice, text))
        return -EPROTO;
    return 0;
}

static int32_t on_channel(hutch *h, int32_t fd, void *data)
{
    (void)fd;
    struct state *state = data;
    int result = hear_notice(h, state);
    if (result == 0 || result == -EAGAIN)
        return 0;
    drop_service(h, state);
    hutch_say(h, HUTCH_WARNING, "the service for secrets ended, and its connections with it; %s",
              state->starts < STARTS_MAX ? "the next connection starts it again"
                                         : "restart hutch to reach its hosts again");
    return 0;
}

static void start_service(hutch *h, struct state *state)
{
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer text = {0};
    json_write(&text, state->settings, 0);
    text.size--; /* the closing brace */
    buffer_add_text(&text, ",\"authority\":");
    buffer_add_json(&text, authority_write(&scratch, &state->making.authority));
    buffer_add_text(&text, ",\"trust\":");
    buffer_add_json(&text, trust_for_servers(&scratch, &state->trust));
    buffer_add_text(&text, ",\"credentials\":[");
    for (size_t i = 0; i < state->sites.count; i++)
        buffer_printf(&text, "%s%s", i ? "," : "",
                      dotted_write(&scratch, state->sites.credentials[i].description));
    buffer_add_text(&text, "],\"values\":[");
    for (size_t i = 0; i < state->sites.count; i++)
        buffer_printf(&text, "%s%s", i ? "," : "",
                      dotted_write(&scratch, supply_view(&scratch, &state->supplies[i])));
    buffer_add_text(&text, "]}");
    state->starts++;
    int result = link_start(h, &state->link, text.bytes, on_channel, state);
    if (result < 0)
        hutch_say(h, HUTCH_WARNING, "start the service for secrets: %s", strerror(-result));
}

/* A sealed agent is sure to connect, so the service loads while the agent does. */
static int32_t start_ahead(hutch *h, void *data)
{
    struct state *state = data;
    if (state->starts == 0)
        start_service(h, state);
    return 0;
}

static int32_t prepare(hutch *h)
{
    struct state *state = h->data;
    if (state->making.run)
        trust_collect(h, &state->trust);
    int32_t result = described_prepare(h, state->supplies, state->sites.count);
    if (result == 0 && state->sites.count > 0)
        copies_keep_out(h, &state->sites, state->supplies);
    if (result == 0 && state->sites.sealed)
        result = hutch_after(h, START_AHEAD_MS, start_ahead, state);
    return result;
}

/* A connection that cannot be handed over is closed by the host. */
static int32_t connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    struct state *state = h->data;
    if (state->link.channel < 0 && state->starts < STARTS_MAX)
        start_service(h, state);
    const int fds[] = {client, upstream};
    for (size_t i = 0; i < COUNT(fds); i++)
        setsockopt(fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    link_order(&state->link, (struct order){ORDER_CONNECTION}, name, fds);
    return 0;
}

/* A server that has a refresh token has spent it, and its answer is the only copy of the login. */
static void await_refreshes(hutch *h, struct state *state)
{
    for (size_t i = 0; i < state->sites.count; i++)
        state->supplies[i].closing = true;
    struct pollfd channel = {state->link.channel, POLLIN, 0};
    for (size_t i = 0; i < state->sites.count; i++)
        while (state->supplies[i].stage == SUPPLY_GRANTED &&
               poll(&channel, 1, LAST_REFRESH_MS) > 0 && hear_notice(h, state) == 0)
            continue;
}

static int32_t finish(hutch *h)
{
    struct state *state = h->data;
    if (state->link.channel >= 0) {
        await_refreshes(h, state);
        /* The notices that wait can still be read, and no new one can be sent. */
        shutdown(state->link.channel, SHUT_RDWR);
        while (hear_notice(h, state) == 0)
            continue;
        drop_service(h, state);
    }
    refusals_report(h, &state->refusals);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .planned = planned, .prepare = prepare, .connection = connection,
             .finish = finish, .serve = service_run)
