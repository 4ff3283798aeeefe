/* Hosts, and rules of the form 'METHOD HOST/PATH-GLOB'. */
#pragma once

#include "helpers/text.h"

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

struct origin {
    const char *host;      /* a lower-case name, or an IPv4 address */
    const char *authority; /* the host, with ":PORT" unless that is the scheme's own */
    const char *text;      /* the authority, after "http://" if there is no TLS */
    uint16_t port;
    bool is_address, plain;
};

struct rule {
    struct strings methods;
    const char *host; /* as origin_pattern gives it */
    const char *pattern;
};

struct rules {
    struct rule *items;
    size_t count;
};

/* Reads HOST or HOST:PORT, in any spelling. */
bool origin_parse(struct arena *arena, const char *text, bool plain, struct origin *origin);
/* Reads a host or a URL into the `text` of an origin, or keeps "*" or "*.DOMAIN"; or NULL. */
const char *origin_pattern(struct arena *arena, const char *text);
/* "*" covers every origin, and "*.DOMAIN" the names below that domain, on port 443. */
bool origin_matches(const char *pattern, const struct origin *origin);

/* Returns NULL, or what is wrong with the text. Without `wildcards` the host is one HTTPS host. */
const char *rules_add(struct arena *arena, struct rules *rules, const char *text, bool wildcards);
/* Appends those of `from` that name the origin. */
void rules_select(struct arena *arena, const struct rules *from, const struct origin *origin,
                  struct rules *into);
/* The first that surely covers a request with a normalised path, or NULL. */
const struct rule *rules_find(const struct rules *rules, const char *method, const char *path);
/* Whether one may cover it, for rules that forbid. */
bool rules_may_cover(const struct rules *rules, const char *method, const char *path);
