#include "head.h"

#include <ctype.h>
#include <strings.h>

size_t fields_count(const struct fields *fields, const char *name)
{
    size_t count = 0;
    EACH_FIELD (field, fields)
        count += strcasecmp(field->name, name) == 0;
    return count;
}

char *fields_get(const struct fields *fields, const char *name)
{
    EACH_FIELD (field, fields)
        if (strcasecmp(field->name, name) == 0)
            return field->value;
    return NULL;
}

void fields_remove(struct fields *fields, const char *name)
{
    EACH_FIELD (field, fields)
        if (strcasecmp(field->name, name) == 0)
            field->name = NULL;
}

void fields_add(struct arena *arena, struct fields *fields, const char *name, const char *value)
{
    *ARENA_PUSH(arena, fields->items, fields->count) =
        (struct field){name, arena_strdup(arena, value)};
}

void fields_set(struct arena *arena, struct fields *fields, const char *name, const char *value)
{
    fields_remove(fields, name);
    fields_add(arena, fields, name, value);
}

char *field_name(struct arena *arena, const struct field *field)
{
    char *name = arena_strdup(arena, field->name);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return name;
}

void head_set_length(struct arena *arena, struct head *head, size_t size)
{
    fields_remove(&head->headers, "Transfer-Encoding");
    fields_remove(&head->headers, "Expect");
    fields_set(arena, &head->headers, "Content-Length", arena_printf(arena, "%zu", size));
    head->trailers.count = 0;
    head->has_body = size > 0;
}
