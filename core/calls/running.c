/* The calls that reach the running sandbox. */
#include <fcntl.h>
#include <string.h>

#include "base/texts.h"
#include "calls/calls.h"
#include "helpers/cleanup.h"
#include "helpers/open.h"
#include "helpers/path.h"
#include "supervisor/supervisor.h"

static struct supervisor *supervisor_of(hutch *h)
{
    return loader_of(h)->supervisor;
}

static int32_t host_emit(hutch *h, const char *type, const char *fields)
{
    auto_arena struct arena scratch = {0};
    struct json_error error;
    const struct json *object =
        fields ? json_parse(&scratch, fields, strlen(fields), &error) : NULL;
    bool valid = type && object && object->type == JSON_OBJECT && !json_get(object, "event") &&
                 !json_get(object, "plugin");
    if (!call_is_admitted(h, "emit", PHASE_RUN | PHASE_FINISH, valid))
        return -EINVAL;
    auto_buffer struct buffer members = {0};
    buffer_printf(&members, "\"plugin\":\"%s\"", plugin_of(h)->name);
    JSON_EACH (member, object) {
        buffer_printf(&members, ",%s:", quoted(&scratch, member->key));
        json_write(&members, member, 0);
    }
    events_emit(&supervisor_of(h)->events, type, "%s", members.bytes);
    return 0;
}

static int32_t host_verdict(hutch *h, const char *host, uint32_t allow)
{
    if (!call_is_admitted(h, "verdict", PHASE_RUN, host))
        return -EINVAL;
    return network_verdict(&supervisor_of(h)->network, host, allow, plugin_of(h)->name);
}

static int32_t host_watch_fd(hutch *h, int32_t fd, hutch_ready ready, void *data)
{
    if (!ready && !supervisor_of(h))
        return 0;
    if (ready && !call_is_admitted(h, "watch_fd", PHASE_PREPARE | PHASE_RUN, fd >= 0))
        return -EINVAL;
    return events_watch_fd(&supervisor_of(h)->events, plugin_of(h), fd, ready, data);
}

static int32_t host_after(hutch *h, uint32_t milliseconds, hutch_task task, void *data)
{
    if (!call_is_admitted(h, "after", PHASE_PREPARE | PHASE_RUN, task))
        return -EINVAL;
    events_after(&supervisor_of(h)->events, plugin_of(h), milliseconds, task, data);
    return 0;
}

static int32_t host_open_inside(hutch *h, const char *path)
{
    if (!call_is_admitted(h, "open_inside", PHASE_RUN | PHASE_FINISH, path))
        return -EINVAL;
    int root = supervisor_of(h)->jail->root;
    if (root < 0)
        return -ENOENT;
    /* The host may just have replaced a file, which takes the link to its private copy away. */
    auto_arena struct arena scratch = {0};
    const struct cover *cover = table_get(&plan_of(h)->cover_by_path, path);
    if (cover && cover->kind == HUTCH_SHADOW) {
        const char *folder = arena_printf(&scratch, INSIDE_COPIES "/%zu", cover->number);
        auto_close int made = open_in_root(root, folder, O_PATH);
        path = made < 0 ? path : path_join(&scratch, folder, path_name(path));
    }
    int fd = open_in_root(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 ? fd : -errno;
}

static int32_t host_relay(hutch *h, int32_t first, int32_t second)
{
    if (!call_is_admitted(h, "relay", PHASE_RUN, first >= 0 && second >= 0))
        return -EINVAL;
    return network_relay(&supervisor_of(h)->network, first, second);
}

static void dialled(const struct dialler *dialler, int socket)
{
    plugin_returned(dialler->plugin, "dial",
                    dialler->callback(&dialler->plugin->handle, socket, dialler->data));
}

static int32_t host_dial(hutch *h, const char *name, hutch_ready ready, void *data)
{
    auto_arena struct arena scratch = {0};
    struct rule wanted;
    if (!call_is_admitted(h, "dial", PHASE_RUN,
                          name && ready && !rule_parse(&scratch, name, &wanted)))
        return -EINVAL;
    return connection_dial(&supervisor_of(h)->network.gateway, &wanted,
                           (struct dialler){dialled, plugin_of(h), ready, data});
}

static int32_t host_pause(hutch *h, uint32_t paused)
{
    if (!call_is_admitted(h, "pause", PHASE_RUN, paused <= 1))
        return -EINVAL;
    struct gateway *gateway = &supervisor_of(h)->network.gateway;
    gateway->pauses += paused - plugin_of(h)->pausing;
    plugin_of(h)->pausing = paused;
    connections_resume(gateway);
    return 0;
}

static int32_t host_start(hutch *h, const char *const *argv)
{
    if (!call_is_admitted(h, "start", PHASE_RUN, argv && *argv))
        return -EINVAL;
    return jail_start_helper(supervisor_of(h)->jail, argv);
}

void calls_add_running(struct hutch_host *table)
{
    table->emit = host_emit;
    table->verdict = host_verdict;
    table->watch_fd = host_watch_fd;
    table->after = host_after;
    table->open_inside = host_open_inside;
    table->relay = host_relay;
    table->dial = host_dial;
    table->pause = host_pause;
    table->start = host_start;
}
