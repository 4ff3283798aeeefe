#include "jail/live.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "helpers/open.h"
#include "helpers/path.h"
#include "jail/cover.h"
#include "jail/tree.h"

/* What a visitor says of a bind. It is a copy of the supervisor, so the requester's pointers hold.
 */
struct news {
    enum { FOUND, READY, SHOWN, NOT_SHOWN } type;
    struct pattern pattern;
    char path[PATH_MAX];
};

static int join(int namespace, int type)
{
    return setns(namespace, type) < 0 ? fail_with(errno, "join the sandbox") : 0;
}

int live_cover(const struct jail *jail, const struct plan *plan, struct cover **covers,
               size_t count)
{
    pid_t visitor = fork();
    if (visitor == 0)
        _exit(join(jail->user_namespace, CLONE_NEWUSER) < 0 ||
              join(jail->mount_namespace, CLONE_NEWNS) < 0 ||
              cover_again(plan, jail->root, jail->root, jail->parents, covers, count) < 0);
    int status = 0;
    if (visitor < 0 || waitpid(visitor, &status, 0) < 0)
        return fail_with(errno, "join the sandbox");
    if (WIFSIGNALED(status))
        return fail("the process that joined the sandbox was killed");
    return status == 0 ? 0 : FAILED;
}

/* Opens a path, making what is absent. The sandbox chose what is there, so no link is followed. */
static int make_place(struct arena *arena, int root, const char *path, bool folder)
{
    unsigned how = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS;
    int place = open_resolving(root, path, O_PATH, how);
    if (place >= 0 || errno != ENOENT)
        return place;
    auto_close int parent = make_place(arena, root, path_parent(arena, path), true);
    if (parent < 0 || (folder ? mkdirat(parent, path_name(path), 0700)
                              : mknodat(parent, path_name(path), S_IFREG | 0600, 0)) < 0)
        return -errno;
    return open_resolving(root, path, O_PATH, how);
}

/* The tree is first attached where only this process can reach it, and covered there. */
static int covered_copy(const struct jail *jail, struct plan *plan, const struct mount *mount,
                        int tree)
{
    const char *name = arena_printf(plan->arena, "live-%d", getpid());
    auto_close int stage = make_place(plan->arena, jail->parents, name, true);
    auto_close int place = make_place(plan->arena, stage, mount->target, mount->folder);
    if (place < 0 || tree_attach(tree, place) < 0)
        return fail_with(errno, "map %s", mount->source);
    if (cover_again(plan, jail->root, stage, jail->parents, plan->covers, plan->cover_count) < 0)
        return FAILED;
    int copy = tree_clone(stage, mount->target + 1, TREE_WRITABLE, false);
    return copy < 0 ? fail_with(errno, "map %s", mount->source) : copy;
}

static void tell(int channel, const struct news *news)
{
    if (send(channel, news, sizeof *news, MSG_NOSIGNAL) < 0)
        _exit(1);
}

/* Plugins must learn what is masked there. */
static void tell_masks(const struct plan *plan, const struct mount *mount, int channel)
{
    for (struct cover *const *at = plan->covers; at && *at; at++) {
        if ((*at)->kind < HUTCH_MASK || !path_within((*at)->path, mount->source))
            continue;
        struct news news = {FOUND, {.kind = (*at)->kind, .requester = (*at)->requester}};
        snprintf(news.path, sizeof news.path, "%s", (*at)->path);
        tell(channel, &news);
    }
}

/* It waits for the word, since the supervisor must know the moment from which the bind shows. */
static int visit(const struct jail *jail, struct plan *plan, const struct mount *mount, int channel)
{
    if (join(jail->user_namespace, CLONE_NEWUSER) < 0)
        return FAILED;
    /* Only a mount of one's own namespace can be cloned. */
    auto_close int tree = unshare(CLONE_NEWNS) < 0 ? -1 : tree_bind(mount->source, mount->flags);
    if (tree < 0)
        return fail_with(errno, "map %s", mount->source);
    if (plan_search(plan, 0) < 0 || join(jail->mount_namespace, CLONE_NEWNS) < 0)
        return FAILED;
    auto_close int copy = covered_copy(jail, plan, mount, tree);
    if (copy < 0)
        return FAILED;
    tell_masks(plan, mount, channel);
    tell(channel, &(struct news){READY});
    if (recv(channel, &(char){0}, 1, 0) <= 0)
        return FAILED;

    auto_close int place = make_place(plan->arena, jail->root, mount->target, mount->folder);
    if (place < 0 || tree_attach(copy, place) < 0) {
        report(errno, "make %s inside", mount->target);
        tell(channel, &(struct news){NOT_SHOWN});
    } else if (cover_again(plan, jail->root, jail->root, jail->parents, plan->covers, 0) == 0) {
        tell(channel, &(struct news){SHOWN});
    }
    return 0;
}

int live_bind_start(const struct jail *jail, struct plan *plan, const struct mount *mount, int kept,
                    pid_t *visitor)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_with(errno, "join the sandbox");
    auto_close int ours = pair[0], theirs = pair[1];
    if ((*visitor = fork()) != 0)
        return *visitor < 0 ? fail_with(errno, "join the sandbox") : take_fd(&ours);
    int needed[] = {theirs,     kept,         jail->user_namespace, jail->mount_namespace,
                    jail->root, jail->parents};
    process_keep_only(needed, COUNT(needed));
    _exit(visit(jail, plan, mount, theirs) < 0);
}

int live_bind_hear(struct plan *plan, int channel)
{
    struct news news;
    if (recv(channel, &news, sizeof news, 0) != sizeof news)
        return FAILED;
    if (news.type == FOUND)
        plan_note_cover(plan, &news.pattern, news.path);
    return news.type == FOUND ? -EINPROGRESS : 0;
}

int live_bind_show(int channel)
{
    struct news news;
    if (send(channel, "", 1, MSG_NOSIGNAL) < 0)
        return FAILED;
    if (recv(channel, &news, sizeof news, 0) != sizeof news)
        return -EPIPE;
    return news.type == SHOWN ? 0 : FAILED;
}
