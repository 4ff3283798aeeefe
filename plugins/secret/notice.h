/* What the service tells the supervisor: one of these a message. */
#pragma once

#include <stdint.h>

enum notice_kind {
    NOTICE_USED, /* a secret was sent */
    NOTICE_RULE, /* the rest are refusals */
    NOTICE_HOST,
    NOTICE_MALFORMED,
    NOTICE_TOO_LARGE,
    NOTICE_UPSTREAM,
    NOTICE_HANDSHAKE,
    NOTICE_LIMIT,
    NOTICE_KINDS
};

struct notice {
    uint32_t kind;
    uint32_t site;   /* an index into the sites */
    uint32_t secret; /* for NOTICE_USED, an index into that site's secrets */
    char method[32], path[256], advice[640];
};
