#include "ids.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Images use ids up to 65534, which is "nobody". */
enum { IDS_NEEDED = 65534 };

/* A line is OWNER:FIRST:COUNT, where the owner is a name or a uid. */
static bool read_range(hutch *h, const char *path, struct id_range *range)
{
    struct arena *arena = hutch_arena(h);
    const char *const *owners = LIST(hutch_fact(h, "user"), hutch_format(h, "%u", getuid()));
    struct strings lines = text_split(arena, hutch_read(h, path), "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        struct strings fields = text_split(arena, lines.items[i], ":");
        uint64_t first = 0, count = 0;
        if (fields.count != 3 || !list_has(owners, fields.items[0]) ||
            !text_number(fields.items[1], UINT32_MAX, &first) ||
            !text_number(fields.items[2], UINT32_MAX - first, &count) || count < IDS_NEEDED)
            continue;
        range->first = (uint32_t)first;
        range->count = (uint32_t)count;
        return true;
    }
    return false;
}

const char *ids_find(hutch *h, struct ids *ids)
{
    *ids = (struct ids){{getuid(), .mapper = hutch_which(h, "newuidmap")},
                        {getgid(), .mapper = hutch_which(h, "newgidmap")}};
    if (!ids->users.mapper || !ids->groups.mapper)
        return "newuidmap is not installed; install uidmap (elsewhere, shadow-utils or shadow)";
    if (read_range(h, "/etc/subuid", &ids->users) && read_range(h, "/etc/subgid", &ids->groups))
        return NULL;
    return hutch_format(h,
                        "you have no range of 65536 ids in /etc/subuid and /etc/subgid; add a free "
                        "one, as by `sudo usermod --add-subuids 200000-265535 --add-subgids "
                        "200000-265535 %s`",
                        hutch_fact(h, "user"));
}

bool id_is_subordinate(const struct id_range *range, uint32_t id)
{
    return id >= range->first && id - range->first < range->count;
}

static pid_t start_mapper(hutch *h, const struct id_range *range, pid_t pid)
{
    const char *own = hutch_format(h, "%u", range->own);
    const char *first = hutch_format(h, "%u", range->first);
    const char *const *words = LIST(range->mapper, hutch_format(h, "%d", pid), own, own, "1", first,
                                    first, hutch_format(h, "%u", range->count));
    pid_t child = -1;
    return posix_spawn(&child, words[0], NULL, NULL, (char *const *)words, (char *const[]){NULL})
               ? -1
               : child;
}

/* An exit status, or -1. */
static int wait_for(pid_t child)
{
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : -1;
}

/* Every launch waits for these two, so they run side by side. */
int32_t ids_map(hutch *h, const struct ids *ids, pid_t pid)
{
    pid_t users = start_mapper(h, &ids->users, pid), groups = start_mapper(h, &ids->groups, pid);
    if (wait_for(users) | wait_for(groups))
        return hutch_fail(h,
                          "--containers: %s or %s failed; they must be setuid or have their "
                          "capabilities, and /etc/subuid and /etc/subgid must list you",
                          ids->users.mapper, ids->groups.mapper);
    return 0;
}

/* Like fork. The child is in a new user namespace, and stopped so that its ids can be mapped. */
static pid_t fork_into_namespace(void)
{
    pid_t child = fork();
    if (child == 0 && (unshare(CLONE_NEWUSER) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
                       prctl(PR_SET_DUMPABLE, 1) < 0 || raise(SIGSTOP) != 0))
        _exit(1);
    int status = 0;
    if (child > 0 && (waitpid(child, &status, WUNTRACED) < 0 || !WIFSTOPPED(status)))
        return -1;
    return child;
}

int32_t ids_act(hutch *h, const struct ids *ids, int (*job)(const void *data), const void *data)
{
    pid_t child = fork_into_namespace();
    if (child == 0)
        _exit(-job(data));
    if (child < 0)
        return -EPERM;
    kill(child, ids_map(h, ids, child) < 0 ? SIGKILL : SIGCONT);
    int status = wait_for(child);
    return status < 0 ? -ECANCELED : -status;
}

static int write_map(pid_t pid, const char *name, const struct id_range *range)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    auto_close int map = open(path, O_WRONLY | O_CLOEXEC);
    return dprintf(map, "0 %u 1\n1 %u %u\n", range->own, range->first, range->count);
}

int ids_make_namespace(const struct ids *ids)
{
    pid_t child = fork_into_namespace();
    if (child == 0)
        _exit(0);
    if (child < 0)
        return -1;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/user", child);
    bool mapped = write_map(child, "uid_map", &ids->users) > 0 &&
                  write_map(child, "gid_map", &ids->groups) > 0;
    int made = mapped ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    kill(child, SIGKILL);
    wait_for(child);
    return made;
}
