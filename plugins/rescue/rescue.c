/* Saves what would vanish with the sandbox's private folders, as rows of `hutch review`. */
#include "rescue.h"

#include <fcntl.h>
#include <time.h>

#include "common/held.h"
#include "common/tree.h"

enum { SIZE_MAX_A_RUN = 1 << 30, ROWS_MAX = 1000, KEEP_DAYS = 30, DAY = 86400, NAMED_MAX = 10 };

struct rescue {
    hutch *h;
    struct held held;
    int root;
    struct strings patterns;
    uint64_t room;
    struct strings saved, lost;
};

struct item {
    const char *path;
    struct survey survey;
};

static int by_size(const void *a, const void *b)
{
    const struct item *one = a, *other = b;
    if (one->survey.size == other->survey.size)
        return strcmp(one->path, other->path);
    return one->survey.size < other->survey.size ? -1 : 1;
}

static void save_all(struct rescue *rescue, const struct strings *paths, bool whole);

/* A worktree's sources are worth more than its build folder, so one that is too large is split. */
static bool save_parts(struct rescue *rescue, const char *path)
{
    struct arena *arena = rescue->held.arena;
    auto_close int folder = tree_open(rescue->root, path + 1, O_DIRECTORY);
    struct strings parts = {0};
    if (folder < 0 || tree_names(arena, folder, &parts) < 0)
        return false;
    for (size_t i = 0; i < parts.count; i++)
        parts.items[i] = path_join(arena, path, parts.items[i]);
    save_all(rescue, &parts, true);
    return true;
}

/* Returns NULL, or why it is lost. */
static const char *save(struct rescue *rescue, const struct item *item)
{
    if (item->survey.size > rescue->room)
        return "a run saves up to 1 GiB";
    if (rescue->saved.count >= ROWS_MAX)
        return "a run saves up to 1,000 paths";
    struct held_row row = {HELD_RESCUED, item->path, "written outside the project",
                           .guarded = item->survey.guarded.items, .limit = rescue->room};
    auto_close int folder = tree_open_parent(rescue->root, item->path + 1);
    int result = folder < 0 ? -errno : held_save(&rescue->held, &row, folder, path_name(row.path));
    if (result < 0)
        return strerror(-result);
    rescue->room -= item->survey.size;
    strings_add(rescue->held.arena, &rescue->saved, item->path);
    return NULL;
}

static void save_all(struct rescue *rescue, const struct strings *paths, bool whole)
{
    struct arena *arena = rescue->held.arena;
    struct item *items = arena_alloc(arena, paths->count * sizeof *items);
    for (size_t i = 0; i < paths->count; i++) {
        items[i].path = paths->items[i];
        auto_close int folder = tree_open_parent(rescue->root, items[i].path + 1);
        survey_take(rescue->h, folder, items[i].path, strings_list(&rescue->patterns), rescue->room,
                    &items[i].survey);
    }
    qsort(items, paths->count, sizeof *items, by_size);
    for (const struct item *item = items; item < items + paths->count; item++) {
        bool large = item->survey.size > rescue->room;
        if (large ? !whole && save_parts(rescue, item->path) : item->survey.files == 0)
            continue;
        const char *why = save(rescue, item);
        if (why)
            strings_add(arena, &rescue->lost, arena_printf(arena, "%s (%s)", item->path, why));
    }
}

static void tell(hutch *h, const char *start, const struct strings *paths, const char *end)
{
    auto_buffer struct buffer names = {0};
    for (size_t i = 0; i < paths->count && i < NAMED_MAX; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", paths->items[i]);
    if (paths->count > NAMED_MAX)
        buffer_printf(&names, " and %zu more", paths->count - NAMED_MAX);
    if (paths->count)
        hutch_say(h, HUTCH_WARNING, "rescue: %s %s%s", start, names.bytes, end);
}

/* Every run looks at its own project's rows, and one that adds some at all of them. */
static void expire(hutch *h, const struct held *held, bool everywhere)
{
    struct held_rows rows;
    struct strings removed = {0};
    (everywhere ? held_list_all : held_list)(held, &rows);
    for (size_t i = 0; i < rows.count; i++)
        if (time(NULL) - rows.items[i].time > (int64_t)KEEP_DAYS * DAY &&
            held_remove(held, &rows.items[i]) == 0)
            strings_add(held->arena, &removed, rows.items[i].path);
    tell(h, "removed what was saved over 30 days ago:", &removed, "");
}

static int32_t finish(hutch *h)
{
    struct rescue rescue = {h, held_open(h, "rescue"), .room = SIZE_MAX_A_RUN};
    struct strings paths = find_leftovers(h);
    expire(h, &rescue.held, paths.count > 0);
    if (paths.count == 0)
        return 0;
    for (const char *const *topic =
             LIST("guard-checked", "guard-local", "guard-listed", "guard-strict");
         *topic; topic++)
        for (const char *const *pattern = hutch_facts(h, *topic); *pattern; pattern++)
            strings_add(hutch_arena(h), &rescue.patterns, *pattern);
    /* A repository that was made inside had no guard on these. */
    for (const char *const *pattern = LIST(".git/config", ".git/hooks"); *pattern; pattern++)
        strings_add(hutch_arena(h), &rescue.patterns, *pattern);

    auto_close int root = rescue.root = hutch_open_inside(h, "/");
    save_all(&rescue, &paths, false);
    tell(h, "saved what was written outside the project:", &rescue.saved,
         "; bring one out within 30 days with `hutch review apply PATH`");
    tell(h, "could not save", &rescue.lost, "; to keep such files, give their folder to --rw-map");
    return 0;
}

HUTCH_PLUGIN(.finish = finish)
