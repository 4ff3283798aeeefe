#include <arpa/nameser.h>
#include <string.h>

#include "helpers/buffer.h"
#include "helpers/text.h"
#include "net/dns.h"
#include "unit.h"

#define QUERY_START "\x12\x34\x01\0\0\1\0\0\0\0\0\0"

static struct buffer query(const char *const *labels)
{
    struct buffer packet = {0};
    buffer_add(&packet, QUERY_START, sizeof QUERY_START - 1);
    for (; *labels; labels++)
        buffer_printf(&packet, "%c%s", (int)strlen(*labels), *labels);
    buffer_add(&packet, "\0\0\1\0\1", 5);
    return packet;
}

static bool parse(const struct buffer *packet, struct dns_question *question)
{
    return dns_parse((struct cursor){(const uint8_t *)packet->bytes, packet->size}, question);
}

TEST(an_answer_repeats_the_question_as_spelt_and_drops_what_follows)
{
    static const char asked[] = "\x12\x34\x01\x20\0\1\0\0\0\0\0\1\1X\4Test\0\0\1\0\1"
                                "\0\0\x29\x10\0\0\0\0\0\0\0";
    static const char answer[] = "\x12\x34\x85\x80\0\1\0\1\0\0\0\0\1X\4Test\0\0\1\0\1"
                                 "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\xc6\x12\0\2";
    uint8_t packet[DNS_PACKET_MAX];
    memcpy(packet, asked, sizeof asked);
    struct dns_question question;
    assert_true(dns_parse((struct cursor){packet, sizeof asked - 1}, &question));
    assert_string_equal(question.name, "x.test");
    assert_int_equal(question.type, ns_t_a);
    uint8_t room[DNS_RECORD_MAX];
    struct in6_addr address = address_of_ipv4(0xc6120002);
    struct dns_records records = dns_address_record(room, ns_t_a, &address);
    auto_buffer struct buffer whole = {0}, cut = {0}, none = {0};
    assert_true(dns_answer(&whole, packet, &question, records, sizeof answer - 1));
    assert_int_equal(whole.size, sizeof answer - 1);
    assert_memory_equal(whole.bytes, answer, whole.size);

    assert_false(dns_answer(&cut, packet, &question, records, sizeof answer - 2));
    assert_int_equal(cut.size, question.size);
    assert_memory_equal(cut.bytes, "\x12\x34\x87\x80\0\1\0\0\0\0\0\0", 12);

    dns_answer(&none, packet, &question, (struct dns_records){ns_r_nxdomain}, DNS_PACKET_MAX);
    assert_memory_equal(none.bytes, "\x12\x34\x85\x83\0\1\0\0\0\0\0\0", 12);
    assert_int_equal(dns_address_record(room, ns_t_aaaa, &address).count, 0);
}

TEST(only_the_whole_answers_of_a_reply_are_passed_on)
{
    static const char reply[] = "\0\0\x81\x80\0\1\0\1\0\0\0\1\1x\4test\0\0\x10\0\1"
                                "\xc0\x0c\0\x10\0\1\0\0\0\x3c\0\3\2hi"
                                "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x0a\0\0\1";
    enum { QUESTION_SIZE = 24, ANSWER_SIZE = 15 };
    for (size_t size = 0; size < sizeof reply; size++) {
        struct dns_records records = dns_records_of((struct cursor){(const uint8_t *)reply, size},
                                                    &(struct dns_question){.size = QUESTION_SIZE});
        bool whole = size >= QUESTION_SIZE + ANSWER_SIZE;
        assert_int_equal(records.code, whole ? ns_r_noerror : ns_r_servfail);
        assert_int_equal(records.bytes.left, whole ? ANSWER_SIZE : 0);
    }
}

TEST(a_label_cannot_pass_for_another_name)
{
    struct dns_question question;
    auto_buffer struct buffer dotted = query(LIST("allowed.test")),
                              cut = query(LIST("a-b", "test"));
    cut.bytes[14] = '\0';
    assert_true(parse(&dotted, &question));
    assert_string_equal(question.name, "");
    assert_true(parse(&cut, &question));
    assert_string_equal(question.name, "");
}

TEST(only_a_plain_query_with_one_question_is_read)
{
    /* A response, an update, no question, two, and a compressed name. */
    static const uint8_t changes[][2] = {{2, 0x81}, {2, 0x28}, {5, 0}, {5, 2}, {12, 0xc0}};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        auto_buffer struct buffer packet = query(LIST("a", "test"));
        packet.bytes[changes[i][0]] = (char)changes[i][1];
        assert_false(parse(&packet, &(struct dns_question){0}));
    }
}

TEST(a_name_is_read_up_to_the_longest_and_only_when_whole)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        struct strings labels = {0};
        for (uint32_t left = 1 + random_below(&seed, 8); left > 0; left--)
            strings_add(&arena, &labels,
                        arena_printf(&arena, "h%.*d", (int)random_below(&seed, 63), 0));
        const char *name = text_join(&arena, labels.items, ".");
        auto_buffer struct buffer packet = query(labels.items);
        struct dns_question question;
        assert_int_equal(parse(&packet, &question), strlen(name) <= HOST_MAX);
        if (strlen(name) <= HOST_MAX)
            assert_string_equal(question.name, name);
        packet.size = random_below(&seed, (uint32_t)packet.size);
        assert_false(parse(&packet, &question));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_repeats_the_question_as_spelt_and_drops_what_follows),
        cmocka_unit_test(only_the_whole_answers_of_a_reply_are_passed_on),
        cmocka_unit_test(a_label_cannot_pass_for_another_name),
        cmocka_unit_test(only_a_plain_query_with_one_question_is_read),
        cmocka_unit_test(a_name_is_read_up_to_the_longest_and_only_when_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
