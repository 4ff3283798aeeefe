#include "supervisor/requests.h"

#include <poll.h>
#include <string.h>
#include <sys/mman.h>

#include "base/process.h"
#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "jail/live.h"
#include "supervisor/summary.h"

enum { ASK_AGAIN_MS = 5 };

static const char *wish_of(const struct client *client)
{
    return text_after(client->request, "allow ");
}

static void conclude(const struct requests *requests, struct client *client, const char *why)
{
    if (!why)
        summary_add(requests->network->summary, "the user allowed %s", wish_of(client));
    buffer_printf(&client->reply, "{\"error\":%s}", quoted(&client->arena, why));
    control_reply(client);
}

static void end_grant(struct requests *requests, bool given)
{
    struct client *client = STAILQ_FIRST(&requests->waiting);
    STAILQ_REMOVE_HEAD(&requests->waiting, link);
    loop_close(requests->control.loop, &requests->visit);
    grant_end(requests->job->keeper, requests->network->events, &requests->grant, given);
    requests->grant = (struct grant){0};
    char *why = "";
    lseek(requests->words, 0, SEEK_SET);
    file_read_fd(&client->arena, requests->words, OUTLET_MAX, &why, NULL);
    close_fd(&requests->words);
    conclude(requests, client, given ? NULL : *why ? why : "that was cut short");
}

/* The search for masked files may be long, so the loop goes on. */
static int send_visitor(struct requests *requests)
{
    requests->visit.fd = live_bind_start(requests->job->jail, requests->network->plan,
                                         requests->grant.map, requests->words, &requests->visitor);
    if (requests->visit.fd < 0)
        return FAILED;
    int result = loop_watch(requests->control.loop, &requests->visit, EPOLLIN);
    return result < 0 ? fail_with(-result, "join the sandbox") : 0;
}

static void advance(struct requests *requests)
{
    requests->messages->client = &requests->words;
    int result = grant_prepare(requests->job->keeper, &requests->grant);
    if (result == 0 && requests->grant.map)
        result = send_visitor(requests);
    requests->messages->client = NULL;
    if (result == -EINPROGRESS)
        loop_after(requests->control.loop, &requests->again, ASK_AGAIN_MS);
    else if (result < 0 || !requests->grant.map)
        end_grant(requests, result == 0);
}

static void take_up_next(struct requests *requests)
{
    struct arena *arena = requests->network->plan->arena;
    while (!requests->grant.option && !STAILQ_EMPTY(&requests->waiting)) {
        char *value = arena_strdup(arena, wish_of(STAILQ_FIRST(&requests->waiting)) + 2);
        const char *option = strsep(&value, "=");
        requests->grant = (struct grant){option, value};
        requests->words = memfd_create("words", MFD_CLOEXEC);
        advance(requests);
    }
}

static void ask_again(struct timer *timer)
{
    advance(OWNER(timer, struct requests, again));
    take_up_next(OWNER(timer, struct requests, again));
}

static void visitor_spoke(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct requests *requests = OWNER(watcher, struct requests, visit);
    int result = live_bind_hear(requests->network->plan, watcher->fd);
    if (result == -EINPROGRESS)
        return;
    /* A user who has interrupted `hutch allow` no longer wants it. */
    bool wanted = poll(&(struct pollfd){STAILQ_FIRST(&requests->waiting)->fd}, 1, 0) == 0;
    result = result == 0 && wanted ? live_bind_show(watcher->fd) : FAILED;
    if (result < 0 && result != FAILED)
        requests->messages->loader->failed |=
            fail("%s was mapped only in part, so the sandbox ends", requests->grant.value) < 0;
    end_grant(requests, result != FAILED);
    take_up_next(requests);
}

static void describe_run(const struct network *network, struct client *client)
{
    const struct plan *plan = network->plan;
    buffer_printf(&client->reply,
                  "{\"run\":\"%s\",\"pid\":%d,\"project\":%s,\"command\":%s,\"refused\":[",
                  plan->places->run, getpid(), quoted(&client->arena, plan->places->project),
                  quoted_list(&client->arena, plan->command));
    refusals_write_json(&client->reply, &network->refusals);
    buffer_add_text(&client->reply, "]}");
    control_reply(client);
}

/* A wish is "--OPTION=VALUE", or a host. */
static void answer(struct control *control, struct client *client)
{
    struct requests *requests = OWNER(control, struct requests, control);
    const char *wish = wish_of(client), *private = text_after(wish, "--allow-private-host=");
    if (!wish) {
        describe_run(requests->network, client);
    } else if (!requests->job->started) {
        conclude(requests, client, "it is still starting");
    } else if (requests->job->status >= 0 || control->listener.fd < 0) {
        conclude(requests, client, "it has ended");
    } else if (private || !text_after(wish, "--") || !strchr(wish, '=')) {
        conclude(requests, client,
                 network_grant(requests->network, private ? private : wish,
                               private ? HUTCH_PRIVATE : 0, "user", true));
    } else {
        STAILQ_INSERT_TAIL(&requests->waiting, client, link);
        take_up_next(requests);
    }
}

void requests_open(struct requests *requests)
{
    struct loader *loader = requests->messages->loader;
    STAILQ_INIT(&requests->waiting);
    requests->visit = (struct watcher){-1, visitor_spoke};
    requests->again.expired = ask_again;
    requests->control = (struct control){loader->loop, loader->plan->places, answer};
    if (control_open(&requests->control) < 0 && loader_shows(loader, HUTCH_NOTE))
        report(errno, "`hutch allow` cannot reach this run: make a socket in %s",
               loader->plan->places->runs);
}

void requests_close(struct requests *requests)
{
    if (!requests->control.loop)
        return;
    control_close(&requests->control);
    loop_cancel(requests->control.loop, &requests->again);
    if (requests->visit.fd >= 0)
        process_end_child(requests->visitor);
    if (requests->grant.option)
        end_grant(requests, false);
    for (struct client *client; (client = STAILQ_FIRST(&requests->waiting));) {
        STAILQ_REMOVE_HEAD(&requests->waiting, link);
        conclude(requests, client, "it has ended");
    }
}
