/* The sandbox's only way out. Its sockets are made inside and served outside. */
#pragma once

#include <hutch/plugin.h>

#include "net/relay.h"
#include "net/resolver.h"

enum { NAMES_MAX = 1024, CONNECTIONS_MAX = 8192 };

/* What the gateway needs of the supervisor. */
struct gateway_owner {
    void *context;
    /* A non-blocking stream socket of the sandbox's network, or a failure with errno. */
    int (*inside_socket)(void *context, int family);
    void (*refused)(void *context, const char *host, uint16_t port, const char *reason);
    void (*ended)(void *context, const char *host, uint16_t port, uint64_t sent, uint64_t received);
    /* The gateway closes both sockets afterwards. */
    void (*intercepted)(void *context, struct plugin *plugin, const char *host, uint16_t port,
                        int client, int upstream);
    /* NULL if unlisted hosts are refused without asking. */
    void (*unlisted)(void *context, const char *host, uint16_t port);
};

enum route { ROUTE_RULES, ROUTE_FORWARD, ROUTE_PUBLISH };

struct listener {
    struct watcher watcher;
    struct timer expiry;
    struct gateway *gateway;
    enum route route;
    const char *host; /* where its connections go */
    uint16_t port;
    uint16_t own_port;
    struct listener *next;
};

struct name {
    char host[HOST_MAX + 1];
    uint32_t address;
    uint64_t hash, used;
    struct listener *listeners;
};

struct gateway {
    struct loop *loop;
    const struct rules *rules;
    struct range range;
    struct gateway_owner owner;

    int netlink;
    struct name **names;
    size_t name_count;
    uint64_t clock;
    uint32_t next_address;
    struct listener *fixed; /* for addresses and ports */

    struct resolver resolver;
    struct relay_pipe spare_pipe;
    int spare_fd;
    LIST_HEAD(, connection) connections;
    size_t connection_count;
    unsigned pauses; /* new connections wait while there is any */
};

/* A plugin that wants a connection of its own. */
struct dialler {
    /* Called once, with a socket that is closed afterwards, or a negative errno. */
    void (*ready)(const struct dialler *dialler, int socket);
    struct plugin *plugin;
    hutch_ready callback;
    void *data;
};

/* ---- gateway.c ---- */

/* The members down to `owner` are the caller's to set. */
void gateway_init(struct gateway *gateway);
/* Takes a socket from inside, and brings loopback up; with `has_names`, the gateway's range too. */
int gateway_open(struct gateway *gateway, int netlink, bool has_names);
/* Gives a name its address inside, and listens there on the ports that the rules allow. */
struct in6_addr gateway_address(struct gateway *gateway, const char *host);
/* Listens where a rule newly allows, and looks again at the connections that wait. */
int gateway_add_rule(struct gateway *gateway, const struct rule *rule);
/* Both return a negative errno, unreported. */
int gateway_forward(struct gateway *gateway, uint16_t inside, uint16_t host);
int gateway_publish(struct gateway *gateway, uint16_t inside, uint16_t host, uint32_t seconds);

/* ---- connection.c ---- */

/* Takes a client's socket. */
void connection_start(const struct listener *listener, int client);
/* Connects to a host and port that the plugin intercepts. */
int connection_dial(struct gateway *gateway, const struct rule *wanted, struct dialler dialler);
/* Takes up those that came during a pause. */
void connections_resume(struct gateway *gateway);
/* Judges again those that wait for a verdict, and refuses those that wait for `refused`. */
void connections_review(struct gateway *gateway, const char *refused);
/* Whether bytes from inside are still on their way out. */
bool connections_sending(const struct gateway *gateway);
/* At the end, tells the owner of those that are still open. */
void connections_report(struct gateway *gateway);

/* ---- loopback.c ---- */

/* Both return a negative errno. */
int loopback_up(int netlink);
/* An IPv4 prefix counts IPv4 bits. */
int loopback_add(int netlink, const struct in6_addr *address, unsigned prefix);
