/* DNS questions from inside, and the gateway's answers. */
#pragma once

#include "helpers/cursor.h"
#include "net/rules.h"

enum { DNS_PACKET_MAX = 512, DNS_TYPE_A = 1 };

struct dns_question {
    char name[HOST_MAX + 2]; /* normalised; empty if it is no host name */
    uint32_t type;
    size_t size; /* of the header and the question */
};

bool dns_parse(struct cursor packet, struct dns_question *question);
/* Turns the packet into its answer, and returns that one's size. An address of 0 is none. */
size_t dns_answer(uint8_t packet[static DNS_PACKET_MAX], const struct dns_question *question,
                  bool exists, uint32_t address);
