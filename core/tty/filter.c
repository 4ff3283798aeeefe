/* A sequence is held until it is whole, and then passed in its 7-bit form or dropped. So the
 * terminal never sees part of one, and pieces around a dropped one cannot join into another. */
#include "tty/filter.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/text.h"

enum { ENQ = 0x05, BEL = 0x07, CAN = 0x18, SUB = 0x1a, ESC = 0x1b, DEL = 0x7f };
enum {
    C1_FIRST = 0x80,
    C1_LAST = 0x9f,
    C1_TO_ESCAPE = 0x40,
    KEYBOARD_DEPTH_MAX = 64,
    SCREEN_MODES = 3
};

#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

/* DEC private modes first, which are matched by number; and of those, the other screen's. */
static const struct {
    const char *set, *unset;
} modes[] = {
    {"[?1049h", "[?1049l"}, {"[?1047h", "[?1047l"}, {"[?47h", "[?47l"},     {"[?1h", "[?1l"},
    {"[?7l", "[?7h"},       {"[?9h", "[?9l"},       {"[?25l", "[?25h"},     {"[?1000h", "[?1000l"},
    {"[?1002h", "[?1002l"}, {"[?1003h", "[?1003l"}, {"[?1004h", "[?1004l"}, {"[?1005h", "[?1005l"},
    {"[?1006h", "[?1006l"}, {"[?1015h", "[?1015l"}, {"[?1016h", "[?1016l"}, {"[?2004h", "[?2004l"},
    {"[?2026h", "[?2026l"}, {"[?2031h", "[?2031l"}, {"[?2048h", "[?2048l"}, {"=", ">"},
    {"[>4;2m", "[>4m"},     {"(0", "(B"},
};

/* Titles, colours, links, prompt marks and notifications. */
static const char *const passed_commands[] = {
    "0",  "1",   "2",   "4",   "8",   "9",   "10",  "11",  "12", "17",
    "19", "104", "110", "111", "112", "117", "119", "133", NULL,
};

static void note_mode(struct filter *filter, const char *sequence)
{
    for (size_t i = 0; i < COUNT(modes); i++) {
        if (strcmp(sequence, modes[i].set) == 0)
            filter->modes |= 1U << i;
        else if (strcmp(sequence, modes[i].unset) == 0)
            filter->modes &= ~(1U << i);
    }
}

static void note_private_modes(struct filter *filter, char final)
{
    char *at = filter->held + 1;
    do {
        char one[32];
        snprintf(one, sizeof one, "[?%lu%c", strtoul(at + 1, &at, 10), final);
        note_mode(filter, one);
    } while (*at == ';');
}

static void note_control(struct filter *filter, char final)
{
    char marker = filter->held[1];
    unsigned long number = marker == final ? 0 : strtoul(filter->held + 2, NULL, 10);
    if (marker == '?' && (final == 'h' || final == 'l')) {
        note_private_modes(filter, final);
    } else if (marker == '>' && final == 'm' && number == 4) {
        note_mode(filter, list_has(LIST("[>4;1m", "[>4;2m"), filter->held) ? "[>4;2m" : "[>4m");
    } else if (marker == '>' && final == 'u') {
        filter->keyboard_depth += filter->keyboard_depth < KEYBOARD_DEPTH_MAX;
        filter->keyboard_flags = (unsigned)number;
    } else if (marker == '<' && final == 'u') {
        number += !number;
        filter->keyboard_depth -= number < filter->keyboard_depth ? number : filter->keyboard_depth;
    }
}

static bool control_is_harmless(const char *held, char final)
{
    char *end = NULL;
    unsigned long first = strtoul(held + 1, &end, 10);
    if (final == 't' && isdigit((unsigned char)held[1]) && strchr(";t", *end))
        /* Sizes and the title stack; not moving the window, nor typing its title back. */
        return first == 14 || first == 16 || first == 18 || first == 22 || first == 23;
    if (final == 'h' && strstr(held, "5522")) /* clipboard contents as paste events */
        return false;
    /* Window operations; printing; a checksum of the screen; keys' macros. */
    return final != 't' && final != 'i' && !(final == 'y' && strchr(held, '*')) &&
           !(final == 'z' && strchr(held, '*'));
}

/* It sets a selection to base64 text. "?" in that place would have the terminal type it back. */
static bool is_copy(const char *held)
{
    const char *at = text_after(held, "]52;");
    at = at ? text_after(at + strspn(at, "cps"), ";") : NULL;
    return at && !at[strspn(at, BASE64)];
}

static bool string_is_harmless(const char *held, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = utf8_length(held + at, size - at);
        if (!length || (held[at] == '\xc2' && (unsigned char)held[at + 1] <= C1_LAST))
            return false;
    }
    auto_arena struct arena scratch = {0};
    /* Numbers after 9 are commands of their own, some of which run programs; 4 is progress. */
    if (text_after(held, "]9;") && isdigit((unsigned char)held[3]))
        return text_after(held, "]9;4;");
    /* Of this kind of notification, only the text: other keys ask for reports, or name files. */
    if (text_after(held, "]99;")) {
        struct strings keys =
            text_split(&scratch, arena_copy(&scratch, held + 4, strcspn(held + 4, ";")), ":");
        for (size_t i = 0; i < keys.count; i++)
            if (!text_after(keys.items[i], "i=") &&
                !list_has(LIST("d=0", "d=1", "p=title", "p=body", "a=focus"), keys.items[i]))
                return false;
        return true;
    }
    return text_after(held, "]777;notify;") ||
           list_has(passed_commands, arena_copy(&scratch, held + 1, strcspn(held + 1, ";")));
}

static void begin(struct filter *filter, int state)
{
    filter->state = state;
    filter->size = 0;
    filter->dropping = false;
    if (filter->copied)
        filter->copied->size = 0;
}

static void hold(struct filter *filter, unsigned char byte)
{
    filter->dropping |= filter->size == SEQUENCE_MAX;
    if (filter->size < SEQUENCE_MAX)
        filter->held[filter->size++] = (char)byte;
    filter->held[filter->size] = '\0';
}

static void finish(struct filter *filter, bool harmless, const char *ending, struct buffer *out)
{
    if (harmless && !filter->dropping) {
        buffer_add(out, "\033", 1);
        buffer_add(out, filter->held, filter->size);
        if (filter->copied)
            buffer_add(out, filter->copied->bytes, filter->copied->size);
        buffer_add_text(out, ending);
    }
    begin(filter, IN_TEXT);
}

static void take_in_sequence(struct filter *filter, unsigned char byte, struct buffer *out)
{
    hold(filter, byte);
    if (filter->state == IN_CONTROL) {
        if (byte < '@')
            return;
        bool harmless = control_is_harmless(filter->held, (char)byte);
        if (harmless && !filter->dropping)
            note_control(filter, (char)byte);
        finish(filter, harmless, "", out);
    } else if (filter->size == 1 && byte == '[') {
        filter->state = IN_CONTROL;
    } else if (filter->size == 1 && strchr("]PX^_k", byte)) {
        filter->state = IN_STRING;
        filter->dropping = byte != ']';
    } else if (byte >= '0') {
        /* Leaving UTF-8, or asking for 8-bit controls, would make ordinary text into commands. */
        note_mode(filter, filter->held);
        finish(filter, !strchr("% \\", filter->held[0]), "", out);
    }
}

static void take(struct filter *filter, unsigned char byte, struct buffer *out);

static void take_c1(struct filter *filter, unsigned char byte, struct buffer *out)
{
    begin(filter, IN_ESCAPE);
    take_in_sequence(filter, byte - C1_TO_ESCAPE, out);
}

static void take_in_character(struct filter *filter, unsigned char byte, struct buffer *out)
{
    unsigned char lead = (unsigned char)filter->held[0];
    bool continues = (byte & 0xc0) == 0x80;
    if (continues)
        hold(filter, byte);
    if (continues && filter->size < (lead >= 0xf0 ? 4U : lead >= 0xe0 ? 3U : 2U))
        return;
    if (lead == 0xc2 && continues && byte <= C1_LAST) {
        take_c1(filter, byte, out);
        return;
    }
    /* Of bytes that are not UTF-8, those that an 8-bit terminal would obey are left out. */
    bool valid = utf8_length(filter->held, filter->size) > 0;
    for (size_t i = 0; i < filter->size; i++)
        if (valid || (unsigned char)filter->held[i] > C1_LAST)
            buffer_add(out, &filter->held[i], 1);
    begin(filter, IN_TEXT);
    if (!continues)
        take(filter, byte, out);
}

static void take_in_string(struct filter *filter, unsigned char byte, struct buffer *out)
{
    bool after_escape = filter->state == IN_STRING_ESCAPE;
    /* 0x9c is the 8-bit terminator, unless it is part of a character other than U+009C. */
    unsigned char last = (unsigned char)filter->held[filter->size - 1];
    if (after_escape ? byte == '\\' : byte == BEL) {
        bool copy = is_copy(filter->held);
        filter->dropped_copy |= copy && !filter->copied;
        finish(filter,
               copy ? filter->copied != NULL
                    : !filter->dropping && string_is_harmless(filter->held, filter->size),
               after_escape ? "\033\\" : "\a", out);
    } else if (after_escape) {
        begin(filter, IN_ESCAPE);
        take(filter, byte, out);
    } else if (byte == ESC) {
        filter->state = IN_STRING_ESCAPE;
    } else if (byte == CAN || byte == SUB || (byte == 0x9c && (last < 0x80 || last == 0xc2))) {
        begin(filter, IN_TEXT);
    } else if (filter->copied && filter->size == SEQUENCE_MAX && text_after(filter->held, "]52;")) {
        filter->dropping |= !byte || !strchr(BASE64, byte) || filter->copied->size == COPIED_MAX;
        buffer_add(filter->copied, &byte, !filter->dropping);
    } else {
        filter->dropping |= byte < ' ' || byte == DEL;
        filter->size -= filter->size == SEQUENCE_MAX && filter->dropping;
        hold(filter, byte);
    }
}

static void take(struct filter *filter, unsigned char byte, struct buffer *out)
{
    if (filter->state == IN_CHARACTER) {
        take_in_character(filter, byte, out);
    } else if (filter->state == IN_STRING || filter->state == IN_STRING_ESCAPE) {
        take_in_string(filter, byte, out);
    } else if (byte == ESC) {
        begin(filter, IN_ESCAPE);
    } else if (byte == CAN || byte == SUB) {
        begin(filter, IN_TEXT);
    } else if (byte >= C1_FIRST && byte <= C1_LAST) {
        take_c1(filter, byte, out);
    } else if (byte > C1_LAST) {
        begin(filter, byte >= 0xc2 ? IN_CHARACTER : IN_TEXT);
        if (byte >= 0xc2)
            hold(filter, byte);
        else
            buffer_add(out, &byte, 1);
    } else if (filter->state != IN_TEXT && byte >= ' ' && byte != DEL) {
        take_in_sequence(filter, byte, out);
    } else if (byte != ENQ) { /* which makes the terminal type its answerback */
        buffer_add(out, &byte, 1);
    }
}

static bool is_plain(unsigned char byte)
{
    return (byte >= ' ' && byte < C1_FIRST) || byte == '\n' || byte == '\r';
}

void filter_feed(struct filter *filter, const char *bytes, size_t size, struct buffer *out)
{
    for (size_t at = 0; at < size;) {
        size_t start = at;
        while (filter->state == IN_TEXT && at < size && is_plain((unsigned char)bytes[at]))
            at++;
        if (at > start)
            buffer_add(out, bytes + start, at - start);
        else
            take(filter, (unsigned char)bytes[at++], out);
    }
}

bool filter_is_full_screen(const struct filter *filter)
{
    return filter->modes & ((1U << SCREEN_MODES) - 1);
}

void filter_write_modes(const struct filter *filter, bool again, struct buffer *out)
{
    /* Each screen has its own stack of keyboard modes. */
    if (!again && filter->keyboard_depth)
        buffer_printf(out, "\033[<%uu", filter->keyboard_depth);
    for (size_t i = 0; i < COUNT(modes); i++)
        if (filter->modes & 1U << i)
            buffer_printf(out, "\033%s", again ? modes[i].set : modes[i].unset);
    for (unsigned i = 0; again && i < filter->keyboard_depth; i++)
        buffer_printf(out, "\033[>%uu", filter->keyboard_flags);
    if (!again && filter->modes)
        buffer_add_text(out, "\033[m");
}
