#include "values.h"

#include <sys/param.h>

#include "coding.h"
#include "common/renewal.h"

enum { USUAL_LIFETIME = 3600, VALUE_MAX = 16 * 1024 };

/* Each value, and the key of a description that says where it is found. */
static const struct {
    const char *value, *key;
} picks[] = {{"value", "access"},
             {"refresh", "refresh"},
             {"id", "id"},
             {"key-id", "key-id"},
             {"session", "session"},
             {"user", "user-from"},
             {"certificate", "certificate"},
             {"certificate-key", "certificate-key"}};

/* The length of a JWT up to its signature, or 0 if the text is none. */
static size_t jwt_claims_end(const char *text)
{
    const char *first = text_after(text, "eyJ") ? strchr(text, '.') : NULL;
    const char *second = first ? strchr(first + 1, '.') : NULL;
    return second && !strchr(second + 1, '.') ? (size_t)(second + 1 - text) : 0;
}

static time_t jwt_expiry(struct arena *arena, const char *token)
{
    size_t end = jwt_claims_end(token), size = 0;
    if (end == 0)
        return 0;
    const char *start = strchr(token, '.') + 1;
    int length = (int)(token + end - 1 - start);
    char *claims = arena_printf(arena, "%.*s%.*s", length, start, -length & 3, "===");
    for (char *at = claims; (at = strpbrk(at, "-_")); at++)
        *at = *at == '-' ? '+' : '/';
    return renewal_time(
        dotted_text(dotted_parse(arena, base64_decode(arena, claims, &size)), "exp"));
}

/* A token goes into a header, so it must be one line. */
static void set_value(struct arena *arena, struct json *values, const char *name, const char *text)
{
    for (const char *at = text; at && *at && !text_after(name, "certificate"); at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f || at - text >= VALUE_MAX)
            return;
    dotted_set(arena, values, name, text && *text ? arena_strdup(arena, text) : NULL);
}

static void set_expiry(struct arena *arena, struct json *values, time_t expires)
{
    expires = expires ? expires : jwt_expiry(arena, dotted_text(values, "value"));
    if (expires)
        dotted_set_number(arena, values, "expires", expires);
}

static time_t after_seconds(const char *seconds)
{
    uint64_t count = 0;
    return seconds && text_number(seconds, INT32_MAX, &count) ? time(NULL) + (time_t)count : 0;
}

struct json *values_read(struct arena *arena, const struct json *description, const char *text)
{
    struct json *values = dotted_object(arena);
    auto_arena struct arena scratch = {0};
    const struct json *document = dotted_parse(&scratch, text);
    bool picked = false;
    for (size_t i = 0; i < COUNT(picks); i++) {
        const char *key = dotted_text(description, picks[i].key);
        set_value(arena, values, picks[i].value, dotted_text(document, key));
        picked |= key != NULL;
    }
    if (!picked && text) {
        char *line = text_trim(&scratch, text);
        line[strcspn(line, "\r\n")] = '\0';
        set_value(arena, values, "value", line);
    }
    time_t expires = renewal_time(dotted_text(document, dotted_text(description, "expires")));
    set_expiry(arena, values, expires ? expires : after_seconds(dotted_text(description, "lasts")));
    bool whole = !dotted_text(description, "key-id") || json_get(values, "key-id");
    return whole && (json_get(values, "value") || json_get(values, "refresh") ||
                     json_get(values, "certificate"))
               ? values
               : NULL;
}

struct json *values_from_reply(struct arena *arena, const char *text, const struct json *earlier)
{
    const struct json *reply = dotted_parse(arena, text);
    struct json *values = dotted_object(arena);
    set_value(arena, values, "refresh", dotted_text(earlier, "refresh"));
    set_value(arena, values, "id", dotted_text(earlier, "id"));
    set_value(arena, values, "value", dotted_text(reply, "access_token"));
    set_value(arena, values, "refresh", dotted_text(reply, "refresh_token"));
    set_value(arena, values, "id", dotted_text(reply, "id_token"));
    set_expiry(arena, values, after_seconds(dotted_text(reply, "expires_in")));
    return json_get(values, "value") ? values : NULL;
}

time_t values_expiry(const struct json *values)
{
    return renewal_time(dotted_text(values, "expires"));
}

static void store_time(struct arena *arena, struct json *document, const char *key, time_t when)
{
    char *text = arena_alloc(arena, sizeof "2000-01-01T00:00:00Z" + 8);
    struct tm parts;
    if (gmtime_r(&when, &parts))
        strftime(text, sizeof "2000-01-01T00:00:00Z" + 8, "%Y-%m-%dT%H:%M:%SZ", &parts);
    dotted_set(arena, document, key, text);
}

/* The expiry keeps the form that the file gave it. */
void values_store(struct arena *arena, const struct json *description, const struct json *values,
                  struct json *document)
{
    for (size_t i = 0; i < COUNT(picks); i++)
        dotted_set(arena, document, dotted_text(description, picks[i].key),
                   dotted_text(values, picks[i].value));
    const char *key = dotted_text(description, "expires"), *before = dotted_text(document, key);
    time_t expires = values_expiry(values) ? values_expiry(values) : time(NULL) + USUAL_LIFETIME;
    bool in_seconds = before && strlen(before) == strlen("1700000000");
    if (json_string(dotted_get(document, key)))
        store_time(arena, document, key, expires);
    else
        dotted_set_number(arena, document, key, expires * (in_seconds ? 1 : 1000));
    store_time(arena, document, dotted_text(description, "refreshed"), time(NULL));
}

/* Clients read the claims of a JWT, and it is no credential without its signature. */
static const char *disguise(struct arena *arena, const char *token, const char *placeholder)
{
    return token ? arena_printf(arena, "%.*s%s", (int)jwt_claims_end(token), token, placeholder)
                 : NULL;
}

struct json *values_disguise(struct arena *arena, const struct json *description,
                             const struct json *values)
{
    const char *placeholder = dotted_text(description, "placeholder");
    struct json *shown = dotted_object(arena);
    dotted_set(arena, shown, "value", disguise(arena, dotted_text(values, "value"), placeholder));
    dotted_set(arena, shown, "id", disguise(arena, dotted_text(values, "id"), placeholder));
    if (json_get(values, "refresh") || json_get(description, "command"))
        dotted_set(arena, shown, "refresh", dotted_text(description, "refresh-placeholder"));
    dotted_put(arena, shown, "expires", json_get(values, "expires"));
    return shown;
}

struct json *values_reply(struct arena *arena, const struct json *description,
                          const struct json *values)
{
    const struct json *shown = values_disguise(arena, description, values);
    struct json *reply = dotted_object(arena);
    dotted_set(arena, reply, "access_token", dotted_text(shown, "value"));
    dotted_set(arena, reply, "refresh_token", dotted_text(shown, "refresh"));
    dotted_set(arena, reply, "id_token", dotted_text(shown, "id"));
    dotted_set(arena, reply, "token_type", "Bearer");
    /* hutch itself keeps the value of a program fresh, so the client need not come back soon. */
    time_t expires = json_get(description, "command") ? 0 : values_expiry(values);
    dotted_set_number(arena, reply, "expires_in",
                      expires ? MAX(0, expires - time(NULL)) : USUAL_LIFETIME);
    return reply;
}
