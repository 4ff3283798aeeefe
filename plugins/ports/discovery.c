#include "discovery.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "ports.h"

/* A port is given back to the host when its server has been gone for a lease. */
enum { LOOK_EVERY_MS = 500, LEASE_SECONDS = 3, PUBLISHED_MAX = 64, TABLE_MAX = 64 * 1024 };

struct discovery {
    int files[2]; /* the kernel's tables, for IPv4 and IPv6 */
    char tables[2][TABLE_MAX];
    struct server {
        uint16_t port;
        int32_t result; /* of the last try; 1 before the first */
        size_t seen;    /* the last look that found it */
    } servers[PUBLISHED_MAX];
    size_t count, looks;
    bool full;
    uint8_t skipped[(UINT16_MAX + 1) / CHAR_BIT];
};

void discovery_skip(struct discovery *discovery, uint16_t port)
{
    if (discovery)
        discovery->skipped[port / CHAR_BIT] |= 1U << port % CHAR_BIT;
}

/* The gateway's listeners for names have other addresses. */
static bool is_reached_by_loopback(const char *address)
{
    char four[9], last[9];
    snprintf(four, sizeof four, "%08X", htonl(INADDR_LOOPBACK));
    snprintf(last, sizeof last, "%08X", htonl(1));
    return !address[strspn(address, "0")] || text_ends(address, four) ||
           (strspn(address, "0") >= 24 && text_ends(address, last));
}

static struct server *server_at(hutch *h, struct discovery *discovery, uint16_t port)
{
    for (size_t i = 0; i < discovery->count; i++)
        if (discovery->servers[i].port == port)
            return &discovery->servers[i];
    if (discovery->count < PUBLISHED_MAX) {
        discovery->servers[discovery->count] = (struct server){port, 1};
        return &discovery->servers[discovery->count++];
    }
    if (!discovery->full)
        hutch_say(h, HUTCH_WARNING, "--auto-publish stops at %d ports", PUBLISHED_MAX);
    discovery->full = true;
    return NULL;
}

static void publish(hutch *h, struct discovery *discovery, uint16_t port)
{
    bool skipped = discovery->skipped[port / CHAR_BIT] & 1U << port % CHAR_BIT;
    struct server *server = skipped ? NULL : server_at(h, discovery, port);
    if (!server)
        return;
    int32_t result = hutch_publish(h, port, port, LEASE_SECONDS);
    if (result == 0 && (server->result != 0 || server->seen + 1 < discovery->looks))
        announce_port(h, port, "auto-publish");
    server->seen = discovery->looks;
    if (result == server->result)
        return;
    server->result = result;
    if (result < 0)
        hutch_say(h, HUTCH_WARNING,
                  "publish port %u: %s; pick another with `hutch allow --publish %u:PORT`", port,
                  strerror(-result), port);
    else
        hutch_say(h, HUTCH_NOTE, "published localhost:%u", port);
}

static int32_t look(hutch *h, void *data);

static int32_t publish_new(hutch *h, void *data)
{
    struct discovery *discovery = data;
    auto_arena struct arena scratch = {0};
    discovery->looks++;
    for (size_t i = 0; i < COUNT(discovery->tables); i++) {
        struct strings lines = text_split(&scratch, discovery->tables[i], "\n");
        for (size_t j = 1; j < lines.count; j++) {
            /* The row's number, address and port, the peer's, and the state. */
            struct strings cells = text_split(&scratch, lines.items[j], " :");
            if (cells.count > 6 && strtol(cells.items[5], NULL, 16) == TCP_LISTEN &&
                is_reached_by_loopback(cells.items[1]))
                publish(h, discovery, (uint16_t)strtoul(cells.items[2], NULL, 16));
        }
    }
    return hutch_after(h, LOOK_EVERY_MS, look, discovery);
}

/* The kernel goes through every socket of the machine for this. Listeners come first. */
static int32_t read_tables(hutch *h, void *data)
{
    (void)h;
    struct discovery *discovery = data;
    for (size_t i = 0; i < COUNT(discovery->tables); i++) {
        size_t size = 0;
        for (ssize_t count; (count = read(discovery->files[i], discovery->tables[i] + size,
                                          TABLE_MAX - 1 - size)) > 0;)
            size += (size_t)count;
        discovery->tables[i][size] = '\0';
        close_fd(&discovery->files[i]);
    }
    return 0;
}

/* Init is hidden, so the tables are those of the oldest process after it. */
static int32_t look(hutch *h, void *data)
{
    struct discovery *discovery = data;
    auto_close int fd = hutch_open_inside(h, "/proc");
    auto_closedir DIR *processes = fd < 0 ? NULL : fdopendir(take_fd(&fd));
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        char path[NAME_MAX + sizeof "/net/tcp6"];
        for (size_t i = 0; i < COUNT(discovery->files) && isdigit((unsigned char)*entry->d_name);
             i++) {
            snprintf(path, sizeof path, "%s/net/tcp%s", entry->d_name, i ? "6" : "");
            discovery->files[i] = openat(dirfd(processes), path, O_RDONLY | O_CLOEXEC);
        }
        if (discovery->files[0] >= 0)
            break;
    }
    return hutch_work(h, read_tables, publish_new, discovery);
}

struct discovery *discovery_start(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    struct discovery *discovery = arena_alloc(arena, sizeof *discovery);
    discovery->files[0] = discovery->files[1] = -1;
    /* hutch itself listens on these inside, for the host's loopback. */
    const char *text = hutch_fact(h, "plan");
    const struct json *plan = json_parse(arena, text, strlen(text), &(struct json_error){0});
    JSON_EACH (port, json_get(plan, "ports"))
        discovery_skip(discovery, (uint16_t)strtoul(json_get(port, "inside")->text, NULL, 10));
    JSON_EACH (rule, json_get(plan, "rules"))
        if (list_has(LIST("localhost", "127.0.0.1", "::1"), json_string(json_get(rule, "host"))))
            discovery_skip(discovery, (uint16_t)strtoul(json_get(rule, "port")->text, NULL, 10));
    hutch_after(h, LOOK_EVERY_MS, look, discovery);
    return discovery;
}
