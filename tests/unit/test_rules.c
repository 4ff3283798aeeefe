#include <hutch/plugin.h>

#include "helpers/cleanup.h"
#include "helpers/text.h"
#include "net/rules.h"
#include "unit.h"

static struct rule rule(struct arena *arena, enum rule_action action, const char *text)
{
    struct rule made = {action};
    assert_null(rule_parse(arena, text, &made));
    return made;
}

TEST(a_rule_has_one_spelling)
{
    static const char *const cases[][2] = {
        {"Example.TEST.", "example.test"}, {"a_b.test:08080", "a_b.test:8080"},
        {"192.0.2.1:22", "192.0.2.1:22"},  {"[2001:DB8:0::1]:22", "[2001:db8::1]:22"},
        {"[2001:db8::1]", "2001:db8::1"},  {"::ffff:192.0.2.1", "192.0.2.1"},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct rule made = rule(&arena, RULE_ALLOW, cases[i][0]);
        assert_string_equal(host_and_port(&arena, made.host, made.port), cases[i][1]);
    }
}

TEST(what_is_no_host_is_refused)
{
    auto_arena struct arena arena = {0};
    const char *const *texts = LIST(
        "", ".", ":80", "a..test", ".a.test", "*.a.test", "https://a.test", "a.test:", "a.test:0",
        "a.test:65536", "a.test:+1", "a b", "u@a.test", "[a.test]", "\xc3\xa9.test", "0x7f.1",
        "0x7f000001", "2130706433", "127.1", arena_printf(&arena, "a%063d.test", 0));
    for (; *texts; texts++)
        if (!rule_parse(&arena, *texts, &(struct rule){0}))
            fail_msg("%s was taken", *texts);
}

TEST(a_host_covers_its_subdomains_and_no_lookalike)
{
    auto_arena struct arena arena = {0};
    struct rule made = rule(&arena, RULE_ALLOW, "a.test");
    assert_true(rule_covers(&made, "a.test") && rule_covers(&made, "x.y.a.test"));
    assert_false(rule_covers(&made, "xa.test") || rule_covers(&made, "a.test.x") ||
                 rule_covers(&made, "test"));
    made.flags = HUTCH_EXACT;
    assert_true(rule_covers(&made, "a.test") && !rule_covers(&made, "x.a.test"));
}

TEST(only_a_spelt_port_lifts_the_check_of_the_server_name)
{
    auto_arena struct arena arena = {0};
    struct rules rules = {
        (struct rule[]){rule(&arena, RULE_ALLOW, "a.test"), rule(&arena, RULE_ALLOW, "b.test:443")},
        2};
    assert_true(rules_decide(&rules, "a.test", PORT_TLS).check_sni);
    assert_true(rules_decide(&rules, "a.test", PORT_HTTP).allowed);
    assert_false(rules_decide(&rules, "a.test", 22).allowed);
    assert_true(rules_decide(&rules, "b.test", PORT_TLS).allowed);
    assert_false(rules_decide(&rules, "b.test", PORT_TLS).check_sni);
    assert_false(rules_decide(&rules, "b.test", PORT_HTTP).allowed);
}

TEST(a_denial_wins_in_any_order)
{
    /* Each host is a subdomain of those before it. */
    static const char *const hosts[] = {"test", "a.test", "b.a.test"};
    static const uint16_t ports[] = {0, PORT_TLS, PORT_HTTP, 22};
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        auto_arena struct arena arena = {0};
        uint32_t asked = random_below(&seed, COUNT(hosts));
        uint16_t asked_port = ports[1 + random_below(&seed, COUNT(ports) - 1)];
        struct rule all[4];
        bool allowed = false, denied = false;
        for (size_t i = 0; i < COUNT(all); i++) {
            uint32_t host = random_below(&seed, COUNT(hosts)), deny = !random_below(&seed, 4);
            uint16_t port = ports[random_below(&seed, COUNT(ports))];
            all[i] = rule(&arena, deny ? RULE_DENY : RULE_ALLOW,
                          host_and_port(&arena, hosts[host], port));
            denied |= deny && host <= asked && (!port || port == asked_port);
            allowed |= !deny && host <= asked && (port ? port == asked_port : asked_port != 22);
        }
        struct decision decision =
            rules_decide(&(struct rules){all, COUNT(all)}, hosts[asked], asked_port);
        assert_int_equal(decision.denied, denied);
        assert_int_equal(decision.allowed, allowed && !denied);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_has_one_spelling),
        cmocka_unit_test(what_is_no_host_is_refused),
        cmocka_unit_test(a_host_covers_its_subdomains_and_no_lookalike),
        cmocka_unit_test(only_a_spelt_port_lifts_the_check_of_the_server_name),
        cmocka_unit_test(a_denial_wins_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
