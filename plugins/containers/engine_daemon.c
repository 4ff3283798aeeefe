/* dockerd's namespaces, below the sandbox's. rootlesskit would make them, but needs to gain
 * privileges, which nothing inside can. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "engine.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "walk.h"

#define CERTIFICATES "/etc/docker/certs.d"

enum { PASSED_FD = 3 };

/* The words go to the log, whose last line the user gets. */
static _Noreturn void give_up(const char *action)
{
    perror(action);
    _exit(1);
}

static _Noreturn void execute(const char *const *words, int passed)
{
    auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    signal(SIGCHLD, SIG_DFL);
    if (dup2(null, STDIN_FILENO) >= 0 && dup2(passed, PASSED_FD) >= 0 &&
        fcntl(PASSED_FD, F_SETFD, 0) == 0)
        execvp(words[0], (char *const *)words);
    give_up(words[0]);
}

/* As a slave, the tree still gets the covers that the host puts back. Engines drop a name server on
 * loopback, and would then ask a public one. */
static void arrange_mounts(void)
{
    static const char names[] = ENGINE_RUN "/resolv.conf";
    static const char text[] = "nameserver " ENGINE_NAME_SERVER "\n";
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) < 0 ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        give_up("mount /proc");
    if ((errno = -file_replace(names, text, strlen(text), 0644)) ||
        mount(names, "/etc/resolv.conf", NULL, MS_BIND, NULL) < 0)
        give_up("mount /etc/resolv.conf");
}

/* Before version 23, dockerd must save a key there. The registries' certificates stay. */
static void make_etc_docker_writable(void)
{
    int certificates =
        open_tree(AT_FDCWD, CERTIFICATES, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    if (mount("tmpfs", "/etc/docker", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0 &&
        errno != ENOENT)
        give_up("mount /etc/docker");
    if (certificates >= 0 &&
        (mkdir(CERTIFICATES, 0755) < 0 ||
         move_mount(certificates, "", AT_FDCWD, CERTIFICATES, MOVE_MOUNT_F_EMPTY_PATH) < 0))
        give_up("mount " CERTIFICATES);
    close_fd(&certificates);
}

static _Noreturn void run_dockerd(struct arena *arena, const char *store, int listener)
{
    setenv("LISTEN_FDS", "1", 1);
    setenv("LISTEN_PID", arena_printf(arena, "%d", getpid()), 1);
    setenv("XDG_RUNTIME_DIR", ENGINE_RUN, 1);
    /* Containers inherit this, and servers expect more than a shell's usual 1024. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    execute(LIST("dockerd", "--rootless", "--host=fd://", "--log-level=warn", "--data-root", store,
                 "--config-file", INSIDE_SETTINGS, "--exec-root", ENGINE_STATE, "--pidfile",
                 ENGINE_RUN "/docker.pid", "--userland-proxy-path", INSIDE_PROXY,
                 "--host-gateway-ip", ENGINE_ROUTER),
            listener);
}

/* Pid 1 of the engine. When it ends, so does every container. */
static _Noreturn void be_init(struct arena *arena, const char *store, int listener, int network)
{
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    arrange_mounts();
    make_etc_docker_writable();
    /* slirp4netns has said why. */
    if (read(network, &(char){0}, 1) != 1)
        _exit(1);
    pid_t dockerd = fork();
    if (dockerd == 0)
        run_dockerd(arena, store, listener);
    for (pid_t ended = 0; ended >= 0 && ended != dockerd;)
        ended = wait(NULL);
    _exit(0);
}

static void start_network(struct arena *arena, pid_t init, int ready)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execute(LIST("slirp4netns", "--configure", "--mtu=65520", "--ready-fd=3", "--cidr",
                 ENGINE_NETWORK, "--netns-type=path", arena_printf(arena, "/proc/%d/ns/net", init),
                 "tap0"),
            ready);
}

int daemon_start(struct arena *arena, const char *store, int listener)
{
    int ready[2], alive[2];
    walk_remove(AT_FDCWD, ENGINE_RUN);
    if (mkdir(ENGINE_RUN, 0755) < 0 || pipe2(ready, O_CLOEXEC) < 0 || pipe2(alive, O_CLOEXEC) < 0)
        engine_fail(ENGINE_RUN, errno);
    /* `--ipc host` and the like share these, and need rights over them. */
    long spaces = CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
    pid_t init = (pid_t)syscall(SYS_clone, spaces | SIGCHLD, NULL, NULL, NULL, NULL);
    if (init < 0)
        engine_fail("make its namespaces", errno);
    if (init == 0) {
        close(ready[1]);
        be_init(arena, store, listener, ready[0]);
    }
    close(alive[1]);
    start_network(arena, init, ready[1]);
    close(ready[0]);
    close(ready[1]);
    return alive[0];
}
