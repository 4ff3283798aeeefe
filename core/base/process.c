#include "base/process.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t process_spawn(const char *path, const char *const *argv, const char *const *environment,
                    posix_spawn_file_actions_t *actions, bool detached)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | (detached ? POSIX_SPAWN_SETSID : 0));
    posix_spawn_file_actions_addchdir_np(actions, "/");
    pid_t pid = 0;
    int error = posix_spawn(&pid, path, actions, &attributes, (char *const *)argv,
                            (char *const *)environment);
    posix_spawn_file_actions_destroy(actions);
    posix_spawnattr_destroy(&attributes);
    return error ? -error : pid;
}

void process_keep_only(const int *kept, size_t count)
{
    for (int from = 3, next = 0; next >= 0; from = next + 1) {
        next = -1;
        for (size_t i = 0; i < count; i++)
            next = kept[i] >= from && (next < 0 || kept[i] < next) ? kept[i] : next;
        if (next != from)
            close_range((unsigned)from, next < 0 ? ~0U : (unsigned)next - 1, 0);
    }
}

void process_end_child(pid_t child)
{
    if (waitpid(child, NULL, WNOHANG) == 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
}

void process_allow_more_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool process_other_cores(cpu_set_t *all, cpu_set_t *others)
{
    if (sched_getaffinity(0, sizeof *all, all) < 0)
        return false;
    *others = *all;
    CPU_CLR(sched_getcpu(), others);
    return CPU_COUNT(others) > 0;
}
