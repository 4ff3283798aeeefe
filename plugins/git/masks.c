/* Keeps masked files out of git's way: it can neither read nor remove them. */
#include <limits.h>

#include "git.h"
#include "helpers/git_index.h"
#include "helpers/glob.h"

enum { WARNINGS_MAX = 5 };

/* The masks in one repository. */
struct group {
    hutch *h;
    struct git_repository repository;
    struct strings names; /* relative to its top; sorted before the index is read */
    const char *past;     /* no entry after this one is masked */
    struct strings kept;  /* the tracked files that the filter keeps as they are */
    const char *warned;   /* the mask that was last found to be tracked, and is not kept */
    size_t tracked;
};

struct groups {
    struct group *items;
    size_t count;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_mask(hutch *h, struct groups *groups, const char *path)
{
    struct arena *arena = hutch_arena(h);
    const char *project = hutch_fact(h, "project");
    struct git_repository repository = {0};
    if (!git_repository_find(arena, path_parent(arena, path), &repository) ||
        hutch_access(h, repository.top) == HUTCH_HIDDEN) {
        const char *future = path_join(arena, project, ".git");
        repository = (struct git_repository){project, future, future};
    }
    const char *name = path_within(path, repository.top);
    if (!name || !*name)
        return;
    struct group *group = NULL;
    for (size_t i = 0; i < groups->count; i++)
        if (text_equal(groups->items[i].repository.top, repository.top))
            group = &groups->items[i];
    if (!group) {
        group = ARENA_PUSH(arena, groups->items, groups->count);
        *group = (struct group){h, repository, .past = ""};
    }
    strings_add(arena, &group->names, name);
    /* '0' is the character after '/'. */
    const char *past = hutch_format(h, "%s0", name);
    if (strcmp(past, group->past) > 0)
        group->past = past;
}

/* The mask that is this entry or a folder above it, or NULL. */
static const char *mask_of(const struct group *group, const char *entry)
{
    char name[PATH_MAX];
    const char *key = name;
    snprintf(name, sizeof name, "%s", entry);
    for (;;) {
        const char *const *found =
            (const char *const *)bsearch((const void *)&key, (const void *)group->names.items,
                                         group->names.count, sizeof key, by_name);
        char *slash = strrchr(name, '/');
        if (found || !slash)
            return found ? *found : NULL;
        *slash = '\0';
    }
}

/* The repository's attributes outrank ours, and git-crypt puts its filter on just such files. */
static bool has_own_filter(const struct group *group, const char *name)
{
    struct arena *arena = hutch_arena(group->h);
    const char *top = group->repository.top, *path = path_join(arena, top, name), *folder = path;
    do {
        folder = path_parent(arena, folder);
        const char *text = hutch_read(group->h, path_join(arena, folder, ".gitattributes"));
        struct strings lines = text_split(arena, text, "\n");
        for (size_t i = 0; i < lines.count; i++) {
            if (!strstr(lines.items[i], "filter"))
                continue;
            const char *pattern = text_split(arena, lines.items[i], " \t").items[0];
            if (strchr(pattern, '/')
                    ? glob_match(pattern + (*pattern == '/'), path_within(path, folder))
                    : glob_match(pattern, path_name(name)))
                return true;
        }
    } while (!text_equal(folder, top));
    return false;
}

/* Git runs a filter only on a file that it can open. */
static bool can_keep(const struct group *group, const char *mask, const char *entry)
{
    const char *path = path_join(hutch_arena(group->h), group->repository.top, mask);
    return text_equal(mask, entry) && !path_is_folder(path) &&
           !list_has(hutch_guarded(group->h, HUTCH_DENY), path) && !has_own_filter(group, mask);
}

static bool note_if_masked(const char *entry, __attribute__((unused)) bool gitlink, void *data)
{
    struct group *group = data;
    const char *mask = mask_of(group, entry);
    if (mask && can_keep(group, mask, entry)) {
        strings_add(hutch_arena(group->h), &group->kept, mask);
    } else if (mask && mask != group->warned) {
        group->warned = mask;
        if (++group->tracked <= WARNINGS_MAX)
            hutch_say(group->h, HUTCH_WARNING,
                      "git: %s/%s is masked but tracked, so a commit made inside may empty or "
                      "remove it; untrack it with `git rm --cached`, or lift the mask",
                      group->repository.top, mask);
    }
    return strcmp(entry, group->past) < 0;
}

static void find_tracked(struct group *group)
{
    qsort((void *)group->names.items, group->names.count, sizeof *group->names.items, by_name);
    if (group->repository.verified)
        git_index_visit(&group->repository, note_if_masked, group);
    if (group->tracked > WARNINGS_MAX)
        hutch_say(group->h, HUTCH_WARNING, "git: %zu more masked files are tracked in %s",
                  group->tracked - WARNINGS_MAX, group->repository.top);
    if (group->kept.count)
        hutch_say(group->h, HUTCH_NOTE,
                  "git: %s/%s%s is masked and tracked; commits leave it as it is, but git shows it "
                  "as changed and cannot stash it",
                  group->repository.top, group->kept.items[0],
                  group->kept.count > 1 ? " (with others)" : "");
}

/* Neither an ignore file nor a header can spell a line break, and the former drops last spaces. */
static char *git_pattern(hutch *h, const char *text)
{
    auto_buffer struct buffer pattern = {0};
    for (const char *at = glob_quote(hutch_arena(h), text); *at; at++) {
        buffer_add_text(&pattern, *at == ' ' ? "\\" : "");
        buffer_add(&pattern, *at == '\n' || *at == '\r' ? "?" : at, 1);
    }
    return arena_strdup(hutch_arena(h), buffer_text(&pattern));
}

/* A filter gives git the index's version in place of the empty file. Marking the entries as
 * unchanged would also do, but the host shares the index, and would miss the user's own edits. */
static void keep_tracked(const struct group *group, const char *path, const char *user_attributes,
                         struct buffer *config)
{
    auto_buffer struct buffer attributes = {0};
    buffer_printf(&attributes, "%s\n", user_attributes);
    for (size_t i = 0; i < group->kept.count; i++) {
        buffer_add_text(&attributes, "\"/");
        for (const char *at = glob_quote(hutch_arena(group->h), group->kept.items[i]); *at; at++)
            buffer_printf(&attributes, strchr("\"\\\n\r", *at) ? "\\%03o" : "%c", *at);
        buffer_add_text(&attributes, "\" filter=hutch-mask\n");
    }
    hutch_text_file(group->h, path, buffer_text(&attributes), 0);
    settings_add(config, "core", NULL, "attributesfile", path);
    settings_add(config, "filter", "hutch-mask", "clean", "git cat-file blob :0:%f");
    settings_add(config, "filter", "hutch-mask", "smudge", "cat");
    settings_add(config, "filter", "hutch-mask", "required", "true");
}

/* The rules are anchored, so each repository gets its own, by a conditional include. */
static void exclude(const struct group *group, size_t number, struct git_rules user,
                    struct buffer *config)
{
    hutch *h = group->h;
    auto_buffer struct buffer rules = {0}, included = {0};
    buffer_printf(&rules, "%s\n", user.ignore);
    for (size_t i = 0; i < group->names.count; i++)
        buffer_printf(&rules, "/%s\n", git_pattern(h, group->names.items[i]));
    const char *rules_path = hutch_format(h, GIT_FILES "/masks-%zu", number);
    if (group->kept.count)
        keep_tracked(group, hutch_format(h, "%s.attributes", rules_path), user.attributes,
                     &included);
    const char *included_path = hutch_format(h, "%s.config", rules_path);
    settings_add(&included, "core", NULL, "excludesfile", rules_path);
    hutch_text_file(h, rules_path, buffer_text(&rules), 0);
    hutch_text_file(h, included_path, buffer_text(&included), 0);
    const char *condition = hutch_format(h, "gitdir:%s", git_pattern(h, group->repository.folder));
    settings_add(config, "includeif", condition, "path", included_path);
}

void masks_exclude(hutch *h, struct git_rules user, struct buffer *config)
{
    struct groups groups = {0};
    for (uint32_t kind = HUTCH_MASK; kind <= HUTCH_DENY; kind++)
        for (const char *const *path = hutch_guarded(h, kind); *path; path++)
            add_mask(h, &groups, *path);
    for (size_t i = 0; i < groups.count; i++) {
        find_tracked(&groups.items[i]);
        exclude(&groups.items[i], i, user, config);
    }
}
