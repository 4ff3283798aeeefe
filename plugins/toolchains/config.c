#include "config.h"

#include "common/parse.h"
#include "formats.h"
#include "logins.h"
#include "settings.h"

static const struct format *format_of(const struct toolchain *toolchain)
{
    return format_named(json_string(json_get(toolchain->entry, "format")));
}

struct json *config_parse(hutch *h, const struct toolchain *toolchain, const char *text,
                          struct json_error *error)
{
    const struct format *format = format_of(toolchain);
    return format->read ? format->read(hutch_arena(h), text, strlen(text), error)
                        : parse_text(h, format->name, text, strlen(text), error);
}

/* Half of a broken file could name another registry than the user means, so none of it counts. */
static struct json *parse_file(hutch *h, const struct toolchain *toolchain, const char *path,
                               const char *text)
{
    struct json_error error = {0};
    struct json *tree = config_parse(h, toolchain, text, &error);
    if (!tree && error.place.line == 0)
        hutch_say(h, HUTCH_WARNING, "%s: %s; its settings are left out", path, error.message);
    else if (!tree) /* the reader's words may quote a token */
        hutch_say(h, HUTCH_WARNING, "%s:%u: not valid %s; its settings are left out", path,
                  error.place.line, format_of(toolchain)->name);
    return tree;
}

struct sieve {
    hutch *h;
    const struct json *entry;
    bool has_credentials;
};

static bool is_wanted(const char *path, struct json *value, void *data)
{
    struct sieve *sieve = data;
    if (!table_matches(sieve->entry, "keep", path) &&
        !table_matches(sieve->entry, "certificates", path) &&
        !table_matches(json_get(sieve->entry, "store"), "setting", path))
        return false;
    const char *clean = settings_scrub(hutch_arena(sieve->h), value->text, &(struct scrub){0});
    sieve->has_credentials |= !text_equal(clean, value->text);
    return true;
}

/* Loading the C++ runtime takes a good part of a launch, so what is wanted of a TOML file is
 * remembered. */
static struct json *recall_file(struct memory *memory, const struct toolchain *toolchain,
                                const char *path, const char *text)
{
    hutch *h = memory->h;
    auto_buffer struct buffer entry = {0}, wanted = {0};
    json_write(&entry, toolchain->entry, 0);
    const char *key = hutch_format(h, "settings %s %s", toolchain->entry->key, path);
    const char *stamp =
        hutch_format(h, "%jx %jx", (uintmax_t)text_hash(entry.bytes), (uintmax_t)text_hash(text));
    const char *known = memory_get(memory, key, stamp);
    struct json *tree =
        known ? json_parse(hutch_arena(h), known, strlen(known), &(struct json_error){0}) : NULL;
    if (tree || !(tree = parse_file(h, toolchain, path, text)))
        return tree;
    struct sieve sieve = {h, toolchain->entry};
    settings_filter(tree, is_wanted, &sieve);
    json_write(&wanted, tree, 0);
    if (!sieve.has_credentials)
        memory_put(memory, key, stamp, arena_strdup(hutch_arena(h), wanted.bytes));
    return tree;
}

bool config_add(struct memory *memory, const struct toolchain *toolchain, const char *path,
                struct json *settings)
{
    hutch *h = memory->h;
    char *text = NULL;
    size_t size = 0;
    int result = file_read(hutch_arena(h), path, 0, CONFIG_SIZE_MAX, &text, &size);
    if (result == -ENOENT || result == -ENOTDIR || result == -EISDIR || result == -EINVAL)
        return true;
    if (hutch_steered(h, path)) {
        hutch_say(h, HUTCH_NOTE, "%s can be changed from inside, so its mirrors need --allow-host",
                  path);
        return false;
    }
    if (result < 0 || strlen(text) != size) {
        hutch_say(h, HUTCH_WARNING, "%s: %s; its settings are left out", path,
                  result == -EFBIG ? "larger than 64 KiB"
                  : result < 0     ? strerror(-result)
                                   : "not UTF-8 text");
        return true;
    }
    text += text_after(text, "\xef\xbb\xbf") ? 3 : 0;
    if (!text[strspn(text, " \t\r\n")])
        return true;
    const struct format *format = format_of(toolchain);
    bool slow = text_equal(format->name, "toml") && !logins_are_sealed(h);
    struct json *tree =
        slow ? recall_file(memory, toolchain, path, text) : parse_file(h, toolchain, path, text);
    settings_merge(settings, tree, format->repeats);
    return true;
}

bool config_add_all(struct memory *memory, const struct toolchain *toolchain, struct json *settings)
{
    hutch *h = memory->h;
    bool trusted = true;
    for (const char *const *key = LIST("read", logins_are_sealed(h) ? "read-logins" : NULL);
         *key && format_of(toolchain); key++) {
        struct strings files = table_paths(h, toolchain, *key);
        for (size_t i = 0; i < files.count; i++)
            trusted &= config_add(memory, toolchain, files.items[i], settings);
    }
    return trusted;
}
