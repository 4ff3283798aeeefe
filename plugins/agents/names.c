#include "names.h"

#include <ctype.h>
#include <sys/stat.h>

enum { DASHED_MAX = 200, NUMBERS_MAX = 1000 };

/* The project can rewrite its .git file, so the repository must name this worktree in turn. */
static const char *main_worktree(hutch *h, const char *root, const char *file)
{
    struct arena *arena = hutch_arena(h);
    const char *text = hutch_read(h, file), *rest = text ? text_after(text, "gitdir:") : NULL;
    if (!rest)
        return root;
    const char *own = path_real(arena, path_expand(arena, text_trim(arena, rest), "/", root));
    const char *common = path_parent(arena, path_parent(arena, own));
    const char *back = hutch_read(h, path_join(arena, own, "gitdir"));
    bool agrees = back && !path_within(own, root) && text_equal(path_name(common), ".git") &&
                  text_equal(path_expand(arena, text_trim(arena, back), "/", own), file);
    return agrees ? path_parent(arena, common) : root;
}

const char *names_repository(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    const char *project = hutch_fact(h, "project");
    for (const char *at = project; !text_equal(at, "/"); at = path_parent(arena, at)) {
        const char *git = path_join(arena, at, ".git");
        struct stat status;
        if (lstat(git, &status) == 0)
            return S_ISREG(status.st_mode) ? main_worktree(h, at, git) : at;
    }
    return project;
}

static bool is_plain(uint32_t unit)
{
    return (unit >= '0' && unit <= '9') || (unit >= 'a' && unit <= 'z') ||
           (unit >= 'A' && unit <= 'Z');
}

/* JavaScript counts a text in UTF-16 units. Returns how many the next character has. */
static size_t next_units(const char **text, uint32_t units[2])
{
    size_t length = utf8_length(*text, strlen(*text));
    uint32_t code = length == 1 ? (uint8_t) * *text : (uint8_t) * *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((uint8_t)(*text)[i] & 0x3fU);
    *text += length ? length : 1;
    units[0] = !length ? 0xfffd : code < 0x10000 ? code : 0xd800 + ((code - 0x10000) >> 10);
    units[1] = 0xdc00 + (code & 0x3ff);
    return length && code >= 0x10000 ? 2 : 1;
}

const char *names_dashed(struct arena *arena, const char *path)
{
    auto_buffer struct buffer name = {0};
    uint32_t hash = 0, units[2];
    while (*path)
        for (size_t i = 0, count = next_units(&path, units); i < count; i++) {
            hash = hash * 31 + units[i];
            buffer_add(&name, is_plain(units[i]) ? &(char){(char)units[i]} : "-", 1);
        }
    if (name.size <= DASHED_MAX)
        return arena_strdup(arena, buffer_text(&name));
    char digits[8] = "", *first = digits + sizeof digits - 1;
    hash = hash > INT32_MAX ? 0 - hash : hash;
    do
        *--first = "0123456789abcdefghijklmnopqrstuvwxyz"[hash % 36];
    while (hash /= 36);
    return arena_printf(arena, "%.*s-%s", DASHED_MAX, name.bytes, first);
}

const char *names_flat(struct arena *arena, const char *path)
{
    char *name = arena_strdup(arena, path);
    for (char *at = name; (at = strpbrk(at, "/\\:"));)
        *at = '-';
    return name;
}

const char *names_fill(struct arena *arena, const char *path, const char *word, const char *value)
{
    const char *at = strstr(path, word);
    return at ? arena_printf(arena, "%.*s%s%s", (int)(at - path), path, value, at + strlen(word))
              : path;
}

static const char *plain_slug(struct arena *arena, const char *name)
{
    char *spaced = arena_strdup(arena, name);
    for (char *at = spaced; *at; at++)
        *at = is_plain((uint8_t)*at) ? (char)tolower(*at) : ' ';
    struct strings words = text_split(arena, spaced, " ");
    return words.count ? text_join(arena, words.items, "-") : "project";
}

enum owner { NOBODY, THIS_PROJECT, ANOTHER_PROJECT };

static enum owner owner_by_markers(hutch *h, const struct preset *preset, const struct json *rule,
                                   const char *slug)
{
    enum owner owner = NOBODY;
    for (const char *const *marker = preset_list(h, rule, "markers"); *marker; marker++) {
        const char *text = hutch_read(
            h, preset_path(h, preset, names_fill(hutch_arena(h), *marker, "{slug}", slug)));
        if (text && !text_equal(text_trim(hutch_arena(h), text), hutch_fact(h, "project")))
            return ANOTHER_PROJECT;
        owner = text ? THIS_PROJECT : owner;
    }
    return owner;
}

static const struct json *read_registry(hutch *h, const struct preset *preset,
                                        const struct json *rule)
{
    const char *file = json_string(json_get(rule, "registry"));
    const char *text = file ? hutch_read(h, preset_path(h, preset, file)) : NULL;
    return text ? json_get(json_parse(hutch_arena(h), text, strlen(text), &(struct json_error){0}),
                           json_string(json_get(rule, "key")))
                : NULL;
}

const char *names_slug(hutch *h, const struct preset *preset, const struct json *rule,
                       bool *claimed)
{
    struct arena *arena = hutch_arena(h);
    const struct json *registry = read_registry(h, preset, rule);
    const char *project = hutch_fact(h, "project"), *plain = plain_slug(arena, path_name(project));
    const char *listed = json_string(json_get(registry, project));
    *claimed = true;
    if (listed && text_equal(listed, plain_slug(arena, listed)) &&
        owner_by_markers(h, preset, rule, listed) != ANOTHER_PROJECT)
        return listed;
    for (unsigned number = 0; number < NUMBERS_MAX; number++) {
        const char *slug = number ? hutch_format(h, "%s-%u", plain, number) : plain;
        enum owner owner = owner_by_markers(h, preset, rule, slug);
        JSON_EACH (entry, registry)
            if (owner == NOBODY && text_equal(json_string(entry), slug))
                owner = ANOTHER_PROJECT;
        *claimed = owner == THIS_PROJECT;
        if (owner != ANOTHER_PROJECT)
            return slug;
    }
    return NULL;
}
