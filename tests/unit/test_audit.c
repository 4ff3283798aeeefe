#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "chain.h"
#include "fold.h"

struct sample {
    struct keys keys;
    struct head head;
    struct buffer text;
};

static struct sample make_sample(uint8_t key, unsigned records, const char *members)
{
    struct sample sample = {.head = {.first = 1, .file = 1}};
    uint8_t seed[crypto_sign_SEEDBYTES] = {key};
    crypto_sign_seed_keypair(sample.keys.public, sample.keys.secret, seed);
    while (records-- > 0)
        record_write(&sample.text, &sample.keys, &sample.head.last, members);
    sample.head.size = sample.text.size;
    return sample;
}

static bool verifies(const struct sample *sample, const char *text, size_t size)
{
    struct chain chain = chain_begin(sample->keys.public, &sample->head);
    return !chain_add_file(&chain, text, size) && !chain_end(&chain);
}

TEST(any_changed_byte_is_found)
{
    struct sample sample = make_sample(1, 3, "\"a\":1");
    uint64_t seed = 1;
    assert_true(verifies(&sample, sample.text.bytes, sample.text.size));
    for (size_t at = 0; at < sample.text.size; at++) {
        char flip = (char)(1 << random_below(&seed, 8));
        sample.text.bytes[at] ^= flip;
        assert_false(verifies(&sample, sample.text.bytes, sample.text.size));
        sample.text.bytes[at] ^= flip;
    }
    buffer_free(&sample.text);
}

TEST(any_removed_span_is_found)
{
    struct sample sample = make_sample(1, 4, "\"a\":1");
    uint64_t seed = 2;
    for (int round = 0; round < 600; round++) {
        size_t unit = round % 2 ? 1 : sample.text.size / 4, units = sample.text.size / unit;
        size_t from = random_below(&seed, units), to = from + 1 + random_below(&seed, units - from);
        auto_buffer struct buffer cut = {0};
        buffer_add(&cut, sample.text.bytes, from * unit);
        buffer_add_text(&cut, sample.text.bytes + to * unit);
        assert_false(verifies(&sample, cut.bytes, cut.size));
    }
    buffer_free(&sample.text);
}

TEST(a_writer_may_die_at_any_byte_past_the_head)
{
    struct sample sample = make_sample(1, 1, "\"a\":1");
    struct link last = sample.head.last;
    record_write(&sample.text, &sample.keys, &last, "\"a\":2");
    record_write(&sample.text, &sample.keys, &last, "\"a\":3");
    for (size_t size = 0; size <= sample.text.size; size++)
        assert_int_equal(verifies(&sample, sample.text.bytes, size), size >= sample.head.size);
    buffer_free(&sample.text);
}

TEST(records_of_another_key_or_history_do_not_fit)
{
    struct sample ours = make_sample(1, 2, "\"a\":1"), stranger = make_sample(2, 2, "\"a\":1");
    struct sample fork = make_sample(1, 2, "\"a\":2");
    assert_false(verifies(&ours, stranger.text.bytes, stranger.text.size));
    assert_false(verifies(&ours, fork.text.bytes, fork.text.size));
    memcpy(ours.text.bytes, fork.text.bytes, fork.text.size / 2);
    assert_false(verifies(&ours, ours.text.bytes, ours.text.size));
    buffer_free(&ours.text);
    buffer_free(&stranger.text);
    buffer_free(&fork.text);
}

TEST(a_head_reads_back_and_is_no_record)
{
    struct sample sample = make_sample(1, 1, "\"a\":1");
    const uint64_t most = 999999999999999999;
    struct head head = {{most, {9}}, most, most, most}, again = {0};
    struct record record;
    auto_buffer struct buffer out = {0};
    head_write(&out, &sample.keys, &head);
    assert_int_equal(out.size, HEAD_SIZE);
    assert_int_equal(head_read(out.bytes, out.size, sample.keys.public, &again), LINE_GOOD);
    assert_memory_equal(&head, &again, sizeof head);
    assert_int_equal(record_read(out.bytes, strcspn(out.bytes, " "), sample.keys.public, &record),
                     LINE_MALFORMED);
    assert_int_equal(head_read(sample.text.bytes, sample.text.size, sample.keys.public, &again),
                     LINE_MALFORMED);
    buffer_free(&sample.text);
}

static const struct json *parse(struct arena *arena, const char *text)
{
    struct json_error error;
    const struct json *value = json_parse(arena, text, strlen(text), &error);
    assert_non_null(value);
    return value;
}

static uint64_t number(const struct json *object, const char *key)
{
    return strtoull(json_get(object, key)->text, NULL, 10);
}

TEST(folding_loses_no_count_and_no_byte)
{
    enum { HOSTS = 2 * FOLD_KINDS_MAX };
    auto_arena struct arena arena = {0};
    struct fold fold = {0};
    struct strings due = {0};
    uint64_t seed = 3, counts[HOSTS] = {0}, bytes[HOSTS] = {0};
    for (int round = 0; round < 20000; round++) {
        unsigned host = random_below(&seed, round % 2 ? 4 : HOSTS), sent = random_below(&seed, 999);
        const char *text =
            arena_printf(&arena, "{\"host\":%u,\"sent\":%u,\"received\":0}", host, sent);
        fold_add(&fold, "connection", parse(&arena, text), &arena, &due);
        counts[host]++;
        bytes[host] += sent;
        if (random_below(&seed, 2000) == 0)
            fold_flush(&fold, &arena, &due);
    }
    fold_flush(&fold, &arena, &due);
    fold_flush(&fold, &arena, &due);
    assert_int_equal(fold.count, 0);
    assert_true(due.count < 12000);
    for (size_t i = 0; i < due.count; i++) {
        const struct json *record = parse(&arena, arena_printf(&arena, "{%s}", due.items[i]));
        const struct json *data = json_get(record, "data");
        counts[number(data, "host")] -= number(record, "count");
        bytes[number(data, "host")] -= number(data, "sent");
    }
    for (size_t host = 0; host < HOSTS; host++)
        assert_int_equal(counts[host] | bytes[host], 0);
}

TEST(a_flood_of_refusals_is_counted_and_hides_nothing_else)
{
    auto_arena struct arena arena = {0};
    struct fold fold = {0};
    struct strings due = {0};
    for (int host = 0; host < 5000; host++)
        fold_add(&fold, "refused", parse(&arena, arena_printf(&arena, "{\"host\":%d}", host)),
                 &arena, &due);
    fold_add(&fold, "guard", parse(&arena, "{\"path\":\"x\"}"), &arena, &due);
    fold_flush(&fold, &arena, &due);
    fold_flush(&fold, &arena, &due);
    assert_int_equal(due.count, FOLD_REFUSALS_MAX + 3);
    assert_string_equal(due.items[due.count - 2],
                        "\"event\":\"guard\",\"count\":1,\"data\":{\"path\":\"x\"}");
    assert_string_equal(due.items[due.count - 1],
                        "\"event\":\"refused\",\"count\":4899,\"data\":{\"overflow\":true}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_changed_byte_is_found),
        cmocka_unit_test(any_removed_span_is_found),
        cmocka_unit_test(a_writer_may_die_at_any_byte_past_the_head),
        cmocka_unit_test(records_of_another_key_or_history_do_not_fit),
        cmocka_unit_test(a_head_reads_back_and_is_no_record),
        cmocka_unit_test(folding_loses_no_count_and_no_byte),
        cmocka_unit_test(a_flood_of_refusals_is_counted_and_hides_nothing_else),
    };
    return sodium_init() < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
