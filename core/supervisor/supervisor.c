#include "supervisor/supervisor.h"

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "jail/landlock.h"
#include "jail/message.h"
#include "loader/plugins.h"
#include "plan/print.h"
#include "supervisor/control.h"

/* How long bytes that the command sent just before its end may take to get out. */
enum { LINGER_MS = 2000, EXIT_TIMEOUT = 124 };

static int make_folders(const struct plan *plan)
{
    for (size_t i = 0; i < plan->to_create.count; i++) {
        int result = folder_make(plan->to_create.items[i]);
        if (result < 0)
            return fail_with(-result, "make %s", plan->to_create.items[i]);
    }
    return 0;
}

static int start_command(struct supervisor *supervisor, int master)
{
    struct launch *launch = supervisor->launch;
    struct streams *streams = &supervisor->streams;
    if ((master >= 0 &&
         terminal_attach(&streams->terminal, &supervisor->loop, master, streams->shown_on) < 0) ||
        cgroup_enter(supervisor) < 0 || network_start(supervisor) < 0)
        return FAILED;

    launch->phase = PHASE_RUN;
    supervisor->started = true;
    if (events_wanted(supervisor)) {
        auto_buffer struct buffer plan = {0};
        plan_write_json(&plan, &launch->plan);
        events_emit(supervisor, "started", "\"run\":\"%s\",\"pid\":%d,\"plan\":%s",
                    launch->places.run, getpid(), plan.bytes);
    }
    if (launch->failed)
        return FAILED;
    supervisor->watch = (struct watch){&launch->plan, &supervisor->jail, &supervisor->loop,
                                       &launch->failed, events_appeared};
    watch_start(&supervisor->watch);
    job_start_timeout(supervisor);
    message_send(supervisor->jail.control, MESSAGE_START, terminal_take(&streams->terminal), NULL,
                 0);
    return 0;
}

static int hear_init(struct supervisor *supervisor)
{
    int fds[CHANNEL_FDS_MAX];
    struct message message = message_receive(supervisor->jail.control, fds, COUNT(fds));
    switch (message.type) {
    case MESSAGE_NAMESPACES:
        supervisor->jail.user_namespace = fds[0];
        supervisor->jail.mount_namespace = fds[1];
        control_open(supervisor);
        return network_open(supervisor, fds[2], fds[3]);
    case MESSAGE_SOCKET:
        return events_serve_socket(supervisor, supervisor->launch->plan.mounts[message.value],
                                   fds[0]);
    case MESSAGE_READY:
        supervisor->jail.root = fds[0];
        supervisor->jail.parents = fds[1];
        return start_command(supervisor, fds[2]);
    case MESSAGE_STOPPED:
        job_command_stopped(supervisor, message.value);
        return 0;
    case MESSAGE_EXITED:
        supervisor->status = message.value;
        return 0;
    default:
        return fail("the sandbox's init was killed, and all inside with it");
    }
}

static void init_spoke(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct supervisor *supervisor = OWNER(watcher, struct supervisor, init);
    supervisor->launch->failed |= hear_init(supervisor) < 0;
}

static int start(struct supervisor *supervisor)
{
    struct launch *launch = supervisor->launch;
    struct inheritance inheritance = {0};
    if (landlock_check(&launch->plan) < 0 || loop_open(&supervisor->loop) < 0 ||
        events_open(supervisor) < 0 ||
        streams_open(&supervisor->streams, &supervisor->loop, launch->plan.terminal_filter,
                     &inheritance) < 0)
        return FAILED;
    /* Until the signals are blocked, Ctrl-C still ends a plugin that waits for a password. */
    if (plugins_prepare(launch) < 0 || make_folders(&launch->plan) < 0 ||
        job_open(supervisor, &inheritance) < 0 ||
        jail_start(&supervisor->jail, &launch->plan, &inheritance, &launch->forerunner) < 0)
        return FAILED;
    streams_hand_over(&supervisor->streams, &inheritance);
    supervisor->init = (struct watcher){supervisor->jail.control, init_spoke};
    int result = loop_watch(&supervisor->loop, &supervisor->init, EPOLLIN);
    return result < 0 ? fail_with(-result, "listen to init") : 0;
}

static void linger(struct supervisor *supervisor)
{
    int64_t deadline = now() + LINGER_MS;
    loop_turn(&supervisor->loop, 0);
    while (connections_sending(&supervisor->gateway) && now() < deadline)
        loop_turn(&supervisor->loop, (int)(deadline - now()));
}

static void end(struct supervisor *supervisor)
{
    struct launch *launch = supervisor->launch;
    loop_watch(&supervisor->loop, &supervisor->init, 0);
    loop_cancel(&supervisor->loop, &supervisor->timeout);
    control_close(supervisor);
    if (supervisor->status < 0)
        jail_end(&supervisor->jail);
    watch_stop(&supervisor->watch);
    launch->failed |= streams_close(&supervisor->streams) < 0;
    if (supervisor->started) {
        linger(supervisor);
        connections_report(&supervisor->gateway);
        watch_look_last(&supervisor->watch);
    }
    plugins_finish(launch);
    jail_end(&supervisor->jail);
    jail_release(&supervisor->jail, &launch->plan);
    cgroup_remove(supervisor);
    if (launch_shows(launch, HUTCH_NOTE))
        refusals_report(&supervisor->refusals);
}

int supervise(struct launch *launch)
{
    struct supervisor *supervisor = arena_alloc(&launch->arena, sizeof *supervisor);
    *supervisor =
        (struct supervisor){launch,           .jail = NO_JAIL, .streams = {{-1, -1}, .unread = -1},
                            .control.fd = -1, .status = -1,    .status_fd = -1};
    launch->supervisor = supervisor;
    launch->failed |= start(supervisor) < 0;
    while (supervisor->status < 0 && !launch->failed)
        loop_turn(&supervisor->loop, -1);
    end(supervisor);

    int status = supervisor->timed_out ? EXIT_TIMEOUT : supervisor->status;
    if (supervisor->started)
        events_emit(supervisor, "exited", "\"status\":%d", launch->failed ? EXIT_HUTCH : status);
    return launch->failed ? EXIT_HUTCH : status;
}
