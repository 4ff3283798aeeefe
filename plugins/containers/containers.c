/* Runs a Docker engine inside the sandbox, from the first connection to its socket on. The host's
 * part is the ids: the sandbox has no privilege with which to map them. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "helpers/channel.h"
#include "inside.h"
#include "programs.h"
#include "project.h"
#include "registries.h"
#include "sandbox.h"

/* Where tools look for it, and where they mount it from into containers. */
#define SOCKET "/run/docker.sock"

enum { REPORTS_MAX = 8 };

struct containers {
    struct ids ids;
    const char *search_path;
    int user_namespace; /* the sandbox's */
    int channel, lock;
    bool admitted;   /* this helper has had its namespace */
    bool had_engine; /* any helper has */
    unsigned reports;
};

static const char *find_parts(hutch *h, struct strings *programs, struct ids *ids)
{
    const char *why = programs_find(h, programs);
    return why ? why : ids_find(h, ids);
}

/* The kernel mounts a container's sysfs only where one is mounted with none of its files covered.
 * The other file systems that lie on it can still be hidden. */
static void show_whole_sysfs(hutch *h)
{
    hutch_bind(h, "/sys", INSIDE "/sys", 0);
    for (const char *const *path = LIST("/sys/firmware/efi/efivars", "/sys/kernel/debug",
                                        "/sys/kernel/tracing", "/sys/fs/bpf", "/sys/fs/pstore");
         *path; path++)
        if (access(*path, X_OK) == 0)
            hutch_tmpfs(h, hutch_format(h, INSIDE "%s", *path));
}

static int32_t plan(hutch *h)
{
    struct containers *containers = h->data = arena_alloc(hutch_arena(h), sizeof *containers);
    *containers = (struct containers){.channel = -1, .lock = -1};
    struct strings programs = {0};
    if (hutch_option(h, "docker") && hutch_enabled(h, "docker"))
        return hutch_fail(h, "--containers and --docker each give an engine; drop one of them");
    if (hutch_imply(h, "nested", "true", 0) < 0)
        return -ECANCELED;
    const char *why = find_parts(h, &programs, &containers->ids);
    if (why)
        return hutch_fail(h, "--containers: %s", why);
    containers->search_path = hutch_format(h, INSIDE_BIN ":%s", programs_show(h, &programs));
    hutch_bind(h, hutch_format(h, "%s/engine", hutch_fact(h, "data")), INSIDE_HELPER, 0);
    hutch_link(h, INSIDE_PROXY, INSIDE_HELPER);
    hutch_link(h, INSIDE_RUNC, INSIDE_HELPER);
    hutch_bind(h, project_path(h, "stores"), INSIDE_STORES, HUTCH_WRITE | HUTCH_CREATE);
    hutch_share(h, "guard-private", project_path(h, "stores"));
    hutch_bind(h, TUN, NULL, HUTCH_DEVICE);
    show_whole_sysfs(h);
    hutch_setenv(h, "DOCKER_HOST", "unix://" SOCKET, 0);
    hutch_listen(h, SOCKET);
    return registries_plan(h);
}

static int32_t prepare(hutch *h)
{
    struct containers *containers = h->data;
    int lock = project_open(h, &containers->ids);
    if (lock < 0)
        return hutch_fail(h, "--containers: open %s: %s", project_path(h, "lock"), strerror(-lock));
    containers->lock = lock;
    return 0;
}

static int32_t map_ids(hutch *h, int32_t pid)
{
    struct containers *containers = h->data;
    containers->user_namespace =
        open(hutch_format(h, "/proc/%d/ns/user", pid), O_RDONLY | O_CLOEXEC);
    if (containers->user_namespace < 0)
        return hutch_fail(h, "--containers: open the sandbox's namespace: %s", strerror(errno));
    return ids_map(h, &containers->ids, pid);
}

/* The sandbox chooses how often an engine starts, and what its helper says. */
static void warn(hutch *h, const char *text, const char *detail)
{
    struct containers *containers = h->data;
    if (containers->reports < REPORTS_MAX)
        hutch_say(h, HUTCH_WARNING, "--containers: %s%s", text, detail);
    containers->reports += containers->reports < REPORTS_MAX;
}

/* In a child, which may have to wait for a prune, and which enters the sandbox's namespaces. */
static void send_namespace(hutch *h, struct containers *containers, const struct sandbox *sandbox)
{
    containers->admitted = containers->had_engine = true;
    pid_t child = fork();
    if (child > 0)
        return;
    int made = child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
                       project_begin_use(h, containers->lock) == 0
                   ? sandbox_admit_engine(h, sandbox, &containers->ids)
                   : -1;
    channel_send(containers->channel, &(char){TO_ENGINE_NAMESPACE}, 1, &made, made >= 0);
    if (child == 0)
        _exit(0);
}

static int32_t hear_engine(hutch *h, int32_t channel, void *data)
{
    struct containers *containers = data;
    char text[ENGINE_MESSAGE_MAX + 1] = "";
    int given[] = {-1, -1};
    ssize_t size = channel_receive(channel, text, ENGINE_MESSAGE_MAX, given, COUNT(given));
    auto_close int mounts = given[0], network = given[1];
    if (size == -EAGAIN)
        return 0;
    if (size <= 0) {
        hutch_watch_fd(h, channel, NULL, NULL);
        close_fd(&containers->channel);
    } else if (*text == FROM_ENGINE_READY && !containers->admitted) {
        send_namespace(h, containers,
                       &(struct sandbox){containers->user_namespace, mounts, network});
    } else if (*text == FROM_ENGINE_STORE) {
        warn(h, "another run in this project is using its images and volumes, ",
             "so this one has a store of its own");
    } else {
        warn(h, "the engine ended: ", text + 1);
    }
    return 0;
}

static int32_t start_engine(hutch *h, struct containers *containers)
{
    int channel = hutch_start(h, LIST(INSIDE_HELPER, containers->search_path));
    if (channel < 0)
        return channel;
    containers->channel = channel;
    containers->admitted = false;
    int32_t result = fcntl(channel, F_SETFL, O_NONBLOCK) < 0
                         ? -errno
                         : hutch_watch_fd(h, channel, hear_engine, containers);
    if (result < 0)
        close_fd(&containers->channel);
    return result;
}

static int32_t connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    (void)name, (void)upstream;
    struct containers *containers = h->data;
    int32_t result = containers->channel < 0 ? start_engine(h, containers) : 0;
    if (result == 0)
        channel_send(containers->channel, &(char){TO_ENGINE_CLIENT}, 1, &client, 1);
    else
        warn(h, "start the engine: ", strerror(-result));
    return 0;
}

/* After `hutch --containers docker compose up -d`, the last words would be "Started". runc keeps a
 * folder for each container that runs. */
static void note_ended_containers(hutch *h)
{
    auto_close int fd = hutch_open_inside(h, ENGINE_STATE "/runtime-runc/moby");
    auto_closedir DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;
    take_fd(&fd);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += *entry->d_name != '.';
    if (count > 0)
        hutch_say(h, HUTCH_NOTE,
                  "--containers: %zu running container%s ended with the run; containers last only "
                  "as long as hutch's command",
                  count, count == 1 ? "" : "s");
}

static int32_t finish(hutch *h)
{
    struct containers *containers = h->data;
    if (containers->had_engine)
        note_ended_containers(h);
    project_end_use(h, &containers->ids, &containers->lock, containers->had_engine);
    return 0;
}

static int do_nothing(const void *data)
{
    (void)data;
    return 0;
}

static int32_t doctor(hutch *h, const char **finding)
{
    struct ids ids;
    const char *why = find_parts(h, &(struct strings){0}, &ids);
    *finding = "an engine and subordinate ids, for --containers";
    if (!why)
        return ids_act(h, &ids, do_nothing, NULL);
    hutch_say(h, HUTCH_WARNING, "--containers: %s", why);
    return -ENOTSUP;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .map_ids = map_ids, .connection = connection,
             .finish = finish, .command = project_prune, .doctor = doctor)
