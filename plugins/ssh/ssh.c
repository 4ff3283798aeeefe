/* Gives ssh inside the user's configuration, some hosts, and the user's agent behind a filter. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "files.h"
#include "helpers/channel.h"
#include "helpers/ssh_config.h"
#include "hosts.h"
#include "service.h"

struct agent {
    const char *socket;
    int channel; /* to the service; -1 until the first client */
    bool warned;
};

static int agent_connect(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path));
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    return take_fd(&fd);
}

static int32_t no_agent(hutch *h, const char *reason)
{
    if (hutch_enabled(h, "ssh-keys"))
        return 0;
    return hutch_missing(h, "ssh",
                         "no ssh agent: %s; start one and run ssh-add, or use --ssh-keys, which "
                         "shows the private keys",
                         reason);
}

static void share_agent(hutch *h, const char *socket)
{
    struct agent *agent = h->data = arena_alloc(hutch_arena(h), sizeof *agent);
    *agent = (struct agent){.socket = socket, .channel = -1};
    const char *target = hutch_runtime_target(h, "ssh-agent");
    hutch_listen(h, target);
    hutch_share(h, "ssh-agent", socket);
    hutch_setenv(h, "SSH_AUTH_SOCK", target, HUTCH_FORCE);
}

static int32_t plan(hutch *h)
{
    bool keys = hutch_enabled(h, "ssh-keys"), agent = hutch_enabled(h, "ssh");
    if (!hutch_which(h, "ssh"))
        return hutch_missing(h, agent ? "ssh" : "ssh-keys", "no ssh on PATH; install OpenSSH");
    struct ssh_files files = {0};
    ssh_files_find(h, &files);
    struct routes routes = {.unconfigured = files.unconfigured};
    int32_t result = routes_find(h, &routes);
    if (result < 0)
        return result;

    const char *socket = agent ? routes_agent(h, &routes) : NULL;
    if (socket && socket_find(LIST(socket)))
        share_agent(h, socket);
    else if (!keys)
        return no_agent(h, socket ? hutch_format(h, "%s is not a socket", socket)
                                  : "SSH_AUTH_SOCK is not set");

    if (keys && files.keys.count == 0 &&
        (result = hutch_missing(h, "ssh-keys", "no private key in %s or in an IdentityFile",
                                files.folder)) < 0)
        return result;
    ssh_files_show(h, &files, keys);
    hutch_mend_ssh_includes(h);
    return routes_allow(h, &routes);
}

/* An agent that was killed leaves its socket behind. Connecting can start one, so plan may not. */
static int32_t prepare(hutch *h)
{
    const struct agent *agent = h->data;
    auto_close int fd = agent ? agent_connect(agent->socket) : -1;
    if (!agent || fd >= 0)
        return 0;
    return no_agent(h, hutch_format(h, "%s: %s", agent->socket, strerror(-fd)));
}

/* A filter that is stuck must cost clients, and not hold up the supervisor. */
static int start_filter(hutch *h)
{
    auto_close int channel = hutch_service(h, "agent", NULL);
    if (channel >= 0 && fcntl(channel, F_SETFL, O_NONBLOCK) < 0)
        return -errno;
    return take_fd(&channel);
}

/* Each client gets a connection of its own, because the agent ties a session binding to that. */
static int32_t connection(hutch *h, __attribute__((unused)) const char *name, int32_t client,
                          __attribute__((unused)) int32_t upstream)
{
    struct agent *agent = h->data;
    if (agent->channel >= 0 && poll(&(struct pollfd){.fd = agent->channel}, 1, 0) > 0) {
        hutch_say(h, HUTCH_WARNING, "--ssh: the agent's filter ended, and starts again");
        close_fd(&agent->channel);
    }
    if (agent->channel < 0)
        agent->channel = start_filter(h);
    if (agent->channel < 0)
        return hutch_fail(h, "--ssh: start the agent's filter: %s", strerror(-agent->channel));
    auto_close int fd = agent_connect(agent->socket);
    int result = fd < 0 ? fd : channel_send(agent->channel, "", 1, (int[]){client, fd}, 2);
    if (result < 0 && !agent->warned)
        hutch_say(h, HUTCH_WARNING, "--ssh: cannot reach the agent at %s: %s", agent->socket,
                  strerror(-result));
    agent->warned |= result < 0;
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .connection = connection, .serve = agent_serve)
