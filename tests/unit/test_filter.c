#include "../fuzz/filter_promises.h"
#include "helpers/cleanup.h"
#include "unit.h"

static void assert_filtered(const char *input, const char *expected)
{
    for (size_t piece = 1; piece <= strlen(input); piece += 1 + piece / 8) {
        auto_buffer struct buffer out = filtered(input, strlen(input), piece);
        assert_string_equal(buffer_text(&out), expected);
    }
}

TEST(what_programs_draw_with_passes)
{
    const char *const *passed =
        LIST("a\r\n\tb\a\b", "\033[1;38:2::255:0:0mred\033[m", "\033]0;title \xe2\x9c\x93\a",
             "\033]8;;https://a.test/\033\\link\033]8;;\033\\", "\033[?1049h\033[?2004h",
             "\033[>1u\033[<u", "\033[6n\033[c", "\033[18t\033[22;0t", "\033]11;?\a",
             "\033]9;4;1;50\a", "\033]777;notify;a;b\a", "\0337\0338\033(0", "caf\xe9 ");
    for (; *passed; passed++)
        assert_filtered(*passed, *passed);
}

TEST(what_acts_on_the_host_is_dropped)
{
    const char *const *dropped =
        LIST("\033]52;c;eA==\a", "\033]052;c;?\033\\", "\23552;c;eA==\234",
             "\302\23552;c;eA==\302\234", "\033]1337;File=:eA==\a", "\033]5113;ac=send\033\\",
             "\033]50;?\a", "\033]9;7;program\a", "\033]0;two\nlines\a", "\033P$qm\033\\",
             "\033_Gt=f;eA==\033\\", "\033kname\033\\", "\033[21t", "\23320t", "\033[3;0;0t",
             "\033[5i", "\033[1;1;1;1;9;9*y", "\033[?5522h", "\033%@", "\033 G", "\005");
    auto_arena struct arena arena = {0};
    for (; *dropped; dropped++)
        assert_filtered(arena_printf(&arena, "<%s>", *dropped), "<>");
}

TEST(pieces_around_a_dropped_sequence_do_not_join)
{
    assert_filtered("\033\033[21t]52;c;eA==\a", "]52;c;eA==\a");
    assert_filtered("\033[2\033]52;;\a1t", "1t");
    assert_filtered("\033[2\r1t", "\r");
}

TEST(an_overlong_sequence_is_dropped_whole)
{
    auto_arena struct arena arena = {0};
    assert_filtered(arena_printf(&arena, "<\033]0;%0*d\a>", SEQUENCE_MAX, 0), "<>");
    assert_filtered(arena_printf(&arena, "<\033[%0*dm>", SEQUENCE_MAX, 0), "<>");
}

TEST(the_second_reader_sees_forbidden_sequences)
{
    const char *const *bad = LIST("\033]52;c;eA==\a", "\033P\033\\", "\033[21t", "\233m",
                                  "\302\233m", "\033[1", "\033]0;open", "\005");
    for (; *bad; bad++)
        assert_false(output_is_harmless(&(struct buffer){(char *)*bad, strlen(*bad)}));
}

TEST(the_promises_hold_for_shuffled_fragments)
{
    static const char *const fragments[] = {
        "\033",
        "\033",
        "\033[",
        "\033]",
        "\033\\",
        "\a",
        "[",
        "]",
        "P",
        "_",
        "52",
        "21",
        "0",
        "8",
        "9",
        ";",
        "?",
        "t",
        "m",
        "i",
        "*y",
        "%",
        " ",
        "\n",
        "\030",
        "\005",
        "\177",
        "\233",
        "\235",
        "\234",
        "\302",
        "\340",
        "\360",
        "\240",
        "\202",
        "\377",
        "\xe2\x9c\x93",
    };
    uint64_t seed = 1;
    for (int round = 0; round < 30000; round++) {
        auto_buffer struct buffer input = {0};
        for (uint32_t left = 1 + random_below(&seed, 16); left > 0; left--)
            buffer_add_text(&input, fragments[random_below(&seed, COUNT(fragments))]);
        const char *broken = broken_promise(input.bytes, input.size, 1 + random_below(&seed, 5));
        if (broken)
            fail_msg("round %d: not so that %s", round, broken);
    }
}

TEST(every_character_passes_intact)
{
    auto_buffer struct buffer text = {0};
    for (uint32_t code = 0xa0; code <= 0x10ffff; code = code == 0xd7ff ? 0xe000 : code + 1) {
        unsigned tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        buffer_add(&text, &(char){(char)(0xff80U >> tail | code >> (6 * tail))}, 1);
        while (tail-- > 0)
            buffer_add(&text, &(char){(char)(0x80 | (code >> (6 * tail) & 0x3f))}, 1);
    }
    auto_buffer struct buffer out = filtered(text.bytes, text.size, 7);
    assert_true(same_bytes(&text, &out));
}

TEST(modes_that_are_left_set_can_be_undone_and_set_again)
{
    const char *input = "\033[?1049;1000h\033[?25l\033[?1000l\033[>5u";
    struct filter filter = {0};
    auto_buffer struct buffer out = {0}, undo = {0}, again = {0};
    filter_feed(&filter, input, strlen(input), &out);
    filter_write_modes(&filter, false, &undo);
    filter_write_modes(&filter, true, &again);
    assert_string_equal(undo.bytes, "\033[<1u\033[?1049l\033[?25h\033[m");
    assert_string_equal(again.bytes, "\033[?1049h\033[?25l\033[>5u");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_programs_draw_with_passes),
        cmocka_unit_test(what_acts_on_the_host_is_dropped),
        cmocka_unit_test(pieces_around_a_dropped_sequence_do_not_join),
        cmocka_unit_test(an_overlong_sequence_is_dropped_whole),
        cmocka_unit_test(the_second_reader_sees_forbidden_sequences),
        cmocka_unit_test(the_promises_hold_for_shuffled_fragments),
        cmocka_unit_test(every_character_passes_intact),
        cmocka_unit_test(modes_that_are_left_set_can_be_undone_and_set_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
