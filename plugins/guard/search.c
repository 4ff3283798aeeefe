#include "search.h"

#include <fcntl.h>

#include "repositories.h"

/* Effort is counted in names read. The least comes to a fraction of a millisecond. */
enum { EFFORT_LEAST = 1200, EFFORT_PER_MS = 1000, FOLDER_EFFORT = 20, IDLE_MS = 10 };
enum { SEARCH_SECONDS_MAX = 3, MILLISECOND = 1000000 };
#define SECOND (1000ULL * MILLISECOND)
#define TELLING_PAUSE (24 * 3600 * SECOND)

struct search {
    struct finds *finds;
    struct known *known;
    const struct strings *roots;
    bool changed_only; /* it enters a folder only if that changed, as did each one above */
    int64_t effort;
    struct arena arena;
    struct strings folders; /* breadth first: what lies near the top is reached first */
};

static void meet_name(struct search *search, const char *folder, const char *name)
{
    struct finds *finds = search->finds;
    const char *site = path_join(finds->arena, folder, name);
    size_t before = finds->count;
    find_site(finds, site, 0);
    for (size_t i = before; i < finds->count; i++)
        if (finds->places[i]->kind >= KIND_CHECKED)
            known_add(finds->scope, search->known, site, false);
}

static void meet_repository(struct search *search, const char *folder)
{
    struct finds *finds = search->finds;
    const char *top = arena_strdup(finds->arena, folder);
    size_t before = finds->repository_count;
    find_repository_at(finds, top, 0);
    if (finds->repository_count > before)
        known_add(finds->scope, search->known, path_join(finds->arena, top, ".git"), false);
}

/* Any folder can be made to pass for a bare repository, so only git's own parts of one are left. */
static bool is_gits_own(const struct search *search, const char *folder)
{
    auto_arena struct arena scratch = {0};
    return list_has(LIST("objects", "refs", "logs"), path_name(folder)) &&
           map_get(&search->finds->git_folders, path_parent(&scratch, folder));
}

static void queue(struct search *search, const char *folder, DIR *list, const struct dirent *item)
{
    struct stat status;
    if ((item->d_type != DT_DIR && item->d_type != DT_UNKNOWN) || text_ends(folder, "/.git") ||
        list_has(LIST(".", "..", ".git", "node_modules"), item->d_name))
        return;
    if (search->changed_only &&
        (fstatat(dirfd(list), item->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
         !is_fresh(time_of(status.st_ctim), search->finds->scope->since)))
        return;
    strings_add(&search->arena, &search->folders, path_join(&search->arena, folder, item->d_name));
}

static void search_folder(struct search *search, const char *folder)
{
    const struct scope *scope = search->finds->scope;
    auto_closedir DIR *list = is_gits_own(search, folder) ? NULL : files_open_folder(scope, folder);
    search->effort -= FOLDER_EFFORT;
    bool repository = false;
    for (const struct dirent *item; list && (item = readdir(list)); search->effort--) {
        repository = repository || list_has(LIST(".git", "HEAD"), item->d_name);
        if (names_start(&scope->names, item->d_name))
            meet_name(search, folder, item->d_name);
        queue(search, folder, list, item);
    }
    if (repository)
        meet_repository(search, folder);
}

/* Returns whether it got to the end. */
static bool search_with(struct search search)
{
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + SEARCH_SECONDS_MAX * SECOND;
    for (const char *const *root = strings_list(search.roots); *root; root++)
        if (!is_within(*root, &search.folders))
            strings_add(&search.arena, &search.folders, *root);
    size_t done = 0, roots = search.folders.count;
    while (done < search.folders.count &&
           (done < roots || (search.effort > 0 && clock_now(CLOCK_MONOTONIC) < deadline)))
        search_folder(&search, search.folders.items[done++]);
    arena_free(&search.arena);
    return done == search.folders.count;
}

static bool has_changed_root(const struct scope *scope, const struct strings *roots)
{
    struct stat status;
    for (const char *const *root = strings_list(roots); *root; root++)
        if (lstat(*root, &status) == 0 && is_fresh(time_of(status.st_ctim), scope->since))
            return true;
    return false;
}

/* After a short run the next longer one makes up for it, so the user is told once a day at most. */
static void note_early_stop(const struct scope *scope, struct known *known, bool out_of_time)
{
    uint64_t now = clock_now(CLOCK_REALTIME);
    if (out_of_time)
        hutch_say(scope->h, HUTCH_WARNING,
                  "guard: the search for new files that the host would run stopped early, after %d "
                  "seconds; look before you start git or an agent in a deep folder",
                  SEARCH_SECONDS_MAX);
    if (known->unsearched && now - known->told < TELLING_PAUSE)
        return;
    if (!out_of_time)
        hutch_say(scope->h, HUTCH_NOTE,
                  "guard: the search for new files that the host would run stopped early, as the "
                  "run was short; the next longer run names what it missed");
    known->unsearched = known->unsearched ? known->unsearched : scope->since;
    known->told = now;
    known->changed = true;
}

void search(struct finds *finds, struct known *known, const struct strings *roots)
{
    const struct scope *scope = finds->scope;
    int64_t lasted = (int64_t)(clock_now(CLOCK_REALTIME) - scope->since) / MILLISECOND - IDLE_MS;
    int64_t effort = EFFORT_LEAST + (lasted > 0 ? lasted * EFFORT_PER_MS : 0);
    uint64_t began = clock_now(CLOCK_MONOTONIC);
    if (search_with((struct search){finds, known, roots, false, effort})) {
        known->changed = known->changed || known->unsearched;
        known->unsearched = 0;
        return;
    }
    note_early_stop(scope, known,
                    clock_now(CLOCK_MONOTONIC) - began >= SEARCH_SECONDS_MAX * SECOND);
    if (has_changed_root(scope, roots))
        search_with((struct search){finds, known, roots, true, INT64_MAX});
}
