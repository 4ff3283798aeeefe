#include "supervisor/events.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>

#include "base/texts.h"
#include "helpers/cleanup.h"

/* A plugin's descriptor or timer. It is unused while it has neither function. */
struct callback {
    struct watcher watcher;
    struct timer timer;
    struct plugin *plugin;
    hutch_ready ready;
    hutch_task task;
    void *data;
    struct callback *next;
};

int events_open(struct events *events)
{
    const char *text = settings_text(events->loader->settings, "status-fd");
    uint64_t number = 0;
    if (!text)
        return 0;
    /* One that closes on exec is hutch's own. */
    bool given = text_number(text, INT_MAX, &number) && fcntl((int)number, F_GETFD) == 0;
    if (!given || (fcntl((int)number, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return fail("--status-fd %s: that is no descriptor open for writing", text);
    events->status.fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
    return 0;
}

bool events_wanted(const struct events *events)
{
    EACH_PLUGIN (plugin, events->loader)
        if (plugin->active && plugin->hooks.event)
            return true;
    return events->status.fd >= 0;
}

static void deliver(struct events *events, const char *type, const char *json)
{
    EACH_PLUGIN (plugin, events->loader)
        if (plugin->prepared && plugin->hooks.event)
            plugin_returned(plugin, "event", plugin->hooks.event(&plugin->handle, type, json));
    if (events->status.fd >= 0)
        outlet_add(&events->status, arena_printf(&events->arena, "%s\n", json),
                   events->loader->phase != PHASE_RUN || text_equal(type, "started"));
}

void events_emit(struct events *events, const char *type, const char *format, ...)
{
    if (!events_wanted(events))
        return;
    struct arena *arena = &events->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *members = arena_vprintf(arena, format, arguments);
    va_end(arguments);

    /* An event that a hook emits waits its turn, so that no hook is entered twice. */
    struct strings *queue = &events->queued;
    bool delivering = queue->count > 0;
    strings_add(arena, queue, arena_strdup(arena, type));
    strings_add(arena, queue,
                arena_printf(arena, "{\"event\":%s,%s}", quoted(arena, type), members));
    if (delivering)
        return;
    for (size_t i = 0; i < queue->count; i += 2)
        deliver(events, queue->items[i], queue->items[i + 1]);
    *queue = (struct strings){0};
    arena_free(arena);
}

static struct callback *unused_callback(struct events *events)
{
    struct callback *entry = events->callbacks;
    while (entry && (entry->ready || entry->task))
        entry = entry->next;
    if (!entry) {
        entry = arena_alloc(events->loader->plan->arena, sizeof *entry);
        entry->next = events->callbacks;
        events->callbacks = entry;
    }
    return entry;
}

static void descriptor_ready(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct callback *entry = OWNER(watcher, struct callback, watcher);
    struct plugin *plugin = entry->plugin;
    plugin_returned(plugin, "watch_fd", entry->ready(&plugin->handle, watcher->fd, entry->data));
}

int events_watch_fd(struct events *events, struct plugin *plugin, int fd, hutch_ready ready,
                    void *data)
{
    struct callback *entry = events->callbacks;
    while (entry && !(entry->ready && entry->watcher.fd == fd))
        entry = entry->next;
    entry = entry ? entry : unused_callback(events);
    loop_watch(events->loader->loop, &entry->watcher, 0);
    *entry = (struct callback){{fd, descriptor_ready}, {0}, plugin, ready, NULL, data, entry->next};
    return loop_watch(events->loader->loop, &entry->watcher, ready ? EPOLLIN : 0);
}

static void time_came(struct timer *timer)
{
    struct callback *entry = OWNER(timer, struct callback, timer), due = *entry;
    /* One that was set in prepare waits for the run. */
    if (due.plugin->loader->phase == PHASE_PREPARE) {
        loop_after(due.plugin->loader->loop, timer, 1);
        return;
    }
    entry->task = NULL;
    plugin_returned(due.plugin, "its timer", due.task(&due.plugin->handle, due.data));
}

void events_after(struct events *events, struct plugin *plugin, uint32_t milliseconds,
                  hutch_task task, void *data)
{
    struct callback *entry = events->callbacks;
    while (entry && !(entry->task == task && entry->data == data))
        entry = entry->next;
    entry = entry ? entry : unused_callback(events);
    loop_cancel(events->loader->loop, &entry->timer);
    *entry = (struct callback){{-1}, {time_came}, plugin, NULL, task, data, entry->next};
    loop_after(events->loader->loop, &entry->timer, milliseconds ? milliseconds : 1);
}

static int32_t accept_client(hutch *h, int32_t listener, void *name)
{
    auto_close int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return client < 0 ? 0 : ((struct plugin *)h)->hooks.connection(h, name, client, -1);
}

int events_serve_socket(struct events *events, const struct mount *mount, int listener)
{
    int result = events_watch_fd(events, mount->requester.plugin, listener, accept_client,
                                 (void *)mount->name);
    return result < 0 ? fail_with(-result, "listen on %s", mount->target) : 0;
}
