#include "scrub.h"

#include <ctype.h>
#include <string.h>

bool swap_text(char *bytes, size_t size, const char *from, const char *to)
{
    size_t length = strlen(from);
    bool found = false;
    for (char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), from, length));
         at += length) {
        memcpy(at, to, length); // NOLINT(bugprone-not-null-terminated-result)
        found = true;
    }
    return found;
}

static bool is_plain(unsigned char byte)
{
    return byte && byte < 0x80 && (isalnum(byte) || strchr("-._~+/=", byte));
}

void scrubber_learn(struct scrubber *scrubber, const char *value, const char *placeholder)
{
    char *fitted = arena_strdup(&scrubber->arena, value);
    for (size_t i = 0, length = strlen(placeholder); fitted[i]; i++)
        fitted[i] = placeholder[i % length];
    struct disguise disguise = {arena_strdup(&scrubber->arena, value), fitted, strlen(value),
                                .plain = true};
    while (value[disguise.lead] && value[disguise.lead] == fitted[disguise.lead])
        disguise.lead++;
    disguise.lead += disguise.lead == 0;
    for (const char *at = value; *at; at++)
        disguise.plain = disguise.plain && is_plain((unsigned char)*at);

    /* The longest goes first, as one value may hold another. */
    struct disguise *place = ARENA_PUSH(&scrubber->arena, scrubber->disguises, scrubber->count);
    for (; place > scrubber->disguises && place[-1].length < disguise.length; place--)
        place[0] = place[-1];
    *place = disguise;
}

void scrubber_apply(const struct scrubber *scrubber, char *bytes, size_t size)
{
    for (size_t i = 0; i < scrubber->count; i++)
        swap_text(bytes, size, scrubber->disguises[i].value, scrubber->disguises[i].placeholder);
}

/* How many of the last bytes might begin the value. Only its lead is compared: were an exact
 * beginning all that is held back, a client could learn the value byte by byte, by having its
 * guesses echoed. A line break never waits, so neither does a server-sent event. */
static size_t unfinished(const struct disguise *disguise, const char *bytes, size_t size)
{
    size_t held = 0;
    for (size_t tail = 1; tail < disguise->length && tail <= size; tail++) {
        const unsigned char *at = (const unsigned char *)bytes + size - tail;
        if (disguise->plain ? !is_plain(*at) : *at < ' ')
            break;
        if (memcmp(at, disguise->value, tail < disguise->lead ? tail : disguise->lead) == 0)
            held = tail;
    }
    return held;
}

void scrubber_feed(struct scrubber *scrubber, const char *bytes, size_t size, bool last,
                   struct buffer *out)
{
    size_t start = out->size, held = 0;
    buffer_add(out, scrubber->held.bytes, scrubber->held.size);
    buffer_add(out, bytes, size);
    scrubber_apply(scrubber, out->bytes + start, out->size - start);
    for (size_t i = 0; !last && i < scrubber->count; i++) {
        size_t tail = unfinished(&scrubber->disguises[i], out->bytes + start, out->size - start);
        held = tail > held ? tail : held;
    }
    out->size -= held;
    buffer_drop(&scrubber->held, scrubber->held.size);
    buffer_add(&scrubber->held, out->bytes + out->size, held);
    out->bytes[out->size] = '\0';
}

void scrubber_free(struct scrubber *scrubber)
{
    arena_free(&scrubber->arena);
    buffer_free(&scrubber->held);
    *scrubber = (struct scrubber){0};
}
