#include "mirrors.h"

#include <sys/stat.h>

#include "helpers/glob.h"
#include "route.h"
#include "settings.h"

struct sieve {
    hutch *h;
    const struct json *entry;
    bool replaced; /* a mirror stands in for the usual registry */
};

void mirrors_allow(hutch *h, const char *rule, uint32_t flags)
{
    hutch_allow_host(h, rule, flags | HUTCH_DEFAULT | HUTCH_OPTIONAL);
}

void mirrors_write(hutch *h, const char *path, const char *text)
{
    if (hutch_access(h, path) == HUTCH_HIDDEN)
        hutch_text_file(h, path, text, HUTCH_WRITE);
}

static bool matches(const struct sieve *sieve, const char *key, const char *path)
{
    for (const char *const *pattern = table_list(sieve->h, sieve->entry, key); *pattern; pattern++)
        if (glob_match(*pattern, path))
            return true;
    return false;
}

/* Allows the hosts in a setting or a variable, and returns the value for inside; or NULL. */
static const char *admit(struct sieve *sieve, const char *name, const char *value)
{
    hutch *h = sieve->h;
    struct strings rules = {0};
    const char *clean = settings_scrub(hutch_arena(h), value, &rules);
    if (!clean)
        hutch_say(h, HUTCH_NOTE, "%s: %s is left out, as its URL is not valid; correct it",
                  sieve->entry->key, name);
    else if (!text_equal(clean, value))
        hutch_say(h, HUTCH_DETAIL, "%s: %s comes without its credentials", sieve->entry->key, name);
    for (size_t i = 0; clean && i < rules.count; i++)
        mirrors_allow(h, rules.items[i], HUTCH_PRIVATE | HUTCH_EXACT);
    if (!text_equal(value, "false") && matches(sieve, "replaced-by", name))
        sieve->replaced = true;
    return clean;
}

static bool show_certificates(hutch *h, struct json *value)
{
    const char *home = hutch_fact(h, "home");
    const char *path = path_expand(hutch_arena(h), value->text, home, home);
    value->text = path;
    return !path_is_folder(path) && route_show(h, path);
}

static bool judge(const char *path, struct json *value, void *data)
{
    struct sieve *sieve = data;
    if (matches(sieve, "certificates", path))
        return show_certificates(sieve->h, value);
    return matches(sieve, "keep", path) && (value->text = admit(sieve, path, value->text));
}

static unsigned line_of(const char *text, const char *at)
{
    unsigned line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* Returns the text of one of the user's files, or NULL. */
static const char *read_text(hutch *h, const char *path)
{
    struct route route;
    int result = route_follow(h, path, &route);
    if (result == -EXDEV)
        hutch_say(h, HUTCH_NOTE, "%s can be changed from inside, so its mirrors need --allow-host",
                  path);
    if (result < 0 || !S_ISREG(route.mode))
        return NULL;
    char *text = NULL;
    size_t size = 0;
    result = file_read(hutch_arena(h), route.real, 0, SETTINGS_SIZE_MAX, &text, &size);
    if (result == 0 && strlen(text) == size)
        return text_after(text, "\xef\xbb\xbf") ? text + 3 : text;
    hutch_say(h, HUTCH_WARNING, "%s: %s; its mirrors are left out", path,
              result == -EFBIG ? "larger than 64 KiB"
              : result < 0     ? strerror(-result)
                               : "not UTF-8 text");
    return NULL;
}

/* Half of a broken file could name another registry than the user means, so none of it counts. */
static void read_settings(hutch *h, const struct format *format, const char *path,
                          struct json *root)
{
    const char *text = read_text(h, path);
    if (!text)
        return;
    auto_arena struct arena scratch = {0};
    const char *broken = format->read(&scratch, text, &(struct json){.type = JSON_OBJECT});
    if (broken)
        hutch_say(h, HUTCH_WARNING, "%s:%u: not valid %s; its mirrors are left out", path,
                  line_of(text, broken), format->name);
    else
        format->read(hutch_arena(h), text, root);
}

static const char *repeat_settings(struct sieve *sieve, const struct format *format,
                                   const char *registry)
{
    hutch *h = sieve->h;
    struct json root = {.type = JSON_OBJECT};
    struct strings files = table_paths(h, sieve->entry, "read");
    for (size_t i = 0; i < files.count; i++)
        read_settings(h, format, files.items[i], &root);
    if (registry)
        settings_put(hutch_arena(h), &root, "registry", registry);
    settings_filter(&root, judge, sieve);
    const char *added = json_string(json_get(sieve->entry, "add"));
    if (added && format->read(hutch_arena(h), added, &root))
        return NULL;

    struct strings targets = table_paths(h, sieve->entry, "write");
    if (root.first && targets.count > 0) {
        auto_buffer struct buffer text = {0};
        format->write(&text, &root);
        mirrors_write(h, targets.items[0], buffer_text(&text));
    }
    return json_string(json_get(&root, "registry"));
}

const char *mirrors_plan(hutch *h, const struct json *entry, const char *registry)
{
    struct sieve sieve = {h, entry};
    const struct format *format = format_named(json_string(json_get(entry, "format")));
    registry = format ? repeat_settings(&sieve, format, registry) : NULL;
    for (const char *const *name = table_list(h, entry, "variables"); *name; name++) {
        const char *value = hutch_getenv(*name);
        if (value && (value = admit(&sieve, *name, value)))
            hutch_setenv(h, *name, value, 0);
    }
    for (const char *const *host = table_list(h, entry, "registry"); !sieve.replaced && *host;
         host++)
        mirrors_allow(h, *host, HUTCH_EXACT);
    for (const char *const *host = table_list(h, entry, "hosts"); *host; host++)
        mirrors_allow(h, *host, HUTCH_EXACT);
    return registry;
}
