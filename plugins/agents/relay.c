#include "relay.h"

#include <limits.h>
#include <sys/inotify.h>

/* Closing an inotify descriptor costs more than a whole short run, so the watch starts late. */
enum { START_MS = 200, SETTLE_MS = 5, POLL_MS = 1000 };

static int32_t job(hutch *h, void *data)
{
    (void)h;
    const struct relay *relay = data;
    auto_arena struct arena arena = {0};
    struct store store = *relay->store;
    store.editor.arena = store.held.arena = &arena;
    for (size_t i = 0; i < relay->count; i++) {
        struct merged *login = &relay->logins[i];
        merge(&store, login, DURING_RUN);
        login->record =
            (struct record){.host = login->record.host, .private = login->record.private};
    }
    return 0;
}

static int32_t carry(hutch *h, void *data);

static int32_t done(hutch *h, void *data)
{
    struct relay *relay = data;
    bool again = relay->again;
    relay->busy = relay->again = false;
    if (again || relay->inotify < 0)
        hutch_after(h, again ? SETTLE_MS : POLL_MS, carry, relay);
    return 0;
}

static int32_t carry(hutch *h, void *data)
{
    struct relay *relay = data;
    relay->again = relay->busy;
    if (relay->busy)
        return 0;
    relay->busy = true;
    return hutch_work(h, job, done, relay);
}

static bool is_login(const struct relay *relay, const char *name)
{
    for (size_t i = 0; i < relay->count; i++)
        if (text_ends(name, path_name(relay->logins[i].host)))
            return true;
    return false;
}

static int32_t changed(hutch *h, int32_t fd, void *data)
{
    char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)]
        __attribute__((aligned(__alignof__(struct inotify_event))));
    ssize_t size = read(fd, events, sizeof events);
    bool wanted = false;
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(events + at);
        wanted |= event->len == 0 || is_login(data, event->name);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return wanted ? carry(h, data) : 0;
}

static bool watch_folder_of(const struct relay *relay, const char *file, uint32_t flags)
{
    auto_arena struct arena scratch = {0};
    uint32_t events = IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE | IN_ONLYDIR;
    return inotify_add_watch(relay->inotify, path_parent(&scratch, file), events | flags) >= 0;
}

/* Without a watch, as before a first login has made the host's folder, it looks once a second. */
static int32_t watch_folders(hutch *h, void *data)
{
    (void)h;
    struct relay *relay = data;
    auto_arena struct arena scratch = {0};
    relay->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (size_t i = 0; relay->inotify >= 0 && i < relay->count; i++)
        if (!watch_folder_of(relay, path_real(&scratch, relay->logins[i].host), 0) ||
            !watch_folder_of(relay, relay->logins[i].private, IN_DONT_FOLLOW))
            close_fd(&relay->inotify);
    return 0;
}

static int32_t hear_changes(hutch *h, void *data)
{
    struct relay *relay = data;
    if (relay->inotify >= 0 && hutch_watch_fd(h, relay->inotify, changed, relay) < 0)
        close_fd(&relay->inotify);
    return carry(h, relay);
}

static int32_t begin(hutch *h, void *data)
{
    return hutch_work(h, watch_folders, hear_changes, data);
}

void relay_add(struct relay *relay, const struct merged *login)
{
    *ARENA_PUSH(relay->store->editor.arena, relay->logins, relay->count) = *login;
}

void relay_start(struct relay *relay)
{
    if (relay->count)
        hutch_after(relay->store->editor.h, START_MS, begin, relay);
}
