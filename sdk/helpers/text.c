#include "helpers/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { WORD_MAX = 64 };

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    *ARENA_PUSH(arena, list->items, list->count) = text;
}

const char *const *strings_list(const struct strings *list)
{
    static const char *const empty[] = {NULL};
    return list->items ? list->items : empty;
}

struct strings text_split(struct arena *arena, const char *text, const char *separators)
{
    struct strings pieces = {0};
    while (text && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strings_add(arena, &pieces, arena_copy(arena, text, length));
        text += length;
    }
    return pieces;
}

char *text_join(struct arena *arena, const char *const *list, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; list && list[i]; i++)
        size += strlen(list[i]) + strlen(separator);
    char *joined = arena_alloc(arena, size), *end = joined;
    for (size_t i = 0; list && list[i]; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list[i]);
    return joined;
}

bool list_has(const char *const *list, const char *text)
{
    for (; list && *list; list++)
        if (text_equal(*list, text))
            return true;
    return false;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && *a == *b && strcmp(a, b) == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

char *text_trim(struct arena *arena, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_copy(arena, text, length);
}

bool text_number(const char *text, uint64_t max, uint64_t *number)
{
    if (!text || !*text)
        return false;
    uint64_t value = 0;
    for (; *text; text++)
        if (!isdigit((unsigned char)*text) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *text - '0', &value) || value > max)
            return false;
    *number = value;
    return true;
}

size_t utf8_length(const char *bytes, size_t size)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes;
    if (size == 0 || at[0] < 0x80)
        return size != 0;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

uint64_t text_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash;
}

/* Levenshtein's, without regard to case. */
static size_t distance(const char *a, const char *b)
{
    size_t row[WORD_MAX + 1] = {0}, length = strlen(b);
    if (length > WORD_MAX)
        return WORD_MAX;
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t swapped =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(swapped, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *text_nearest(const char *word, const char *const *names)
{
    const char *nearest = NULL;
    size_t least = strlen(word) > 3 ? 3 : 2;
    for (; *names; names++) {
        size_t found = distance(*names, word);
        if (found < least) {
            least = found;
            nearest = *names;
        }
    }
    return nearest;
}
