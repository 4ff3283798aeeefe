/* Shows the session bus. systemd's private socket is of no use: its clients refuse a peer that is
 * outside their pid namespace. */
#include "helpers/endpoint.h"

static int32_t plan(hutch *h)
{
    const char *bus = hutch_runtime_path(h, "bus"), *target = hutch_runtime_target(h, "bus");
    if (!socket_find(LIST(bus)))
        return hutch_missing(h, "systemd-user",
                             "no session bus at %s; try `systemctl --user start dbus.socket`", bus);
    hutch_say(h, HUTCH_WARNING, "--systemd-user: anything inside can run commands on the host");
    hutch_setenv(h, "DBUS_SESSION_BUS_ADDRESS", hutch_format(h, "unix:path=%s", target), 0);
    hutch_setenv(h, "SYSTEMCTL_FORCE_BUS", "1", 0);
    return hutch_bind(h, bus, target, 0);
}

HUTCH_PLUGIN(.plan = plan)
