/* Shows the PipeWire and PulseAudio sockets. A PipeWire desktop has both, and clients of each. */
#include "helpers/endpoint.h"

static const char *pipewire_socket(hutch *h)
{
    const char *name = hutch_getenv("PIPEWIRE_REMOTE");
    if (!name)
        name = "pipewire-0";
    if (name[0] == '/')
        return name;
    const char *folder = hutch_env_path(h, "PIPEWIRE_RUNTIME_DIR", NULL);
    return folder ? path_join(hutch_arena(h), folder, name) : hutch_runtime_path(h, name);
}

/* PULSE_SERVER lists addresses, each of which may start with a machine's {ID}. */
static const char *pulse_socket(hutch *h)
{
    struct strings servers = text_split(hutch_arena(h), hutch_getenv("PULSE_SERVER"), " }");
    for (size_t i = 0; i < servers.count; i++) {
        const char *path = text_after(servers.items[i], "unix:");
        if (path || servers.items[i][0] == '/')
            return hutch_path(h, path ? path : servers.items[i]);
    }
    const char *folder = hutch_env_path(h, "PULSE_RUNTIME_PATH", hutch_runtime_path(h, "pulse"));
    return path_join(hutch_arena(h), folder, "native");
}

static int32_t plan(hutch *h)
{
    const char *pipewire = pipewire_socket(h), *pulse = pulse_socket(h);
    if (!socket_find(LIST(pipewire, pulse)))
        return hutch_missing(h, "audio", "no socket at %s or %s; start PipeWire or PulseAudio",
                             pipewire, pulse);
    if (socket_find(LIST(pipewire)))
        hutch_bind(h, pipewire, hutch_runtime_target(h, "pipewire-0"), 0);
    if (socket_find(LIST(pulse))) {
        const char *target = hutch_runtime_target(h, "pulse/native");
        hutch_bind(h, pulse, target, 0);
        hutch_setenv(h, "PULSE_SERVER", hutch_format(h, "unix:%s", target), 0);
    }
    return 0;
}

HUTCH_PLUGIN(.plan = plan)
