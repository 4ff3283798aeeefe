#include "net/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/text.h"

#define IPV4(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

/* The first row that matches decides. */
static const struct {
    struct range range;
    enum reach reach;
} ipv4_ranges[] = {
    {{IPV4(169, 254, 0, 0), 16}, REACH_NEVER},
    {{IPV4(100, 100, 100, 200), 32}, REACH_NEVER}, /* clouds' metadata outside link-local */
    {{IPV4(168, 63, 129, 16), 32}, REACH_NEVER},
    {{IPV4(224, 0, 0, 0), 4}, REACH_NEVER},
    {{IPV4(255, 255, 255, 255), 32}, REACH_NEVER},
    {{IPV4(0, 0, 0, 0), 8}, REACH_PRIVATE}, /* Linux takes 0.0.0.0 for loopback */
    {{IPV4(10, 0, 0, 0), 8}, REACH_PRIVATE},
    {{IPV4(100, 64, 0, 0), 10}, REACH_PRIVATE},
    {{IPV4(127, 0, 0, 0), 8}, REACH_PRIVATE},
    {{IPV4(172, 16, 0, 0), 12}, REACH_PRIVATE},
    {{IPV4(192, 0, 0, 0), 24}, REACH_PRIVATE},
    {{IPV4(192, 168, 0, 0), 16}, REACH_PRIVATE},
    {{IPV4(240, 0, 0, 0), 4}, REACH_PRIVATE},
};

static const struct {
    uint8_t first[16];
    unsigned prefix;
    enum reach reach;
    unsigned ipv4_at; /* where it spells an IPv4 address, which then decides; or 0 */
} ipv6_ranges[] = {
    {{[10] = 0xff, 0xff}, 96, .ipv4_at = 12},
    {{[8] = 0xff, 0xff}, 96, .ipv4_at = 12},
    {{0}, 96, .ipv4_at = 12}, /* :: and ::1 fall in 0.0.0.0/8 */
    {{0x00, 0x64, 0xff, 0x9b}, 96, .ipv4_at = 12},
    {{0x20, 0x02}, 16, .ipv4_at = 2},
    {{0x00, 0x64, 0xff, 0x9b, 0x00, 0x01}, 48, REACH_PRIVATE},
    {{0x20, 0x01}, 32, REACH_PRIVATE},           /* Teredo */
    {{0xfd, 0x00, 0x0e, 0xc2}, 32, REACH_NEVER}, /* a cloud's metadata */
    {{0xfe, 0x80}, 10, REACH_NEVER},
    {{0xff}, 8, REACH_NEVER},
    {{0xfe, 0xc0}, 10, REACH_PRIVATE},
    {{0xfc}, 7, REACH_PRIVATE},
};

struct in6_addr address_of_ipv4(uint32_t host_order)
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, 0xff}};
    address.s6_addr32[3] = htonl(host_order);
    return address;
}

bool address_parse(const char *text, struct in6_addr *address)
{
    *address = address_of_ipv4(0);
    return inet_pton(AF_INET, text, &address->s6_addr32[3]) == 1 ||
           inet_pton(AF_INET6, text, address) == 1;
}

const char *address_text(const struct in6_addr *address, char text[static INET6_ADDRSTRLEN])
{
    if (IN6_IS_ADDR_V4MAPPED(address))
        return inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN);
    return inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

static enum reach ipv4_reach(const uint8_t *bytes)
{
    uint32_t address = IPV4(bytes[0], bytes[1], bytes[2], bytes[3]);
    for (size_t i = 0; i < COUNT(ipv4_ranges); i++)
        if ((address ^ ipv4_ranges[i].range.first) >> (32 - ipv4_ranges[i].range.prefix) == 0)
            return ipv4_ranges[i].reach;
    return REACH_PUBLIC;
}

enum reach address_reach(const struct in6_addr *address)
{
    const uint8_t *bytes = address->s6_addr;
    for (size_t i = 0; i < COUNT(ipv6_ranges); i++) {
        const uint8_t *first = ipv6_ranges[i].first;
        unsigned whole = ipv6_ranges[i].prefix / 8, bits = ipv6_ranges[i].prefix % 8;
        if (memcmp(bytes, first, whole) == 0 && (bytes[whole] ^ first[whole]) >> (8 - bits) == 0)
            return ipv6_ranges[i].ipv4_at ? ipv4_reach(bytes + ipv6_ranges[i].ipv4_at)
                                          : ipv6_ranges[i].reach;
    }
    return REACH_PUBLIC;
}

bool address_is_loopback(const struct in6_addr *address)
{
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

struct endpoint endpoint_of(const struct in6_addr *address, uint16_t port)
{
    if (IN6_IS_ADDR_V4MAPPED(address))
        return (struct endpoint){.v4 = {AF_INET, htons(port), {address->s6_addr32[3]}},
                                 .size = sizeof(struct sockaddr_in)};
    return (struct endpoint){.v6 = {AF_INET6, htons(port), .sin6_addr = *address},
                             .size = sizeof(struct sockaddr_in6)};
}

bool range_parse(const char *text, struct range *range)
{
    auto_arena struct arena scratch = {0};
    const char *slash = strchr(text, '/');
    struct in_addr first;
    uint64_t prefix = 0;
    if (!slash || !text_number(slash + 1, 24, &prefix) || prefix < 8 ||
        inet_pton(AF_INET, arena_copy(&scratch, text, (size_t)(slash - text)), &first) != 1)
        return false;
    *range =
        (struct range){ntohl(first.s_addr) >> (32 - prefix) << (32 - prefix), (unsigned)prefix};
    uint32_t top = range->first >> 24;
    return top != 0 && top != IN_LOOPBACKNET && !IN_MULTICAST(range->first);
}
