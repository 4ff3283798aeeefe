#include "service.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "filter.h"
#include "helpers/arena.h"
#include "helpers/channel.h"
#include "helpers/cleanup.h"

enum { LENGTH_SIZE = 4, AGENT_FAILURE = 5, STACK_SIZE = 256 * 1024 };

struct session {
    int client, agent;
    atomic_uint *count;
};

static bool receive_all(int fd, uint8_t *bytes, size_t size)
{
    for (ssize_t done = 0; size > 0; bytes += done, size -= done)
        if ((done = TEMP_FAILURE_RETRY(recv(fd, bytes, size, 0))) <= 0)
            return false;
    return true;
}

static bool send_all(int fd, const uint8_t *bytes, size_t size)
{
    for (ssize_t done = 0; size > 0; bytes += done, size -= done)
        if ((done = TEMP_FAILURE_RETRY(send(fd, bytes, size, MSG_NOSIGNAL))) <= 0)
            return false;
    return true;
}

/* Reads a length and that many bytes. Returns the size of both, or 0. */
static size_t receive_message(int fd, uint8_t *message)
{
    uint32_t length = 0;
    if (!receive_all(fd, message, LENGTH_SIZE) ||
        !cursor_number(&(struct cursor){message, LENGTH_SIZE}, LENGTH_SIZE, &length) ||
        length == 0 || length > AGENT_MESSAGE_MAX ||
        !receive_all(fd, message + LENGTH_SIZE, length))
        return 0;
    return LENGTH_SIZE + length;
}

static bool answer(int client, int agent, uint8_t *message, size_t size)
{
    static const uint8_t failure[] = {0, 0, 0, 1, AGENT_FAILURE};
    if (!agent_request_allowed((struct cursor){message + LENGTH_SIZE, size - LENGTH_SIZE}))
        return send_all(client, failure, sizeof failure);
    if (!send_all(agent, message, size))
        return false;
    size = receive_message(agent, message);
    return size > 0 && send_all(client, message, size);
}

void agent_relay(int client, int agent)
{
    auto_free uint8_t *message = must_realloc(NULL, LENGTH_SIZE + AGENT_MESSAGE_MAX);
    for (size_t size = 0; (size = receive_message(client, message)) > 0;)
        if (!answer(client, agent, message, size))
            return;
}

static void end_session(struct session *session)
{
    atomic_fetch_sub(session->count, 1);
    close_fd(&session->client);
    close_fd(&session->agent);
    free(session);
}

static void *run_session(void *data)
{
    struct session *session = data;
    if (fcntl(session->client, F_SETFL, 0) == 0 && fcntl(session->agent, F_SETFL, 0) == 0)
        agent_relay(session->client, session->agent);
    end_session(session);
    return NULL;
}

/* A thread a client, since an agent may wait minutes for a touch or a confirmation. */
int32_t agent_serve(__attribute__((unused)) const char *name, int32_t channel)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    /* Never freed: threads may outlast this function. */
    atomic_uint *count = must_realloc(NULL, sizeof *count);
    atomic_init(count, 0);

    char byte = 0;
    int fds[2];
    ssize_t received = 0;
    while ((received = channel_receive(channel, &byte, 1, fds, COUNT(fds))) > 0) {
        struct session *session = must_realloc(NULL, sizeof *session);
        *session = (struct session){fds[0], fds[1], count};
        pthread_t thread;
        if (atomic_fetch_add(count, 1) >= AGENT_CLIENTS_MAX ||
            pthread_create(&thread, &attributes, run_session, session) != 0)
            end_session(session);
    }
    return received < 0;
}
