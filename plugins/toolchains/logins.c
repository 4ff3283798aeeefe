#include "logins.h"

#include "common/seal.h"
#include "helpers/base64.h"
#include "helpers/url.h"
#include "settings.h"

struct sealing {
    hutch *h;
    const struct json *entry, *root;
    struct strings mirrors; /* their network rules */
    struct strings placeholders;
};

bool logins_are_sealed(hutch *h)
{
    return hutch_option(h, "seal") && hutch_enabled(h, "seal");
}

/* NULL for plain HTTP, which carries no secret safely. */
static const char *placeholder_for(hutch *h, const char *url, const char *secret)
{
    if (!text_after(url, "https://") || !secret || !*secret)
        return NULL;
    const char *host = url_rule(hutch_arena(h), url, false);
    return seal_value(h, hutch_format(h, "the login for %s", host), url, secret);
}

static const char *percent_decoded(hutch *h, const char *text)
{
    char *decoded = arena_strdup(hutch_arena(h), text), *end = decoded;
    for (; *text; text++) {
        bool code = *text == '%' && strspn(text + 1, "0123456789abcdefABCDEF") >= 2;
        *end++ = code ? (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        text += code ? 2 : 0;
    }
    *end = '\0';
    return decoded;
}

/* "USER:PASSWORD" or a lone token, with a placeholder for the secret; or NULL. */
static const char *sealed_pair(hutch *h, const char *url, const char *login, bool encoded)
{
    const char *colon = strchr(login, ':'), *secret = colon && colon[1] ? colon + 1 : login;
    const char *clear =
        secret == login ? arena_copy(hutch_arena(h), login, strcspn(login, ":")) : secret;
    const char *placeholder = placeholder_for(h, url, encoded ? percent_decoded(h, clear) : clear);
    return placeholder ? hutch_format(h, "%.*s%s%s", (int)(secret - login), login, placeholder,
                                      secret + strlen(clear))
                       : NULL;
}

const char *logins_seal_url(void *data, const char *url, const char *login)
{
    return sealed_pair(data, url, login, true);
}

static const char *base64_decoded(hutch *h, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *decoded = arena_alloc(hutch_arena(h), strlen(text) + 1), *end = decoded;
    for (unsigned bits = 0, count = 0; *text && strchr(digits, *text); text++) {
        bits = bits << 6 | (unsigned)(strchr(digits, *text) - digits);
        if ((count += 6) >= 8)
            *end++ = (char)(bits >> (count -= 8) & 0xff);
    }
    return decoded;
}

static const char *url_among(const struct json *object)
{
    JSON_EACH (member, object)
        if (member->key && member->text && strstr(member->text, "https://"))
            return strstr(member->text, "https://");
    return NULL;
}

static const char *url_named(const struct json *value, const char *name)
{
    bool named = text_equal(json_string(json_get(value, "id")), name) ||
                 text_equal(json_string(json_get(value, "@key")), name);
    const char *url = named ? url_among(value) : NULL;
    JSON_EACH (item, value)
        url = url ? url : url_named(item, name);
    return url;
}

/* npm puts the URL in the key. Others put it beside the login, or beside the login's name, which
 * Maven gives as "id" and NuGet as the enclosing element. */
static const char *mirror_of(const struct sealing *sealing, const struct json *login,
                             const struct json *parent, const char *outer_key)
{
    hutch *h = sealing->h;
    const char *id = json_string(json_get(parent, "id")), *url = url_among(parent);
    if (text_after(login->key, "//"))
        url =
            hutch_format(h, "https:%.*s", (int)(strrchr(login->key, ':') - login->key), login->key);
    else if (!url)
        url = url_named(sealing->root, id ? id : outer_key);
    const char *rule = url ? url_rule(hutch_arena(h), url, false) : NULL;
    return rule && list_has(sealing->mirrors.items, rule) ? hutch_format(h, "https://%s/", rule)
                                                          : NULL;
}

/* npm and Maven fill in ${NAME} and ${env.NAME}. */
static const char *secret_in(hutch *h, const char *text)
{
    const char *name = text_after(text, "${");
    if (!name || !text_ends(name, "}"))
        return text;
    name += text_after(name, "env.") ? strlen("env.") : 0;
    return hutch_getenv(arena_copy(hutch_arena(h), name, strlen(name) - 1));
}

static const char *sealed_text(hutch *h, const char *url, const char *key, const char *secret)
{
    bool pair = text_ends(key, "_auth");
    if (!pair && !text_ends(key, "_password")) {
        /* cargo sends its token as the whole header. */
        const char *token = text_after(secret, "Bearer ");
        const char *placeholder = placeholder_for(h, url, token ? token : secret);
        return placeholder && token ? hutch_format(h, "Bearer %s", placeholder) : placeholder;
    }
    secret = base64_decoded(h, secret);
    const char *text = pair ? sealed_pair(h, url, secret, false) : placeholder_for(h, url, secret);
    return text ? base64_encode(hutch_arena(h), text, strlen(text)) : NULL;
}

static bool note_mirror(const char *path, struct json *value, void *data)
{
    struct sealing *sealing = data;
    struct scrub scrub = {sealing->mirrors};
    if (table_matches(sealing->entry, "keep", path))
        settings_scrub(hutch_arena(sealing->h), value->text, &scrub);
    sealing->mirrors = scrub.rules;
    return true;
}

/* The object that holds a value, or NULL. */
static const struct json *parent_of(const struct json *tree, const struct json *value)
{
    JSON_EACH (item, tree) {
        const struct json *parent = item == value ? tree : parent_of(item, value);
        if (parent)
            return parent;
    }
    return NULL;
}

static bool seal_login(const char *path, struct json *value, void *data)
{
    struct sealing *sealing = data;
    if (!value->key || !table_matches(sealing->entry, "logins", path))
        return true;
    const struct json *parent = parent_of(sealing->root, value);
    const struct json *outer = parent_of(sealing->root, parent);
    const char *url = mirror_of(sealing, value, parent, outer ? outer->key : NULL);
    const char *secret = url ? secret_in(sealing->h, value->text) : NULL;
    value->text = secret ? sealed_text(sealing->h, url, value->key, secret) : NULL;
    value->spelling = NULL;
    if (value->text)
        strings_add(hutch_arena(sealing->h), &sealing->placeholders, value->text);
    return value->text;
}

struct strings logins_seal(hutch *h, const struct json *entry, struct json *settings)
{
    struct sealing sealing = {h, entry, settings};
    settings_filter(settings, note_mirror, &sealing);
    settings_filter(settings, seal_login, &sealing);
    return sealing.placeholders;
}
