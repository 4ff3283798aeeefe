/* The credentials and rules of a run, and those of them that bear on one host. */
#pragma once

#include "common/dotted.h"
#include "rules.h"

struct credential {
    size_t index;
    const char *name;
    struct json *description;                       /* as docs/seal.md gives it */
    struct strings hosts;                           /* as origin_pattern gives them */
    const char *const *headers, *const *parameters; /* where it may be sent */
    struct rules anonymous, refused, exchanges;
    struct rules only;      /* with any, it is sent with no other request but an exchange */
    struct rules token_url; /* one rule or none */
    bool anywhere;          /* of --secret: it goes into any header */
    bool signs;             /* with SigV4 */
};

struct sites {
    bool sealed;
    const char *contact;                   /* in the organisation, or NULL */
    bool rules_forbidden, hosts_forbidden; /* --allow-http, --allow-host */
    struct credential *credentials;
    size_t count;
    struct rules allowed, enforced;    /* --allow-http: the user's and the organisation's */
    struct rules anonymous, exchanges; /* for hosts that no plugin has a credential for */
};

struct site {
    struct origin origin;
    bool sealed;
    /* Where the organisation's policy rules an option out, these are said in place of its name. */
    const char *policy_advice, *host_advice;
    const struct credential **credentials;
    size_t count;
    const struct credential **logins; /* those that are refreshed here */
    size_t login_count;
    struct rules allowed, enforced; /* with none, no rule limits a request */
    struct rules anonymous, refused, exchanges;
};

/* Each of these three returns NULL, or what is wrong. */
const char *sites_add_credential(struct arena *arena, struct sites *sites,
                                 struct json *description);
/* The values of --secret. */
const char *sites_add_secrets(struct arena *arena, struct sites *sites, const char *const *secrets);
/* An object with the other members of `struct sites`, and lists of rules as text. */
const char *sites_add_rules(struct arena *arena, struct sites *sites, const struct json *settings);

struct site site_at(struct arena *arena, const struct sites *sites, const struct origin *origin);
/* Whether the text is HOST or HOST:PORT for this site, in any spelling. */
bool site_is(const struct site *site, const char *authority);

/* A string of the description, or NULL. */
const char *credential_text(const struct credential *credential, const char *key);
/* The length of the variable name that starts the text. */
size_t variable_length(const char *text);
