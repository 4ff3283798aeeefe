#include "opener.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <time.h>

#include "helpers/sdk.h"
#include "ports.h"
#include "protocol.h"
#include "request.h"

#define BIN_INSIDE "/run/open-urls/bin"

enum { CLIENTS_MAX = 8, OPENS_MAX = 5, OPENS_SECONDS = 60, CALLBACK_SECONDS = 300 };
enum { FIRST_USER_PORT = 1024 };

struct client {
    int fd;
    size_t size;
    char bytes[OPENER_URL_MAX + 1];
};

struct opener {
    const char *browser;
    const struct port_pair *forwarded, *published;
    struct client clients[CLIENTS_MAX]; /* a ring: a new client displaces the oldest */
    size_t accepted;
    time_t opened_at[OPENS_MAX]; /* a ring */
    size_t opened;
};

static bool within_rate(struct opener *opener)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_BOOTTIME, &now);
    time_t *oldest = &opener->opened_at[opener->opened % OPENS_MAX];
    if (opener->opened >= OPENS_MAX && now.tv_sec - *oldest <= OPENS_SECONDS)
        return false;
    *oldest = now.tv_sec;
    opener->opened++;
    return true;
}

/* The host's number for a port of the sandbox's loopback, or 0. */
static uint16_t port_on_host(hutch *h, uint16_t inside)
{
    const struct opener *opener = state_of(h)->opener;
    for (const struct port_pair *pair = opener->published; pair->server; pair++)
        if (pair->server == inside)
            return pair->shown;
    for (const struct port_pair *pair = opener->forwarded; pair->shown; pair++)
        if (pair->shown == inside)
            return pair->server;
    return hutch_enabled(h, "network") ? inside : 0;
}

/* A localhost URL means the sandbox's loopback, which is not the browser's. */
static const char *aim_at_host(hutch *h, struct arena *arena, struct request *request)
{
    const struct url *url = &request->url;
    uint16_t port = port_on_host(h, url->port);
    if (port == 0)
        return arena_printf(arena, "the browser cannot reach port %u; add --publish-port %u",
                            url->port, url->port);
    if (port != url->port)
        request->text = arena_printf(arena, "%s://%s:%u%s", url->secure ? "https" : "http",
                                     url->host, port, url->rest);
    return NULL;
}

/* If another program has the port, the login's code would go to that program. */
static const char *publish_callback(hutch *h, struct arena *arena, uint16_t port)
{
    if (port < FIRST_USER_PORT || port_on_host(h, port) == port)
        return NULL;
    int32_t result = hutch_publish(h, port, port, CALLBACK_SECONDS);
    if (result < 0)
        return arena_printf(arena, "the login needs the host's port %u (%s); free it and try again",
                            port, strerror(-result));
    announce_port(h, port, "open-urls");
    return NULL;
}

/* The rest of a URL often holds a secret, so events name the host alone. */
static void announce(hutch *h, const struct request *request)
{
    auto_buffer struct buffer fields = {0};
    buffer_printf(&fields, "{\"host\":\"%s\",\"port\":%u,\"callback\":%u}", request->url.host,
                  request->url.port, request->callback);
    hutch_emit(h, "opened", buffer_text(&fields));
}

/* Returns NULL, or the reason for refusing. */
static const char *open_url(hutch *h, struct arena *arena, const struct client *client)
{
    struct opener *opener = state_of(h)->opener;
    struct request request = {0};
    const char *refusal = request_parse(arena, client->bytes, client->size, &request);
    if (!refusal && request.url.local)
        refusal = aim_at_host(h, arena, &request);
    if (refusal)
        return refusal;
    if (!within_rate(opener))
        return arena_printf(arena, "at most %d URLs open in a minute; try again later", OPENS_MAX);
    if ((refusal = publish_callback(h, arena, request.callback)))
        return refusal;
    struct hutch_program browser = {.argv = LIST(opener->browser, request.text)};
    auto_close int output = hutch_spawn(h, &browser);
    if (output < 0)
        return arena_printf(arena, "start the host's browser: %s", strerror(-output));
    announce(h, &request);
    return NULL;
}

static void drop(hutch *h, struct client *client)
{
    if (client->fd >= 0)
        hutch_watch_fd(h, client->fd, NULL, NULL);
    close_fd(&client->fd);
    client->size = 0;
}

static int32_t client_ready(hutch *h, int32_t fd, void *data)
{
    struct client *client = data;
    ssize_t count = read(fd, client->bytes + client->size, sizeof client->bytes - client->size);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    client->size += count > 0 ? (size_t)count : 0;
    if (count > 0 && client->size < sizeof client->bytes)
        return 0;
    if (count >= 0) {
        auto_arena struct arena scratch = {0};
        const char *refusal = open_url(h, &scratch, client);
        const char *answer = refusal ? refusal : OPENER_OPENED;
        send(fd, answer, strlen(answer), MSG_NOSIGNAL);
    }
    drop(h, client);
    return 0;
}

int32_t opener_connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    (void)name, (void)upstream;
    struct opener *opener = state_of(h)->opener;
    struct client *entry = &opener->clients[opener->accepted++ % CLIENTS_MAX];
    drop(h, entry);
    entry->fd = fcntl(client, F_DUPFD_CLOEXEC, 0);
    if (entry->fd >= 0 && hutch_watch_fd(h, entry->fd, client_ready, entry) < 0)
        close_fd(&entry->fd);
    return 0;
}

static const char *find_browser(hutch *h)
{
    struct strings names = text_split(hutch_arena(h), getenv("BROWSER"), ":");
    strings_add(hutch_arena(h), &names, "xdg-open");
    strings_add(hutch_arena(h), &names, "wslview");
    for (size_t i = 0; i < names.count; i++)
        if (hutch_which(h, names.items[i]))
            return names.items[i];
    return NULL;
}

int32_t opener_plan(hutch *h, const struct port_pair *forwarded, const struct port_pair *published)
{
    const char *browser = find_browser(h);
    if (!browser)
        return hutch_missing(h, "open-urls",
                             "the host has no xdg-open; install xdg-utils or set BROWSER");
    struct opener *opener = state_of(h)->opener = arena_alloc(hutch_arena(h), sizeof *opener);
    opener->browser = browser;
    opener->forwarded = forwarded;
    opener->published = published;
    for (size_t i = 0; i < CLIENTS_MAX; i++)
        opener->clients[i].fd = -1;

    hutch_bind(h, hutch_format(h, "%s/xdg-open", hutch_fact(h, "data")), BIN_INSIDE "/xdg-open", 0);
    hutch_setenv(h, "PATH", BIN_INSIDE, HUTCH_PREPEND);
    hutch_setenv(h, "BROWSER", BIN_INSIDE "/xdg-open", 0);
    return hutch_listen(h, OPENER_SOCKET);
}
