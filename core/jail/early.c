#include "jail/early.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>

#include "helpers/cleanup.h"
#include "helpers/open.h"
#include "jail/advice.h"
#include "jail/tree.h"

/* Nearly every plan has these. Only the plan decides what is shown. */
static const struct mount usual[USUAL_TREES] = {
    {MOUNT_PROC, .flags = HUTCH_WRITE},
    {MOUNT_DEVPTS, .flags = HUTCH_WRITE},
    {MOUNT_BIND, .source = "/usr"},
    {MOUNT_BIND, .source = "/etc"},
    {MOUNT_BIND, .source = "/opt"},
    {MOUNT_BIND, .source = "/sys"},
    {MOUNT_BIND, .source = "/dev/null", .flags = HUTCH_DEVICE},
    {MOUNT_BIND, .source = "/dev/zero", .flags = HUTCH_DEVICE},
    {MOUNT_BIND, .source = "/dev/full", .flags = HUTCH_DEVICE},
    {MOUNT_BIND, .source = "/dev/random", .flags = HUTCH_DEVICE},
    {MOUNT_BIND, .source = "/dev/urandom", .flags = HUTCH_DEVICE},
    {MOUNT_BIND, .source = "/dev/tty", .flags = HUTCH_DEVICE},
};

static int make_tree(const struct mount *mount)
{
    if (mount->kind == MOUNT_PROC)
        return tree_create("proc", LIST("hidepid", "ptraceable"),
                           TREE_WRITABLE | MOUNT_ATTR_NOEXEC);
    if (mount->kind == MOUNT_DEVPTS)
        return tree_create("devpts", LIST("ptmxmode", "0666", "mode", "0620"),
                           MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    /* A device can be written through a read-only mount, but its mode cannot. */
    unsigned attributes = mount->flags & HUTCH_WRITE ? TREE_WRITABLE : TREE_READ_ONLY;
    attributes &= mount->flags & HUTCH_DEVICE ? ~(unsigned)MOUNT_ATTR_NODEV : ~0U;
    auto_close int source = open_real(mount->source, O_PATH);
    return source < 0 ? -errno : tree_clone(source, "", attributes, true);
}

static int copy_mounts(void)
{
    return unshare(CLONE_NEWNS) < 0 ? -1 : mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
}

/* There is no way back to the host's network or mounts; so a thread goes, and init may follow. */
static void *go_ahead(void *argument)
{
    struct early *early = argument;
    int fd =
        unshare(CLONE_NEWNET) < 0 ? -1 : open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    early->network = fd < 0 ? -errno : fd;
    early->host_mounts = open("/proc/thread-self/mounts", O_RDONLY | O_CLOEXEC);
    if (early->host_mounts >= 0 && copy_mounts() == 0)
        early->mounts = open("/proc/thread-self/ns/mnt", O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < USUAL_TREES; i++)
        early->trees[i] = early->mounts < 0 ? -1 : make_tree(&usual[i]);
    return NULL;
}

int early_make(struct early *early)
{
    pthread_t thread;
    early->mounts = -1;
    int error = pthread_create(&thread, NULL, go_ahead, early);
    if (error)
        return -error;
    error = unshare(CLONE_NEWIPC | CLONE_NEWUTS) < 0 ? errno : 0;
    pthread_join(thread, NULL);
    return -error;
}

int early_enter(struct early *early, const struct plan *plan)
{
    auto_close int network = early->network, mounts = early->mounts, host = early->host_mounts;
    if (plan->network != NETWORK_HOST && (network < 0 || setns(network, CLONE_NEWNET) < 0))
        return advise_on_namespaces(network < 0 ? -network : errno);
    /* The plan may rest on a mount that the copy lacks, as when planning set off an automount. */
    bool current = mounts >= 0 && poll(&(struct pollfd){host, POLLPRI}, 1, 0) == 0;
    if (!current) {
        early_drop(early);
        close_fd(&mounts);
    }
    if ((current ? setns(mounts, CLONE_NEWNS) : copy_mounts()) < 0 || unshare(CLONE_NEWCGROUP) < 0)
        return advise_on_namespaces(errno);
    return 0;
}

int early_tree(struct early *early, const struct mount *mount)
{
    for (size_t i = 0; i < USUAL_TREES; i++)
        if (early->trees[i] >= 0 && mount->kind == usual[i].kind &&
            (mount->flags & (HUTCH_WRITE | HUTCH_DEVICE)) == usual[i].flags &&
            (!usual[i].source || text_equal(mount->source, usual[i].source)))
            return take_fd(&early->trees[i]);
    return make_tree(mount);
}

void early_drop(struct early *early)
{
    for (size_t i = 0; i < USUAL_TREES; i++)
        close_fd(&early->trees[i]);
}
