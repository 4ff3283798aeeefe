#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "helpers/arena.h"
#include "net/address.h"

static void check_address(const struct in6_addr *address)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr again;
    if (!address_parse(address_text(address, text), &again) ||
        memcmp(address->s6_addr, again.s6_addr, sizeof again) != 0)
        abort();
    enum reach reach = address_reach(address);
    if (reach == REACH_PUBLIC && (address_is_loopback(address) || IN6_IS_ADDR_SITELOCAL(address)))
        abort();
    if (reach != REACH_NEVER && (IN6_IS_ADDR_LINKLOCAL(address) || IN6_IS_ADDR_MULTICAST(address)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    struct in6_addr address;
    if (address_parse(text, &address))
        check_address(&address);
    if (size == sizeof address)
        check_address(memcpy(&address, data, size));
    struct range range;
    if (range_parse(text, &range) &&
        (range.prefix < 8 || range.prefix > 24 || range.first << range.prefix != 0))
        abort();
    return 0;
}
