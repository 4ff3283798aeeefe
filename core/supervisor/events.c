/* What plugins and --status-fd hear while the sandbox runs. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "loader/plugins.h"
#include "supervisor/supervisor.h"

struct plugin_watcher {
    struct watcher watcher;
    struct plugin *plugin;
    hutch_ready ready; /* NULL while the entry is unused */
    void *data;
    struct plugin_watcher *next;
};

int events_open(struct supervisor *supervisor)
{
    const char *text = settings_text(&supervisor->launch->settings, "status-fd");
    uint64_t number = 0;
    if (!text)
        return 0;
    int flags = text_number(text, INT_MAX, &number) ? fcntl((int)number, F_GETFL) : -1;
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY || (int)number == supervisor->loop.epoll)
        return fail("--status-fd %s: that is no descriptor open for writing", text);
    supervisor->status_fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
    return 0;
}

bool events_wanted(const struct supervisor *supervisor)
{
    EACH_PLUGIN (plugin, supervisor->launch)
        if (plugin->active && plugin->hooks.event)
            return true;
    return supervisor->status_fd >= 0;
}

static void deliver(struct supervisor *supervisor, const char *type, const char *json)
{
    EACH_PLUGIN (plugin, supervisor->launch)
        if (plugin->prepared && plugin->hooks.event)
            plugin_returned(plugin, "event", plugin->hooks.event(&plugin->handle, type, json));
    const char *line = arena_printf(&supervisor->event_arena, "%s\n", json);
    if (supervisor->status_fd >= 0 && file_write_all(supervisor->status_fd, line, strlen(line)) < 0)
        close_fd(&supervisor->status_fd);
}

void events_emit(struct supervisor *supervisor, const char *type, const char *format, ...)
{
    if (!events_wanted(supervisor))
        return;
    struct arena *arena = &supervisor->event_arena;
    va_list arguments;
    va_start(arguments, format);
    const char *members = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    auto_buffer struct buffer quoted = {0};
    buffer_add_json(&quoted, type);

    /* An event that a hook emits waits its turn, so that no hook is entered twice. */
    struct strings *queue = &supervisor->queued_events;
    bool delivering = queue->count > 0;
    strings_add(arena, queue, arena_strdup(arena, type));
    strings_add(arena, queue, arena_printf(arena, "{\"event\":%s,%s}", quoted.bytes, members));
    if (delivering)
        return;
    for (size_t i = 0; i < queue->count; i += 2)
        deliver(supervisor, queue->items[i], queue->items[i + 1]);
    *queue = (struct strings){0};
    arena_free(arena);
}

static void descriptor_ready(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct plugin_watcher *entry = OWNER(watcher, struct plugin_watcher, watcher);
    struct plugin *plugin = entry->plugin;
    plugin_returned(plugin, "watch_fd", entry->ready(&plugin->handle, watcher->fd, entry->data));
}

int events_watch_fd(struct supervisor *supervisor, struct plugin *plugin, int fd, hutch_ready ready,
                    void *data)
{
    struct plugin_watcher *entry = NULL;
    for (struct plugin_watcher *at = supervisor->plugin_watchers; at; at = at->next)
        if (at->ready ? at->watcher.fd == fd : !entry)
            entry = at;
    if (!entry) {
        entry = arena_alloc(&supervisor->launch->arena, sizeof *entry);
        entry->next = supervisor->plugin_watchers;
        supervisor->plugin_watchers = entry;
    }
    loop_watch(&supervisor->loop, &entry->watcher, 0);
    *entry = (struct plugin_watcher){{fd, descriptor_ready}, plugin, ready, data, entry->next};
    return loop_watch(&supervisor->loop, &entry->watcher, ready ? EPOLLIN : 0);
}

static int32_t accept_client(hutch *h, int32_t listener, void *name)
{
    auto_close int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return client < 0 ? 0 : ((struct plugin *)h)->hooks.connection(h, name, client, -1);
}

int events_serve_socket(struct supervisor *supervisor, const struct mount *mount, int listener)
{
    int result = events_watch_fd(supervisor, mount->requester.plugin, listener, accept_client,
                                 (void *)mount->name);
    return result < 0 ? fail_with(-result, "listen on %s", mount->target) : 0;
}

void events_appeared(struct plugin *plugin, const char *path)
{
    if (plugin->hooks.appeared)
        plugin_returned(plugin, "appeared", plugin->hooks.appeared(&plugin->handle, path));
}
