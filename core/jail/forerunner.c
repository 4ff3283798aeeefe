#include "jail/forerunner.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* It shares the supervisor's memory and descriptors, so it makes nothing but system calls. */
__attribute__((no_sanitize("address"))) static int run(void *argument)
{
    struct forerunner *forerunner = argument;
    uint64_t all = UINT64_MAX; /* stopped by Ctrl-Z, it would keep the supervisor waiting */
    if (syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all) < 0 ||
        syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != forerunner->parent ||
        unshare(OWNED_NAMESPACES) < 0)
        return 1;
    while (!forerunner->ordered)
        syscall(SYS_futex, &forerunner->ordered, FUTEX_WAIT_PRIVATE, 0, NULL);
    clone(forerunner->body, forerunner->child_stack, CLONE_PARENT | CLONE_PARENT_SETTID | SIGCHLD,
          forerunner->argument, &forerunner->child);
    return 0;
}

void forerunner_start(struct forerunner *forerunner)
{
    *forerunner = (struct forerunner){.parent = getpid()};
    if (sched_getaffinity(0, sizeof forerunner->cores, &forerunner->cores) < 0 ||
        (forerunner->host_mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC)) < 0)
        return;
    forerunner->pid = clone(run, forerunner->stack + sizeof forerunner->stack,
                            CLONE_VM | CLONE_FILES | CLONE_NEWUSER | SIGCHLD, forerunner);
    /* Some schedulers would let it wait behind the supervisor while other cores sleep. */
    cpu_set_t others = forerunner->cores;
    CPU_CLR(sched_getcpu(), &others);
    if (forerunner->pid > 0)
        sched_setaffinity(forerunner->pid, sizeof others, &others);
}

/* The child's stack is its copy of this one, from `top` downwards. */
__attribute__((noinline, no_sanitize("address"))) static void order(struct forerunner *forerunner)
{
    alignas(16) char top[64];
    forerunner->child_stack = top + sizeof top;
    forerunner->ordered = 1;
    syscall(SYS_futex, &forerunner->ordered, FUTEX_WAKE_PRIVATE, 1);
    TEMP_FAILURE_RETRY(syscall(SYS_wait4, forerunner->pid, NULL, 0, NULL));
    forerunner->child_stack = NULL;
    forerunner->pid = 0;
}

pid_t forerunner_clone(struct forerunner *forerunner, int (*body)(void *), void *argument)
{
    /* The plan may rest on a mount that the copy lacks, as when planning set off an automount. */
    if (forerunner->pid <= 0 || poll(&(struct pollfd){forerunner->host_mounts, POLLPRI}, 1, 0) != 0)
        return 0;
    forerunner->body = body;
    forerunner->argument = argument;
    /* The child must inherit these as the caller has them now. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 &&
        prlimit(forerunner->pid, RLIMIT_NOFILE, &files, NULL) == 0 &&
        sched_setaffinity(forerunner->pid, sizeof forerunner->cores, &forerunner->cores) == 0)
        order(forerunner);
    return forerunner->child;
}

void forerunner_end(struct forerunner *forerunner)
{
    if (forerunner->pid > 0 && kill(forerunner->pid, SIGKILL) == 0)
        waitpid(forerunner->pid, NULL, 0);
    if (forerunner->host_mounts > 0)
        close(forerunner->host_mounts);
    forerunner->pid = forerunner->host_mounts = 0;
}
