#include "jail/watch.h"

#include <limits.h>
#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>

#include "helpers/cleanup.h"
#include "jail/cover.h"
#include "jail/live.h"

enum { POLLING_MS = 500 };

#define CHANGES (IN_CREATE | IN_MOVED_TO | IN_ONLYDIR | IN_MASK_ADD)

struct watched_folder {
    int descriptor;
    struct position *positions;
    size_t count;
};

/* The kernel counts descriptors upwards, so the folders stay sorted. */
static int by_descriptor(const void *descriptor, const void *folder)
{
    return *(const int *)descriptor - ((const struct watched_folder *)folder)->descriptor;
}

static struct watched_folder *find_folder(const struct watch *watch, int descriptor)
{
    return watch->folder_count ? bsearch(&descriptor, watch->folders, watch->folder_count,
                                         sizeof *watch->folders, by_descriptor)
                               : NULL;
}

static void forget_positions(struct watched_folder *folder)
{
    for (size_t i = 0; i < folder->count; i++) {
        free((void *)folder->positions[i].folder);
        free((void *)folder->positions[i].rest);
    }
    free(folder->positions);
    *folder = (struct watched_folder){folder->descriptor};
}

static char *copy(const char *text)
{
    return memcpy(must_realloc(NULL, strlen(text) + 1), text, strlen(text) + 1);
}

static void add_position(struct watch *watch, int descriptor, const struct position *position)
{
    struct watched_folder *folder = find_folder(watch, descriptor);
    if (!folder) {
        watch->folders = must_realloc(watch->folders, (watch->folder_count + 1) * sizeof *folder);
        folder = &watch->folders[watch->folder_count++];
        *folder = (struct watched_folder){descriptor};
    }
    /* A folder that was renamed comes back with its old descriptor. */
    for (size_t i = 0; !watch->scanning && i < folder->count; i++) {
        struct position *known = &folder->positions[i];
        if (known->pattern == position->pattern && text_equal(known->rest, position->rest) &&
            text_equal(known->folder, position->folder))
            return;
    }
    folder->positions = must_realloc(folder->positions, (folder->count + 1) * sizeof *position);
    folder->positions[folder->count++] =
        (struct position){position->pattern, copy(position->folder), copy(position->rest)};
}

static void start_polling(struct watch *watch)
{
    if (!watch->polling)
        say("inotify's limits are reached, so guarded files are checked only twice a second; "
            "raise fs.inotify.max_user_instances and max_user_watches");
    watch->polling = true;
}

static void entering(struct walker *walker, const struct position *position)
{
    struct watch *watch = OWNER(walker, struct watch, walker);
    if (watch->polling)
        return;
    uint32_t changes = CHANGES | (position->pattern->watched ? IN_CLOSE_WRITE | IN_ATTRIB : 0);
    int descriptor = inotify_add_watch(watch->inotify.fd, position->folder, changes);
    if (descriptor >= 0)
        add_position(watch, descriptor, position);
    else if (errno == ENOSPC || errno == ENOMEM || errno == EBADF)
        start_polling(watch);
}

static void matched(struct walker *walker, const struct pattern *pattern, const char *path)
{
    struct watch *watch = OWNER(walker, struct watch, walker);
    if (pattern->watched) {
        watch->changed[pattern->number] = 1;
        watch->has_news = true;
        return;
    }
    struct cover *cover = plan_note_cover(watch->plan, pattern, path);
    if (table_get(&watch->seen, cover->path))
        return;
    table_put(&watch->batch, &watch->seen, cover->path, watch);
    if (cover_is_missing(watch->plan, watch->jail->root, cover))
        *ARENA_PUSH(&watch->batch, watch->missing, watch->missing_count) = cover;
}

static void act(struct watch *watch)
{
    watch->failed |= watch->missing_count &&
                     live_cover(watch->jail, watch->plan, watch->missing, watch->missing_count) < 0;
    watch->failed |= watch->walker.lost;
    arena_free(&watch->batch);
    watch->seen = (struct table){0};
    watch->missing = NULL;
    watch->missing_count = 0;
    if (watch->polling && !watch->timer.deadline)
        loop_after(watch->loop, &watch->timer, POLLING_MS);
}

static void scan(struct watch *watch)
{
    for (size_t i = 0; i < watch->folder_count; i++)
        forget_positions(&watch->folders[i]);
    watch->scanning = true;
    for (size_t i = 0; i < watch->plan->pattern_count; i++)
        walk_pattern(&watch->walker, watch->plan->patterns[i]);
    watch->scanning = false;
    act(watch);
}

static void take_event(struct watch *watch, const struct inotify_event *event)
{
    struct watched_folder *folder = find_folder(watch, event->wd);
    if (event->mask & IN_Q_OVERFLOW) {
        scan(watch);
    } else if (folder && event->mask & IN_IGNORED) {
        forget_positions(folder);
        size_t after = (size_t)(watch->folders + --watch->folder_count - folder);
        memmove(folder, folder + 1, after * sizeof *folder);
    } else if (folder && event->len) {
        /* Walking adds positions, which moves both arrays. */
        for (size_t i = 0, count = folder->count; i < count; i++) {
            struct position position = find_folder(watch, event->wd)->positions[i];
            if (position.pattern->watched || event->mask & (IN_CREATE | IN_MOVED_TO))
                walk_name(&watch->walker, &position, event->name);
        }
    }
}

static void changed(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct watch *watch = OWNER(watcher, struct watch, inotify);
    alignas(struct inotify_event) char bytes[64 * 1024];
    ssize_t size = read(watcher->fd, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (struct inotify_event *)(bytes + at);
        take_event(watch, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    act(watch);
}

static void look_again(struct timer *timer)
{
    scan(OWNER(timer, struct watch, timer));
}

void watch_start(struct watch *watch)
{
    watch->walker = (struct walker){entering, matched};
    watch->inotify = (struct watcher){inotify_init1(IN_CLOEXEC | IN_NONBLOCK), changed};
    watch->timer.expired = look_again;
    if (loop_watch(watch->loop, &watch->inotify, EPOLLIN) < 0)
        start_polling(watch);
    scan(watch);
}
