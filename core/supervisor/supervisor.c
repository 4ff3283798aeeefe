#include "supervisor/supervisor.h"

#include <signal.h>

#include "base/work.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "jail/landlock.h"
#include "jail/message.h"
#include "plan/print.h"
#include "supervisor/cgroup.h"
#include "supervisor/summary.h"

/* How long bytes that the command sent just before its end may take to get out. */
enum { LINGER_MS = 2000 };
enum { READER_PATIENCE_SECONDS = 2, EXIT_TIMEOUT = 124 };

static int make_folders(const struct plan *plan)
{
    for (size_t i = 0; i < plan->to_create.count; i++) {
        int result = folder_make(plan->to_create.items[i]);
        if (result < 0)
            return fail_with(-result, "make %s", plan->to_create.items[i]);
    }
    return 0;
}

static void paste_pressed(void *events)
{
    events_emit(events, "paste", "\"key\":\"Ctrl-V\"");
}

static int start_command(struct supervisor *supervisor, int master)
{
    struct loader *loader = supervisor->loader;
    struct streams *streams = &supervisor->streams;
    if ((master >= 0 &&
         terminal_attach(&streams->terminal, loader->loop, master, streams->shown_on) < 0) ||
        network_start(&supervisor->network) < 0)
        return FAILED;

    const char *const *wishes = plan_topic(loader->plan, "terminal");
    if (list_has(wishes, "copy"))
        streams->terminal.filter.copied = &streams->terminal.copied;
    if (list_has(wishes, "paste"))
        streams->terminal.paste_pressed =
            (struct terminal_hook){paste_pressed, &supervisor->events};
    supervisor->network.summary = summary_write(loader->plan, supervisor->jail->root);

    loader->phase = PHASE_RUN;
    supervisor->job.started = true;
    if (events_wanted(&supervisor->events)) {
        events_emit(&supervisor->events, "started", "\"run\":\"%s\",\"pid\":%d,\"plan\":%s",
                    loader->plan->places->run, getpid(), plan_json(loader->plan));
        if (supervisor->events.status.fd >= 0)
            outlet_flush(&supervisor->events.status, READER_PATIENCE_SECONDS);
    }
    if (loader->failed)
        return FAILED;
    messages_start(&supervisor->messages);
    keeper_arm(&supervisor->keeper);
    job_start(&supervisor->job);
    return 0;
}

static int hear_init(struct supervisor *supervisor)
{
    struct loader *loader = supervisor->loader;
    struct jail *jail = supervisor->jail;
    int fds[CHANNEL_FDS_MAX];
    struct message message = message_receive(jail->control, fds, COUNT(fds));
    switch (message.type) {
    case MESSAGE_NAMESPACES:
        jail->user_namespace = fds[0];
        jail->mount_namespace = fds[1];
        requests_open(&supervisor->requests);
        return network_open(&supervisor->network, fds[2], fds[3]);
    case MESSAGE_SOCKET:
        return events_serve_socket(&supervisor->events, loader->plan->mounts[message.value],
                                   fds[0]);
    case MESSAGE_READY:
        jail->root = fds[0];
        jail->parents = fds[1];
        return start_command(supervisor, fds[2]);
    case MESSAGE_STOPPED:
        supervisor->stopped_by = message.value;
        return 0;
    case MESSAGE_EXITED:
        supervisor->job.status = message.value;
        return 0;
    default:
        keeper_stop(&supervisor->keeper);
        return loader->failed ? FAILED
                              : fail("the sandbox's init was killed, and all inside with it");
    }
}

static void init_spoke(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct supervisor *supervisor = OWNER(watcher, struct supervisor, init);
    supervisor->loader->failed |= hear_init(supervisor) < 0;
}

static int start(struct supervisor *supervisor)
{
    struct loader *loader = supervisor->loader;
    struct jail *jail = supervisor->jail;
    struct inheritance inheritance = {0};
    struct plugin *mapper = loader->mapper;
    if (jail_check(jail) < 0 || landlock_check(loader->plan) < 0 ||
        events_open(&supervisor->events) < 0 ||
        streams_open(&supervisor->streams, loader->plan->terminal_filter, &inheritance) < 0)
        return FAILED;
    /* Until the signals are blocked, Ctrl-C still ends a plugin that waits for a password. */
    if (plugins_prepare(loader) < 0 ||
        (mapper && plugin_returned(mapper, "map_ids",
                                   mapper->hooks.map_ids(&mapper->handle, jail->init)) < 0) ||
        make_folders(loader->plan) < 0 || job_open(&supervisor->job) < 0 ||
        cgroup_enter(loader, jail->init, &supervisor->cgroup) < 0 ||
        jail_order(jail, loader->plan, &inheritance) < 0 ||
        streams_hand_over(&supervisor->streams, &inheritance) < 0)
        return FAILED;
    supervisor->init = (struct watcher){jail->control, init_spoke};
    int result = loop_watch(loader->loop, &supervisor->init, EPOLLIN);
    return result < 0 ? fail_with(-result, "listen to init") : 0;
}

/* hutch follows its command into a stop, but not in the middle of a grant, when a plugin may hold a
 * lock that other runs need. */
static void follow_stop(struct supervisor *supervisor)
{
    if (!supervisor->stopped_by || supervisor->requests.grant.option)
        return;
    job_command_stopped(&supervisor->job, supervisor->stopped_by);
    supervisor->stopped_by = 0;
}

static void linger(struct supervisor *supervisor)
{
    int64_t deadline = now() + LINGER_MS;
    loop_turn(supervisor->loader->loop, 0);
    while (connections_sending(&supervisor->network.gateway) && now() < deadline)
        loop_turn(supervisor->loader->loop, (int)(deadline - now()));
}

static void end(struct supervisor *supervisor)
{
    struct loader *loader = supervisor->loader;
    loop_watch(loader->loop, &supervisor->init, 0);
    loop_cancel(loader->loop, &supervisor->job.timeout);
    requests_close(&supervisor->requests);
    /* The keeper knows init by its id, so it goes before that is free. */
    if (supervisor->job.status < 0 && supervisor->jail->init > 0)
        kill(supervisor->jail->init, SIGKILL);
    keeper_stop(&supervisor->keeper);
    if (supervisor->job.status < 0 || !supervisor->job.started)
        jail_end(supervisor->jail);
    loader->failed |= streams_close(&supervisor->streams) < 0;
    /* Where somebody reads, the last words go straight out, and in order with any question. */
    if (supervisor->job.started &&
        outlet_flush(&supervisor->messages.outlet, READER_PATIENCE_SECONDS))
        report_divert(NULL, NULL);
    if (supervisor->job.started) {
        linger(supervisor);
        connections_report(&supervisor->network.gateway);
        keeper_look_last(&supervisor->keeper);
    }
    work_finish(loader->loop);
    plugins_finish(loader);
    close_fd(&supervisor->network.summary);
    jail_release(supervisor->jail);
    jail_end(supervisor->jail);
    if (supervisor->cgroup)
        rmdir(supervisor->cgroup);
    if (loader_shows(loader, HUTCH_NOTE))
        refusals_report(&supervisor->network.refusals, loader->plan);
}

/* A caller that set a time limit, or tells hutch to end, must not be kept waiting by a reader that
 * is stuck. */
static void say_last_words(struct supervisor *supervisor, int status)
{
    struct outlet *events = &supervisor->events.status;
    messages_add_last(&supervisor->messages);
    if (supervisor->messages.outlet.dropped)
        say("%zu messages were dropped, since nobody read them",
            supervisor->messages.outlet.dropped);
    if (events->dropped)
        events_emit(&supervisor->events, "dropped", "\"count\":%zu", events->dropped);
    events_emit(&supervisor->events, "exited", "\"status\":%d", status);
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    int seconds = supervisor->job.seconds || supervisor->job.interrupted ? READER_PATIENCE_SECONDS
                                                                         : INT32_MAX;
    struct outlet *const outlets[] = {events, &supervisor->messages.outlet};
    for (size_t i = 0; i < COUNT(outlets); i++)
        for (int waited = 0; outlets[i]->fd >= 0 && waited < seconds; waited++)
            if (outlet_flush(outlets[i], 1) || !outlets[i]->writing ||
                sigtimedwait(&ending, NULL, &(struct timespec){0}) > 0)
                break;
}

int supervise(struct loader *loader, struct jail *jail)
{
    struct plan *plan = loader->plan;
    struct supervisor *self = loader->supervisor = arena_alloc(plan->arena, sizeof *self);
    const struct limit *timeout = &plan->limits[LIMIT_TIMEOUT];
    *self = (struct supervisor){
        loader,
        jail,
        .events = {loader, {-1}},
        .network = {plan, jail, &self->events, .summary = -1},
        .streams = NO_STREAMS,
        .keeper = {loader, jail},
        .job = {loader->loop, jail, &self->streams.terminal, &self->keeper,
                timeout->by ? timeout->value : 0, .status = -1},
        .requests = {&self->network, &self->job, &self->messages},
        .messages = {loader, &self->streams.terminal, {STDERR_FILENO}},
    };
    loader->failed |= start(self) < 0;
    while (self->job.status < 0 && !loader->failed) {
        follow_stop(self);
        loop_turn(loader->loop, -1);
    }
    end(self);

    int status = self->job.timed_out ? EXIT_TIMEOUT : self->job.status;
    if (self->job.started)
        say_last_words(self, loader->failed ? EXIT_HUTCH : status);
    if (!loader->failed && !self->job.timed_out)
        job_pass_on_interrupt(&self->job);
    return loader->failed ? EXIT_HUTCH : status;
}
