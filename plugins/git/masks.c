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
    const char *warned;   /* the mask that was last found to be tracked */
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

static bool warn_if_masked(const char *entry, __attribute__((unused)) bool gitlink, void *data)
{
    struct group *group = data;
    const char *mask = mask_of(group, entry);
    if (mask && mask != group->warned && ++group->tracked <= WARNINGS_MAX)
        hutch_say(group->h, HUTCH_WARNING,
                  "git: %s/%s is masked but tracked, so a commit made inside may empty or remove "
                  "it; untrack it with `git rm --cached`, or lift the mask",
                  group->repository.top, mask);
    group->warned = mask ? mask : group->warned;
    return strcmp(entry, group->past) < 0;
}

static void warn_of_tracked(struct group *group)
{
    qsort((void *)group->names.items, group->names.count, sizeof *group->names.items, by_name);
    if (group->repository.verified)
        git_index_visit(&group->repository, warn_if_masked, group);
    if (group->tracked > WARNINGS_MAX)
        hutch_say(group->h, HUTCH_WARNING, "git: %zu more masked files are tracked in %s",
                  group->tracked - WARNINGS_MAX, group->repository.top);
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

/* The rules are anchored, so each repository gets its own, by a conditional include. */
static void exclude(const struct group *group, size_t number, const char *user_rules,
                    struct buffer *config)
{
    hutch *h = group->h;
    auto_buffer struct buffer rules = {0}, included = {0};
    buffer_printf(&rules, "%s\n", user_rules);
    for (size_t i = 0; i < group->names.count; i++)
        buffer_printf(&rules, "/%s\n", git_pattern(h, group->names.items[i]));
    const char *rules_path = hutch_format(h, GIT_FILES "/masks-%zu", number);
    const char *included_path = hutch_format(h, "%s.config", rules_path);
    settings_add(&included, "core", NULL, "excludesfile", rules_path);
    hutch_text_file(h, rules_path, buffer_text(&rules), 0);
    hutch_text_file(h, included_path, buffer_text(&included), 0);
    const char *condition = hutch_format(h, "gitdir:%s", git_pattern(h, group->repository.folder));
    settings_add(config, "includeif", condition, "path", included_path);
}

void masks_exclude(hutch *h, const char *user_rules, struct buffer *config)
{
    struct groups groups = {0};
    for (uint32_t kind = HUTCH_MASK; kind <= HUTCH_DENY; kind++)
        for (const char *const *path = hutch_guarded(h, kind); *path; path++)
            add_mask(h, &groups, *path);
    for (size_t i = 0; i < groups.count; i++) {
        warn_of_tracked(&groups.items[i]);
        exclude(&groups.items[i], i, user_rules, config);
    }
}
