/* Looks for repositories in the project at the end, with an effort that fits the run's length. */
#include <fcntl.h>

#include "guard.h"

/* Effort is counted in names read. It comes to a few percent of the run. */
enum { IDLE_MS = 10, EFFORT_PER_MS = 50, FOLDER_EFFORT = 20, INDEX_BYTES_PER_EFFORT = 500 };
enum { SMALL_INDEX = 16384, SEARCH_MS_MAX = 3000 };

struct search {
    struct guard *guard;
    struct arena arena;
    struct strings folders; /* breadth first: what lies near the top is reached first */
    bool changed_only;
    int64_t effort;
};

uint64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool leads_on(const struct search *search, DIR *folder, const struct dirent *item)
{
    if (list_has(LIST(".", "..", ".git"), item->d_name) ||
        (item->d_type != DT_DIR && item->d_type != DT_UNKNOWN))
        return false;
    struct stat status;
    return !search->changed_only ||
           (fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            is_fresh(search->guard, &status));
}

static void search_folder(struct search *search, const char *path)
{
    struct guard *guard = search->guard;
    auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    auto_closedir DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    /* Git can enter a folder that cannot be listed. */
    bool repository = !folder;
    search->effort -= FOLDER_EFFORT;
    if (folder)
        take_fd(&fd);
    for (const struct dirent *item; folder && search->effort-- > 0 && (item = readdir(folder));) {
        if (text_equal(item->d_name, ".git") || text_equal(item->d_name, "HEAD"))
            repository = true;
        else if (text_equal(item->d_name, ".envrc"))
            notices_add(guard, path_join(&search->arena, path, item->d_name));
        if (leads_on(search, folder, item))
            strings_add(&search->arena, &search->folders,
                        path_join(&search->arena, path, item->d_name));
    }
    if (repository)
        inspect_top(guard, path);
}

/* Returns whether it got to the end. */
static bool search_with(struct guard *guard, bool changed_only, int64_t effort)
{
    struct search search = {guard, .changed_only = changed_only, .effort = effort};
    uint64_t deadline = milliseconds_now() + SEARCH_MS_MAX;
    size_t done = 0;
    strings_add(&search.arena, &search.folders, guard->project);
    while (done < search.folders.count && search.effort > 0 && milliseconds_now() < deadline)
        search_folder(&search, search.folders.items[done++]);
    bool complete = done == search.folders.count && search.effort > 0;
    arena_free(&search.arena);
    if (!complete && search.effort > 0)
        hutch_say(guard->h, HUTCH_NOTE,
                  "guard: the search for new repositories stopped after %d seconds; look before "
                  "you run git in one that you did not make",
                  SEARCH_MS_MAX / 1000);
    return complete;
}

void search_project(struct guard *guard)
{
    int64_t effort = ((int64_t)(milliseconds_now() - guard->started_ms) - IDLE_MS) * EFFORT_PER_MS;
    uint64_t small = SMALL_INDEX + (effort > 0 ? (uint64_t)effort * INDEX_BYTES_PER_EFFORT : 0);
    for (size_t i = 0; i < guard->entry_count; i++)
        if (guard->entries[i].role == INDEX)
            inspect_index(guard, guard->entries[i].text, small);
    for (size_t i = 0; i < guard->followed_count; i++)
        inspect_top(guard, guard->followed[i].top);

    struct stat status;
    if (!guard->project_exposed ||
        search_with(guard, false, guard->search_all ? INT64_MAX : effort))
        return;
    if (lstat(guard->project, &status) == 0 && is_fresh(guard, &status))
        search_with(guard, true, INT64_MAX);
}
