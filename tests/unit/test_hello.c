#include <string.h>

#include "helpers/buffer.h"
#include "helpers/text.h"
#include "net/hello.h"
#include "unit.h"

enum { RECORD_MAX = 16384 };

static void add_number(struct buffer *out, size_t width, size_t number)
{
    while (width-- > 0)
        buffer_add(out, &(uint8_t){(uint8_t)(number >> 8 * width)}, 1);
}

/* A ClientHello with padding and then a server_name extension for each name, in records. */
static struct buffer hello(const char *const *names, size_t padding, size_t record)
{
    auto_buffer struct buffer extensions = {0}, message = {0};
    add_number(&extensions, 2, 21);
    add_number(&extensions, 2, padding);
    buffer_printf(&extensions, "%*s", (int)padding, "");
    for (; *names; names++) {
        add_number(&extensions, 4, strlen(*names) + 5);
        add_number(&extensions, 2, strlen(*names) + 3);
        add_number(&extensions, 3, strlen(*names));
        buffer_add_text(&extensions, *names);
    }
    add_number(&message, 4, 1 << 24 | (extensions.size + 43));
    buffer_printf(&message, "\3\3%32s", "");
    buffer_add(&message, "\0\0\2\x13\1\1\0", 7);
    add_number(&message, 2, extensions.size);
    buffer_add(&message, extensions.bytes, extensions.size);

    struct buffer records = {0};
    for (size_t at = 0; at < message.size; at += record) {
        size_t size = message.size - at < record ? message.size - at : record;
        buffer_add_text(&records, "\x16\3\1");
        add_number(&records, 2, size);
        buffer_add(&records, message.bytes + at, size);
    }
    return records;
}

static enum hello parse(const char *bytes, size_t size, char name[static HOST_MAX + 2])
{
    return hello_parse((struct cursor){(const uint8_t *)bytes, size}, name);
}

TEST(the_name_is_found_however_the_records_fall_and_never_early)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        size_t padding = random_below(&seed, 2000), record = 1 + random_below(&seed, 300);
        auto_buffer struct buffer bytes = hello(LIST("API.Example.test."), padding, record);
        char name[HOST_MAX + 2];
        assert_int_equal(parse(bytes.bytes, bytes.size, name), HELLO_NAMED);
        assert_string_equal(name, "api.example.test");
        assert_int_equal(parse(bytes.bytes, random_below(&seed, (uint32_t)bytes.size), name),
                         HELLO_INCOMPLETE);
    }
}

TEST(there_must_be_exactly_one_host_name)
{
    auto_arena struct arena arena = {0};
    const char *const *cases[] = {
        LIST(NULL),        LIST("a.test", "b.test"), LIST(""),
        LIST("192.0.2.1"), LIST("a.test\n"),         LIST(arena_printf(&arena, "a%0300d", 0)),
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        auto_buffer struct buffer bytes = hello(cases[i], 0, RECORD_MAX);
        assert_int_equal(parse(bytes.bytes, bytes.size, (char[HOST_MAX + 2]){0}), HELLO_INVALID);
    }
}

TEST(a_nul_does_not_end_the_name)
{
    auto_buffer struct buffer bytes = hello(LIST("a.test.b"), 0, RECORD_MAX);
    bytes.bytes[bytes.size - 2] = '\0';
    assert_int_equal(parse(bytes.bytes, bytes.size, (char[HOST_MAX + 2]){0}), HELLO_INVALID);
}

TEST(another_protocol_is_refused_at_once)
{
    char name[HOST_MAX + 2];
    assert_int_equal(parse("G", 1, name), HELLO_INVALID);
    assert_int_equal(parse("\x16\3\1\0\1\2", 6, name), HELLO_INVALID);
    assert_int_equal(parse("\x16\3\1\0\0", 5, name), HELLO_INVALID);
}

TEST(the_wait_for_a_hello_has_a_limit)
{
    auto_buffer struct buffer bytes = hello(LIST("a.test"), HELLO_MAX, RECORD_MAX);
    char name[HOST_MAX + 2];
    assert_int_equal(parse(bytes.bytes, HELLO_MAX - 1, name), HELLO_INCOMPLETE);
    assert_int_equal(parse(bytes.bytes, HELLO_MAX, name), HELLO_INVALID);
    assert_int_equal(parse(bytes.bytes, bytes.size, name), HELLO_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_name_is_found_however_the_records_fall_and_never_early),
        cmocka_unit_test(there_must_be_exactly_one_host_name),
        cmocka_unit_test(a_nul_does_not_end_the_name),
        cmocka_unit_test(another_protocol_is_refused_at_once),
        cmocka_unit_test(the_wait_for_a_hello_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
