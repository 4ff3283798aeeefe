/* The messages between the supervisor and the service. A text may follow either kind. */
#pragma once

#include <stdint.h>

enum { MESSAGE_MAX = 128 * 1024 }; /* either way */

/* From the service. */
enum notice_kind {
    NOTICE_USED, /* a credential was sent */
    /* Questions. Each is answered with the credential's values, under the same ticket. */
    NOTICE_EXPIRED,   /* it has run out */
    NOTICE_REJECTED,  /* a server gave 401 for it */
    NOTICE_REFRESH,   /* a client wants to refresh it. The answer has "reply" for the client; or
                       * "refresh", the real token, and then NOTICE_REFRESHED must follow. */
    NOTICE_REFRESHED, /* the text is the server's reply, or empty if it gave no tokens */
    /* Refusals. */
    NOTICE_RULE,
    NOTICE_HOST,
    NOTICE_MALFORMED,
    NOTICE_TOO_LARGE,
    NOTICE_UPSTREAM,
    NOTICE_HANDSHAKE,
    NOTICE_LIMIT,
    NOTICE_FOREIGN,
    NOTICE_ANONYMOUS,
    NOTICE_NEW_KEY,
    NOTICE_RENEWAL,
    NOTICE_KINDS
};

struct notice {
    uint32_t kind;
    uint32_t credential; /* an index, unless it is a refusal */
    uint32_t ticket;     /* of a question */
    uint32_t port;
    char host[256], method[32], path[256], advice[640];
};

/* From the supervisor. Its first message, before these, carries a file of the settings. */
struct order {
    enum {
        ORDER_CONNECTION, /* the text is "HOST:PORT", with the client's and the server's socket */
        ORDER_VALUES,     /* the number is a credential's index, and the text its values */
        ORDER_ANSWER      /* the number is a ticket */
    } kind;
    uint32_t number;
};
