#include "policy/dotenv.h"

#include <ctype.h>
#include <string.h>

#include "helpers/buffer.h"

#define BLANKS " \t"

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static char unescaped(char letter)
{
    static const char letters[] = "nrt\"\\$`", meanings[] = "\n\r\t\"\\$`";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? meanings[found - letters] : '\0';
}

/* Returns what follows the closing quote, or NULL. */
static const char *take_quoted(const char *at, struct buffer *entry)
{
    for (char quote = *at++; *at != quote; at++) {
        if (!*at)
            return NULL;
        char byte = *at;
        if (quote == '"' && byte == '\\' && unescaped(at[1]))
            byte = unescaped(*++at);
        buffer_add(entry, &byte, 1);
    }
    return at + 1;
}

static const char *take_bare(const char *at, struct buffer *entry)
{
    const char *end = at;
    while (*end && *end != '\n' && !(*end == '#' && strchr(BLANKS, end[-1])))
        end++;
    while (end > at && strchr(BLANKS, end[-1]))
        end--;
    buffer_add(entry, at, (size_t)(end - at));
    return end;
}

/* Returns a complaint, or NULL with `*cursor` at the end of the entry. */
static const char *take_entry(const char **cursor, struct buffer *entry)
{
    const char *name = *cursor;
    if (text_after(name, "export") && (name[6] == ' ' || name[6] == '\t'))
        name = skip_blanks(name + 6);
    const char *at = name;
    while (isalnum((unsigned char)*at) || (*at && strchr("_.-", *at)))
        at++;
    if (at == name || isdigit((unsigned char)*name) || *skip_blanks(at) != '=')
        return "expected NAME=VALUE";
    buffer_printf(entry, "%.*s=", (int)(at - name), name);

    at = skip_blanks(skip_blanks(at) + 1);
    at = *at == '"' || *at == '\'' ? take_quoted(at, entry) : take_bare(at, entry);
    if (!at)
        return "this quote is never closed";
    at = skip_blanks(at);
    if (*at && *at != '\n' && *at != '#')
        return "there is text after the closing quote";
    *cursor = at;
    return NULL;
}

static char *with_plain_newlines(struct arena *arena, const char *text, size_t size)
{
    char *plain = arena_alloc(arena, size + 1), *end = plain;
    for (size_t i = 0; i < size; i++)
        if (text[i] != '\r' || i + 1 == size || text[i + 1] != '\n')
            *end++ = text[i] == '\r' ? '\n' : text[i];
    return plain;
}

bool dotenv_parse(struct arena *arena, const char *text, size_t size, struct strings *entries,
                  struct dotenv_error *error)
{
    *error = (struct dotenv_error){1, NULL};
    if (memchr(text, '\0', size)) {
        error->message = "the file holds a NUL byte; save it as UTF-8, not UTF-16";
        return false;
    }
    const char *start = with_plain_newlines(arena, text, size), *at = start;
    at += text_after(at, "\xef\xbb\xbf") ? 3 : 0;
    for (; *(at += strspn(at, BLANKS "\n")); at += strcspn(at, "\n")) {
        if (*at == '#')
            continue;
        auto_buffer struct buffer entry = {0};
        error->message = take_entry(&at, &entry);
        if (error->message)
            break;
        strings_add(arena, entries, arena_copy(arena, entry.bytes, entry.size));
    }
    for (; start < at; start++)
        error->line += *start == '\n';
    return !error->message;
}
