/* Uses the calls that came after ABI 1 was frozen, and says what each gave. */
#include <sys/socket.h>
#include <sys/un.h>

#include <helpers/sdk.h>

static int32_t slow_job(hutch *h, void *output)
{
    return hutch_run(h, &(struct hutch_program){.argv = LIST("echo", "worked")}, output, NULL);
}

static int32_t say_output(hutch *h, void *output)
{
    hutch_say(h, HUTCH_NOTE, "%s", text_trim(hutch_arena(h), *(const char **)output));
    return 0;
}

static int32_t start_work(hutch *h, void *unused)
{
    (void)unused;
    return hutch_work(h, slow_job, say_output, arena_alloc(hutch_arena(h), sizeof(char *)));
}

static int32_t plan(hutch *h)
{
    hutch_share(h, "colours", "blue");
    hutch_git_setting(h, "user.name", "O'Neil = x");
    hutch_git_setting(h, "user.email", "o@example.test");
    hutch_listen(h, "/run/relayed");
    hutch_allow_host(h, "taken.example:7000", 0);
    hutch_intercept(h, "*");
    hutch_wrap(h, LIST("env", "WRAPPED=yes"), 0);
    return start_work(h, NULL);
}

static int32_t planned(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    hutch_say(h, HUTCH_NOTE, "number %ju; %s; %s; steered %d %d",
              (uintmax_t)hutch_number(h, "count"), text_join(arena, hutch_facts(h, "colours"), " "),
              text_join(arena, hutch_facts(h, "sockets"), " "),
              hutch_steered(h, hutch_path(h, "link")), hutch_steered(h, hutch_path(h, "~/other")));
    return 0;
}

static int32_t hear_helper(hutch *h, int32_t channel, void *unused)
{
    (void)unused;
    char said[64] = "";
    if (read(channel, said, sizeof said - 1) > 0)
        hutch_say(h, HUTCH_NOTE, "helper on %s", text_trim(hutch_arena(h), said));
    hutch_watch_fd(h, channel, NULL, NULL);
    return close(channel);
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    (void)json;
    if (!text_equal(type, "started"))
        return 0;
    hutch_watch_fd(h, hutch_start(h, LIST("sh", "-c", "uname -n >&0")), hear_helper, NULL);
    return hutch_after(h, 10, start_work, NULL);
}

static int32_t dialled(hutch *h, int32_t server, void *client)
{
    int32_t result = server < 0 ? server : hutch_relay(h, *(int *)client, server);
    close_fd(client);
    return result;
}

static int32_t connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    if (upstream >= 0) {
        int *kept = arena_alloc(hutch_arena(h), sizeof *kept);
        *kept = dup(client);
        hutch_say(h, HUTCH_NOTE, "took %s, and not another: %s", name,
                  strerror(-hutch_dial(h, "chosen.example:7000", dialled, kept)));
        return hutch_dial(h, name, dialled, kept);
    }
    struct sockaddr_un address = {AF_UNIX, "/tmp/host.sock"};
    auto_close int server = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(server, (struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    return hutch_relay(h, client, server);
}

HUTCH_PLUGIN(.plan = plan, .planned = planned, .event = event, .connection = connection)
