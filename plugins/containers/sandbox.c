#include "sandbox.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "inside.h"
#include "project.h"

/* For `-p 80:80`. It binds the sandbox's loopback, and nothing of the host's. */
static void open_low_ports(const struct sandbox *sandbox)
{
    if (setns(sandbox->network, CLONE_NEWNET) < 0)
        return;
    auto_close int setting = open("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY);
    file_write_all(setting, "0", 1);
}

/* BuildKit remounts parts of the store without these flags, which the engine's namespace would
 * lock. Nothing inside can gain privileges or make a device, so they stop nothing there. The
 * sandbox may have put another mount at that path. */
static void unlock_stores(hutch *h, const struct sandbox *sandbox)
{
    auto_close int stores = hutch_open_inside(h, INSIDE_STORES);
    struct stat inside, outside;
    struct mount_attr change = {.attr_clr = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
    if (fstat(stores, &inside) == 0 && stat(project_path(h, "stores"), &outside) == 0 &&
        inside.st_dev == outside.st_dev && inside.st_ino == outside.st_ino &&
        setns(sandbox->mounts, CLONE_NEWNS) == 0)
        mount_setattr(stores, "", AT_EMPTY_PATH, &change, sizeof change);
}

int sandbox_admit_engine(hutch *h, const struct sandbox *sandbox, const struct ids *ids)
{
    int made = setns(sandbox->user, CLONE_NEWUSER) < 0 ? -1 : ids_make_namespace(ids);
    if (made >= 0) {
        open_low_ports(sandbox);
        unlock_stores(h, sandbox);
    }
    return made;
}
