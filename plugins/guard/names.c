#include "names.h"

#include <fnmatch.h>
#include <limits.h>

#include "helpers/glob.h"

static const char *const checked[] = {".husky", ".cursor/hooks.json", NULL};
static const char *const local[] = {".husky/_", NULL};

/* Each stem with each ending, if there are any. */
static const struct spellings {
    enum kind kind;
    const char *stems, *endings;
} listed[] = {
    {KIND_WARNED,
     "lefthook .lefthook .config/lefthook lefthook-local .lefthook-local .config/lefthook-local",
     ".yml .yaml .toml .json .jsonc"},
    {KIND_WARNED, ".pre-commit-config", ".yaml .yml"},
    {KIND_WARNED, ".lefthook .lefthook-local prek.toml .huskyrc"},
    {KIND_LISTED, "mise .mise .config/mise .rtx", ".toml .*.toml"},
    {KIND_LISTED, "mise/config.toml mise/config.*.toml mise/conf.d mise/tasks .mise .config/mise "
                  "mise-tasks .mise-tasks .tool-versions"},
    {KIND_LISTED, ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bunfig.toml"},
    {KIND_LISTED, ".envrc .vscode .idea .zed .devcontainer .devcontainer.json"},
    {KIND_LISTED, ".github/workflows .github/actions .gitlab-ci.yml .circleci Jenkinsfile"},
};

static void add(struct arena *arena, struct names *names, const char *glob, enum kind kind,
                bool strict)
{
    size_t length = strcspn(glob, "/");
    if (length == 0 || length > NAME_MAX)
        return;
    *ARENA_PUSH(arena, names->patterns, names->count) =
        (struct pattern){arena_copy(arena, glob, length), glob + length + (glob[length] == '/'),
                         path_join(arena, glob, "**"), kind, strict};
    if (strchr("*?[\\", glob[0]))
        memset(names->initials, true, sizeof names->initials);
    names->initials[(unsigned char)glob[0]] = true;
    names->hash += kind >= KIND_CHECKED ? text_hash(glob) : 0;
}

static void add_listed(hutch *h, struct names *names)
{
    struct arena *arena = hutch_arena(h);
    for (const struct spellings *row = listed; row < listed + COUNT(listed); row++) {
        struct strings stems = text_split(arena, row->stems, " ");
        struct strings endings = text_split(arena, row->endings, " ");
        for (size_t i = 0; i < stems.count; i++) {
            for (size_t j = 0; j == 0 || j < endings.count; j++) {
                const char *ending = strings_list(&endings)[j];
                const char *glob = text_join(arena, LIST(stems.items[i], ending), "");
                add(arena, names, glob, row->kind, false);
                hutch_share(h, "guard-listed", glob);
            }
        }
    }
}

static void add_all(struct arena *arena, struct names *names, const char *const *globs,
                    enum kind kind, bool strict)
{
    for (; *globs; globs++)
        add(arena, names, *globs, strict ? KIND_CHECKED : kind, strict);
}

static int by_first(const void *a, const void *b)
{
    return strcmp(((const struct pattern *)a)->first, ((const struct pattern *)b)->first);
}

static void share(hutch *h, const char *topic, const char *const *globs)
{
    for (; *globs; globs++)
        hutch_share(h, topic, *globs);
}

void names_share(hutch *h)
{
    share(h, "guard-checked", checked);
    share(h, "guard-local", local);
}

void names_load(hutch *h, bool strict, struct names *names)
{
    struct arena *arena = hutch_arena(h);
    /* Of what is listed, only the prose in an agent's own folder is strict. */
    for (const char *const *glob = hutch_facts(h, "guard-listed"); *glob; glob++)
        add_all(arena, names, LIST(*glob), KIND_LISTED, strict && strchr(*glob, '/'));
    add_all(arena, names, hutch_facts(h, "guard-checked"), KIND_CHECKED, strict);
    add_all(arena, names, hutch_facts(h, "guard-local"), KIND_PRIVATE, strict);
    add_all(arena, names, hutch_facts(h, "guard-strict"), KIND_CHECKED, true);
    qsort(names->patterns, names->count, sizeof *names->patterns, by_first);
    add_listed(h, names);
}

bool pattern_starts(const struct pattern *pattern, const char *name)
{
    const char *first = pattern->first;
    while (*first && *first == *name && !strchr("*?[\\", *first)) {
        first++;
        name++;
    }
    size_t length = strcspn(name, "/");
    if (!*first)
        return length == 0;
    if (!strchr("*?[\\", *first) || length > NAME_MAX)
        return false;
    char copy[NAME_MAX + 1];
    *(char *)mempcpy(copy, name, length) = '\0';
    return fnmatch(first, copy, 0) == 0;
}

bool names_start(const struct names *names, const char *name)
{
    for (size_t i = 0; names->initials[(unsigned char)*name] && i < names->count; i++)
        if (pattern_starts(&names->patterns[i], name))
            return true;
    return false;
}

static bool runs_from(const struct names *names, const char *path)
{
    for (size_t i = 0; names->initials[(unsigned char)*path] && i < names->count; i++) {
        const struct pattern *pattern = &names->patterns[i];
        /* A link in place of the first folder decides what the rest is. */
        if (pattern->kind >= KIND_CHECKED && pattern_starts(pattern, path) &&
            (!strchr(path, '/') || glob_match(pattern->below, path)))
            return true;
    }
    return false;
}

const char *names_run(const struct names *names, const char *path)
{
    while (!text_after(path, "node_modules/")) {
        if (runs_from(names, path))
            return path;
        path = strchr(path, '/');
        if (!path)
            break;
        path++;
    }
    return NULL;
}
