#include "jail/early.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "helpers/cleanup.h"
#include "jail/advice.h"
#include "jail/draft.h"
#include "jail/message.h"
#include "jail/orders.h"
#include "jail/tree.h"

static int write_setting(const char *path, const char *format, unsigned id)
{
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    char text[32];
    int length = snprintf(text, sizeof text, format, id, id);
    if (fd >= 0 && write(fd, text, (size_t)length) >= 0)
        return 0;
    bool as_root = errno == EPERM && id == 0 && text_ends(path, "uid_map");
    return as_root ? advise_on_root_id() : advise_on_namespaces(errno);
}

int early_map_ids(uid_t uid, gid_t gid)
{
    /* An unprivileged gid_map write is refused until setgroups is denied. */
    if (write_setting("/proc/self/setgroups", "deny", 0) < 0 ||
        write_setting("/proc/self/uid_map", "%u %u 1", uid) < 0)
        return FAILED;
    return write_setting("/proc/self/gid_map", "%u %u 1", gid);
}

static int copy_mounts(void)
{
    return unshare(CLONE_NEWNS) < 0 ? -1 : mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
}

static void drop_mounts(struct early *early)
{
    root_close(&early->root);
    close_fd(&early->mounts);
}

/* The plan may rest on a mount that the copy lacks, as when planning set off an automount. */
static bool has_current_mounts(struct early *early)
{
    if (poll(&(struct pollfd){early->host_mounts, POLLPRI}, 1, 0) != 0)
        drop_mounts(early);
    return early->mounts >= 0;
}

static void take_draft(struct early *early)
{
    auto_close int file = -1;
    struct message message = message_receive(early->control, &file, 1);
    if (message.type != MESSAGE_DRAFT)
        _exit(EXIT_HUTCH);
    early->has_ids = message.value || early_map_ids(early->uid, early->gid) == 0;
    if (file < 0 || !early->has_ids || !has_current_mounts(early))
        return;
    const struct orders *draft = orders_read(early->arena, file);
    if (draft && root_begin(&early->root, &draft->plan) < 0)
        drop_mounts(early);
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
    take_draft(early);
    return NULL;
}

/* It limits only what an exec gives, so it can go before the walls are up. */
static int empty_bounding_set(void)
{
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;)
        capability++;
    return errno == EINVAL ? 0 : -errno;
}

/* What fails ahead is tried again once the orders have come, and is reported then. */
static void say_nothing(void *context, const char *line, bool vital)
{
    (void)context, (void)line, (void)vital;
}

int early_make(struct early *early)
{
    pthread_t thread;
    early->mounts = -1;
    early->root = NO_ROOT;
    /* A heap of its own would cost the thread more than all that it allocates. */
    mallopt(M_ARENA_MAX, 1);
    report_divert(say_nothing, NULL);
    int result = -pthread_create(&thread, NULL, go_ahead, early);
    if (result == 0) {
        result = unshare(CLONE_NEWIPC | CLONE_NEWUTS) < 0 ? -errno : empty_bounding_set();
        pthread_join(thread, NULL);
    }
    report_divert(NULL, NULL);
    return result;
}

int early_enter(struct early *early, const struct plan *plan)
{
    if (!early->has_ids && early_map_ids(early->uid, early->gid) < 0)
        return FAILED;
    auto_close int network = early->network;
    if (plan->network != NETWORK_HOST && (network < 0 || setns(network, CLONE_NEWNET) < 0))
        return advise_on_namespaces(network < 0 ? -network : errno);
    if (early->root.built && !draft_holds(&early->root, plan))
        drop_mounts(early);
    if ((has_current_mounts(early) ? setns(early->mounts, CLONE_NEWNS) : copy_mounts()) < 0 ||
        unshare(CLONE_NEWCGROUP) < 0)
        return advise_on_namespaces(errno);
    close_fd(&early->mounts);
    close_fd(&early->host_mounts);
    return 0;
}
