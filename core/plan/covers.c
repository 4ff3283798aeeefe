/* Masks, denials, pins, shadows and watches. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helpers/glob.h"
#include "helpers/path.h"
#include "plan/stages.h"
#include "plan/walk.h"

enum { ALTERNATIVES_MAX = 256 };

struct cover *plan_note_cover(struct plan *plan, const struct pattern *pattern, const char *path)
{
    struct cover *cover = table_get(&plan->cover_by_path, path);
    if (!cover) {
        cover = arena_alloc(plan->arena, sizeof *cover);
        *cover = (struct cover){arena_strdup(plan->arena, path), pattern->kind, pattern->requester,
                                .number = plan->cover_count};
        *ARENA_PUSH(plan->arena, plan->covers, plan->cover_count) = cover;
        table_put(plan->arena, &plan->cover_by_path, cover->path, cover);
    } else if (pattern->kind > cover->kind) {
        cover->kind = pattern->kind;
        cover->requester = pattern->requester;
    } else if (pattern->kind >= HUTCH_MASK && cover->requester.rank == RANK_WALL) {
        cover->requester = pattern->requester; /* a user's mask hides plugins' copies as well */
    }
    return cover;
}

static const struct pattern *add_pattern(struct plan *plan, struct pattern pattern)
{
    const struct places *places = plan->places;
    pattern.start = "/";
    for (const char *const *folder = LIST(places->home, places->project); *folder; folder++) {
        const char *rest = path_within(pattern.glob, glob_quote(plan->arena, *folder));
        pattern.start = rest && *rest ? *folder : pattern.start;
    }
    struct pattern *added = arena_alloc(plan->arena, sizeof pattern);
    pattern.number = plan->pattern_count;
    *added = pattern;
    *ARENA_PUSH(plan->arena, plan->patterns, plan->pattern_count) = added;
    return added;
}

struct cover *plan_cover(struct plan *plan, struct requester requester, const char *path,
                         uint32_t kind)
{
    struct arena *arena = plan->arena;
    path = path_clean(arena, path);
    struct pattern pattern = {glob_quote(arena, path), .kind = kind, .requester = requester};
    if (kind == HUTCH_WATCH) {
        pattern.watched = path;
        add_pattern(plan, pattern);
        pattern.glob = path_join(arena, pattern.glob, "*");
    } else if (kind >= HUTCH_MASK) {
        path = host_resolve(arena, path, NULL);
    } else {
        path =
            path_join(arena, host_resolve(arena, path_parent(arena, path), NULL), path_name(path));
    }
    return plan_note_cover(plan, add_pattern(plan, pattern), path);
}

/* A plugin's file is often a copy of the host's, so a user's mask on that path holds for it too. */
static bool covers_copy(struct arena *arena, const struct cover *cover, const struct mount *mount)
{
    return mount->kind == MOUNT_FILE && mount->requester.plugin &&
           cover->requester.rank >= RANK_USER && cover->requester.rank < RANK_WALL &&
           (path_within(mount->target, cover->path) ||
            path_within(host_resolve(arena, mount->target, NULL), cover->path));
}

struct strings plan_cover_places(struct arena *arena, const struct plan *plan,
                                 const struct cover *cover)
{
    struct strings places = {0};
    for (size_t i = 0; i < plan->mount_count && cover->kind != HUTCH_WATCH; i++) {
        const struct mount *mount = plan->mounts[i];
        /* In an unfolded folder, a link of the host's is one of the plan's. */
        if (covers_copy(arena, cover, mount) ||
            (cover_has_own_text(cover) && mount->kind == MOUNT_LINK &&
             text_equal(mount->target, cover->path)))
            strings_add(arena, &places, mount->target);
        if (!mount_shows_host(mount) || (cover->kind == HUTCH_PIN && !cover_has_own_text(cover) &&
                                         !(mount->flags & HUTCH_WRITE)))
            continue;
        const char *inside = path_within(mount->source, cover->path)
                                 ? mount->target
                                 : plan_inside_path(arena, plan, mount, cover->path);
        if (inside)
            strings_add(arena, &places, inside);
    }
    return places;
}

static const char *absolute_glob(struct plan *plan, const char *text)
{
    return path_expand(plan->arena, text, glob_quote(plan->arena, plan->places->home),
                       glob_quote(plan->arena, plan->places->project));
}

/* Adds what a pattern stands for in a shell, where `{a,b}` is each of them. */
static void expand_braces(struct arena *arena, const char *text, struct strings *globs)
{
    const char *close = strchr(text, '}'),
               *open = close ? memrchr(text, '{', (size_t)(close - text)) : NULL;
    if (!open || !memchr(open, ',', (size_t)(close - open)) || globs->count > ALTERNATIVES_MAX) {
        strings_add(arena, globs, text);
        return;
    }
    for (const char *at = open; at < close && globs->count <= ALTERNATIVES_MAX;
         at += 1 + strcspn(at + 1, ",}"))
        expand_braces(arena,
                      arena_printf(arena, "%.*s%.*s%s", (int)(open - text), text,
                                   (int)strcspn(at + 1, ",}"), at + 1, close + 1),
                      globs);
}

/* A file may also have those very braces in its name. */
static struct strings alternatives(struct arena *arena, const char *text)
{
    struct strings globs = {0};
    expand_braces(arena, text, &globs);
    if (globs.count > 1)
        strings_add(arena, &globs, text);
    return globs;
}

/* An exception covers what is below it too. Only the organisation's lift its own masks. */
static const char *const *exceptions_for(struct plan *plan, const struct setting *setting,
                                         enum layer weakest)
{
    struct strings globs = {0};
    EACH_VALUE (value, setting) {
        struct strings texts = alternatives(plan->arena, value->text);
        for (size_t i = 0; i < texts.count && value->layer >= weakest; i++)
            strings_add(plan->arena, &globs,
                        path_join(plan->arena, absolute_glob(plan, texts.items[i]), "**"));
    }
    return globs.items;
}

struct collector {
    struct walker walker;
    struct plan *plan;
    bool hides_project;
};

static void collect(struct walker *walker, const struct pattern *pattern, const char *path)
{
    struct collector *collector = (struct collector *)walker;
    collector->hides_project |= path_within(collector->plan->places->project, path) != NULL;
    plan_note_cover(collector->plan, pattern, path);
}

/* The sandbox can give itself back a right that it took away to stop the search. */
static void collect_if_closed(struct walker *walker, const struct position *position)
{
    struct plan *plan = ((struct collector *)walker)->plan;
    const char *folder = position->folder;
    struct stat status;
    if (access(folder, R_OK | X_OK) == 0 || stat(folder, &status) < 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != getuid() || table_get(&plan->cover_by_path, folder))
        return;
    for (const char *const *glob = position->pattern->exceptions; glob && *glob; glob++)
        if (glob_match(*glob, folder))
            return;
    if (plan_access(plan, folder) != HUTCH_HIDDEN)
        say("%s cannot be searched for masked files, so all of it is hidden; `chmod u+rx` it",
            folder);
    walker->matches++;
    collect(walker, position->pattern, folder);
}

static void keep_link(struct walker *walker, const char *link)
{
    struct plan *plan = ((struct collector *)walker)->plan;
    strings_add(plan->arena, &plan->followed, arena_strdup(plan->arena, link));
}

/* Why a pattern that matched nothing was probably meant otherwise, or NULL. */
static const char *misreading(const struct plan *plan, const char *text)
{
    if (text[0] == '/' && text[1] &&
        path_exists(arena_printf(plan->arena, "%s%s", plan->places->project, text)))
        return "a leading / is the machine's top, not the project's";
    if (strchr(text, '$'))
        return "variables are not expanded; write ~ for home, or the path itself";
    if (strchr(text, ',') && !strchr(text, '{'))
        return "a comma separates nothing; give each pattern by itself";
    if (text[0] == '!')
        return "! excludes nothing; use --mask-except or --deny-path-except";
    if (text[0] == '~' && !path_within(text, "~"))
        return "only ~/ stands for a home folder";
    if (strchr(" \t\"'", text[0]) || strchr(" \t\r\"'", text[strlen(text) - 1]))
        return "the blank or the quote at its end is part of the name";
    return strchr(text, '{') && !strchr(text, '}') ? "its { is not closed" : NULL;
}

static int walk_alternatives(struct collector *collector, struct pattern pattern,
                             const char *option, const char *text)
{
    struct plan *plan = collector->plan;
    struct strings texts = alternatives(plan->arena, text);
    if (texts.count > ALTERNATIVES_MAX + 1)
        return fail("--%s %s (%s) stands for more than %d patterns", option, text,
                    pattern.requester.name, ALTERNATIVES_MAX);
    size_t before = collector->walker.matches;
    for (size_t i = 0; i < texts.count; i++) {
        pattern.glob = absolute_glob(plan, texts.items[i]);
        if (pattern.confined_to &&
            !path_within(pattern.glob, glob_quote(plan->arena, pattern.confined_to)))
            say("%s: ignored \"%s\": an untrusted project hides only its own files",
                pattern.requester.name, texts.items[i]);
        else
            walk_pattern(&collector->walker, add_pattern(plan, pattern));
        const char *home = plan->places->account_home;
        if (home && pattern.requester.rank == RANK_USER + LAYER_ORGANISATION &&
            path_within(texts.items[i], "~")) {
            pattern.glob =
                path_expand(plan->arena, texts.items[i], glob_quote(plan->arena, home), "/");
            walk_pattern(&collector->walker, add_pattern(plan, pattern));
        }
    }
    if (collector->walker.matches == before && misreading(plan, text))
        say("--%s %s (%s) matches nothing: %s", option, text, pattern.requester.name,
            misreading(plan, text));
    return 0;
}

static int add_masks(struct plan *plan, const struct setting *globs, const struct setting *except,
                     uint32_t kind)
{
    const char *project = plan->places->project;
    const char *const *usual = exceptions_for(plan, except, LAYER_IMPLIED);
    const char *const *enforced = exceptions_for(plan, except, LAYER_ORGANISATION);
    struct collector collector = {{collect_if_closed, collect, keep_link}, plan};
    EACH_VALUE (value, globs) {
        struct pattern pattern = {
            .kind = kind,
            .requester = requester_of_value(value),
            .exceptions = value->layer == LAYER_ORGANISATION ? enforced : usual,
            /* Hiding a file elsewhere could hide someone else's restrictions. */
            .confined_to = value->layer == LAYER_UNTRUSTED ? project : NULL,
        };
        if (walk_alternatives(&collector, pattern, globs->option.name, value->text) < 0)
            return FAILED;
        if (collector.hides_project)
            return fail("--%s %s (%s) would hide the whole project", globs->option.name,
                        value->text, value->origin);
    }
    return collector.walker.lost ? FAILED : 0;
}

static bool is_users_map(const struct plan *plan, const struct mount *mount)
{
    return mount_shows_host(mount) && !text_equal(mount->source, plan->places->project) &&
           (mount->requester.cause.user || mount->requester.cause.enforced ||
            list_has(plan_topic(plan, "users-folders"), mount->source) ||
            (mount->kind == MOUNT_OVERLAY && !path_within(mount->store, plan->places->cache)));
}

/* A relative glob starts at the mapped folder, and at each above it, where a project could be. */
static void mask_upwards(struct plan *plan, struct pattern pattern, const char *glob,
                         const char *source)
{
    struct arena *arena = plan->arena;
    for (const char *base = source;; base = path_parent(arena, base)) {
        pattern.glob = path_expand(arena, glob, "/", glob_quote(arena, base));
        /* The map may be a part of what is masked. */
        if (glob_match(path_join(arena, pattern.glob, "**"), source))
            pattern.glob = glob_quote(arena, source);
        pattern.confined_to = source;
        add_pattern(plan, pattern);
        while (text_after(glob, "**/"))
            glob += strlen("**/");
        if (text_equal(base, "/"))
            return;
    }
}

void plan_mask_map(struct plan *plan, const struct settings *settings, const struct mount *mount)
{
    static const char *const options[][2] = {{"mask", "mask-except"},
                                             {"deny-path", "deny-path-except"}};
    for (size_t i = 0; i < 2 && plan->ceiling->count && is_users_map(plan, mount); i++)
        EACH_VALUE (value, settings_find(settings, options[i][0])) {
            if (value->layer != LAYER_ORGANISATION)
                continue;
            struct pattern pattern = {
                .kind = i ? HUTCH_DENY : HUTCH_MASK,
                .requester = requester_of_value(value),
                .exceptions = exceptions_for(plan, settings_find(settings, options[i][1]),
                                             LAYER_ORGANISATION)};
            struct strings globs = alternatives(plan->arena, value->text);
            for (size_t j = 0; j < globs.count; j++)
                if (!strchr("/~", globs.items[j][0]))
                    mask_upwards(plan, pattern, globs.items[j], mount->source);
        }
}

int plan_search(struct plan *plan, size_t first)
{
    struct collector collector = {{collect_if_closed, collect, keep_link}, plan};
    for (size_t i = first; i < plan->pattern_count; i++) {
        const struct pattern *pattern = plan->patterns[i];
        bool chosen = pattern->kind >= HUTCH_MASK && pattern->requester.rank >= RANK_USER;
        collector.walker.entering = chosen ? collect_if_closed : NULL;
        if (!pattern->watched)
            walk_pattern(&collector.walker, pattern);
    }
    return collector.walker.lost ? FAILED : 0;
}

int plan_masks(struct plan *plan, const struct settings *settings)
{
    if (add_masks(plan, settings_find(settings, "mask"), settings_find(settings, "mask-except"),
                  HUTCH_MASK) < 0)
        return FAILED;
    return add_masks(plan, settings_find(settings, "deny-path"),
                     settings_find(settings, "deny-path-except"), HUTCH_DENY);
}
