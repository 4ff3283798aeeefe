/* The hosts that are intercepted, with their secrets and rules, as the options give them. */
#pragma once

#include <stdint.h>

#include "helpers/text.h"

/* A placeholder is as long as its value, so a swap never changes the length of a message. */
struct secret {
    const char *name;
    const char *value, *placeholder; /* NULL while there is no value */
};

struct rule {
    struct strings methods;
    const char *pattern;
};

struct site {
    const char *host;      /* a lower-case name, or an IPv4 address */
    const char *authority; /* the host, with ":PORT" unless that is 443 */
    uint16_t port;
    bool is_address;
    struct secret **secrets;
    size_t secret_count;
    struct rule *rules; /* with none, every request is allowed */
    size_t rule_count;
};

struct sites {
    struct site *items;
    size_t count;
    struct secret **secrets;
    size_t secret_count;
};

/* Reads the values of --secret and --allow-http. Returns NULL, or what is wrong with one. */
const char *sites_parse(struct arena *arena, const char *const *secrets, const char *const *rules,
                        struct sites *sites);
/* Whether the text is HOST or HOST:PORT for this site, in any spelling. */
bool site_is(const struct site *site, const char *authority);
/* The length of the variable name that starts the text. */
size_t variable_length(const char *text);
