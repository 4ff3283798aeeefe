/* IP addresses, and the check that says which of them a name may lead to. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* Addresses are held as IPv6, with IPv4 in its mapped form. */
struct in6_addr address_of_ipv4(uint32_t host_order);
bool address_parse(const char *text, struct in6_addr *address);
const char *address_text(const struct in6_addr *address, char text[static INET6_ADDRSTRLEN]);

enum reach { REACH_NEVER, REACH_PRIVATE, REACH_PUBLIC };

enum reach address_reach(const struct in6_addr *address);
bool address_is_loopback(const struct in6_addr *address);

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
};

struct endpoint endpoint_of(const struct in6_addr *address, uint16_t port);

/* IPv4, in host order. */
struct range {
    uint32_t first;
    unsigned prefix;
};

bool range_parse(const char *text, struct range *range);
