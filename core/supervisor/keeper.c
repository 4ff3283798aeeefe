/* It sends three kinds of message, and never waits to: a line for stderr; a NUL, and then a byte
 * for each pattern that says whether it has changed; and a NUL alone, for its failure. */
#include "supervisor/keeper.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "jail/watch.h"

/* Closing an inotify descriptor takes milliseconds, so a command that ends at once gets none. */
enum { ARMING_MS = 20, RETRY_MS = 100, LINE_MAX_SIZE = 16384 };

static void send_line(void *channel, const char *line, bool vital)
{
    (void)vital;
    send(*(int *)channel, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static _Noreturn void keep(const struct keeper *keeper, int channel, pid_t parent)
{
    const struct jail *jail = keeper->jail;
    struct plan *plan = keeper->loader->plan;
    report_divert(send_line, &channel);
    int kept[] = {channel, jail->user_namespace, jail->mount_namespace, jail->root, jail->parents};
    process_keep_only(kept, COUNT(kept));
    close_range(STDIN_FILENO, STDERR_FILENO, 0);

    char *news = arena_alloc(plan->arena, plan->pattern_count + 1);
    struct loop loop = {0};
    struct watch watch = {plan, jail, &loop, news + 1};
    watch.failed = prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || loop_open(&loop) < 0;
    if (getppid() != parent)
        _exit(0);
    if (!watch.failed)
        watch_start(&watch);
    while (!watch.failed) {
        if (watch.has_news && send(channel, news, plan->pattern_count + 1, MSG_DONTWAIT) > 0) {
            memset(news, 0, plan->pattern_count + 1);
            watch.has_news = false;
        }
        loop_turn(&loop, watch.has_news ? RETRY_MS : -1);
    }
    /* A cover that cannot be put back ends the sandbox, even while the supervisor is stopped. */
    send(channel, "", 1, MSG_DONTWAIT);
    kill(jail->init, SIGKILL);
    _exit(EXIT_HUTCH);
}

static void tell_plugin(const struct pattern *pattern)
{
    struct plugin *plugin = pattern->requester.plugin;
    if (plugin->hooks.appeared)
        plugin_returned(plugin, "appeared",
                        plugin->hooks.appeared(&plugin->handle, pattern->watched));
}

/* Returns the size of the message, as recv does. */
static ssize_t hear(struct keeper *keeper)
{
    const struct plan *plan = keeper->loader->plan;
    size_t room = plan->pattern_count + LINE_MAX_SIZE;
    auto_free char *message = must_realloc(NULL, room + 1);
    ssize_t size = recv(keeper->channel.fd, message, room, MSG_DONTWAIT);
    message[size > 0 ? size : 0] = '\0';
    if (*message)
        report_text(message + strlen("hutch: "), true);
    for (ssize_t i = 1; !*message && i < size; i++)
        if (message[i])
            tell_plugin(plan->patterns[i - 1]);
    keeper->loader->failed |= size == 1;
    return size;
}

static void spoke(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct keeper *keeper = OWNER(watcher, struct keeper, channel);
    if (hear(keeper) == 0 && !keeper->loader->failed) {
        say("the process that keeps files covered was killed, so the sandbox ends");
        keeper->loader->failed = true;
    }
}

void keeper_start(struct keeper *keeper)
{
    struct loader *loader = keeper->loader;
    if (keeper->arming.deadline)
        keeper_stop(keeper);
    if (keeper->pid || !loader->plan->pattern_count)
        return;
    int pair[2] = {-1, -1};
    pid_t parent = getpid();
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0 ? -1 : fork();
    /* Both take it out of the job, which may be about to be stopped. */
    if (child >= 0)
        setpgid(child, child);
    if (child == 0)
        keep(keeper, pair[1], parent);
    close_fd(&pair[1]);
    keeper->pid = child > 0 ? child : 0;
    keeper->channel = (struct watcher){pair[0], spoke};
    if (child < 0 || loop_watch(loader->loop, &keeper->channel, EPOLLIN) < 0)
        loader->failed |= fail_with(errno, "start the process that keeps files covered") < 0;
}

static void arm(struct timer *timer)
{
    keeper_stop(OWNER(timer, struct keeper, arming));
    keeper_start(OWNER(timer, struct keeper, arming));
}

void keeper_arm(struct keeper *keeper)
{
    keeper->arming.expired = arm;
    if (!keeper->arming.deadline)
        loop_after(keeper->loader->loop, &keeper->arming, ARMING_MS);
}

void keeper_stop(struct keeper *keeper)
{
    loop_cancel(keeper->loader->loop, &keeper->arming);
    if (!keeper->pid)
        return;
    process_end_child(keeper->pid);
    while (hear(keeper) > 0)
        ;
    loop_close(keeper->loader->loop, &keeper->channel);
    keeper->pid = 0;
}

void keeper_look_last(const struct keeper *keeper)
{
    const struct plan *plan = keeper->loader->plan;
    for (size_t i = 0; i < plan->pattern_count; i++) {
        const struct pattern *pattern = plan->patterns[i];
        /* A watched folder's own name says all that its contents would. */
        if (pattern->watched && !text_ends(pattern->glob, "/*") &&
            lstat(pattern->watched, &(struct stat){0}) == 0)
            tell_plugin(pattern);
    }
}
