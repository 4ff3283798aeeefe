#include "jail/forerunner.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "helpers/cleanup.h"

/* It shares the supervisor's memory and descriptors, so it makes nothing but system calls. */
__attribute__((no_sanitize("address"))) static int run(void *argument)
{
    struct forerunner *forerunner = argument;
    int flags = O_RDONLY | O_CLOEXEC;
    if (syscall(SYS_unshare, CLONE_NEWNET) < 0)
        return 1;
    forerunner->user = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/ns/user", flags);
    forerunner->network = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/ns/net", flags);
    return 0;
}

void forerunner_start(struct forerunner *forerunner)
{
    forerunner->user = forerunner->network = -1;
    forerunner->pid = clone(run, forerunner->stack + sizeof forerunner->stack,
                            CLONE_VM | CLONE_FILES | CLONE_NEWUSER | SIGCHLD, forerunner);
}

bool forerunner_finish(struct forerunner *forerunner)
{
    if (!forerunner || forerunner->pid <= 0)
        return false;
    waitpid(forerunner->pid, NULL, 0);
    forerunner->pid = 0;
    if (forerunner->user >= 0 && forerunner->network >= 0)
        return true;
    close_fd(&forerunner->user);
    close_fd(&forerunner->network);
    return false;
}
