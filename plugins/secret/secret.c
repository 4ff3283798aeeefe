/* Gives the sandbox placeholders, and hands the connections to their hosts to the service. */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/mman.h>

#include "authority.h"
#include "copies.h"
#include "helpers/channel.h"
#include "placeholder.h"
#include "refusals.h"
#include "service.h"
#include "trust.h"
#include "value.h"

enum { STARTS_MAX = 10 };

struct state {
    struct sites sites;
    struct certificates certificates;
    const char *trust;
    int channel; /* -1 while no service runs */
    unsigned starts;
    struct refusals refusals;
};

static int32_t plan(hutch *h)
{
    struct state *state = h->data = arena_alloc(hutch_arena(h), sizeof *state);
    struct sites *sites = &state->sites;
    state->channel = -1;
    const char *error = sites_parse(hutch_arena(h), hutch_option(h, "secret"),
                                    hutch_option(h, "allow-http"), sites);
    if (error)
        return hutch_fail(h, "%s", error);
    if (sites->count == 0)
        return 0;
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        int32_t result =
            hutch_intercept(h, site->is_address ? hutch_format(h, "%s:%u", site->host, site->port)
                                                : site->authority);
        if (result < 0)
            return result;
    }
    for (size_t i = 0; i < sites->secret_count; i++) {
        int32_t result = value_plan(h, sites->secrets[i]->name);
        if (result < 0)
            return result;
        hutch_setenv(h, sites->secrets[i]->name, "", HUTCH_FORCE);
    }
    copies_mask_env_files(h, sites);
    trust_plan(h);
    return 0;
}

static int32_t prepare_secrets(hutch *h, const struct sites *sites)
{
    const char *seed = placeholder_seed(h);
    if (!seed)
        return -ECANCELED;
    for (size_t i = 0; i < sites->secret_count; i++) {
        struct secret *secret = sites->secrets[i];
        int32_t result = value_fetch(h, secret->name, &secret->value);
        if (result < 0)
            return result;
        if (secret->value) {
            secret->placeholder =
                placeholder_make(hutch_arena(h), seed, secret->name, secret->value);
            if (!secret->placeholder)
                return hutch_fail(h, "--secret: OpenSSL cannot make a placeholder");
        }
        hutch_setenv(h, secret->name, secret->placeholder, HUTCH_FORCE);
    }
    copies_keep_out(h, sites);
    return 0;
}

static int32_t prepare(hutch *h)
{
    struct state *state = h->data;
    if (state->sites.count == 0)
        return 0;
    int32_t result = state->sites.secret_count > 0 ? prepare_secrets(h, &state->sites) : 0;
    if (result < 0)
        return result;
    if (!certificates_make(hutch_arena(h), &state->sites, hutch_fact(h, "run"),
                           &state->certificates))
        return hutch_fail(h, "OpenSSL cannot make certificates for the intercepted hosts");
    state->trust = trust_prepare(h, state->certificates.authority);
    return 0;
}

static void write_settings(hutch *h, const struct state *state, struct buffer *out)
{
    buffer_add_text(out, "{\"secret\":");
    buffer_add_json_list(out, hutch_option(h, "secret"));
    buffer_add_text(out, ",\"allow-http\":");
    buffer_add_json_list(out, hutch_option(h, "allow-http"));
    buffer_add_text(out, ",\"identity\":");
    buffer_add_json(out, state->certificates.identity);
    buffer_add_text(out, ",\"trust\":");
    buffer_add_json(out, state->trust);
    buffer_add_text(out, ",\"values\":{");
    for (size_t i = 0; i < state->sites.secret_count; i++) {
        const struct secret *secret = state->sites.secrets[i];
        buffer_printf(out, "%s\"%s\":", i ? "," : "", secret->name);
        buffer_add_json_list(out, LIST(secret->value, secret->placeholder));
    }
    buffer_add_text(out, "}}");
}

static int send_settings(hutch *h, const struct state *state, int channel)
{
    auto_buffer struct buffer settings = {0};
    write_settings(h, state, &settings);
    auto_close int file = memfd_create("settings", MFD_CLOEXEC);
    int result = file < 0 ? -errno : file_write_all(file, settings.bytes, settings.size);
    if (result == 0 && lseek(file, 0, SEEK_SET) < 0)
        result = -errno;
    return result < 0 ? result : channel_send(channel, "s", 1, &file, 1);
}

static void drop_service(hutch *h, struct state *state)
{
    hutch_watch_fd(h, state->channel, NULL, NULL);
    close_fd(&state->channel);
    hutch_say(h, HUTCH_WARNING, "the service for secrets ended, and its connections with it; %s",
              state->starts < STARTS_MAX ? "the next connection starts it again"
                                         : "restart hutch to reach its hosts again");
}

/* Returns 0, -EAGAIN if no notice waits, or another error if the service is of no more use. */
static int hear_notice(hutch *h, struct state *state)
{
    struct notice notice;
    ssize_t size = channel_receive(state->channel, &notice, sizeof notice, NULL, 0);
    if (size < 0)
        return (int)size;
    return size == sizeof notice && refusals_hear(h, &state->refusals, &state->sites, &notice)
               ? 0
               : -EPROTO;
}

static int32_t on_channel(hutch *h, int32_t fd, void *data)
{
    (void)fd;
    int result = hear_notice(h, data);
    if (result < 0 && result != -EAGAIN)
        drop_service(h, data);
    return 0;
}

static int start_service(hutch *h, struct state *state)
{
    state->starts++;
    auto_close int channel = hutch_service(h, "tls", NULL);
    int result = channel < 0 ? channel : send_settings(h, state, channel);
    /* A service that hangs must not hold up the supervisor. */
    if (result == 0 && fcntl(channel, F_SETFL, O_NONBLOCK) < 0)
        result = -errno;
    if (result == 0)
        result = hutch_watch_fd(h, channel, on_channel, state);
    if (result == 0)
        state->channel = take_fd(&channel);
    return result;
}

/* A connection that cannot be handed over is closed by the host. */
static int32_t connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    struct state *state = h->data;
    if (state->channel < 0 && state->starts < STARTS_MAX) {
        int result = start_service(h, state);
        if (result < 0)
            hutch_say(h, HUTCH_WARNING, "start the service for secrets: %s", strerror(-result));
    }
    const int fds[] = {client, upstream};
    for (size_t i = 0; i < COUNT(fds); i++)
        setsockopt(fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (uint32_t site = 0; state->channel >= 0 && site < state->sites.count; site++)
        if (site_is(&state->sites.items[site], name))
            channel_send(state->channel, &site, sizeof site, fds, COUNT(fds));
    return 0;
}

static int32_t finish(hutch *h)
{
    struct state *state = h->data;
    if (state->channel >= 0) {
        /* The notices that wait can still be read, and no new one can be sent. */
        shutdown(state->channel, SHUT_RDWR);
        while (hear_notice(h, state) == 0)
            continue;
        hutch_watch_fd(h, state->channel, NULL, NULL);
        close_fd(&state->channel);
    }
    refusals_report(h, &state->refusals);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .connection = connection, .finish = finish,
             .serve = service_run)
