/* The helper: starts dockerd, and joins each client that the plugin sends to it.
 * Its standard input is the channel. Its one argument is the engine's PATH. */
#include "engine.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "helpers/channel.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"

static const struct sockaddr_un engine_address = {AF_UNIX, INSIDE "/engine.sock"};

static int listen_at(const struct sockaddr_un *address, int type)
{
    unlink(address->sun_path);
    int listener = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    if (bind(listener, (const struct sockaddr *)address, sizeof *address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        engine_fail(address->sun_path, errno);
    return listener;
}

/* Until dockerd is up, clients wait in its socket's queue. */
static void join_client(int client)
{
    int engine = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(engine, (const struct sockaddr *)&engine_address, sizeof engine_address) < 0)
        close_fd(&engine);
    carry_in_child(client, engine);
}

static int start(struct arena *arena, int namespace, int listener)
{
    if (namespace < 0 || setns(namespace, CLONE_NEWUSER) < 0)
        engine_fail("make its user namespace", namespace < 0 ? EPERM : errno);
    close(namespace);
    unsigned number = 0;
    const char *store = store_take(arena, &number);
    if (number > 1)
        channel_send(CHANNEL, &(char){FROM_ENGINE_STORE}, 1, NULL, 0);
    return daemon_start(arena, store, listener);
}

static void open_log(void)
{
    auto_close int log = open(ENGINE_LOG, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    if (dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        engine_fail(ENGINE_LOG, errno);
}

static void report_ready(void)
{
    auto_close int mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    auto_close int network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    int result = channel_send(CHANNEL, &(char){FROM_ENGINE_READY}, 1, (int[]){mounts, network}, 2);
    if (result < 0)
        engine_fail("name its namespaces", -result);
}

int main(int count, char **words)
{
    if (count > 0 && text_equal(path_name(words[0]), path_name(INSIDE_RUNC)))
        return runc_main(words);
    signal(SIGCHLD, SIG_IGN);
    if (count > 0 && text_equal(path_name(words[0]), path_name(INSIDE_PROXY)))
        return proxy_main(words + 1);
    if (count != 2 || setenv("PATH", words[1], 1) < 0 || chdir("/") < 0)
        return 1;
    umask(022);
    report_ready();
    open_log();
    auto_arena struct arena arena = {0};
    int listener = listen_at(&engine_address, SOCK_STREAM);
    int ports = listen_at(&(struct sockaddr_un){AF_UNIX, INSIDE_PORTS}, SOCK_SEQPACKET);
    struct pollfd waits[] = {{CHANNEL, POLLIN}, {ports, POLLIN}, {-1, POLLIN}};
    while (poll(waits, COUNT(waits), -1) >= 0 && !waits[2].revents) {
        char kind = 0;
        int given = -1;
        if (waits[0].revents && channel_receive(CHANNEL, &kind, 1, &given, 1) <= 0)
            return 0;
        if (kind == TO_ENGINE_CLIENT)
            join_client(given);
        if (kind == TO_ENGINE_NAMESPACE)
            waits[2].fd = start(&arena, given, listener);
        if (waits[1].revents)
            proxy_give_socket(ports);
    }
    engine_fail(ENGINE_LOG, 0);
}
