#include "plan/walk.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/glob.h"
#include "helpers/path.h"

/* Links can make a pattern branch without end. */
enum { FOLLOWED_MAX = 8, DETOURS_MAX = 200000 };

static void enter(struct walker *walker, const struct position *position, int followed);

static const char *after_name(const char *rest)
{
    rest += strcspn(rest, "/");
    return rest + (*rest == '/');
}

static bool is_any_depth(const char *rest)
{
    return path_within(rest, "**") != NULL;
}

/* Whether an exception could match something below a folder. */
static bool reaches_below(const char *exception, const char *folder)
{
    auto_arena struct arena scratch = {0};
    char *prefix = arena_strdup(&scratch, exception);
    for (char *slash; (slash = strrchr(prefix, '/')) && slash != prefix;) {
        *slash = '\0';
        if (glob_match(prefix, folder))
            return true;
    }
    return false;
}

/* Goes on where a link leads: with `rest` in that folder, or without it at that very path. */
static void follow(struct walker *walker, const struct pattern *pattern, const char *link,
                   const char *rest, int followed)
{
    if (followed == FOLLOWED_MAX || walker->lost)
        return;
    auto_arena struct arena scratch = {0};
    struct strings links = {0};
    const char *real = host_resolve(&scratch, link, &links);
    struct position next = {pattern, rest ? real : "/",
                            rest ? rest : glob_quote(&scratch, real + 1)};
    size_t before = walker->matches;
    enter(walker, &next, followed + 1);
    for (size_t i = 0; walker->followed && walker->matches > before && i < links.count; i++)
        walker->followed(walker, links.items[i]);
}

static void match(struct walker *walker, const struct pattern *pattern, const char *path,
                  unsigned char type, int followed)
{
    bool partly = false;
    for (const char *const *exception = pattern->exceptions; exception && *exception; exception++) {
        if (glob_match(*exception, path))
            return;
        partly |= type == DT_DIR && reaches_below(*exception, path);
    }
    if (pattern->confined_to && !path_within(path, pattern->confined_to))
        return;

    if (type == DT_LNK && pattern->kind >= HUTCH_MASK) {
        /* The bytes are to be hidden, by whatever name. */
        follow(walker, pattern, path, NULL, followed);
    } else if (partly) {
        enter(walker, &(struct position){pattern, path, "*"}, followed);
    } else {
        walker->matches++;
        walker->matched(walker, pattern, path);
    }
}

static bool name_matches(struct arena *arena, const char *rest, const char *name)
{
    const char *wanted = arena_copy(arena, rest, strcspn(rest, "/"));
    return strcmp(wanted, name) == 0 || fnmatch(wanted, name, 0) == 0;
}

static void step(struct walker *walker, const struct position *position, const char *name,
                 unsigned char type, int followed)
{
    auto_arena struct arena scratch = {0};
    const char *rest = position->rest;
    if (followed > 1 && ++walker->detours == DETOURS_MAX) {
        say("%s leads through too many links in %s; remove them, or narrow it",
            position->pattern->glob, position->folder);
        walker->lost = true;
    }
    if (walker->lost && followed)
        return;
    while (is_any_depth(rest) && *after_name(rest))
        rest = after_name(rest);
    bool matches = name_matches(&scratch, rest, name), deep = rest != position->rest;
    if (!matches && !(deep && (type == DT_DIR || type == DT_UNKNOWN)))
        return;

    const char *path = path_join(&scratch, position->folder, name);
    struct stat status;
    if (type == DT_UNKNOWN && lstat(path, &status) < 0)
        return;
    type = type == DT_UNKNOWN ? IFTODT(status.st_mode) : type;

    rest = after_name(rest);
    if (matches && !*rest)
        match(walker, position->pattern, path, type, followed);
    else if (matches && type == DT_DIR)
        enter(walker, &(struct position){position->pattern, path, rest}, followed);
    else if (matches && type == DT_LNK)
        follow(walker, position->pattern, path, rest, followed);
    if (deep && type == DT_DIR)
        enter(walker, &(struct position){position->pattern, path, position->rest}, followed);
}

static void enter(struct walker *walker, const struct position *position, int followed)
{
    const char *confined_to = position->pattern->confined_to;
    if (confined_to && !path_within(position->folder, confined_to) &&
        !path_within(confined_to, position->folder))
        return;
    if (walker->entering)
        walker->entering(walker, position);

    auto_arena struct arena scratch = {0};
    const char *name = arena_copy(&scratch, position->rest, strcspn(position->rest, "/"));
    if (!glob_is_pattern(name)) {
        step(walker, position, name, DT_UNKNOWN, followed);
        return;
    }
    auto_closedir DIR *folder = opendir(position->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!list_has(LIST(".", ".."), entry->d_name))
            step(walker, position, entry->d_name, entry->d_type, followed);
}

void walk_pattern(struct walker *walker, const struct pattern *pattern)
{
    auto_arena struct arena scratch = {0};
    walker->detours = 0;
    const char *rest = pattern->glob + strlen(glob_quote(&scratch, pattern->start));
    enter(walker, &(struct position){pattern, pattern->start, rest + (*rest == '/')}, 0);
}

void walk_name(struct walker *walker, const struct position *position, const char *name)
{
    walker->detours = 0;
    step(walker, position, name, DT_UNKNOWN, 0);
}
