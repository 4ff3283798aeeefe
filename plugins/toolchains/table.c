#include "table.h"

#include <ctype.h>
#include <limits.h>

#include "helpers/glob.h"
#include "packed.h"
#include "table_check.h"

enum { NAME_SIZE = 256, VALUES_SIZE = 32 * 1024 };

const char *const *table_list(hutch *h, const struct json *entry, const char *key)
{
    return json_strings(hutch_arena(h), json_get(entry, key));
}

bool table_matches(const struct json *entry, const char *key, const char *text)
{
    const struct json *patterns = json_get(entry, key);
    JSON_EACH (pattern, patterns)
        if (glob_match(pattern->text, text))
            return true;
    return json_string(patterns) && glob_match(patterns->text, text);
}

/* Sets `rest` where the value needs more names after it. */
static const char *value_of(hutch *h, const struct toolchain *toolchain, const char *name,
                            const char **rest)
{
    if (text_equal(name, "ROOT"))
        return toolchain->root;
    if (text_equal(name, "REGISTRY"))
        return toolchain->registry;
    if (text_equal(name, "STORE") && json_get(toolchain->entry, "store"))
        return toolchain->store;
    if (text_equal(name, "PROGRAM_FOLDER"))
        return toolchain->program ? path_parent(hutch_arena(h), toolchain->program) : NULL;
    if (text_equal(name, "PROJECT"))
        return hutch_fact(h, "project");
    if (text_equal(name, "HOME"))
        return toolchain->home;
    const char *value = hutch_getenv(name);
    if (!value && text_equal(name, "XDG_CONFIG_HOME"))
        *rest = "/.config";
    if (!value && text_equal(name, "XDG_DATA_HOME"))
        *rest = "/.local/share";
    return **rest ? toolchain->home : value;
}

/* Returns the new end, or NULL if there is no room or no text. */
static char *append(char *end, const char *limit, const char *text, size_t length)
{
    return end && text && length < (size_t)(limit - end) ? mempcpy(end, text, length) : NULL;
}

/* Every launch fills in each root, so this takes no memory. */
static bool expand(hutch *h, const struct toolchain *toolchain, const char *text, char *out,
                   size_t size)
{
    char *end = out;
    const char *limit = out + size;
    if (text_after(text, "~/")) {
        end = append(end, limit, toolchain->home, strlen(toolchain->home));
        text++;
    }
    for (const char *sign; end && (sign = strchr(text, '$'));) {
        char name[NAME_SIZE];
        size_t length = 0;
        for (; length + 1 < sizeof name &&
               (isalnum((unsigned char)sign[1 + length]) || sign[1 + length] == '_');
             length++)
            name[length] = sign[1 + length];
        name[length] = '\0';
        const char *rest = "", *value = length ? value_of(h, toolchain, name, &rest) : "$";
        end = append(end, limit, text, (size_t)(sign - text));
        end = append(end, limit, value, value ? strlen(value) : 0);
        end = append(end, limit, rest, strlen(rest));
        text = sign + 1 + length;
    }
    return append(end, limit, text, strlen(text) + 1);
}

/* A clean path, or NULL if it is not set or not absolute. */
static const char *path_of(hutch *h, const struct toolchain *toolchain, const char *text)
{
    char path[PATH_MAX];
    path[0] = '\0';
    if (!expand(h, toolchain, text, path, sizeof path) || path[0] != '/')
        return NULL;
    bool clean = !strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/..") &&
                 !strchr("/.", path[strlen(path) - 1]);
    return clean ? arena_strdup(hutch_arena(h), path) : path_clean(hutch_arena(h), path);
}

const char *table_expand(hutch *h, const struct toolchain *toolchain, const char *text)
{
    size_t size = strlen(text) + VALUES_SIZE;
    auto_free char *out = must_realloc(NULL, size);
    return expand(h, toolchain, text, out, size) ? arena_strdup(hutch_arena(h), out) : NULL;
}

const char *table_first(hutch *h, const struct toolchain *toolchain, const struct json *member)
{
    const char *value = NULL;
    for (const char *const *text = json_strings(hutch_arena(h), member); *text && !value; text++)
        value = table_expand(h, toolchain, *text);
    return value;
}

struct strings table_paths(hutch *h, const struct toolchain *toolchain, const char *key)
{
    struct strings paths = {0};
    for (const char *const *text = table_list(h, toolchain->entry, key); *text; text++) {
        const char *path = path_of(h, toolchain, *text);
        if (path && !list_has(paths.items, path))
            strings_add(hutch_arena(h), &paths, path);
    }
    return paths;
}

/* Only the strings of `keys` need to last. */
static struct toolchain *add_toolchain(hutch *h, struct table *table, const struct json *keys)
{
    const char *option = json_string(json_get(keys, "option"));
    struct toolchain *toolchain = &table->toolchains[table->count++];
    *toolchain = (struct toolchain){
        .home = table->home,
        .programs = table_list(h, keys, "programs"),
        .marks = table_list(h, keys, "marks"),
        .chosen_by = table_list(h, keys, "chosen-by"),
        .partial = json_get(keys, "show"),
        .off = option && !hutch_enabled(h, option),
    };
    const struct json *roots = json_get(keys, "roots");
    for (const struct json *item = json_string(roots) ? roots : json_first(roots); item;
         item = item == roots ? NULL : item->next) {
        const char *root = path_of(h, toolchain, item->text);
        if (!root || list_has(toolchain->roots.items, root))
            continue;
        strings_add(hutch_arena(h), &toolchain->roots, root);
        if (item->text[0] == '$' && !strchr(item->text, '/'))
            strings_add(hutch_arena(h), &toolchain->named, root);
    }
    return toolchain;
}

static void add_toolchains(hutch *h, struct table *table, const struct json *own)
{
    size_t most = shipped_count;
    JSON_EACH (entry, own)
        most++;
    table->toolchains = arena_alloc(hutch_arena(h), most * sizeof *table->toolchains);
    struct strings replaced = {0};
    for (const char *at = shipped_index; *at;) {
        auto_arena struct arena scratch = {0};
        const struct json *keys = packed_take(&scratch, &at), *entry = json_get(own, keys->key);
        struct toolchain *toolchain = add_toolchain(h, table, entry ? entry : keys);
        toolchain->entry = entry;
        if (entry)
            strings_add(hutch_arena(h), &replaced, entry->key);
        else
            toolchain->packed = shipped_entries + strtoul(json_get(keys, "at")->text, NULL, 10);
    }
    JSON_EACH (entry, own)
        if (!list_has(replaced.items, entry->key))
            add_toolchain(h, table, entry)->entry = entry;
}

static const char *const *top_list(hutch *h, const struct json *own, const struct json *shipped,
                                   const char *key)
{
    return table_list(h, json_get(own, key) ? own : shipped, key);
}

int32_t table_load(hutch *h, struct table *table)
{
    const char *path = path_join(hutch_arena(h), hutch_fact(h, "config"), "table.json");
    struct json *own = NULL;
    if (hutch_read_json(h, path, &own) < 0 || (own && table_check(h, path, own) < 0))
        return -EINVAL;

    auto_arena struct arena scratch = {0};
    const struct json *shipped = packed_take(&scratch, &(const char *){shipped_top});
    const struct json *prefix = json_get(json_get(own, "prefix") ? own : shipped, "prefix");
    *table = (struct table){
        .own = own,
        .own_path = path,
        .home = hutch_fact(h, "home"),
        .hosts = top_list(h, own, shipped, "hosts"),
        .paths = top_list(h, own, shipped, "paths"),
        .kept_out = top_list(h, own, shipped, "kept-out"),
        .environments = top_list(h, own, shipped, "environments"),
        .prefix_parts = table_list(h, prefix, "show"),
        .prefix_marks = table_list(h, prefix, "whole"),
        .prefix_secrets = table_list(h, prefix, "secrets"),
    };
    add_toolchains(h, table, json_get(own, "toolchains"));
    return 0;
}

bool table_plan_for_user(hutch *h, struct table *table, bool for_user)
{
    bool before = table->for_user;
    if (for_user != before)
        hutch_on_behalf(h, NULL, for_user ? table->own_path : NULL);
    table->for_user = for_user;
    return before;
}

void table_open(hutch *h, struct toolchain *toolchain)
{
    if (!toolchain->entry)
        toolchain->entry = packed_take(hutch_arena(h), &(const char *){toolchain->packed});
}
