/* Shows the one Wayland socket. */
#include "helpers/endpoint.h"

static int32_t plan(hutch *h)
{
    const char *name = hutch_getenv("WAYLAND_DISPLAY");
    if (!name)
        name = "wayland-0";
    const char *socket = name[0] == '/' ? name : hutch_runtime_path(h, name);
    if (!socket_find(LIST(socket)))
        return hutch_missing(h, "display",
                             "no Wayland socket at %s; set WAYLAND_DISPLAY, or use --x11 for X",
                             socket);
    hutch_setenv(h, "WAYLAND_DISPLAY", path_name(socket), 0);
    hutch_setenv(h, "XDG_SESSION_TYPE", "wayland", 0);
    return hutch_bind(h, socket, hutch_runtime_target(h, path_name(socket)), 0);
}

HUTCH_PLUGIN(.plan = plan)
