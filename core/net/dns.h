/* DNS questions from inside, and the gateway's answers. */
#pragma once

#include "helpers/buffer.h"
#include "helpers/cursor.h"
#include "net/rules.h"

enum { DNS_PACKET_MAX = 512, DNS_RECORD_MAX = 28 };

struct dns_question {
    char name[HOST_MAX + 2]; /* normalised; empty if it is no host name */
    uint32_t type;
    size_t size; /* of the header and the question */
};

/* What an answer says. Names in the records may point into the question. */
struct dns_records {
    uint32_t code, count;
    struct cursor bytes;
};

bool dns_parse(struct cursor packet, struct dns_question *question);
/* Whether the host's records of this type may go inside. Those with addresses would be of no use
 * there, and keys for a hidden TLS hello would keep the gateway from reading it. */
bool dns_is_passed_on(uint32_t type);

/* The address as a record in `room`, if it is of that type; else no record. */
struct dns_records dns_address_record(uint8_t room[static DNS_RECORD_MAX], uint32_t type,
                                      const struct in6_addr *address);
/* The answers in a server's reply to the same question; a failure if the reply is damaged. */
struct dns_records dns_records_of(struct cursor reply, const struct dns_question *question);
/* Writes the answer to the question in `packet`. If that would pass `limit`, it leaves the records
 * out, marks the answer as cut and returns false. */
bool dns_answer(struct buffer *out, const uint8_t *packet, const struct dns_question *question,
                struct dns_records records, size_t limit);
