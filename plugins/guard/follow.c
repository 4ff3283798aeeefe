/* Watches repositories that turn up during the run. The host's watches are fixed at the start. */
#include <sys/inotify.h>

#include "guard.h"

enum { FOLLOWED_MAX = 1024 };

static void mark(struct guard *guard, const struct inotify_event *event)
{
    bool matters =
        event->len > 0 && list_has(LIST(".git", "HEAD", "objects", "refs", "index", "config",
                                        "config.worktree", "commondir", "hooks"),
                                   event->name);
    for (size_t i = 0; i < guard->followed_count; i++) {
        struct followed *item = &guard->followed[i];
        if ((event->mask & IN_Q_OVERFLOW) ||
            (item->watch == event->wd && (matters || item->any_name)))
            item->due = true;
    }
}

static int32_t changed(hutch *h, int32_t fd, __attribute__((unused)) void *data)
{
    struct guard *guard = h->data;
    _Alignas(struct inotify_event) char events[16384];
    ssize_t size = read(fd, events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        mark(guard, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    for (size_t i = 0; i < guard->followed_count; i++) {
        if (!guard->followed[i].due)
            continue;
        guard->followed[i].due = false;
        inspect_top(guard, guard->followed[i].top);
    }
    return guard->failed ? -ECANCELED : 0;
}

/* Whatever cannot be followed is still inspected at the end. */
void follow(struct guard *guard, const char *top, const char *folder)
{
    if (guard->finishing || guard->followed_count >= FOLLOWED_MAX)
        return;
    if (guard->inotify < 0) {
        guard->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
        if (guard->inotify < 0 || hutch_watch_fd(guard->h, guard->inotify, changed, NULL) < 0)
            close_fd(&guard->inotify);
    }
    uint32_t events = IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ONLYDIR | IN_DONT_FOLLOW;
    int watch = inotify_add_watch(guard->inotify, folder, events);
    for (size_t i = 0; i < guard->followed_count; i++)
        if (guard->followed[i].watch == watch && text_equal(guard->followed[i].top, top))
            return;
    if (watch >= 0)
        *ARENA_PUSH(guard->arena, guard->followed, guard->followed_count) = (struct followed){
            watch, arena_strdup(guard->arena, top), text_equal(path_name(folder), "hooks")};
}
