#include "service.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "coding.h"
#include "connection.h"
#include "helpers/channel.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "leg.h"

enum {
    CONNECTIONS_MAX = 500, /* two descriptors each fit the usual limit of 1,024 */
    SETTINGS_MAX = 256 * 1024 * 1024,
    STACK_SIZE = 512 * 1024
};

struct question {
    LIST_ENTRY(question) link;
    uint32_t ticket;
    struct buffer answer;
};

struct service {
    int channel;
    struct arena arena;
    struct sites sites;
    struct tls *tls;
    struct keeper keeper;
    atomic_int connections;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t answered;
    struct buffer *values; /* each credential's, as JSON */
    LIST_HEAD(, question) questions;
    uint32_t tickets;
};

struct job {
    struct service *service;
    char name[sizeof((struct notice *)NULL)->host + sizeof ":65535"];
    int fds[2];
};

static void send_notice(const struct service *service, const struct notice *notice,
                        const char *text)
{
    auto_buffer struct buffer message = {0};
    buffer_add(&message, notice, sizeof *notice);
    buffer_add_text(&message, text);
    /* Without the supervisor, a credential would be used and not recorded. */
    if (channel_send(service->channel, message.bytes, message.size, NULL, 0) < 0)
        _exit(1);
}

static void notify(struct keeper *keeper, const struct notice *notice)
{
    send_notice(OWNER_OF(keeper, struct service, keeper), notice, "");
}

static const struct json *values_of(struct keeper *keeper, struct arena *arena, size_t credential)
{
    struct service *service = OWNER_OF(keeper, struct service, keeper);
    pthread_mutex_lock(&service->lock);
    const char *text = arena_strdup(arena, buffer_text(&service->values[credential]));
    pthread_mutex_unlock(&service->lock);
    return dotted_parse(arena, text);
}

/* The supervisor bounds each wait of its own, and the service ends with it. */
static const struct json *ask(struct keeper *keeper, struct arena *arena,
                              const struct notice *notice, const char *text)
{
    struct service *service = OWNER_OF(keeper, struct service, keeper);
    struct notice numbered = *notice;
    pthread_mutex_lock(&service->lock);
    struct question question = {.ticket = numbered.ticket = ++service->tickets};
    LIST_INSERT_HEAD(&service->questions, &question, link);
    pthread_mutex_unlock(&service->lock);
    send_notice(service, &numbered, text);

    pthread_mutex_lock(&service->lock);
    while (!question.answer.bytes)
        pthread_cond_wait(&service->answered, &service->lock);
    LIST_REMOVE(&question, link);
    pthread_mutex_unlock(&service->lock);
    const char *answer = arena_strdup(arena, question.answer.bytes);
    buffer_free(&question.answer);
    return dotted_parse(arena, answer);
}

static void take_values(struct service *service, const struct order *order, const char *text)
{
    pthread_mutex_lock(&service->lock);
    if (order->kind == ORDER_VALUES && order->number < service->sites.count) {
        buffer_free(&service->values[order->number]);
        buffer_add_text(&service->values[order->number], text);
    }
    for (struct question *question = LIST_FIRST(&service->questions); question;
         question = LIST_NEXT(question, link))
        if (order->kind == ORDER_ANSWER && question->ticket == order->number)
            buffer_add_text(&question->answer, text);
    pthread_cond_broadcast(&service->answered);
    pthread_mutex_unlock(&service->lock);
}

static const struct json *receive_settings(struct service *service)
{
    auto_close int file = -1;
    char mark = 0, *text = NULL;
    if (channel_receive(service->channel, &mark, 1, &file, 1) <= 0 ||
        file_read_fd(&service->arena, file, SETTINGS_MAX, &text, NULL) < 0)
        return NULL;
    return dotted_parse(&service->arena, text);
}

static bool set_up(struct service *service)
{
    struct arena *arena = &service->arena;
    const struct json *settings = receive_settings(service);
    if (!settings || sites_add_rules(arena, &service->sites, settings))
        return false;
    JSON_EACH (description, json_get(settings, "credentials"))
        if (sites_add_credential(arena, &service->sites, description))
            return false;
    struct buffer *values = service->values =
        arena_alloc(arena, service->sites.count * sizeof *values);
    JSON_EACH (item, json_get(settings, "values"))
        json_write(values++, item, 0);
    size_t size = 0;
    const char *key = base64_decode(arena, dotted_text(settings, "wrap-key"), &size);
    if (!key || size != WRAP_KEY_SIZE || !dotted_text(settings, "authority"))
        return false;
    memcpy(service->keeper.wrap_key, key, size);
    service->tls = tls_start(dotted_text(settings, "authority"),
                             json_string(json_get(settings, "trust")), connection_choose_protocol);
    return service->tls;
}

static void end_job(struct job *job)
{
    close_fd(&job->fds[0]);
    close_fd(&job->fds[1]);
    job->service->connections--;
    free(job);
}

static void *run_job(void *context)
{
    struct job *job = context;
    struct service *service = job->service;
    connection_run(service->tls, &service->sites, &service->keeper, job->name, job->fds);
    end_job(job);
    return NULL;
}

static void start_job(struct service *service, const char *name, const int fds[static 2],
                      const pthread_attr_t *attributes)
{
    struct job *job = must_realloc(NULL, sizeof *job);
    *job = (struct job){service, .fds = {fds[0], fds[1]}};
    snprintf(job->name, sizeof job->name, "%s", name);
    pthread_t thread;
    if (++service->connections <= CONNECTIONS_MAX &&
        pthread_create(&thread, attributes, run_job, job) == 0)
        return;
    const char *colon = strrchr(name, ':');
    struct notice notice = {.kind = NOTICE_LIMIT,
                            .port = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : HTTPS_PORT,
                            .advice = "too many connections are open"};
    snprintf(notice.host, sizeof notice.host, "%.*s", (int)strcspn(name, ":"), name);
    send_notice(service, &notice, "");
    end_job(job);
}

int32_t service_run(const char *name, int32_t channel)
{
    (void)name;
    struct service service = {.channel = channel,
                              .keeper = {notify, values_of, ask},
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .answered = PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    if (!set_up(&service) || pthread_attr_init(&attributes) != 0)
        _exit(1);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    struct order *order = arena_alloc(&service.arena, MESSAGE_MAX + 1);
    for (;;) {
        int fds[2];
        ssize_t size = channel_receive(channel, order, MESSAGE_MAX, fds, COUNT(fds));
        if (size == -EMSGSIZE) /* which means that descriptors ran out */
            continue;
        if (size < (ssize_t)sizeof *order)
            _exit(size != 0); /* not a return: threads still use `service` */
        ((char *)order)[size] = '\0';
        if (order->kind == ORDER_CONNECTION)
            start_job(&service, (const char *)(order + 1), fds, &attributes);
        else
            take_values(&service, order, (const char *)(order + 1));
    }
}
