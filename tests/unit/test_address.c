/* The guard as a pure function: nothing here opens a socket. */
#include "helpers/cleanup.h"
#include "helpers/text.h"
#include "net/address.h"
#include "unit.h"

static enum reach reach_of(const char *text)
{
    struct in6_addr address;
    assert_true(address_parse(text, &address));
    return address_reach(&address);
}

static void assert_reach(enum reach reach, const char *const *texts)
{
    for (; *texts; texts++)
        if (reach_of(*texts) != reach)
            fail_msg("%s has reach %d", *texts, reach_of(*texts));
}

TEST(each_range_ends_where_it_should)
{
    assert_reach(REACH_NEVER,
                 LIST("169.254.0.0", "169.254.255.255", "100.100.100.200", "168.63.129.16",
                      "224.0.0.0", "239.255.255.255", "255.255.255.255", "fe80::", "febf::1",
                      "ff02::1", "fd00:ec2::1"));
    assert_reach(REACH_PRIVATE,
                 LIST("0.0.0.0", "10.0.0.0", "10.255.255.255", "100.64.0.0", "100.127.255.255",
                      "127.255.255.255", "172.16.0.0", "172.31.255.255", "192.0.0.255",
                      "192.168.0.0", "192.168.255.255", "240.0.0.0", "::", "::1",
                      "fc00::", "fdff::1", "fec0::1", "2001::1", "64:ff9b:1::1"));
    assert_reach(REACH_PUBLIC,
                 LIST("9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "128.0.0.0",
                      "169.253.255.255", "169.255.0.0", "172.15.255.255", "172.32.0.0", "192.0.2.1",
                      "192.169.0.0", "198.18.0.1", "223.255.255.255", "2001:db8::1", "fbff::1"));
}

TEST(an_ipv6_spelling_has_the_reach_of_its_ipv4_address)
{
    static const uint32_t tops[] = {0x0a00, 0x6440, 0x7f00, 0xa9fe, 0xac10, 0xc0a8, 0xc633, 0xe000};
    const char *const *spellings =
        LIST("::ffff:%x:%x", "::ffff:0:%x:%x", "::%x:%x", "64:ff9b::%x:%x", "2002:%x:%x::1");
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        uint32_t top = round % 2 ? tops[round / 2 % COUNT(tops)] : random_below(&seed, 1 << 16);
        uint32_t bottom = random_below(&seed, 1 << 16);
        struct in6_addr plain = address_of_ipv4(top << 16 | bottom);
        for (const char *const *spelling = spellings; *spelling; spelling++)
            assert_reach(address_reach(&plain), LIST(arena_printf(&arena, *spelling, top, bottom)));
    }
}

TEST(only_the_usual_spellings_are_addresses)
{
    const char *const *texts =
        LIST("", "127.1", "0x7f.0.0.1", "010.0.0.1", "1.2.3.4 ", "fe80::1%lo");
    for (; *texts; texts++)
        assert_false(address_parse(*texts, &(struct in6_addr){0}));
}

TEST(a_gateway_range_is_rounded_down_and_must_be_usable)
{
    struct range range;
    assert_true(range_parse("198.19.1.2/15", &range));
    assert_int_equal(range.first, 0xc6120000);
    assert_int_equal(range.prefix, 15);
    const char *const *texts = LIST("198.18.0.0", "198.18.0.0/7", "198.18.0.0/25", "127.0.0.0/16",
                                    "0.1.0.0/16", "224.0.0.0/16", "fd00::/16", "/16");
    for (; *texts; texts++)
        assert_false(range_parse(*texts, &range));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_range_ends_where_it_should),
        cmocka_unit_test(an_ipv6_spelling_has_the_reach_of_its_ipv4_address),
        cmocka_unit_test(only_the_usual_spellings_are_addresses),
        cmocka_unit_test(a_gateway_range_is_rounded_down_and_must_be_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
