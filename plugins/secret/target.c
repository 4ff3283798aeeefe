#include "target.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "helpers/buffer.h"
#include "helpers/glob.h"
#include "helpers/path.h"

/* The byte that "%XX" stands for, or -1. */
static int escaped_byte(const char *at)
{
    if (at[0] != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
        return -1;
    return (int)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
}

static bool respell(struct buffer *out, const char *path)
{
    for (const char *at = path; *at; at += *at == '%' ? 3 : 1) {
        int byte = *at == '%' ? escaped_byte(at) : (unsigned char)*at;
        if (byte < ' ')
            return false;
        bool unreserved = byte < 0x80 && (isalnum(byte) || strchr("-._~", byte));
        bool literal = *at != '%' && byte > ' ' && byte < 0x7f && byte != '\\';
        if (unreserved || literal)
            buffer_add(out, &(char){(char)byte}, 1);
        else
            buffer_printf(out, "%%%02X", (unsigned)byte);
    }
    return true;
}

/* The path as the most generous server reads it: decoded to the end, and with "\" for "/". */
static char *loosest_reading(struct arena *arena, const char *path)
{
    char *decoded = arena_alloc(arena, strlen(path) + 1), *end = decoded;
    for (; *path; path++) {
        *end++ = *path;
        for (int byte; end - decoded >= 3 && (byte = escaped_byte(end - 3)) >= 0; end -= 2)
            end[-3] = (char)(byte ? byte : '/');
        if (end[-1] == '\\')
            end[-1] = '/';
    }
    *end = '\0';
    return decoded;
}

/* Some servers cut a name at ";", so that "..;x" climbs too. */
static bool climbs(const char *path)
{
    for (const char *at = path; (at = strstr(at, "/..")); at++)
        if (strchr("/;?# ", at[3]))
            return true;
    return false;
}

char *target_normalise(struct arena *arena, const char *path)
{
    auto_buffer struct buffer spelt = {0};
    if (*path != '/' || !respell(&spelt, path))
        return NULL;
    char *clean = path_clean(arena, spelt.bytes);
    bool folder = text_ends(spelt.bytes, "/") || text_ends(spelt.bytes, "/.") ||
                  text_ends(spelt.bytes, "/..");
    if (climbs(loosest_reading(arena, clean)))
        return NULL;
    return folder && clean[1] ? arena_printf(arena, "%s/", clean) : clean;
}

bool target_matches(const char *pattern, const char *path)
{
    auto_arena struct arena scratch = {0};
    /* Servers differ on whether %2F divides names, so the pattern must hold either way. */
    return glob_match(pattern, path) &&
           glob_match(loosest_reading(&scratch, pattern), loosest_reading(&scratch, path));
}

bool target_may_match(const char *pattern, const char *path)
{
    auto_arena struct arena scratch = {0};
    char *loosest = text_in_case(&scratch, loosest_reading(&scratch, path), tolower);
    pattern = text_in_case(&scratch, loosest_reading(&scratch, pattern), tolower);
    if (glob_match(pattern, path_clean(&scratch, loosest)))
        return true;
    loosest[strcspn(loosest, ";?#")] = '\0';
    return glob_match(pattern, path_clean(&scratch, loosest));
}

char *target_decode(struct arena *arena, const char *text, size_t size)
{
    char *decoded = arena_copy(arena, text, size), *end = decoded;
    for (const char *at = decoded; *at; end++) {
        int byte = escaped_byte(at);
        *end = (char)(byte > 0 ? byte : *at == '+' ? ' ' : *at);
        at += byte > 0 ? 3 : 1;
    }
    *end = '\0';
    return decoded;
}

char *target_encode(struct arena *arena, const char *text, const char *kept)
{
    auto_buffer struct buffer out = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool plain = *at < 0x80 && (isalnum(*at) || strchr("-._~", *at) || strchr(kept, *at));
        buffer_printf(&out, plain ? "%c" : "%%%02X", *at);
    }
    return arena_strdup(arena, buffer_text(&out));
}

char *text_in_case(struct arena *arena, const char *text, int (*convert)(int))
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; *at; at++)
        *at = (char)convert((unsigned char)*at);
    return copy;
}
