/* Which hosts and ports are allowed. */
#pragma once

#include "base/cause.h"
#include "helpers/arena.h"
#include "net/address.h"

/* It is also where the C library asks when there is no resolv.conf. */
#define DNS_ADDRESS "127.0.0.1"

/* As an intercept: whatever is allowed, though no user chose it and no other intercept names it. */
#define ANY_HOST "*"

enum { PORT_HTTP = 80, PORT_TLS = 443, HOST_MAX = 253 };

enum rule_action { RULE_DENY, RULE_ALLOW, RULE_INTERCEPT };

struct rule {
    enum rule_action action;
    uint32_t flags;   /* HUTCH_PRIVATE, EXACT, DEFAULT */
    const char *host; /* a lower-case name, or an address as address_text spells it */
    uint16_t port;    /* 0: every port of a denial, else 443 and 80 */
    bool needs_tls;   /* the port was not spelt */
    bool literal;
    bool chosen; /* by the user or the organisation */
    struct in6_addr address;
    const char *by;
    struct plugin *plugin;
    struct cause cause;
};

struct rules {
    struct rule *all;
    size_t count;
};

struct decision {
    bool denied, allowed;
    bool private;   /* a private address will do */
    bool check_sni; /* the client must speak TLS and name this host */
    struct plugin *interceptor;
};

/* Fills the host and port, or returns what is wrong with the text. */
const char *rule_parse(struct arena *arena, const char *text, struct rule *rule);
bool rule_covers(const struct rule *rule, const char *host);
/* With port 0, whether any port of the host is allowed. */
struct decision rules_decide(const struct rules *rules, const char *host, uint16_t port);

/* Lower-cases a name and drops its final dot. False if it is no host name. */
bool host_normalise(char *name);
/* Whether a normalised name is "localhost" or below it. */
static inline bool host_is_localhost(const char *name)
{
    return rule_covers(&(struct rule){.host = "localhost"}, name);
}
/* Without the port if that is 0. */
char *host_and_port(struct arena *arena, const char *host, uint16_t port);
